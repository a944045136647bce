"""`grades.csv`: one row for each student."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from ... import stored
from ...errors import GradkitError
from ...judging.results import FORMAT
from ..grading.marks import Marks
from ..lms.export import Grade
from ..lms.tables import Table, as_text, has_columns

_REQUIRED = ("student", "score", "max_score", "status")
_COLUMNS = (*_REQUIRED, "reason", "name", "alias", "raw_score", "days_late", "penalty")
_LONGEST_REASON = 1000


def number(value: float) -> str:
    return f"{value:.6f}".rstrip("0").rstrip(".")


def grades_row(marks: Marks, exercises: Sequence[str]) -> str:
    scores = {v.id: number(v.score) for v in marks.exercises if v.id not in marks.waived}
    alias = "" if marks.record.alias == marks.student else marks.record.alias
    reason = "".join(c if c.isprintable() else " " for c in marks.reason[:_LONGEST_REASON])
    return _line(
        as_text(marks.student),
        *map(number, (marks.score, marks.max_score)),
        *map(as_text, (marks.status, reason, marks.name, alias)),
        *map(number, (marks.raw_score, marks.days_late, marks.penalty)),
        *(scores.get(name, "") for name in exercises),
    )


def grades_file(rows: Iterable[str], exercises: Sequence[str]) -> str:
    return _line(*_COLUMNS, *exercises) + "".join(rows)


def read_grades(results: Path) -> list[Grade]:
    """From `grade`'s folder, its `grades.csv`, or its folder of JSON results."""
    sheet = results / "grades.csv" if results.is_dir() else results
    if sheet.is_file():
        return [_from_json(sheet)] if sheet.suffix == ".json" else _from_csv(sheet)
    if (results / "settings.json").is_file():
        raise GradkitError(f"The run in {results} did not finish. Run `gradkit grade` again.")
    if files := sorted(results.glob("results/*.json")) or sorted(results.glob("*.json")):
        return [_from_json(path) for path in files]
    raise GradkitError(f"{results} holds no results. Give the --out folder of `gradkit grade`.")


def _from_csv(path: Path) -> list[Grade]:
    expected = f"the columns {', '.join(_REQUIRED)}"
    table = Table.read(path, has_columns("student", "score", "max score", "status"), expected)
    table.check_widths()
    student, score, most, status, alias = map(
        table.column, ("student", "score", "max score", "status", "alias")
    )
    return [
        Grade(
            row[student],
            table.number(row, score) if row[status].lower() == "graded" else 0,
            table.number(row, most),
            row[status].lower(),
            row[alias],
        )
        for row in table.rows
    ]


def _from_json(path: Path) -> Grade:
    with stored.opened(path, FORMAT, "Give the results of `gradkit grade`.") as data:
        scores = float(data["score"]), float(data["max_score"])
        return Grade(data["student"], *scores, data["status"], data.get("alias", ""))


def _line(*cells: str) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue()
