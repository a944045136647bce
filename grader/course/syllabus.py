"""A syllabus: units in order, with their skeleton. A unit is loaded only when it is looked at."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import GradkitError
from ..source.skeleton import Skeleton
from ..source.work import PACKAGE
from ..template import STOCK
from .loading import UnitLoader, told
from .model import Exercise, Unit, unit_id
from .outline import OUTLINE, Outline, guess, match_unit
from .probes import Probe
from .tasks import PERSONAL

if TYPE_CHECKING:
    from .tasks.task import Task


class Syllabus:
    """What a folder with a `syllabus.toml` teaches: gradkit's own, a lecturer's, or a release's.

    `fresh` is for a folder that is being edited: see `UnitLoader`.
    """

    # One student's generated exercises, if they are laid over it.
    tasks: tuple[Task, ...] = ()

    def __init__(self, folder: str | os.PathLike[str], fresh: bool = False) -> None:
        self.root = Path(folder).resolve()
        self.outline = Outline.read(self.root)
        self.skeleton = Skeleton(self.root / PACKAGE)
        self.loader = UnitLoader(self.outline, fresh or self.outline.base is not None)
        self._written: dict[str, Unit] = {}
        self._taught: dict[str, Unit] = {}

    @staticmethod
    @cache
    def load(folder: str | os.PathLike[str]) -> Syllabus:
        """The same value each time, for a folder that does not change."""
        return Syllabus(folder)

    @staticmethod
    def stock() -> Syllabus:
        """gradkit's own."""
        if not (STOCK / OUTLINE).is_file():
            raise GradkitError(
                "This needs gradkit's own lessons, and the gradkit that comes with an assignment "
                "has none. Nothing is lost. In a class, work in the assignment's folder, or bring "
                "it into yours with `gradkit update RELEASE`. For the whole course, run this in a "
                "clone of gradkit: python -m pip install --force-reinstall --no-deps ."
            )
        return Syllabus.load(STOCK)

    @staticmethod
    def around(start: Path) -> Syllabus:
        """The lecturer's syllabus that `start` is in, or else gradkit's own."""
        folder = find_outline(start)
        own = Syllabus.load(folder) if folder and not (folder / "grader").is_dir() else None
        if own and not own.skeleton.folder.is_dir():
            raise GradkitError(f"{own.root} is not built yet. Run `gradkit build` in it.")
        return own or Syllabus.stock()

    @property
    def origin(self) -> Syllabus:
        """It without anybody's tasks, which is what to keep things by."""
        return self

    @property
    def has_personal_tasks(self) -> bool:
        return (
            PERSONAL in self.outline.order and self.outline.file(PERSONAL, "tasks.json") is not None
        )

    def units(self) -> list[Unit]:
        return [self._unit(name) for name in self.outline.order]

    def exercises(self) -> list[Exercise]:
        return [exercise for unit in self.units() for exercise in unit.exercises]

    def unit(self, name: str) -> Unit:
        """The unit called "3", "03", "03_elementwise" or "03_elementwise.ipynb"."""
        if found := match_unit(name, self.outline.order):
            return self._unit(found)
        raise self._unknown("unit", name)

    def exercise(self, name: str) -> Exercise:
        if found := self.get(name):
            return found
        raise self._unknown("exercise", name)

    def get(self, name: str) -> Exercise | None:
        units = map(self._unit, self.outline.order)
        return next((e for unit in units for e in unit.exercises if e.id == name), None)

    def slot(self, name: str) -> Exercise:
        """An exercise, even if it is dropped."""
        return self.dropped.get(name) or self.exercise(name)

    def select(self, targets: Iterable[str]) -> list[Exercise]:
        """The exercises that ids, units ("03"), ranges ("01-03") and tracks name, in order.

        One target may list several with commas. No target at all means the whole syllabus.
        """
        if not (words := split_targets(targets)):
            return self.exercises()
        found: list[Exercise] = []
        for word in words:
            units = self._units_named(word)
            found += [e for u in units for e in u.exercises] if units else [self.exercise(word)]
        return self._in_order(found)

    def select_units(self, targets: Iterable[str]) -> list[Unit]:
        """The units that the targets name or touch, in order."""
        found = set()
        for word in split_targets(targets):
            found |= {*(self._units_named(word) or [self.unit(self.exercise(word).unit)])}
        return sorted(found, key=lambda unit: self.outline.order.index(unit.name))

    def with_needs(self, exercises: Iterable[Exercise]) -> list[Exercise]:
        """These exercises and all that they need, directly or not, in order."""
        found = set(exercises)
        waiting = list(found)
        while waiting:
            needs = set(filter(None, map(self.get, waiting.pop().needs))) - found
            found |= needs
            waiting += needs
        return self._in_order(found)

    def needed_by(self, unit: Unit) -> set[str]:
        """The ids of the other units whose answers run in this one's checks."""
        return {exercise.unit for exercise in self.with_needs(unit.exercises)} - {unit.id}

    def spans(self, ids: Collection[str]) -> str:
        """These units as a target names them, such as "01-03, 07"."""
        order = map(unit_id, self.outline.order)
        runs = [list(run) for is_in, run in groupby(order, ids.__contains__) if is_in]
        return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else run[0] for run in runs)

    def tracks_of(self, unit: Unit) -> list[str]:
        return [track for track in self.outline.tracks if unit in self._units_named(track)]

    @cached_property
    def dropped(self) -> dict[str, Exercise]:
        """The exercises that ship solved, by id. Their units need not be taught."""
        return {e.id: e for word in self.outline.drop for e in self._to_drop(word)}

    def written(self, name: str) -> Unit:
        """A unit as its author wrote it, taught or not, with nothing dropped."""
        if name not in self._written:
            unit = self.loader.load(name)
            exercises = [replace(e, skeleton=self.skeleton) for e in unit.exercises]
            self._written[name] = Unit(unit.name, unit.title, exercises)
        return self._written[name]

    def find_written(self, name: str) -> Exercise | None:
        """An exercise of any unit, taught or not."""
        units = map(self.written, dict.fromkeys([*self.outline.order, *self.outline.folders]))
        return next((e for unit in units for e in unit.exercises if e.id == name), None)

    def name_of(self, unit: str) -> str:
        """The name of the unit with this id. The id stands for a unit that is no longer here."""
        return match_unit(unit, self.outline.folders) or unit

    def locate(self, exercise: Exercise, probe: Probe | None = None) -> str:
        return self.loader.locate(self.name_of(exercise.unit), exercise, probe)

    def blame(self, error: BaseException, exercise: Exercise, probe: Probe) -> str:
        """An exception from a probe, with its file and line."""
        return self.loader.describe(error) or f"{self.locate(exercise, probe)}: {told(error)}"

    def _unit(self, name: str) -> Unit:
        if name not in self._taught:
            unit = self.written(name)
            if self.dropped:
                kept = (e for e in unit.exercises if e.id not in self.dropped)
                unit = Unit(name, unit.title, [replace(e, needs=self._needs(e)) for e in kept])
            self._taught[name] = unit
        return self._taught[name]

    def _needs(self, exercise: Exercise) -> tuple[str, ...]:
        """A dropped exercise is given, but it still runs the answers that it needed."""
        names = list(exercise.needs)
        for name in names:
            inner = self.dropped[name].needs if name in self.dropped else ()
            names += [need for need in inner if need not in names]
        return tuple(name for name in names if name not in self.dropped)

    def _to_drop(self, word: str) -> Iterable[Exercise]:
        if name := match_unit(word, self.outline.folders):
            return self.written(name).exercises
        if exercise := self.find_written(word):
            return [exercise]
        known = (e.id for unit in self._written.values() for e in unit.exercises)
        advice = guess(word, known) or " Take it out of the list."
        problem = f"there is no exercise '{word}' to drop.{advice}"
        raise self.outline.error(problem, "drop", f'"{word}"')

    def _units_named(self, word: str) -> list[Unit]:
        """None are found for what can only be an exercise."""
        order = self.outline.order
        if name := match_unit(word, order):
            return [self._unit(name)]
        if word in self.outline.tracks:
            return self.select_units(w for w in self.outline.tracks[word] if w != word)
        for first, last in _cuts(word):
            if match_unit(first, order) or first.isdecimal():
                start, stop = (order.index(self.unit(end).name) for end in (first, last))
                if start > stop:
                    advice = f"Did you mean {unit_id(order[stop])}-{unit_id(order[start])}?"
                    raise GradkitError(f"The range '{word}' runs backwards. {advice}")
                return [self._unit(name) for name in order[start : stop + 1]]
        return [self.unit(word)] if word[0].isdigit() else []

    def _in_order(self, exercises: Iterable[Exercise]) -> list[Exercise]:
        def place(exercise: Exercise) -> tuple[int, int]:
            unit = self.unit(exercise.unit)
            return self.outline.order.index(unit.name), unit.exercises.index(exercise)

        return sorted(set(exercises), key=place)

    def _unknown(self, what: str, name: str) -> GradkitError:
        if name in self.dropped:
            return GradkitError(f"'{name}' is given in this course, so it is no exercise.")
        if match_unit(name, self.outline.folders) and not match_unit(name, self.outline.order):
            return GradkitError(f"Unit '{name}' is not among the `units` of this syllabus.")
        unit = match_unit(name, self.outline.order)
        if what == "exercise" and unit and (own := self._unit(unit).exercises):
            return GradkitError(f"'{name}' is a unit. Name one exercise, such as '{own[0].id}'.")
        nearest = self._nearest(name)
        advice = f" Did you mean '{nearest}'?" if nearest else ""
        return GradkitError(
            f"There is no {what} called '{name}'.{advice} `gradkit list` shows them all."
        )

    def _nearest(self, name: str) -> str | None:
        from difflib import get_close_matches

        order = self.outline.order
        if name.isdecimal():
            numbers = filter(str.isdecimal, map(unit_id, order))
            return min(numbers, key=lambda number: abs(int(number) - int(name)), default=None)
        spellings = {word: unit for unit in order for word in (unit, unit.lstrip("0123456789_"))}
        for exercise in self.exercises():
            spellings.setdefault(exercise.id.partition(".")[0].lower(), exercise.id)
            spellings[exercise.id.lower()] = exercise.id
        matches = get_close_matches(name.lower(), spellings, n=1, cutoff=0.5)
        return spellings[matches[0]] if matches else None


def find_outline(start: Path) -> Path | None:
    """The folder with a `syllabus.toml` that `start` is in."""
    start = start.resolve()
    return next((f for f in (start, *start.parents) if (f / OUTLINE).is_file()), None)


def split_targets(targets: Iterable[str]) -> list[str]:
    return [word.strip() for target in targets for word in target.split(",") if word.strip()]


def _cuts(word: str) -> Iterator[tuple[str, str]]:
    """Each way to read a word as a range. A unit's own name may hold a hyphen."""
    for dash in reversed(list(re.finditer(r"\s*[-–]\s*", word))):
        yield word[: dash.start()], word[dash.end() :]
