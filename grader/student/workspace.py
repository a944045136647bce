"""A workspace: the folder that holds a student's notebooks and their `autograd/`."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import archives, stored
from ..course import Exercise, Syllabus, Unit
from ..course.assignment import FROZEN, MANIFEST, Assignment, Manifest
from ..course.outline import OUTLINE
from ..course.tasks import PERSONAL, PRACTICE
from ..errors import GradkitError
from ..files import folder_files, read_text, under, write_atomic
from ..source.work import PACKAGE, Work
from ..template import workspace_files
from ..versions import WHEEL

if TYPE_CHECKING:
    from ..course.tasks.stamps import Stamp
    from ..course.tasks.task import Task

STATE = ".gradkit"
STATE_FORMAT = 1

_DEEPEST = 3
_FOREIGN = (MANIFEST, PACKAGE, "pyvenv.cfg", "conda-meta")

_HOW_TO_MAKE_ONE = "Make one with `gradkit init DIR` or `gradkit start`, then work inside it."
_HOW_TO_MEND_THE_SYLLABUS = "It holds none of your work. Run `gradkit update` on your release."
_HOW_TO_MEND_THE_MANIFEST = (
    "It holds none of your work. In a class, copy it from your release. On your own, delete it "
    "and run `gradkit init .` in that folder."
)


@dataclass(frozen=True)
class Workspace:
    """`graded_as` is set under `nbgrader autograde`, where the course's own terms count."""

    root: Path
    graded_as: Assignment | None = field(default=None, compare=False)

    @staticmethod
    def around(start: Path) -> Workspace | None:
        """The workspace that `start` is in. A clone is one too, until it has a `workspace/`."""
        start = start.resolve()
        for folder in (start, *start.parents):
            if folder == start and is_clone(folder) and _is_workspace(folder / "workspace"):
                return Workspace(folder / "workspace")
            if _is_workspace(folder):
                return Workspace(folder)
        return None

    @staticmethod
    def find(given: Path | None = None) -> Workspace:
        """The workspace that the user named, or else the one around the current folder."""
        if given is not None and (given / PACKAGE).is_dir():
            return Workspace(given.resolve())
        found = Workspace.around(given or Path.cwd()) if given is None or given.is_dir() else None
        if found is None:
            where = Path.cwd() if given is None else given
            raise GradkitError(f"{where} is not in a gradkit workspace. {_HOW_TO_MAKE_ONE}")
        return found

    @staticmethod
    def create(folder: Path) -> tuple[Workspace, int]:
        """Add whatever a workspace lacks, never overwriting. Also gives the number of new files."""
        workspace = Workspace(folder.resolve())
        _refuse_unsuitable(workspace.root)
        if (folder / MANIFEST).exists():
            files = handed_out(workspace.assignment)
        else:
            assignment = Assignment(Syllabus.around(Path.cwd()))
            files = handed_out(assignment) | _terms_files(assignment)
        is_new = not (folder / PACKAGE).exists()
        missing = [name for name in files if not (folder / name).exists()]
        for name in missing:
            write_atomic(folder / name, files[name])
        if is_new and workspace.follows_stock:
            workspace.record_given(files)
        return workspace, len(missing)

    @property
    def follows_stock(self) -> bool:
        """Whether its syllabus is that of whichever gradkit is installed."""
        manifest = self.manifest
        is_own = self.graded_as or is_clone(self.root)
        return not is_own and manifest.format == 1 and manifest.terms["name"] is None

    @property
    def given_record(self) -> Path:
        """A zip of the skeleton as it was handed out, by which an update tells it from answers."""
        return self.root / STATE / "given.zip"

    def record_given(self, files: archives.Files) -> None:
        code = {name: files[name] for name in files if is_code(name)}
        write_atomic(self.given_record, archives.pack(code))

    @property
    def manifest(self) -> Manifest:
        if not (self.root / MANIFEST).exists():
            return Manifest(1, {"name": None})
        return Manifest.read(self.root / MANIFEST, _HOW_TO_MEND_THE_MANIFEST)

    @property
    def assignment(self) -> Assignment:
        """Read afresh each time, so an open notebook follows an update."""
        if self.graded_as:
            return self.graded_as
        assignment = self._as_released()
        if stamp := self._stamp_for(assignment.syllabus):
            assignment = assignment.dealt_to(*stamp.students)
        if tasks := self.practice_tasks():
            from ..course.tasks.overlay import with_tasks

            assignment = replace(assignment, syllabus=with_tasks(assignment.syllabus, tasks))
        return assignment

    @property
    def stamp(self) -> Stamp | None:
        """Whose personal tasks it holds, if it has those of its syllabus."""
        return self._stamp_for(self.syllabus)

    def practice_tasks(self) -> tuple[Task, ...]:
        if not (records := self.recall(PRACTICE)):
            return ()
        from ..course.tasks.task import read_tasks

        return tuple(task for task in read_tasks(records.values()) if task.unit == PRACTICE)

    def last_stamp(self) -> Stamp | None:
        """That in its file of personal tasks, or else the one that was last written there."""
        from ..course.tasks.stamps import Stamp

        return Stamp.find(self.personal_text(), str(self.recall(PERSONAL).get("stamp")))

    def personal_text(self) -> str:
        path = self.root / PACKAGE / f"{PERSONAL}.py"
        return read_text(path) if path.is_file() else ""

    def _stamp_for(self, syllabus: Syllabus) -> Stamp | None:
        if not (syllabus.has_personal_tasks and re.search("from_op|# Made", self.personal_text())):
            return None
        from ..course.tasks.pool import Pool

        stamp = self.last_stamp()
        return stamp if stamp and stamp.assignment == Pool.of(syllabus.root).assignment else None

    def _as_released(self) -> Assignment:
        manifest = self.manifest
        if (self.root / OUTLINE).is_file():
            return manifest.of(Syllabus.around(self.root))
        if self.notes() and (stand_in := _stand_in(manifest)):
            return stand_in
        frozen, home = self.root / FROZEN, self.root / STATE / "cache"
        wheels, advice = self.root.glob(WHEEL), _HOW_TO_MEND_THE_SYLLABUS
        return manifest.of(manifest.find_syllabus(frozen, wheels, advice, home=home))

    @property
    def syllabus(self) -> Syllabus:
        return self.assignment.syllabus

    def notes(self) -> list[str]:
        """What a check must say about its own probes. An unpacked submission has no syllabus."""
        if self.graded_as or self.manifest.format == 1 or (self.root / FROZEN).exists():
            return []
        return [
            f"{FROZEN} is missing, so these are gradkit's own probes, and your course's may "
            f"differ. {_HOW_TO_MEND_THE_SYLLABUS}"
        ]

    def select(self, targets: Sequence[str] = ()) -> list[Exercise]:
        """The exercises that the targets name; with none, the assignment's."""

        assignment = self.assignment
        if not targets:
            return assignment.exercises()
        chosen = assignment.syllabus.select(targets)
        # A unit that the assignment covers means only the exercises that it asks for.
        asked = assignment.points or {}
        covered = {exercise.unit for exercise in chosen if exercise.id in asked}
        return [
            assignment.priced(exercise)
            for exercise in chosen
            if exercise.id in asked or exercise.id in targets or exercise.unit not in covered
        ]

    def units(self) -> list[Unit]:
        return _units(self.assignment)

    def work(self) -> Work:
        return Work.read(self.root)

    def notebooks(self) -> list[Path]:
        """Those in its folders too, such as lessons that were moved to `done/`."""
        return sorted(_notebooks_under(self.lessons_folder, _DEEPEST))

    @property
    def lessons_folder(self) -> Path:
        return self.root / "notebooks" if is_clone(self.root) else self.root

    def text(self, file: str) -> str:
        path = self.root / file
        return read_text(path) if path.exists() else self.syllabus.skeleton.text(file)

    def recall(self, topic: str) -> dict[str, Any]:
        """A small record about exercises, such as the hints seen. A damaged one starts afresh."""
        path = self.root / STATE / f"{topic}.json"
        with suppress(stored.DamagedFile), stored.opened(path, STATE_FORMAT) as data:
            return dict(data["exercises"])
        return {}

    def remember(self, topic: str, exercise: str, value: Any) -> None:
        data = {"format": STATE_FORMAT, "exercises": self.recall(topic) | {exercise: value}}
        write_atomic(self.root / STATE / f"{topic}.json", json.dumps(data, indent=1) + "\n")


