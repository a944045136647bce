"""`people.json`: who each row of `grades.csv` is, for `export`, `term` and the next run."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path

from ... import stored
from .adjustments import REVIEW
from .marks import Marks

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Entry:
    """One row.

    Attributes:
        ids: all that the roster has for this student.
        handin: the id of the raw record that counted; None if they handed in nothing.
        lms, address: where that came from, and the way back: see `Stamp`.
        has_page: they have a mark, and so a feedback page.
        is_personal: their page shows something that is not their whole team's business.
    """

    student: str
    ids: list[str] = field(default_factory=list)
    team: str = ""
    handin: str | None = None
    lms: str = ""
    address: str = ""
    has_page: bool = False
    is_personal: bool = False

    @staticmethod
    def of(marks: Marks, team: Iterable[Marks]) -> Entry:
        seat, own = marks.seat, _personal(marks)
        handin, lms = (seat.sender.id, seat.sender.lms) if seat.sender else (None, "")
        is_personal = any(own - _personal(mate) for mate in team)
        ids, has_page = list(seat.person.ids), marks.status != "missing"
        return Entry(seat.student, ids, seat.team, handin, lms, seat.address, has_page, is_personal)


def register_text(entries: Iterable[Entry]) -> str:
    names = [entry.name for entry in fields(Entry)]
    rows = (json.dumps({name: getattr(entry, name) for name in names}) for entry in entries)
    return f'{{"format": {FORMAT}, "people": [\n' + ",\n".join(rows) + "\n]}\n"


def read_register(path: Path) -> dict[str, Entry]:
    """By student. Results that gradkit 0.1 wrote have none."""
    if not path.exists():
        return {}
    with stored.opened(path, FORMAT, "Run `gradkit grade` again, which writes it.") as data:
        names = [entry.name for entry in fields(Entry)]
        entries = (Entry(**{n: row[n] for n in names if n in row}) for row in data["people"])
        return {entry.student: entry for entry in entries}


def _personal(marks: Marks) -> set[object]:
    facts: set[object] = {d.reason or d.exercise for d in marks.decisions if d.exercise != REVIEW}
    return facts | ({("penalty", marks.penalty)} if marks.penalty else set())
