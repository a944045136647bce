"""Writing marks into the instructor's own copy of an LMS's gradebook file."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import GradkitError
from ...files import write_atomic
from .roster import Directory, Person, canvas_people, is_canvas, is_moodle, moodle_people
from .tables import Row, Table, label

_ASSIGNMENT = re.compile(r"(.*?)\s*\(\d+\)")
_DECIMAL_COMMA = re.compile(r"\d+,\d\d?")


@dataclass(frozen=True)
class Grade:
    """A row of `grades.csv`. `alias` is another id that the student goes by."""

    student: str
    score: float
    max_score: float
    status: str
    alias: str = ""


@dataclass
class Exported:
    """The students whose cell was filled, and those left alone, by the reason."""

    filled: list[str] = field(default_factory=list)
    left: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Sheet:
    """A gradebook's column. `points` gives the cell with each row's full marks."""

    table: Table
    column: int
    points: dict[Person, tuple[Row, int]]


def export(
    grades: Iterable[Grade], lms: str, template: Path, title: str | None, out: Path, zeros: bool
) -> Exported:
    """Fill one column, scaled to its points. With `zeros`, whoever is `missing` gets 0."""
    sheet = _canvas(template, title) if lms == "canvas" else _moodle(template, title)
    outcome, values = Exported(), {}
    for grade, person in _pair(list(grades), sheet):
        if reason := _reason_to_leave(grade, person, sheet, zeros):
            outcome.left.setdefault(reason, []).append(grade.student)
        elif person and person.row:
            values[person.row] = _scaled(grade, sheet, person, capped=lms == "moodle")
            outcome.filled.append(grade.student)
    write_atomic(out, sheet.table.edited(sheet.column, values))
    return outcome


def _pair(grades: list[Grade], sheet: _Sheet) -> list[tuple[Grade, Person | None]]:
    directory = Directory(sheet.points)
    pairs = [(g, directory.find(g.student) or directory.find(g.alias)) for g in grades]
    taken: dict[Person, str] = {}
    for grade, person in pairs:
        rows = [str(found.row.line) for found in directory.matches(grade.student) if found.row]
        if len(rows) > 1 and person is None:
            raise GradkitError(
                f"'{grade.student}' fits lines {' and '.join(rows)} of {sheet.table.path}. "
                "Remove the line that is not theirs, or grade under an id that only they have."
            )
        handed_in = person is not None and grade.status != "missing"
        if person and handed_in and taken.setdefault(person, grade.student) != grade.student:
            raise GradkitError(
                f"'{taken[person]}' and '{grade.student}' are both {person.name or person.ids[0]} "
                f"in {sheet.table.path}. Remove one of the two submissions, and grade again."
            )
    if grades and not any(person for _, person in pairs):
        raise GradkitError(
            f"No graded student, such as '{grades[0].student}', is in {sheet.table.path}. "
            "Export the file from the course and assignment that the submissions came from."
        )
    return [(g, p) for g, p in pairs if g.status != "missing" or p not in taken]


def _reason_to_leave(grade: Grade, person: Person | None, sheet: _Sheet, zeros: bool) -> str | None:
    if person is None or person.row is None:
        return "not in the template"
    if person.row[sheet.column].upper() == "EX":
        return "excused"
    if not grade.max_score:
        return "the assignment is worth no points"
    if grade.status == "missing":
        return None if zeros else "missing"
    return None if grade.status == "graded" else "waiting for review"


def _scaled(grade: Grade, sheet: _Sheet, person: Person, capped: bool) -> str:
    row, column = sheet.points[person]
    if not row[column] or (points := sheet.table.number(row, column)) <= 0:
        raise sheet.table.error(
            row, f"'{sheet.table.header[sheet.column]}' is worth no points. Set them in the LMS."
        )
    share = grade.score / grade.max_score
    text = f"{points * (min(share, 1) if capped else share):.2f}"
    commas = _DECIMAL_COMMA.fullmatch(row[column]) or (
        "." not in row[column]
        and any(_DECIMAL_COMMA.fullmatch(c) for r in sheet.table.rows[:20] for c in r.cells)
    )
    return text.replace(".", ",") if commas else text


def _canvas(path: Path, title: str | None) -> _Sheet:
    table = Table.read(path, is_canvas, "the columns Student and ID, as Canvas's export has")
    column = _titled(table, title)
    points = next((row for row in table.rows if "points possible" in row.labels), None)
    if points is None:
        raise GradkitError(
            f"{path} has no 'Points Possible' row, so marks cannot be scaled. "
            "Export the gradebook from Canvas again."
        )
    return _Sheet(table, column, dict.fromkeys(canvas_people(table), (points, column)))


def _moodle(path: Path, title: str | None) -> _Sheet:
    table = Table.read(path, is_moodle, "an Identifier column, as a grading worksheet has")
    column = _titled(table, title or "Grade")
    # In every language, the column after the grade holds its maximum.
    maximum = table.column("maximum grade") or column + 1
    people = moodle_people(table)
    return _Sheet(table, column, {p: (p.row, maximum) for p in people if p.row})


def _titled(table: Table, title: str | None) -> int:
    """The column with this heading. Canvas adds an id to each, which `title` may leave out."""
    titles = {i: _ASSIGNMENT.fullmatch(text) for i, text in enumerate(table.header.labels)}
    wanted = label(title or "")
    places = [i for i, heading in enumerate(table.header.labels) if wanted and heading == wanted]
    places = places or [i for i, found in titles.items() if found and found[1] == wanted]
    if len(places) == 1:
        return places[0]
    shown = places or [i for i, found in titles.items() if found] or list(titles)
    choices = ", ".join(f"'{table.header[i]}'" for i in shown)
    problem = f"{'several columns' if places else 'no column'} called '{title}'"
    raise GradkitError(
        f"{table.path} has {problem if title else 'several columns'}. "
        f"Give --column one of: {choices}."
    )
