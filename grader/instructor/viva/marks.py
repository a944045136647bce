"""`marks.csv`: a row of the adjustments for each sheet, with the score left to the examiner.

The rows are `bonus` rows, since `grade` refuses such a row until it has a score. A row of any
other kind with no score would settle a review.
"""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...errors import GradkitError
from ...files import write_atomic
from ..grading.adjustments import BONUS
from ..lms.tables import Table, as_text, has_columns, label

_COLUMNS = ("student", "exercise", "score", "reason")


def write_template(path: Path, students: Sequence[str], assignment: str) -> None:
    columns = list(_COLUMNS)
    if any(student.startswith("#") for student in students):
        columns.sort(key=lambda column: column != "exercise")  # Or else the row is a comment.
    rows = [list(map(as_text, columns)), *_rows(students, assignment, columns)]
    write_atomic(path, _text(rows, ",", "\r\n"))


def add_rows(path: Path, students: Sequence[str], assignment: str) -> None:
    """For those of them who have no row. Every byte that is there stays."""
    table = _read(path)
    present = {label(row[table.column("student")].lstrip("# ")) for row in table.rows}
    if not (new := [student for student in students if label(student.lstrip("#")) not in present]):
        return
    end = "\r\n" if "\r\n" in table.text else "\n"
    added = _text(_rows(new, assignment, table.header.labels), table.separator, end)
    text = table.text + end * (not table.text.endswith(("\n", "\r"))) + added
    try:
        write_atomic(path, text.encode(table.encoding))
    except UnicodeEncodeError:
        raise GradkitError(f"{path} is in {table.encoding}, which cannot hold every id.") from None


def _read(path: Path) -> Table:
    return Table.read(path, has_columns(*_COLUMNS[:3]), f"the columns {', '.join(_COLUMNS)}")


def _rows(students: Sequence[str], assignment: str, columns: Sequence[str]) -> list[list[str]]:
    cells = {"exercise": BONUS, "reason": "Viva", "assignment": assignment}
    return [[as_text((cells | {"student": s}).get(c, "")) for c in columns] for s in students]


def _text(rows: Iterable[Sequence[str]], separator: str, end: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(rows)
    return text.getvalue()
