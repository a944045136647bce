"""From an instructor's options to the terms of an assignment."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...course import Exercise, Syllabus, Unit
from ...course.assignment import MANIFEST, Assignment, Manifest
from ...course.tasks.exercises import unassigned
from ...errors import GradkitError
from ...source.questions import questions_named
from ..dates import is_past, parse_due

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
    question_points: str | float | None = None
    team_size: int | None = None
    answers: bool | None = None
    history: bool | None = None
    personal: int | None = None

    def amended_by(self, changes: Options) -> Options:
        given = {k: v for k, v in vars(changes).items() if v is not None}
        if self.points and changes.personal is not None:  # A task that goes takes its price along.
            gone = _task_names(self.personal) - _task_names(changes.personal)
            kept = (w for w in _words(self.points) if w.partition("=")[0].strip() not in gone)
            given.setdefault("points", ",".join(kept))
        return replace(self, **given)

    def lessons(self, syllabus: Syllabus) -> list[Unit]:
        """The units whose notebooks are handed out."""
        if not _words(self.units):
            raise GradkitError("Say what the assignment covers, as in --units 01-03.")
        return syllabus.select_units(_words(self.units))

    def provided(self, syllabus: Syllabus) -> list[Exercise]:
        return _named(syllabus, self.provide)

    def assignment(
        self, syllabus: Syllabus, name: str, revision: int, questions: Sequence[str]
    ) -> Assignment:
        """The terms, for lessons that hold the written questions with these ids."""
        asked, provided = self.asked(syllabus), self.provided(syllabus)
        if both := [exercise for exercise in asked if exercise in provided]:
            raise GradkitError(
                f"--provide would hand out answers that --units asks for: {listing(both)}. "
                "Provide only earlier units, or also name these in --skip."
            )
        each, own = _price_questions(questions, _words(str(self.question_points or "")))
        written = sum(own.get(question, each) for question in questions)
        tasks = list(unassigned(self.personal or 0).exercises)
        covered = [*_named(syllabus, self.units), *tasks]
        points = _price(syllabus, [*asked, *tasks], covered, _words(self.points), written)
        solved, due = tuple(exercise.id for exercise in provided), parse_due(self.due)
        rest = self.team_size or 1, bool(self.history), len(tasks)
        return Assignment(syllabus, name, revision, points, solved, due, each, own, *rest)

    def asked(self, syllabus: Syllabus) -> list[Exercise]:
        """The exercises that are the same for everyone."""
        covered = _named(syllabus, self.units)
        skipped = {
            e for word in _words(self.skip) for e in _among(syllabus, covered, word, "--skip")
        }
        if not covered:
            raise GradkitError(f"--units {self.units} has no exercise. Add a unit that has one.")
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


def unprovided_needs(assignment: Assignment) -> list[Exercise]:
    """The exercises that students must already have answered for themselves."""
    asked = assignment.exercises()
    return [
        e
        for e in assignment.syllabus.with_needs(asked)
        if e not in asked and e.id not in assignment.provided
    ]


def spoiled(course: Path, assignment: Assignment) -> list[str]:
    """The course's assignments that are not due yet, and whose answers this one provides."""
    names = []
    for path in sorted(course.glob(f"keys/*/{MANIFEST}")):
        other = Manifest.read(path, "Restore a backup.").of(assignment.syllabus)
        if (
            other.due
            and not is_past(other.due)
            and set(other.points or ()) & {*assignment.provided}
        ):
            names.append(path.parent.name)
    return names


def listing(exercises: Iterable[Exercise]) -> str:
    return ", ".join(exercise.id for exercise in exercises)


def _task_names(count: int | None) -> set[str]:
    return {name for e in unassigned(count or 0).exercises for name in (e.id, e.unit)}


def _words(text: str | None) -> list[str]:
    return [word.strip() for word in (text or "").split(",") if word.strip()]


def _named(syllabus: Syllabus, text: str | None) -> list[Exercise]:
    return syllabus.select(_words(text)) if _words(text) else []


def _among(
    syllabus: Syllabus, exercises: list[Exercise], target: str, option: str
) -> list[Exercise]:
    if target == EXTRAS:
        return [exercise for exercise in exercises if exercise.extra]
    if tasks := [e for e in exercises if e.waits_for and target in (e.id, e.unit)]:
        return tasks
    if found := [exercise for exercise in _named(syllabus, target) if exercise in exercises]:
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


def _price_questions(questions: Sequence[str], words: list[str]) -> tuple[float, dict[str, float]]:
    """What a question is worth, and the exceptions that each NAME=N makes."""
    usual = [_number(word, "--question-points") for word in words if "=" not in word]
    if len(usual) > 1:
        raise GradkitError("--question-points has two bare numbers. Use a dot for decimals.")
    own: dict[str, float] = {}
    for target, _, value in (word.partition("=") for word in words if "=" in word):
        if not (named := questions_named(target.strip(), questions)):
            raise GradkitError(
                f"--question-points names '{target}', which is no question of this assignment. "
                f"It has: {', '.join(questions) or 'none'}."
            )
        own |= dict.fromkeys(named, _number(value, "--question-points"))
    return next(iter(usual), 0.0), own


def _price(
    syllabus: Syllabus,
    asked: list[Exercise],
    covered: list[Exercise],
    words: list[str],
    written: float,
) -> dict[str, float]:
    """Apply each TARGET=N, then scale to the total if a bare number gives one."""
    points = {exercise.id: float(exercise.points) for exercise in asked}
    totals = [_number(word, "--points") for word in words if "=" not in word]
    for target, _, value in (word.partition("=") for word in words if "=" in word):
        names = {exercise.id for exercise in _among(syllabus, covered, target.strip(), "--points")}
        points |= dict.fromkeys(names & points.keys(), _number(value, "--points"))
    if len(totals) > 1:
        raise GradkitError("--points has more than one total. Give one, with a dot for decimals.")
    if not totals:
        return points
    if totals[0] < written:
        raise GradkitError(
            f"--points {totals[0]:g} is less than the {written:g} for written answers. Give more, "
            "or lower --question-points."
        )
    if totals[0] > written and not any(points.values()):
        raise GradkitError(
            "--points gives a total, but makes every exercise worth 0. Give one more."
        )
    return _scaled(points, totals[0] - written)


def _scaled(points: dict[str, float], total: float) -> dict[str, float]:
    """In the same proportions, to four decimals, and adding up to `total`."""
    factor = total and total / sum(points.values())
    scaled = {name: math.floor(value * factor * 1e4 + 1e-6) / 1e4 for name, value in points.items()}
    largest = max(scaled, key=lambda name: scaled[name])
    return scaled | {largest: round(scaled[largest] + total - sum(scaled.values()), 4)}