def is_clone(folder: Path) -> bool:
    """Whether this is where a syllabus is written: gradkit's clone, or a lecturer's folder."""
    return (folder / OUTLINE).is_file()


def is_code(name: str) -> bool:
    return name.startswith(f"{PACKAGE}/") and name.endswith(".py")


def handed_out(assignment: Assignment) -> dict[str, bytes]:
    """The files of a new workspace, but for those that state the assignment."""
    root, lessons = assignment.syllabus.root, {unit.notebook for unit in _units(assignment)}
    notebooks = folder_files(root / "notebooks")
    files = workspace_files() | under(PACKAGE, folder_files(root / PACKAGE))
    return files | {name: notebooks[name] for name in notebooks if name in lessons or "/" in name}


def _notebooks_under(folder: Path, depth: int) -> Iterator[Path]:
    """Another workspace, a backup of this one and a Python environment are passed over."""
    with suppress(OSError):
        for path in folder.glob("[!.]*"):
            if path.suffix == ".ipynb" and path.is_file():
                yield path
            elif depth and path.is_dir() and not path.is_symlink():
                is_foreign = any(os.path.exists(path / name) for name in _FOREIGN)
                yield from () if is_foreign else _notebooks_under(path, depth - 1)


def _units(assignment: Assignment) -> list[Unit]:
    syllabus = assignment.syllabus
    if assignment.points is None:
        return syllabus.units()
    return [syllabus.unit(unit) for unit in dict.fromkeys(e.unit for e in assignment.exercises())]


def _terms_files(assignment: Assignment) -> dict[str, bytes]:
    """Whoever studies gradkit's own syllabus follows it as it grows. Any other is frozen."""
    if assignment.syllabus.outline.base is None:
        return {MANIFEST: assignment.to_text(1).encode()}
    from ..course.freezing import freeze

    frozen = archives.pack(freeze(assignment.syllabus))
    return {FROZEN: frozen, MANIFEST: assignment.to_text().encode()}


def _stand_in(manifest: Manifest) -> Assignment | None:
    with suppress(GradkitError):
        assignment = manifest.of(Syllabus.stock())
        assignment.exercises()
        return assignment
    return None


def _is_workspace(folder: Path) -> bool:
    # The installed skeleton and PyPI's `autograd` have no notebooks beside them.
    if (folder / MANIFEST).is_file() or is_clone(folder):
        return True
    return (folder / PACKAGE / "engine.py").is_file() and any(folder.glob("*.ipynb"))


def _refuse_unsuitable(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise GradkitError(f"{folder} is a file. Name a new or empty folder instead.")
    if is_clone(folder):
        raise GradkitError(
            f"{folder} is where a syllabus is written. Try `gradkit init workspace`."
        )
    foreign = any((folder / PACKAGE).glob("*.py")) and not (folder / PACKAGE / "ops").is_dir()
    if foreign and not _is_workspace(folder):
        raise GradkitError(
            f"{folder} has an `autograd/` that is not gradkit's. Pick another folder."
        )
