"""Finding the submissions under some paths."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePath

from ...course import Exercise, Syllabus
from ...course.assignment import MANIFEST, SUBMISSION, Assignment
from ...errors import GradkitError
from ...files import decode
from ...source.cells import read_notebook, source_of
from ...source.work import PACKAGE
from .contents import exercises_in
from .copies import LONGEST_SOURCE
from .handins import Handin, Upload, gather
from .kinds import Kind
from .manifests import claimed_students
from .names import mentions, original, owner, package_folders, stem
from .stamps import Stamp, read_stamp, read_time
from .tree import DiskNode, Node, Refused, Unreadable, Walk

_WORKSPACE_FOLDERS = {"notebooks", "tests", "solutions", "grader"}
_COLLECTION = re.compile(
    r"(?i).*submissions|subs|submitted|inbound|inbox|handins|uploads|students|"
    r"(section|class|batch)([\W_].*|\d*)"
)
_TIMESTAMP = "timestamp.txt"


def discover(
    paths: Sequence[Path], assignment: Assignment, skip: Path | None = None
) -> list[Handin]:
    """One `Handin` for each student. A path is one submission, or a folder or archive of many.

    `skip` is a folder that holds no submissions, such as the one that results go to.
    """
    for path in paths:
        if not path.exists():
            raise GradkitError(
                f"{path} does not exist. Give submissions, or a folder or zip of them."
            )
    search, nodes = _Search(assignment, skip), _nodes(paths)
    if len(nodes) == 1 and nodes[0].is_folder and not search.children(nodes[0]):
        raise GradkitError(f"{paths[0]} is empty, so there is nothing to grade.")
    return gather(search.given(nodes))


def unread(
    paths: Sequence[Path], handins: Sequence[Handin], assignment: Assignment, skip: Path | None
) -> list[str]:
    """Whatever lies under the paths and is part of no hand-in."""
    uploads = [upload for handin in handins for upload in handin.uploads]
    taken = {PurePath(upload.node.origin) for upload in uploads}
    above = {folder for origin in taken for folder in origin.parents}
    # A student's folder in nbgrader's `submitted/` holds their other assignments too.
    filed = (u for u in uploads if u.stamp and u.stamp.assignment == u.node.name)
    desks = {PurePath(upload.node.origin).parent for upload in filed}
    search = _Search(assignment, skip)

    def left(node: Node) -> Iterator[str]:
        place = PurePath(node.origin)
        if place in above and place not in taken:
            for child in search.children(node):
                yield from left(child)
        elif place not in taken and not (node.is_folder and place.parent in desks):
            yield node.origin

    return [origin for node in _nodes(paths) for origin in left(node)]


def one_handin(path: Path, student: str) -> Handin:
    """Everything at `path` as one student's, where that is already known."""
    return Handin(student, [Upload(student, DiskNode(path.resolve()))])


def _nodes(paths: Sequence[Path]) -> list[DiskNode]:
    return [DiskNode(path) for path in dict.fromkeys(path.resolve() for path in paths)]


