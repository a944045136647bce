"""What a roster says about when each student handed in, and until when they had."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import datetime

from .tables import Row, Table
from .times import UnclearTime, read_column

_EXTENSION = re.compile(r".* [-–—] [^:]+: *(.*\b20\d\d\b.*?)(?: [-–—] .*)?")

Times = dict[Row, datetime]


def read_times(table: Table) -> tuple[Times, Times]:
    """When each row's student handed in, and their own due time. Most have no offset."""
    column = table.column("submitted at", "last modified (submission)")
    column = _translated(table) if column is None else column
    status, due = table.column("status"), table.column("due date")
    handed_in = {row: row[column] for row in table.rows}
    dues = {row: _extension(row, status, column) or row[due] for row in table.rows}
    cells = [(row, text) for texts in (handed_in, dues) for row, text in texts.items()]
    try:
        times = read_column([text for _, text in cells])
    except UnclearTime as error:
        row, text = cells[error.index]
        raise table.error(row, f"'{text}' {error}. Write it like 2027-01-24 23:59.") from None
    until = _known(dues, times[len(handed_in) :])
    until = {row: _to_the_end_of_its_day(time, dues[row]) for row, time in until.items()}
    return _known(handed_in, times[: len(handed_in)]), until


def _to_the_end_of_its_day(time: datetime, text: str) -> datetime:
    is_bare_date = not (time.hour or time.minute or ":" in text)
    return time.replace(hour=23, minute=59, second=59) if is_bare_date else time


def _translated(table: Table) -> int | None:
    """In any language, a Moodle worksheet has two columns like "Last modified (…)", this first."""
    found = (re.fullmatch(r"(.+?) ?\(\D+\)", text) for text in table.header.labels)
    starts = [match[1] if match else None for match in found]
    twice = [start for start, count in Counter(starts).items() if start and count == 2]
    is_worksheet = table.column("student") is None
    return starts.index(twice[0]) if twice and is_worksheet else None


def _extension(row: Row, status: int | None, time: int | None) -> str:
    """Moodle adds it to the status. Whatever students typed comes after the time's column."""
    cells = row.cells[: time or 0] if status is None else [row[status]]
    return next((found[1] for found in map(_EXTENSION.fullmatch, cells) if found), "")


def _known(rows: Mapping[Row, str], times: list[datetime | None]) -> Times:
    return {row: time for row, time in zip(rows, times, strict=True) if time}
