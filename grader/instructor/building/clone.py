"""A clone of the repository, which is the only place that has the solutions."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ...course import all_exercises
from ...course.capstone import HELD_OUT
from ...errors import GradkitError
from ...source.work import CHECKPOINT, PACKAGE, read_sources
from .skeleton import make_skeleton, regions


@dataclass(frozen=True)
class Clone:
    root: Path

    @staticmethod
    def find(start: Path | None = None) -> Clone:
        """The clone around `start`, or else the one that this gradkit runs from."""
        start = (start or Path.cwd()).resolve()
        for folder in (start, *start.parents, Path(__file__).resolve().parents[3]):
            if (folder / "solutions" / "__init__.py").is_file() and (folder / "lessons").is_dir():
                return Clone(folder)
        raise GradkitError(
            "This command needs the solutions, which only a clone of gradkit's repository has. "
            "Run it from inside one."
        )

    @property
    def solutions(self) -> Path:
        return self.root / "solutions"

    def solved_sources(self) -> dict[str, str]:
        """The solutions' text, markers and all, under the skeleton's file names."""
        return read_sources(self.solutions)

    def checkpoint(self) -> bytes:
        """The checkpoint that the capstone's solution trained, which earns full marks."""
        path = self.root / HELD_OUT / CHECKPOINT
        if not path.is_file():
            raise GradkitError(
                f"{path} is missing. Run `python -m solutions.robust.train --out {path}`."
            )
        return path.read_bytes()

    def skeleton_sources(self, solved: Collection[str] = ()) -> dict[str, str]:
        """The skeleton's text, with the exercises in `solved` answered."""
        sources = self.solved_sources()
        _match_regions_to_exercises(sources)
        return {file: make_skeleton(text, _at_home(file), solved) for file, text in sources.items()}

    def data_files(self) -> dict[str, bytes]:
        """The files of the package that are not Python, under the skeleton's file names."""
        paths = {p.relative_to(self.solutions): p for p in sorted(self.solutions.rglob("*"))}
        return {
            f"{PACKAGE}/{name.as_posix()}": path.read_bytes()
            for name, path in paths.items()
            if path.is_file() and path.suffix not in (".py", ".pyc") and path.name[0] != "."
        }


def _at_home(file: str) -> str:
    return file.replace(PACKAGE, "solutions", 1)


def _match_regions_to_exercises(sources: dict[str, str]) -> None:
    found = [
        (file, region.symbol)
        for file, text in sources.items()
        for region in regions(text, _at_home(file))
    ]
    asked = [(exercise.file, exercise.symbol) for exercise in all_exercises()]
    for file, symbol in (*asked, *found):
        if found.count((file, symbol)) != 1 or (file, symbol) not in asked:
            raise GradkitError(
                f"{symbol} needs exactly one solution region in {_at_home(file)}, and an "
                "Exercise with that file in its unit's module under grader/course/units/."
            )
