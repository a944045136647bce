"""From an instructor's options to the terms of an assignment."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from pathlib import Path

from ...course import Exercise, Unit, all_exercises, find_unit, select, with_needs
from ...course.assignment import MANIFEST, Assignment
from ...errors import GradkitError
from ...files import read_text

# In --skip and --points, this names all the extra exercises.
EXTRAS = "extras"


@dataclass(frozen=True)
class Options:
    """The options of `release` as they were typed. None is one that was not given."""

    units: str | None = None
    skip: str | None = None
    provide: str | None = None
    points: str | None = None
    due: str | None = None
    question_points: float | None = None

    def amended_by(self, changes: Options) -> Options:
        return replace(self, **{k: v for k, v in vars(changes).items() if v is not None})

    def lessons(self) -> list[Unit]:
        """The units whose notebooks are handed out."""
        if not _words(self.units):
            raise GradkitError("Say what the assignment covers, as in --units 01-03.")
        return [find_unit(name) for name in dict.fromkeys(e.unit for e in _named(self.units))]

    def assignment(self, name: str, revision: int, questions: int) -> Assignment:
        """The terms, for lessons that hold this many written questions."""
        asked, provided = self._asked(), _named(self.provide)
        if both := [exercise for exercise in asked if exercise in provided]:
            raise GradkitError(
                f"--provide would hand out answers that --units asks for: {listing(both)}. "
                "Provide only earlier units, or also name these in --skip."
            )
        each = _number(self.question_points or 0, "--question-points")
        points = _price(asked, _named(self.units), _words(self.points), each * questions)
        solved = tuple(exercise.id for exercise in provided)
        return Assignment(name, revision, points, solved, parse_due(self.due), each)

    def _asked(self) -> list[Exercise]:
        covered = _named(self.units)
        skipped = {e for word in _words(self.skip) for e in _among(covered, word, "--skip")}
        if skipped == set(covered):
            raise GradkitError("--skip leaves no exercise in the assignment. Skip fewer.")
        return [exercise for exercise in covered if exercise not in skipped]


def check_name(name: str) -> None:
    """A name becomes a folder on every system, and part of a file name in nbgrader's exchange."""
    if not re.fullmatch(r"\w([\w .-]{0,62}\w)?", name) or name == "feedback":
        raise GradkitError(
            f"'{name}' cannot be an assignment's name. Use up to 64 letters, digits, spaces, dots, "
            "hyphens and underscores, with a letter or digit at each end, as in ps1. "
            "nbgrader keeps the name 'feedback' for itself."
        )


def parse_due(text: str | None) -> str | None:
    """An ISO 8601 time with its offset. A bare date means its last second, in local time."""
    if not (text := (text or "").strip()):
        return None
    try:
        if re.fullmatch(r"[\d-]+", text):
            moment = datetime.combine(date.fromisoformat(text), time(23, 59, 59))
        else:
            moment = datetime.fromisoformat(re.sub(r"\s*UTC$", "Z", text))
        return (moment if moment.tzinfo else moment.astimezone()).isoformat(timespec="seconds")
    except (ValueError, OverflowError, OSError):
        raise GradkitError(
            f"--due '{text}' is not a time. Write 2027-03-01, '2027-03-01 17:00' or "
            "2027-03-01T17:00-05:00."
        ) from None


def unprovided_needs(assignment: Assignment) -> list[Exercise]:
    """The exercises that students must already have answered for themselves."""
    asked = assignment.exercises()
    return [e for e in with_needs(asked) if e not in asked and e.id not in assignment.provided]


def spoiled(course: Path, assignment: Assignment) -> list[str]:
    """The course's assignments that are not due yet, and whose answers this one provides."""
    names = []
    for path in sorted(course.glob(f"keys/*/{MANIFEST}")):
        other = Assignment.from_text(read_text(path), str(path))
        if (
            other.due
            and not is_past(other.due)
            and set(other.points or ()) & {*assignment.provided}
        ):
            names.append(path.parent.name)
    return names


def is_past(due: str) -> bool:
    return datetime.fromisoformat(due) < datetime.now(UTC)


def listing(exercises: Iterable[Exercise]) -> str:
    return ", ".join(exercise.id for exercise in exercises)


def _words(text: str | None) -> list[str]:
    return [word.strip() for word in (text or "").split(",") if word.strip()]


def _named(text: str | None) -> list[Exercise]:
    return select(_words(text)) if _words(text) else []


def _among(exercises: list[Exercise], target: str, option: str) -> list[Exercise]:
    if target == EXTRAS:
        return [exercise for exercise in all_exercises() if exercise.extra]
    if found := [exercise for exercise in _named(target) if exercise in exercises]:
        return found
    raise GradkitError(f"{option} names '{target}', which is not in the assignment. Leave it out.")


def _number(value: str | float, option: str) -> float:
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not 0 <= number <= 1e6:
        raise GradkitError(
            f"{option} needs a number from 0 to a million, and '{value}' is not one. "
            "Examples: --points 100, --points mul=2,03=0.5, --question-points 2."
        )
    return round(number, 4)


def _price(
    asked: list[Exercise], covered: list[Exercise], words: list[str], written: float
) -> dict[str, float]:
    """Apply each TARGET=N, then scale to the total if a bare number gives one."""
    points = {exercise.id: float(exercise.points) for exercise in asked}
    totals = [_number(word, "--points") for word in words if "=" not in word]
    for target, _, value in (word.partition("=") for word in words if "=" in word):
        names = {exercise.id for exercise in _among(covered, target.strip(), "--points")}
        points |= dict.fromkeys(names & points.keys(), _number(value, "--points"))
    if len(totals) > 1:
        raise GradkitError("--points has more than one total. Give one, with a dot for decimals.")
    if not any(points.values()) or (totals and totals[0] <= written):
        raise GradkitError(
            "--points leaves nothing for the exercises"
            + (f" after the {written:g} for written answers" if written else "")
            + ". Give more."
        )
    return _scaled(points, totals[0] - written) if totals else points


def _scaled(points: dict[str, float], total: float) -> dict[str, float]:
    """In the same proportions, to four decimals, and adding up to `total`."""
    factor = total / sum(points.values())
    scaled = {name: math.floor(value * factor * 1e4 + 1e-6) / 1e4 for name, value in points.items()}
    largest = max(scaled, key=lambda name: scaled[name])
    return scaled | {largest: round(scaled[largest] + total - sum(scaled.values()), 4)}
