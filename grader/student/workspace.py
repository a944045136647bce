"""A workspace: the folder that holds a student's notebooks and their `autograd/`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import DamagedFile, GradkitError, check_format
from ..files import read_text, write_atomic
from ..source.work import PACKAGE, Work, skeleton_text
from ..template import NOTEBOOKS, SKELETON
from ..template.files import folder_files, workspace_files

if TYPE_CHECKING:
    from ..course import Exercise, Unit
    from ..course.assignment import Assignment

STATE = ".gradkit"
STATE_FORMAT = 1

_HOW_TO_MAKE_ONE = "Make one with `gradkit init DIR` or `gradkit start`, then work inside it."
_HOW_TO_MEND_THE_MANIFEST = (
    "It holds none of your work. In a class, copy it from your release. On your own, delete it "
    "and run `gradkit init .` in that folder."
)


@dataclass(frozen=True)
class Workspace:
    root: Path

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
        from ..course.assignment import MANIFEST, Assignment

        workspace = Workspace(folder.resolve())
        _refuse_unsuitable(workspace.root)
        files = {f"{PACKAGE}/{name}": data for name, data in folder_files(SKELETON).items()}
        files |= {u.notebook: (NOTEBOOKS / u.notebook).read_bytes() for u in workspace.units()}
        files |= workspace_files() | {MANIFEST: Assignment().to_text().encode()}
        missing = [name for name in files if not (folder / name).exists()]
        for name in missing:
            write_atomic(folder / name, files[name])
        return workspace, len(missing)

    @property
    def assignment(self) -> Assignment:
        from ..course.assignment import MANIFEST, Assignment

        path = self.root / MANIFEST
        if not path.exists():
            return Assignment()
        try:
            return Assignment.from_text(read_text(path), str(path))
        except DamagedFile as error:
            raise GradkitError(f"{error} {_HOW_TO_MEND_THE_MANIFEST}") from error

    def select(self, targets: Sequence[str] = ()) -> list[Exercise]:
        """The exercises that the targets name; with none, the assignment's."""
        from ..course import select

        assignment = self.assignment
        if not targets:
            return assignment.exercises()
        chosen = select(targets)
        # A unit that the assignment covers means only the exercises that it asks for.
        asked = assignment.points or {}
        covered = {exercise.unit for exercise in chosen if exercise.id in asked}
        return [
            assignment.priced(exercise)
            for exercise in chosen
            if exercise.id in asked or exercise.id in targets or exercise.unit not in covered
        ]

    def units(self) -> list[Unit]:
        from ..course import find_unit

        return [find_unit(unit) for unit in dict.fromkeys(e.unit for e in self.select())]

    def work(self) -> Work:
        return Work.read(self.root)

    def notebooks(self) -> list[Path]:
        folder = self.root / "notebooks" if is_clone(self.root) else self.root
        return sorted(folder.glob("[!.]*.ipynb"))

    def text(self, file: str) -> str:
        path = self.root / file
        return read_text(path) if path.exists() else skeleton_text(file)

    def recall(self, topic: str) -> dict[str, Any]:
        """A small record about exercises, such as the hints seen. A damaged one starts afresh."""
        path = self.root / STATE / f"{topic}.json"
        try:
            data = json.loads(read_text(path))
            check_format(data["format"], STATE_FORMAT, str(path))
            return dict(data["exercises"])
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def remember(self, topic: str, exercise: Exercise, value: Any) -> None:
        data = {"format": STATE_FORMAT, "exercises": self.recall(topic) | {exercise.id: value}}
        write_atomic(self.root / STATE / f"{topic}.json", json.dumps(data, indent=1) + "\n")


def is_clone(folder: Path) -> bool:
    return (folder / "lessons").is_dir() and (folder / "grader" / "course").is_dir()


def _is_workspace(folder: Path) -> bool:
    # The installed skeleton and PyPI's `autograd` have no notebooks beside them.
    if (folder / "gradkit.json").is_file() or is_clone(folder):
        return True
    return (folder / PACKAGE / "engine.py").is_file() and any(folder.glob("*.ipynb"))


def _refuse_unsuitable(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise GradkitError(f"{folder} is a file. Name a new or empty folder instead.")
    if is_clone(folder):
        raise GradkitError(f"{folder} is gradkit's own clone. Try `gradkit init workspace`.")
    foreign = any((folder / PACKAGE).glob("*.py")) and not (folder / PACKAGE / "ops").is_dir()
    if foreign and not _is_workspace(folder):
        raise GradkitError(
            f"{folder} has an `autograd/` that is not gradkit's. Pick another folder."
        )
