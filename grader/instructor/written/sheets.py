"""Marking sheets: one CSV for each question, with a row for each reply."""

from __future__ import annotations

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from ...files import write_atomic
from ..lms.tables import Table, as_text, has_columns, label

_COLUMNS = ("student", "score", "comment", "answer", "id")
_NOT_FOUND = "(The question is in no notebook that was handed in.)"


@dataclass(frozen=True)
class Mark:
    """What a member of staff gave. Either part may be missing."""

    score: float | None = None
    comment: str = ""


class Sheet:
    """A row's `id` stands for one student's one reply.

    So a mark survives sorting and a spreadsheet's changes to names, and never passes to a reply
    that was handed in later. A row that staff add with no id counts for its student.
    """

    def __init__(self, path: Path, points: float) -> None:
        self.path = path
        self._marks: dict[str, Mark] = {}
        self._new: dict[str, dict[str, str]] = {}
        if table := self._read():
            self._take_marks(table, points)

    def mark(self, student: str, reply: str | None) -> Mark:
        marks = (self._marks.get(key) for key in (_row_id(student, reply), label(student)))
        return next((mark for mark in marks if mark and mark != Mark()), Mark())

    def offer(self, student: str, reply: str | None) -> None:
        """See that the reply has a row, when the sheet is next saved."""
        if (key := _row_id(student, reply)) not in self._marks:
            self._new[key] = {"student": student, "answer": reply or _NOT_FOUND, "id": key}

    def save(self) -> None:
        """Add the new rows. The file is read again, since someone may have marked meanwhile."""
        if not self._new:
            return
        table = self._read()
        header = list(table.header.cells) if table else []
        header += [name for name in _COLUMNS if name not in map(label, header)]
        labels = [label(name) for name in header]
        kept = [[row[i] for i in range(len(header))] for row in (table.rows if table else ())]
        known = {row[labels.index("id")] for row in kept}
        fresh = [row for key, row in sorted(self._new.items()) if key not in known]
        owners = {_owner(row["id"]) for row in fresh}
        rows = [row for row in kept if not _is_spent(dict(zip(labels, row, strict=True)), owners)]
        rows += [[row.get(name, "") for name in labels] for row in fresh]
        text = io.StringIO()
        writer = csv.writer(text, delimiter=table.separator if table else ",")
        writer.writerows([header, *([as_text(cell) for cell in row] for row in rows)])
        write_atomic(self.path, text.getvalue().encode("utf-8-sig", "replace"))

    def _read(self) -> Table | None:
        if not self.path.exists():
            return None
        table = Table.read(self.path, has_columns("student", "score"), "the columns student, score")
        table.check_widths()
        return table

    def _take_marks(self, table: Table, points: float) -> None:
        student, score, comment, _, row_id = map(table.column, _COLUMNS)
        for row in table.rows:
            given = table.number(row, score) if row[score] else None
            if given is not None and not 0 <= given <= points:
                raise table.error(row, f"{given:g} is not from 0 to {points:g}. Mend that score.")
            key, mark = row[row_id] or label(row[student]), Mark(given, row[comment])
            earlier = self._marks.get(key, Mark())
            if None not in (earlier.score, given) and earlier.score != given:
                raise table.error(row, f"{row[student]} has two different scores. Remove one.")
            self._marks[key] = mark if earlier.score is None else earlier


def _row_id(student: str, reply: str | None) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    parts = (student.casefold(), " ".join((reply or "").split()))
    who, what = (sha256(part.encode("utf-8", "replace")).hexdigest() for part in parts)
    return f"r{who[:12]}-{what[:8]}"


def _owner(row_id: str) -> str:
    return row_id.partition("-")[0]


def _is_spent(row: Mapping[str, str], replaced: set[str]) -> bool:
    """Whether a later reply has replaced this one, and staff wrote nothing in its row."""
    typed = (cell for name, cell in row.items() if name not in ("student", "answer", "id"))
    return _owner(row["id"]) in replaced and not any(typed)
