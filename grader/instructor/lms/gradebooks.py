"""Each LMS's gradebook file: its students, the column to fill, and what that is worth."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...errors import GradkitError
from . import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE
from .people import Person
from .roster import (
    canvas_people,
    is_blackboard,
    is_brightspace,
    is_canvas,
    is_moodle,
    moodle_people,
    people_of,
)
from .tables import Row, Table, label

# A heading of marks: the assignment's title, and what the LMS adds to it.
_CANVAS = re.compile(r"(.*?)\s*\(\d+\)")
_BLACKBOARD = re.compile(r"(.*?)\s*(?:\[[^\[\]]*?: *(?P<terms>[^\[\]]*)\]\s*(?:\|\d+)?|\|\d+)")
_BRIGHTSPACE = re.compile(
    r"(.*?) (?:points|weighted|text) grade(?: <(?P<terms>.*)>)?|(.*?) scheme symbol"
)
_NUMBER = r"\d+(?:[.,]\d+)*"


@dataclass(frozen=True)
class Gradebook:
    """A gradebook's column.

    Attributes:
        points: a person's full marks, as they are written, and the row that has them.
        others: the columns of other assignments.
        spare: those, and the totals that the LMS works out for itself.
    """

    lms: str
    table: Table
    column: int
    people: list[Person]
    points: Callable[[Row], tuple[Row, str]]
    others: frozenset[int] = frozenset()
    spare: frozenset[int] = frozenset()


def read_gradebook(lms: str, path: Path, title: str | None) -> Gradebook:
    readers = {CANVAS: _canvas, MOODLE: _moodle, BLACKBOARD: _blackboard, BRIGHTSPACE: _brightspace}
    return readers[lms](path, title)


def _canvas(path: Path, title: str | None) -> Gradebook:
    table = Table.read(path, is_canvas, "the columns Student and ID, as Canvas's export has")
    column, others = _titled(table, title, _CANVAS)
    points = next((row for row in table.rows if "points possible" in row.labels), None)
    if points is None:
        raise GradkitError(
            f"{path} has no 'Points Possible' row, so marks cannot be scaled. "
            "Export the gradebook from Canvas again."
        )
    spare = frozenset(range(min({column, *others}), table.header.width)) - {column}
    people = canvas_people(table)
    return Gradebook(
        CANVAS, table, column, people, lambda _: (points, points[column]), others, spare
    )


def _moodle(path: Path, title: str | None) -> Gradebook:
    table = Table.read(path, is_moodle, "an Identifier column, as a grading worksheet has")
    column, _ = _titled(table, title or "Grade", _CANVAS)
    # In every language, the column after the grade holds its maximum.
    maximum = table.column("maximum grade") or column + 1
    return Gradebook(MOODLE, table, column, moodle_people(table), lambda row: (row, row[maximum]))


def _blackboard(path: Path, title: str | None) -> Gradebook:
    expected = "a Username column and one like 'PS 1 [Total Pts: 30 Score] |123'"
    table = Table.read(path, is_blackboard, expected)
    advice = "Download the column with its primary display set to Score."
    return _with_points_in_heading(BLACKBOARD, table, title, rf"({_NUMBER})(?: score)?", advice)


def _brightspace(path: Path, title: str | None) -> Gradebook:
    table = Table.read(path, is_brightspace, "an End-of-Line Indicator column, as its export has")
    advice = "Export a numeric item with the grade value 'Points grade'."
    terms = rf"numeric maxpoints: ?({_NUMBER})(?: .*)?"
    return _with_points_in_heading(BRIGHTSPACE, table, title, terms, advice)


def _with_points_in_heading(
    lms: str, table: Table, title: str | None, terms: str, advice: str
) -> Gradebook:
    pattern = _BLACKBOARD if lms == BLACKBOARD else _BRIGHTSPACE
    column, others = _titled(table, title, pattern)
    heading = pattern.fullmatch(table.header.labels[column])
    worth = re.fullmatch(terms, heading["terms"] or "") if heading else None
    if worth is None:
        raise table.error(table.header, f"'{table.header[column]}' gives no points. {advice}")
    totals = {
        i for i, text in enumerate(table.header.labels) if re.search("numerator|denominator", text)
    }
    points = table.header, worth[1]
    return Gradebook(
        lms, table, column, people_of(table), lambda _: points, others, others | totals
    )


def _titled(
    table: Table, title: str | None, pattern: re.Pattern[str]
) -> tuple[int, frozenset[int]]:
    """The column with this heading, less what the LMS adds; and those of other assignments."""
    found = {i: pattern.fullmatch(text) for i, text in enumerate(table.header.labels)}
    titles = {i: match[1] for i, match in found.items() if match}
    wanted = label(title or "")
    places = [i for i, heading in enumerate(table.header.labels) if wanted and heading == wanted]
    places = places or [i for i, name in titles.items() if name == wanted or not wanted]
    places = [i for i in places if " points grade" in table.header.labels[i]] or places
    if len(places) == 1:
        return places[0], frozenset(titles) - {places[0]}
    choices = ", ".join(f"'{table.header[i]}'" for i in places or titles or found)
    problem = f"{'several columns' if places else 'no column'} called '{title}'"
    raise GradkitError(
        f"{table.path} has {problem if title else 'several columns'}. "
        f"Give --column one of: {choices}."
    )
