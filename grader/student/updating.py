"""Bringing a new or amended release into a workspace, keeping all that the student wrote."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from .. import archives, versions
from ..course import Syllabus
from ..course.assignment import FROZEN, MANIFEST, Assignment, Manifest
from ..course.merging import with_earlier_units
from ..course.outline import OUTLINE
from ..errors import GradkitError
from ..files import decode, folder_files, write_atomic
from ..running.checker import Checker
from ..running.upgrading import best_upgrade
from ..source.answers import find_definition, is_answered
from ..source.cells import read_notebook
from ..source.skeleton import Slot
from ..source.upgrading import Upgrade, with_comments
from ..source.work import Work
from ..template import STOCK, workspace_files
from . import personal
from .following import earlier_code
from .merging import merge_notebooks
from .providing import Providing
from .saving import BY_UPDATE, keep_replaced
from .servers import read_whole, wait_for_saves
from .task_notebook import NOTEBOOK
from .workspace import STATE, Workspace, handed_out, is_code

_RESTART = "If you have just upgraded gradkit, restart the kernel of any notebook that is open."
_KEEP_THE_LESSONS = (
    " That wheel has no lessons of its own. If you also study from a clone with this Python, run "
    "`git pull` there and install from the clone instead."
)
_FETCH_AGAIN = "Nothing was changed. Fetch the release again."


@dataclass
class Update:
    """What an update did. `backup` holds the earlier copy of each file that it changed."""

    assignment: Assignment
    backup: Path
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def update(
    workspace: Workspace, release: Path, tell: Callable[[str], None] = lambda text: None
) -> Update:
    """Every file is merged before any is written, so a bad release changes nothing.

    `tell` gets what the student must hear while this waits for a notebook to be saved.
    """
    files = _read_release(release, workspace)
    _demand_a_new_enough_gradkit(workspace, release, files)
    manifest = Manifest.read(files[MANIFEST], _FETCH_AGAIN, f"{release}'s {MANIFEST}")
    _refuse_older(workspace.manifest, manifest)
    copy = archives.folder_of({n: c for n, c in files.items() if n == FROZEN or _is_wheel(n)})
    try:
        syllabus = manifest.find_syllabus(copy / FROZEN, copy.glob(versions.WHEEL), _FETCH_AGAIN)
    except GradkitError as error:
        raise GradkitError(str(error).replace(str(copy), str(release))) from error
    return _bring_in(workspace, manifest.of(syllabus), files, tell)


def update_from_stock(
    workspace: Workspace, tell: Callable[[str], None] = lambda text: None
) -> Update:
    """The same for whoever studies alone, with the installed gradkit in the place of a release."""
    if not workspace.follows_stock:
        raise GradkitError(
            "Name the folder or zip of the release to bring in, as in `gradkit update RELEASE`. "
            "Only a workspace of gradkit's own whole course follows the installed gradkit."
        )
    files, settings = handed_out(assignment := workspace.assignment), workspace_files()
    # A test file or a workflow that is there may have been edited, and cannot be merged.
    files = {
        n: c for n, c in files.items() if not (n in settings and (workspace.root / n).exists())
    }
    done = _bring_in(workspace, assignment, files, tell)
    workspace.record_given(files)
    return done


def _bring_in(
    workspace: Workspace,
    assignment: Assignment,
    files: dict[str, bytes],
    tell: Callable[[str], None],
) -> Update:
    stamp = workspace.last_stamp() if assignment.personal else None
    own = (personal.FILE, NOTEBOOK) if stamp else ()  # These are dealt, and not merged.
    files = _with_moved_lessons(workspace, {n: c for n, c in files.items() if n not in own})
    merger = _Merger(workspace, assignment, files)
    merged = {name: merger.merge(name, content) for name, content in files.items()}
    lessons = [
        name for name in merged if name.endswith(".ipynb") and merger.changes(name, merged[name])
    ]
    notebooks = [path for path in workspace.notebooks() if path.name in own]
    _demand_saved([*(workspace.root / name for name in lessons), *notebooks], tell)
    merged |= {name: merger.merge(name, files[name]) for name in lessons}
    merger.providing.remember()
    # These two are written last, so an interrupted update can be rerun.
    for name in sorted(merged, key=lambda name: (name == MANIFEST, name == FROZEN)):
        merger.install(name, merged[name])
    merger.providing.forget()
    merger.retire_wheels()
    merger.result.notes += personal.after_update(workspace, stamp, tell) if stamp else []
    return replace(merger.result, notes=list(dict.fromkeys(merger.result.notes)))


def _with_moved_lessons(workspace: Workspace, files: dict[str, bytes]) -> dict[str, bytes]:
    """Each lesson goes wherever the student has it, as in `done/`."""
    moved = [path for path in workspace.notebooks() if path.name in files]
    gone = {path.name for path in moved} - {p.name for p in moved if p.parent == workspace.root}
    places = {path.relative_to(workspace.root).as_posix(): files[path.name] for path in moved}
    return {name: content for name, content in files.items() if name not in gone} | places


def _demand_saved(notebooks: list[Path], tell: Callable[[str], None]) -> None:
    if unsaved := wait_for_saves(notebooks, tell):
        names = ", ".join(path.name for path in unsaved)
        raise GradkitError(
            f"Nothing was changed, because Jupyter may hold edits to {names} that are not saved. "
            "Save and close each in Jupyter, and run this again."
        )


def _read_release(release: Path, workspace: Workspace) -> dict[str, bytes]:
    try:
        if release.is_dir():
            files = folder_files(release)
        else:
            with ZipFile(release) as archive:
                files = {e.filename: archive.read(e) for e in archive.infolist() if not e.is_dir()}
    except (OSError, BadZipFile) as error:
        raise GradkitError(f"{release} is not a folder or a whole zip. Fetch it again.") from error
    manifests = [name for name in files if name.rpartition("/")[2] == MANIFEST]
    if not manifests or release.resolve() == workspace.root:
        raise GradkitError(
            f"{release} is not a new release. Name the folder or zip that your course gave out, "
            f"which holds a {MANIFEST}, and run this inside your own workspace."
        )
    top = min(manifests, key=len).removesuffix(MANIFEST)
    inside = {name.removeprefix(top): data for name, data in files.items() if name.startswith(top)}
    return {name: data for name, data in inside.items() if _belongs(name)}


def _belongs(name: str) -> bool:
    parts = set(name.replace("\\", "/").split("/"))
    return archives.stays_inside(name) and not parts & {".git", ".venv", "__MACOSX", STATE}


def _is_wheel(name: str) -> bool:
    return fnmatch(name, versions.WHEEL)


def _demand_a_new_enough_gradkit(
    workspace: Workspace, release: Path, files: dict[str, bytes]
) -> None:
    """The wheel is copied out, so that the command works for a release that is a zip too."""
    for name in filter(versions.is_newer, filter(_is_wheel, files)):
        write_atomic(wheel := workspace.root / STATE / "wheels" / name, files[name])
        refusal = versions.TooOld(str(release), name, wheel)
        raise GradkitError(f"{refusal}{_KEEP_THE_LESSONS * (STOCK / OUTLINE).is_file()}")


def _refuse_older(current: Manifest, new: Manifest) -> None:
    name, revision = new.terms["name"], new.terms["revision"]
    if name == current.terms["name"] and revision < current.terms.get("revision", 0):
        raise GradkitError(
            f"This is revision {revision} of {name}, and the workspace already has "
            f"revision {current.terms['revision']}. Nothing was changed."
        )


class _Merger:
    """`old` is the workspace's syllabus before the update, if that can still be read."""

    def __init__(
        self, workspace: Workspace, assignment: Assignment, files: dict[str, bytes]
    ) -> None:
        self.workspace, self.files, self.new = workspace, files, assignment.syllabus
        backup = workspace.root / STATE / "backups" / f"{datetime.now():%Y%m%d-%H%M%S-%f}"
        self.result = Update(assignment, backup)
        self.old: Syllabus | None = None
        with suppress(GradkitError):
            self.old = None if workspace.notes() else workspace.syllabus.origin
        if self.old is None and (workspace.root / MANIFEST).exists():
            self.result.notes.append(
                "The workspace's earlier probes could not be read, so it now has this release's "
                "alone. Your answers are kept. An update from an earlier release adds its units."
            )
        self.began_as = earlier_code(workspace) if workspace.follows_stock else None
        self.checker = Checker(self.new)
        self.providing = Providing(workspace, self.old, assignment, self.result.notes)

    def merge(self, name: str, new: bytes) -> bytes:
        path = self.workspace.root / name
        if name == FROZEN and self.old:
            with suppress(GradkitError):
                return archives.pack(with_earlier_units(self.new, self.old))
        if not path.is_file() or (old := read_whole(path)) == new:
            return new
        if is_code(name):
            return self._merge_code(name, decode(old), decode(new)).encode()
        if name == ".gitignore":
            lines = dict.fromkeys(f"{decode(old)}\n{decode(new)}".split("\n"))
            return "".join(f"{line}\n" for line in lines if line).encode()
        return self._merge_notebook(name, old, new) if name.endswith(".ipynb") else new

    def changes(self, name: str, content: bytes) -> bool:
        path = self.workspace.root / name
        return path.is_file() and path.read_bytes() != content

    def install(self, name: str, content: bytes) -> None:
        path = self.workspace.root / name
        if not path.is_file():
            self.result.added.append(name)
        elif (old := read_whole(path)) == content:
            return
        else:
            write_atomic(self.result.backup / name, old)
            for syllabus in filter(None, (self.old, self.new)) if is_code(name) else ():
                texts = self.providing.set_aside(name, decode(old)), decode(content)
                keep_replaced(self.workspace, syllabus.skeleton, name, *texts, BY_UPDATE)
            self.result.changed.append(name)
        write_atomic(path, content)

    def retire_wheels(self) -> None:
        """Whatever installs `gradkit-*.whl` must find one, and the right one."""
        for path in self.workspace.root.glob(versions.WHEEL):
            if path.name not in self.files and any(map(_is_wheel, self.files)):
                write_atomic(self.result.backup / path.name, path.read_bytes())
                path.unlink()
                self.result.notes.append(_RESTART)

    def _olds(self, file: str) -> list[str]:
        """The text that the student's file began as, if that is known."""
        if self.began_as is not None:
            return [self.began_as[file]] if file in self.began_as else []
        return [self.old.skeleton.text(file)] if self.old else []

    def _upgrade(self, file: str, text: str, new: str) -> tuple[Upgrade, list[Slot]]:
        provided = self.result.assignment.provided
        slots = [s for name, s in self.new.skeleton.stubs(file).items() if name not in provided]
        return Upgrade(text, self._olds(file), new), slots

    @cached_property
    def _fresh(self) -> dict[str, str]:
        return {name: decode(data) for name, data in self.files.items() if is_code(name)}

    @cached_property
    def _first_choices(self) -> dict[str, str]:
        """Each file at its newest. After many versions, a new file cannot run on old ones."""
        sources = dict(self.workspace.work().sources)
        for file in sources.keys() & self._fresh.keys():
            upgrade, slots = self._upgrade(file, sources[file], self._fresh[file])
            sources[file] = upgrade.newest(slots)
        return sources

    def _merge_code(self, file: str, text: str, new: str) -> str:
        if self.began_as and text == self.began_as.get(file):
            return new
        upgrade, slots = self._upgrade(file, self.providing.taken_back(file, text), new)
        others = self._first_choices if self.began_as is not None else self.workspace.work().sources
        work = Work({**self._fresh, **others})
        merged, held_back = best_upgrade(self.checker, work, file, upgrade, slots)
        for slot in (slot for slot in slots if is_answered(upgrade.text, slot)):
            name = slot.symbol
            if name in held_back:
                self.result.notes.append(
                    f"Your {name} relies on given code that has changed, so it keeps the old code. "
                    f"To start from the new, run: gradkit restore {name} --stub"
                )
            elif find_definition(merged, name) != find_definition(upgrade.text, name):
                self.result.notes.append(f"The given part of {name} has changed. Check it again.")
        return with_comments(text, merged, upgrade.olds)

    def _merge_notebook(self, name: str, old: bytes, new: bytes) -> bytes:
        fresh = read_notebook(new, f"The release's {name}", outputs=True)
        try:
            mine = read_notebook(old, name, outputs=True)
        except GradkitError:
            self.result.notes.append(f"{name} could not be read, so the release's took its place.")
            return new
        exercises = [e for s in filter(None, (self.old, self.new)) for e in s.exercises()]
        merged = merge_notebooks(mine, fresh, exercises)
        return old if merged == mine else (json.dumps(merged, indent=1) + "\n").encode()