class _Search:
    def __init__(self, assignment: Assignment, skip: Path | None) -> None:
        self.assignment, self.skip = assignment, str(skip.resolve()) if skip else None

    def children(self, node: Node) -> list[Node]:
        with suppress(Unreadable):
            if node.is_container:
                return [child for child in node.children() if child.origin != self.skip]
        return []

    def given(self, nodes: Sequence[Node]) -> list[Upload]:
        loose = [node for node in nodes if node.is_code and not read_stamp(node.name)]
        uploads = []
        for node in nodes:
            if node not in loose:
                uploads += self._expand(node) or self._one(node, self._name(node, len(nodes) == 1))
            elif len(nodes) == 1:
                uploads += self._one(node, stem(node.name))
            else:
                uploads += self._one(node, self._owner(node) or Path(node.origin).parent.name)
        return uploads

    def _owner(self, node: Node) -> str:
        return owner(node.name, self.assignment)

    def _name(self, node: Node, alone: bool) -> str:
        """For one submission in wrappers, the likeliest of their names to be the student's."""
        if node.name == PACKAGE:
            return Path(node.origin).parent.name
        inner = self._wrapped(self.children(node))
        if inner and self._owner(inner) and ((alone and node.is_folder) or not self._owner(node)):
            return inner.name if inner.is_folder else stem(inner.name)
        return node.name if node.is_folder else stem(node.name)

    def _wrapped(self, children: list[Node]) -> Node | None:
        """The only child that could hold work."""
        work = [child for child in children if child.is_container or child.is_code]
        return work[0] if len(work) == 1 and not _is_workspace(children) else None

    def _expand(self, node: Node, depth: int = 0) -> list[Upload]:
        """The submissions in a collection of them. None are found in a single submission."""
        children = self.children(node)
        if depth > 8 or _is_workspace(children) or self._is_stamped_file(node, children):
            return []
        if submitted := next((c for c in children if c.name == "submitted" and c.is_folder), None):
            return self._expand(submitted, depth + 1)
        if self._holds_many(node, children):
            return [upload for child in children for upload in self._member(node, child, depth)]
        inner = self._wrapped(children)
        return self._expand(inner, depth + 1) if inner and not inner.leaves(node) else []

    def _is_stamped_file(self, node: Node, children: list[Node]) -> bool:
        """A bulk download's own name can look stamped too, but then so does what it holds."""
        return bool(read_stamp(node.name)) and not any(read_stamp(c.name) for c in children)

    def _holds_many(self, node: Node, children: list[Node]) -> bool:
        if node.name == "submitted" or any(read_stamp(child.name) for child in children):
            return True
        parts = _WORKSPACE_FOLDERS | package_folders(self.assignment.syllabus) | {"..", "/"}
        containers = [c for c in children if c.is_container and c.name not in parts]
        full = list(islice(filter(_may_hold_work, containers), 2))
        if len(full) > 1:
            return True
        code = [child for child in children if child.is_code]
        named = [child for child in code if self._owner(child)]
        owners = {child: self._owner(child) for child in named}
        is_plural = len(set(owners.values())) > 1 and _COLLECTION.fullmatch(stem(node.name))
        if not full and (is_plural or _are_rivals(owners, self.assignment.syllabus)):
            return True
        if len(named) < len(code) or not all(map(self._owner, full)):
            return False
        others = named if full else []
        strays = [c for c in children if self._is_foreign(c) and self._owner(c)]
        return len(containers) + len(others) + len(strays) > 1 and bool(full or not code)

    def _is_foreign(self, node: Node) -> bool:
        """Whether a file may hold answers, although it is neither Python nor a notebook."""
        if node.kind is Kind.TEXT and node.size <= LONGEST_SOURCE:
            with suppress(Unreadable):
                return bool(exercises_in(decode(node.read()), self.assignment.syllabus))
        return node.kind is Kind.DOCUMENT

    def _member(self, parent: Node, node: Node, depth: int) -> list[Upload]:
        stamp = read_stamp(node.name)
        if node.leaves(parent):
            return [Upload(stamp.student if stamp else stem(node.name), node, stamp, escapes=True)]
        if stamp:
            return [Upload(stamp.student, node, stamp)]
        if node.is_code:
            return self._one(node, self._owner(node) or stem(node.name))
        if not node.is_container:
            return self._one(node, stem(node.name)) if self._is_foreign(node) else []
        children = self.children(node)
        is_collection = _COLLECTION.fullmatch(stem(node.name)) or _are_all_stamped(children)
        if is_collection and (uploads := self._expand(node, depth + 1)):
            return uploads
        if node.is_folder and (tasks := self._collected(parent, children)):
            return self._from_nbgrader(node, tasks)
        return self._one(node, node.name if node.is_folder else stem(node.name))

    def _collected(self, parent: Node, children: list[Node]) -> list[Node]:
        """The assignments in a student's folder, if it is laid out as `nbgrader collect` does."""
        folders = [child for child in children if child.is_folder]
        if _is_workspace(children):
            return []
        if parent.name == "submitted":
            return folders
        return [f for f in folders if any(c.name == _TIMESTAMP for c in self.children(f))]

    def _from_nbgrader(self, student: Node, tasks: list[Node]) -> list[Upload]:
        if self.assignment.name is None and len(tasks) > 1:
            return [Upload(student.name, student, Stamp(student.name))]
        wanted = (self.assignment.name or "").casefold()
        named = [t for t in tasks if wanted in (t.name.casefold(), original(t.name)[0].casefold())]
        task = named[0] if named else tasks[-1]
        time = None
        for child in self.children(task):
            with suppress(Unreadable):
                time = read_time(decode(child.read())) if child.name == _TIMESTAMP else time
        order = time.timestamp() if time else None
        filed_under = self.assignment.name if named else task.name
        stamp = Stamp(student.name, order=order, time=time, assignment=filed_under)
        return [Upload(student.name, task, stamp)]

    def _one(self, node: Node, name: str) -> list[Upload]:
        if stamp := read_stamp(node.name):
            return [Upload(stamp.student, node, stamp)]
        claims, label = claimed_students(node), owner(name, self.assignment)
        named = [claim for claim in claims if mentions(label, claim)]
        student = (named or claims or [name.strip() or node.name])[0]
        return [Upload(student, node, label=label if claims and not named else "")]


def _is_workspace(children: list[Node]) -> bool:
    return any(child.name in (PACKAGE, MANIFEST, SUBMISSION) for child in children)


def _are_all_stamped(children: list[Node]) -> bool:
    return bool(children) and all(read_stamp(child.name) for child in children)


def _may_hold_work(node: Node) -> bool:
    walk = Walk()
    try:
        return any(file.is_code for _, file in walk.files(node)) or bool(walk.problems)
    except Refused:
        return True


def _are_rivals(owners: dict[Node, str], syllabus: Syllabus) -> bool:
    """Whether loose files are several students' answers, rather than the parts of one's."""
    claimed: dict[Exercise, str] = {}
    for node, name in owners.items():
        if (text := _code_in(node)) is None:
            return len(set(owners.values())) > 1
        held = exercises_in(text, syllabus)
        person = original(name)[0] if name.endswith(")") else name
        if any(claimed.setdefault(exercise, person) != person for exercise in held):
            return True
    return False


def _code_in(node: Node) -> str | None:
    """None for a file that is cut short or damaged, which could have held anything."""
    with suppress(Unreadable, GradkitError):
        if node.kind is not Kind.NOTEBOOK:
            return decode(node.read())
        return "\n".join(map(source_of, read_notebook(node.read(), node.name)["cells"]))
    return None
