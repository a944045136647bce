"""Reading all that one student handed in as one piece of work."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from ...course.assignment import MANIFEST, SUBMISSION, Assignment
from ...course.tasks import PERSONAL
from ...course.tasks.owners import find_owner
from ...course.tasks.task import file_of
from ...errors import GradkitError
from ...source.cells import attempts, differs, fill_stubs, read_notebook, source_of
from ...source.work import CHECKPOINT, Work
from . import elsewhere, loose
from .contents import answered, exercises_in
from .copies import Copy, choose, read_source, sort_files
from .handins import Handin, Upload
from .kinds import Kind
from .manifests import Claim, read_claim
from .names import original
from .places import Place, find_places, taught_names
from .stamps import own_name
from .strays import HandedOut, Strays, is_work
from .tree import File, Node, Refused, Unreadable, Walk

_NOT_ANSWERS = re.compile(r"(^|/)(solutions/|grader/|tests/|test_[^/]*$|conftest\.py$)")


@dataclass
class Submission:
    """One student's work, with what intake has to say about it.

    Attributes:
        work: the files, with stubs filled from notebook cells. No sources if none were found.
        notebooks: each readable notebook by its path, in order: of two copies the later counts.
        pictures: its image files, by path.
        documents: the names of the files beside its notebooks that could hold written answers.
        claim: what its own manifest says.
        time, late, order: what the LMS or the exchange recorded about its arrival.
        origins: where its uploads lie.
        doubts: for an exercise, a reason for review that holds unless it passes.
        absent: the student handed in other assignments, and not this one.
    """

    student: str
    work: Work = field(default_factory=lambda: Work({}))
    notebooks: dict[str, dict[str, Any]] = field(default_factory=dict)
    pictures: dict[PurePosixPath, Node] = field(default_factory=dict)
    documents: list[str] = field(default_factory=list)
    claim: Claim = field(default_factory=Claim)
    time: datetime | None = None
    late: bool = False
    order: float | None = None
    origins: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    review: list[str] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)
    absent: bool = False


def read_submission(
    handin: Handin, assignment: Assignment, given: HandedOut | None = None, ids: Sequence[str] = ()
) -> Submission:
    """Never raises: whatever is wrong with the files becomes a reason for review.

    `ids` are its authors', and are tried if its personal tasks do not say whose they are.
    """
    uploads = [upload for upload in handin.uploads if _is_for(upload, assignment)]
    submission = Submission(handin.student, absent=not uploads)
    submission.origins = [upload.node.origin for upload in uploads or handin.uploads]
    if uploads and (stamp := uploads[-1].stamp):
        submission.time, submission.order = stamp.time, stamp.order
        submission.late = stamp.late
    try:
        if uploads:
            _Reader(submission, assignment).read(uploads, given or {}, ids or [handin.student])
    except Refused as refusal:
        submission.review.append(f"Refused. {refusal}")
    except Exception as error:  # One submission must never stop a batch.
        submission.review.append(f"It could not be read ({type(error).__name__}: {error}).")
    return submission


def _is_for(upload: Upload, assignment: Assignment) -> bool:
    filed_under = upload.stamp.assignment if upload.stamp else None
    return assignment.name is None or filed_under in (None, assignment.name)


class _Reader:
    def __init__(self, submission: Submission, assignment: Assignment) -> None:
        self.submission, self.assignment = submission, assignment
        self.syllabus, self.exercises = assignment.syllabus, assignment.exercises()
        self.notes, self.review = submission.notes, submission.review
        self.passed_over: list[Copy] = []
        self.with_work: list[Upload] = []

    def read(self, uploads: Sequence[Upload], given: HandedOut, ids: Sequence[str]) -> None:
        copy, files = self._gather(uploads)
        python = self._python(files)
        sources = self._in_place(copy) if copy else loose.place(python, self.syllabus)
        self._read_notebooks(files)
        self.submission.claim = copy.claim if copy else self._claim(files)
        notebooks = self.submission.notebooks
        places = list(
            find_places(self.syllabus, sources, python, notebooks, files, self.passed_over)
        )
        owner = self._deal(sources, places, ids) if self.assignment.personal else ""
        strays = Strays(files, notebooks.values(), given)
        found = self._complete(sources, places, strays)
        if not (found or notebooks):
            self.review += [] if self.review else [_nothing_found(files)]
            return
        self._account_for(files, strays)
        self._date(uploads[-1])
        self.submission.work = Work(
            {**self.syllabus.skeleton.sources, **found}, self._checkpoint(files), owner
        )
        self._check_assignment(sources)
        if copy and copy.upload.order != uploads[-1].order:
            self._check_later_notebook(copy, uploads[-1])

    def _deal(self, sources: dict[str, str], places: list[Place], ids: Sequence[str]) -> str:
        """Find whose personal tasks these are. From here on, they are the ones that are asked."""
        others = sorted(places, key=lambda place: place.counts)
        texts = [sources.get(file_of(PERSONAL), ""), *(place.text for place in others[::-1])]
        dealt = self.assignment.dealt_to(owner := find_owner(self.assignment, texts, ids))
        self.syllabus, self.exercises = dealt.syllabus, dealt.exercises()
        self.notes += (
            [] if owner else ["The personal tasks were never fetched with `gradkit personal`."]
        )
        return owner

    def _date(self, last: Upload) -> None:
        """A later message to the staff does not make the work late."""
        work, submission = (self.with_work or [last])[-1], self.submission
        if work.stamp and (work.stamp.time, work.stamp.late) != (submission.time, submission.late):
            submission.time, submission.late = work.stamp.time, work.stamp.late
            self.notes.append(
                f"{last.node.name} came later, but holds no work, so its time is not used."
            )

    def _in_place(self, copy: Copy) -> dict[str, str]:
        sources = dict(copy.sources)
        for file, other in loose.renamed(sources, self.syllabus).items():
            sources[file] = sources.pop(other)
            self.notes.append(f"{other} counted in place of {file}, which had no answer.")
        return sources

    def _complete(
        self, sources: dict[str, str], places: Iterable[Place], strays: Strays
    ) -> dict[str, str]:
        """The sources, with each stub answered from its cell or else from wherever it can be."""
        provided = self.assignment.provided
        slots = [slot for slot in self.syllabus.skeleton.slots if slot.symbol not in provided]
        filled, notes = fill_stubs(sources, self.submission.notebooks.values(), slots)
        needed = [e for e in self.syllabus.with_needs(self.exercises) if e.id not in provided]
        search = elsewhere.Search(filled, needed, taught_names(self.syllabus.origin))
        search.run(places)
        self.notes += notes + search.notes
        self.submission.doubts = search.doubts
        if closed := strays.unreadable():
            reason = f"Some exercises have no answer, and gradkit cannot read {', '.join(closed)}."
            unanswered = (e.id for e in needed if not search.is_answered(e))
            self.submission.doubts = dict.fromkeys(unanswered, reason) | search.doubts
        return search.sources

    def _account_for(self, files: list[File], strays: Strays) -> None:
        submission = self.submission
        submission.pictures = {path: node for path, node in files if node.kind is Kind.PICTURE}
        submission.documents = strays.documents()
        if names := strays.not_read():
            self.notes.append(f"Not read: {', '.join(names[:10])}{', …' * (len(names) > 10)}.")

    def _gather(self, uploads: Sequence[Upload]) -> tuple[Copy | None, list[File]]:
        """The copy of the package that counts, and the other files that go with it."""
        copies: list[Copy] = []
        files: list[File] = []
        for upload in uploads:
            found, strays = self._open(upload, upload.order == uploads[-1].order)
            if found or any(is_work(node) for _, node in strays):
                self.with_work.append(upload)
            copies += found
            files += sorted(strays, key=_by_copy_number)
        if not copies:
            self._note_repeats(files)
            return None, files
        copy, notes, review = choose(copies, self.exercises, self.assignment.name)
        self.passed_over = [other for other in copies if other is not copy]
        self.notes += notes
        self.review += review + copy.problems
        return copy, sorted(sorted(copy.files, key=_by_copy_number), key=copy.rank) + files

    def _open(self, upload: Upload, latest: bool) -> tuple[list[Copy], list[File]]:
        """An earlier upload that cannot be read does no harm: a later one replaced it."""
        if upload.escapes:
            raise Refused(f"{upload.node.name} is a path or link that leads outside its folder.")
        walk = Walk()
        try:
            files = walk.files(upload.node)
        except Refused as refusal:
            if latest:
                raise
            files, walk.problems = [], [f"{upload.node.name} was left out. {refusal}"]
        (self.review if latest else self.notes).extend(walk.problems)
        return sort_files(upload, files, self.syllabus.skeleton)

    def _note_repeats(self, files: list[File]) -> None:
        latest: dict[str, PurePosixPath] = {}
        for path, node in files:
            name = original(own_name(node.name))[0] + node.suffix
            if node.is_code and name in latest and name != "__init__.py":
                self.notes.append(f"Handed in twice: {path} counts before {latest[name]}.")
            latest[name] = path

    def _python(self, files: Iterable[File]) -> dict[PurePosixPath, str]:
        texts = {}
        for path, node in files:
            if node.kind is Kind.PYTHON and not _NOT_ANSWERS.search("/".join(path.parts[1:])):
                try:
                    texts[path] = read_source(node)
                except Unreadable as problem:
                    self.review.append(str(problem))
        return texts

    def _read_notebooks(self, files: Iterable[File]) -> None:
        for path, node in files:
            if node.kind is Kind.NOTEBOOK:
                try:
                    self.submission.notebooks[str(path)] = read_notebook(node.read(), node.name)
                except (GradkitError, Unreadable) as problem:
                    self.review.append(str(problem))

    def _claim(self, files: Iterable[File]) -> Claim:
        manifests = {node.name: node for _, node in files if node.name in (MANIFEST, SUBMISSION)}
        try:
            return read_claim(manifests[max(manifests)]) if manifests else Claim()
        except Unreadable as problem:
            self.review.append(str(problem))
            return Claim()

    def _checkpoint(self, files: list[File]) -> bytes | None:
        if not any(exercise.checkpoint for exercise in self.exercises):
            return None
        shipped = {path.name for path in self.syllabus.skeleton.folder.rglob("*.npz")}
        saved = [node for _, node in files if node.suffix == ".npz" and node.name not in shipped]
        stem = PurePosixPath(CHECKPOINT).stem
        saved = [node for node in saved if original(node.name[:-4])[0].endswith(stem)] or saved
        try:
            return saved[-1].read() if saved else None
        except Unreadable as problem:
            self.review.append(str(problem))
            return None

    def _check_assignment(self, files: dict[str, str]) -> None:
        """Work that is meant for something else must not pass for a plain zero."""
        ours, theirs = self.assignment.name, self.submission.claim.assignment
        sources = self.submission.work.sources
        if ours and theirs and ours != theirs:
            self.review.append(f"It is for the wrong assignment: '{theirs}', and not '{ours}'.")
        elif not any(answered(sources, self.exercises)):
            if others := self._other_answers():
                self.review.append(
                    "It may be for the wrong assignment: it answers nothing that was asked, "
                    f"and has answers to {', '.join(others[:5])}{', …' * (len(others) > 5)}."
                )
            elif self._has_room_for_answers(files):
                self.notes.append("No exercise was answered.")
            else:
                self.review.append(
                    "It may be for the wrong assignment: it has no file and no %%exercise cell "
                    "for anything that was asked."
                )

    def _other_answers(self) -> list[str]:
        answers = answered(self.submission.work.sources, self.syllabus.skeleton.slots)
        names = (slot.symbol for slot in answers)
        return [name for name in dict.fromkeys(names) if name not in self.assignment.provided]

    def _check_later_notebook(self, copy: Copy, later: Upload) -> None:
        """An LMS numbers the files of one attempt as it does those of two."""
        cells = attempts(
            self.submission.notebooks.get(later.node.name, {"cells": []}), self.syllabus.exercises()
        )
        done = answered(copy.sources, cells)
        if any(differs(copy.sources[e.file], e, cells[e]) for e in done):
            self.review.append(
                f"{copy.root} was graded, but {later.node.name} came later and differs from it. "
                "If the notebook should count, remove the other."
            )

    def _has_room_for_answers(self, files: dict[str, str]) -> bool:
        cells = (cell for book in self.submission.notebooks.values() for cell in book["cells"])
        in_cells = exercises_in("\n".join(map(source_of, cells)), self.syllabus)
        return any(e.file in files or e in in_cells for e in self.exercises)


def _by_copy_number(file: File) -> tuple[int, PurePosixPath]:
    return original(file[1].name)[1], file[0]


def _nothing_found(files: list[File]) -> str:
    if not files:
        return "It is empty: it holds no files."
    names = ", ".join(node.name for _, node in files[:3]) + (", …" if len(files) > 3 else "")
    return f"It holds no notebook and no Python file with answers, only: {names}"
