"""`people.json`: who each row of `grades.csv` is, for `export`, `term` and the next run."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path

from ... import stored
from .adjustments import REVIEW
from .marks import Marks
from .memory import Remembered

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
        former: the hand-in that once counted for them, if none does now.
        memory: see `Memory`.
    """

    student: str
    ids: list[str] = field(default_factory=list)
    team: str = ""
    handin: str | None = None
    lms: str = ""
    address: str = ""
    has_page: bool = False
    is_personal: bool = False
    former: str | None = None
    memory: Remembered = field(default_factory=dict)

    @staticmethod
    def of(marks: Marks, team: Iterable[Marks]) -> Entry:
        seat, own = marks.seat, _personal(marks)
        return Entry(
            student=seat.student,
            ids=list(seat.person.ids),
            team=seat.team,
            handin=seat.sender.id if seat.sender else None,
            lms=seat.sender.lms if seat.sender else "",
            address=seat.address,
            has_page=marks.status != "missing",
            is_personal=any(own - _personal(mate) for mate in team),
            former=seat.former,
            memory=marks.memory,
        )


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
