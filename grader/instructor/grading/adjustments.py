"""The file of staff decisions: regrades, extensions and the outcome of reviews."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from ..lms.roster import Directory
from ..lms.tables import Row, Table, has_columns, label

TOTAL, BONUS, REVIEW, EXTENSION, LATE = "total", "bonus", "review", "extension", "late"
_KINDS = (TOTAL, BONUS, REVIEW, EXTENSION, LATE)
_COLUMNS = ("student", "exercise", "score")


@dataclass(frozen=True)
class Adjustment:
    """One decision.

    Attributes:
        exercise: an exercise's id, or one of the five words above.
        score: points, or days for an extension or lateness. None settles a review and no more.
    """

    exercise: str
    score: float | None
    reason: str


def read_adjustments(
    path: Path, points: Mapping[str, float], students: Directory, assignment: str | None
) -> tuple[dict[str, list[Adjustment]], list[str]]:
    """Each student's decisions in the file's order, and warnings."""
    table = Table.read(path, has_columns(*_COLUMNS), "the columns student, exercise, score, reason")
    found: dict[str, list[Adjustment]] = defaultdict(list)
    warnings = []
    for row in table.rows:
        meant_for = row[table.column("assignment")]
        if row[0].startswith("#") or (meant_for and assignment and meant_for != assignment):
            continue
        adjustment, name = _adjustment(table, row, points), row[table.column("student")]
        if person := students.find(name):
            earlier = [a for a in found[person.ids[0]] if a.exercise == adjustment.exercise]
            if earlier and adjustment.exercise != BONUS and earlier[-1].score != adjustment.score:
                problem = f"this replaces an earlier row for {name} and {adjustment.exercise}."
                warnings.append(str(table.error(row, problem)))
            if adjustment.score is None and adjustment.exercise in points:
                problem = "it has no score, so it settles a review and changes no mark."
                warnings.append(str(table.error(row, problem)))
            found[person.ids[0]].append(adjustment)
        elif adjustment.exercise == EXTENSION and not students.matches(name):
            warnings.append(str(table.error(row, f"'{name}' has handed in nothing so far.")))
        else:
            raise table.error(row, _unknown_student(name, students))
    return found, warnings


def _adjustment(table: Table, row: Row, points: Mapping[str, float]) -> Adjustment:
    exercise = _exercise(table, row, points)
    column = table.column("score")
    reason = _reason(table, row)
    if not row[column] and (exercise in points or exercise in (TOTAL, REVIEW)):
        return Adjustment(REVIEW if exercise == TOTAL else exercise, None, reason)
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
    return Adjustment(exercise, score, reason)


def _exercise(table: Table, row: Row, points: Mapping[str, float]) -> str:
    text = row[table.column("exercise")]
    names = {label(name): name for name in (*_KINDS, *points)} | {"": TOTAL, "*": TOTAL}
    if text in points or label(text) in names:
        return text if text in points else names[label(text)]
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
