"""The file of staff decisions: regrades, extensions and the outcome of reviews."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from ...course import Syllabus
from ...course.tasks import PERSONAL
from ..lms.people import Directory
from ..lms.tables import Row, Table, has_columns, label
from .classlist import Classlist, Seat
from .sections import Sections

TOTAL, BONUS, REVIEW, EXTENSION, LATE = "total", "bonus", "review", "extension", "late"
# The personal tasks that were handed in are the student's own, whichever id they follow from.
ACCEPT = "accept"
_KINDS = (TOTAL, BONUS, REVIEW, EXTENSION, LATE, ACCEPT)
_PERSONAL = (TOTAL, BONUS, EXTENSION, LATE)
_MOST_DAYS = 10_000
_COLUMNS = ("student", "exercise", "score")


@dataclass(frozen=True)
class Adjustment:
    """One decision.

    Attributes:
        exercise: an exercise's id, or one of the words above.
        score: points, or days for an extension or lateness. None settles a review and no more.
        out_of: for an exercise, what it is worth to whoever the score was given for.
    """

    exercise: str
    score: float | None
    reason: str
    out_of: float | None = None

    def scaled_to(self, points: float | None) -> Adjustment:
        """For a member of the team to whom the exercise is worth something else."""
        if self.score is None or points is None or self.out_of in (None, points):
            return self
        score = round(self.score * points / self.out_of, 6) if self.out_of else None
        return replace(self, score=score, out_of=points)

    def to_json(self) -> dict[str, object]:
        return {"exercise": self.exercise, "score": self.score, "reason": self.reason}


def read_adjustments(
    paths: Iterable[Path], classlist: Classlist, sections: Sections
) -> tuple[dict[str, list[Adjustment]], list[str]]:
    """Each student's decisions in the files' order, and warnings."""
    found: dict[str, list[Adjustment]] = defaultdict(list)
    return found, [warning for path in paths for warning in _read(path, classlist, sections, found)]


def _read(
    path: Path, classlist: Classlist, sections: Sections, found: dict[str, list[Adjustment]]
) -> Iterator[str]:
    """Add to `found`, and give warnings. A decision about a team's work holds for every member."""
    table = Table.read(path, has_columns(*_COLUMNS), "the columns student, exercise, score, reason")
    students, assignment = classlist.directory(), sections.assignment.name
    teams = {label(seat.team): seat for seat in classlist.seats.values() if seat.team}
    for row in table.rows:
        meant_for = row[table.column("assignment")]
        if row[0].startswith("#") or (
            meant_for and assignment and label(meant_for) != label(assignment)
        ):
            continue
        name = row[table.column("student")]
        person, team = students.find(name), teams.get(label(name))
        seat = classlist.seats[person.ids[0]] if person else team
        if person and team and seat not in team.mates:
            raise table.error(row, f"'{name}' is a student and a team. Use the student's name.")
        adjustment = _adjustment(table, row, sections, None if person is None else seat)
        if seat:
            if problem := _slip(adjustment, name, found[seat.student]):
                yield str(table.error(row, problem))
            for mate in [seat] if person and adjustment.exercise in _PERSONAL else seat.mates:
                found[mate.student].append(adjustment)
        elif adjustment.exercise == EXTENSION and not students.matches(name):
            yield str(table.error(row, f"'{name}' has handed in nothing so far."))
        else:
            raise table.error(row, _unknown_student(name, students))


def _slip(adjustment: Adjustment, name: str, before: list[Adjustment]) -> str | None:
    earlier = [other for other in before if other.exercise == adjustment.exercise]
    if earlier and adjustment.exercise != BONUS and earlier[-1].score != adjustment.score:
        return f"this replaces an earlier row for {name} and {adjustment.exercise}."
    if adjustment.exercise == BONUS and adjustment in earlier:
        return f"{name} has this very bonus already, so it counts twice."
    if adjustment.score is None and adjustment.exercise not in _KINDS:
        return "it has no score, so it settles a review and changes no mark."
    return None


def _adjustment(table: Table, row: Row, sections: Sections, seat: Seat | None) -> Adjustment:
    prices = sections.prices(seat) if seat else sections.usual
    points = {exercise.id: prices[exercise.id] for exercise in sections.assignment.exercises()}
    if (text := row[table.column("exercise")]) in prices.keys() - points.keys():
        raise table.error(row, f"{text} is a question. Mark it in its sheet or in formgrader.")
    exercise = _exercise(table, row, points, sections.assignment.syllabus)
    column = table.column("score")
    reason = _reason(table, row)
    if not row[column] and (exercise in points or exercise in (TOTAL, REVIEW)):
        return Adjustment(REVIEW if exercise == TOTAL else exercise, None, reason)
    if exercise == ACCEPT and exercise not in points:
        if row[column]:
            raise table.error(row, "an `accept` row takes no score: the tasks keep their own.")
        return Adjustment(ACCEPT, None, reason)
    score = table.number(row, column)
    exercise = TOTAL if exercise == REVIEW else exercise
    if score < 0 and exercise != BONUS:
        raise table.error(row, f"{score:g} is negative. To take points off, use a `bonus` row.")
    if score > points.get(exercise, score):
        raise table.error(
            row,
            f"{score:g} is more than the {points[exercise]:g} that {exercise} is worth. "
            "To give extra points, use a `bonus` row.",
        )
    if score > _MOST_DAYS and exercise in (EXTENSION, LATE):
        raise table.error(row, f"{score:g} is too many days. Give a number of days, not a date.")
    return Adjustment(exercise, score, reason, points.get(exercise))


def _exercise(table: Table, row: Row, points: Mapping[str, float], syllabus: Syllabus) -> str:
    text = row[table.column("exercise")]
    names = {label(name): name for name in (*_KINDS, *points)} | {"": TOTAL, "*": TOTAL}
    if text in points or label(text) in names:
        return text if text in points else names[label(text)]
    if syllabus.get(text) or re.fullmatch(rf"{PERSONAL}_\d+", text):
        raise table.error(
            row,
            f"'{text}' is not an exercise of this assignment as it is now. If an amendment took "
            "it out, remove the row or put # at its start.",
        )
    close = get_close_matches(label(text), names, n=1)
    advice = f"Did you mean '{names[close[0]]}'?" if close else f"Or use: {', '.join(_KINDS)}."
    raise table.error(row, f"'{text}' is not an exercise of this assignment. {advice}")


def _reason(table: Table, row: Row) -> str:
    """A reason that was typed with commas and no quotes is still one reason."""
    column = table.column("reason")
    if row.width <= table.header.width:
        return row[column]
    if column != table.header.width - 1 or re.fullmatch(r"\d+", row[column]):
        raise table.error(
            row,
            f"it has more cells than the header. Write a decimal with a point, and put quotes "
            f"around any value that holds '{table.separator}'.",
        )
    return f"{table.separator} ".join(row.cells[column : row.width])


def _unknown_student(name: str, students: Directory) -> str:
    if several := students.matches(name):
        return f"'{name}' could be {' or '.join(p.ids[0] for p in several)}. Write the id."
    close = get_close_matches(name, [id for person in students.people for id in person.ids], n=1)
    advice = f"Did you mean '{close[0]}'?" if close else "Use the ids that grades.csv has."
    return f"no student called '{name}' has a submission or is on the roster. {advice}"
