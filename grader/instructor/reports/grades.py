"""`grades.csv`: one row for each student."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ... import stored
from ...errors import GradkitError
from ...judging.results import FORMAT
from ..grading.marks import Marks
from ..grading.register import read_register
from ..lms.grade import Grade
from ..lms.tables import Table, as_text, has_columns

_REQUIRED = ("student", "score", "max_score", "status")
_COLUMNS = (*_REQUIRED, "reason", "name", "alias", "raw_score", "days_late", "penalty")
_LONGEST_REASON = 1000


def number(value: float) -> str:
    return f"{value:.6f}".rstrip("0").rstrip(".")


def grades_row(marks: Marks, exercises: Sequence[str]) -> str:
    scores = {v.id: number(v.score) for v in marks.exercises if v.id not in marks.waived}
    alias = "" if marks.seat.alias == marks.student else marks.seat.alias
    reason = "".join(c if c.isprintable() else " " for c in marks.reason[:_LONGEST_REASON])
    return csv_line(
        as_text(marks.student),
        *map(number, (marks.score, marks.max_score)),
        *map(as_text, (marks.status, reason, marks.name, alias)),
        *map(number, (marks.raw_score, marks.days_late, marks.penalty)),
        *(scores.get(name, "") for name in exercises),
    )


def grades_file(rows: Iterable[str], exercises: Sequence[str]) -> str:
    return csv_line(*_COLUMNS, *exercises) + "".join(rows)


def read_grades(results: Path) -> list[Grade]:
    """From `grade`'s folder, its `grades.csv`, or its folder of JSON results."""
    folder = results_folder(results)
    register = read_register(folder / "people.json") if folder else {}
    grades = _read(results)
    for i, grade in enumerate(grades):
        if entry := register.get(grade.student):
            grades[i] = replace(grade, ids=tuple(entry.ids), team=entry.team, lms=entry.lms)
    return grades


def results_folder(results: Path) -> Path | None:
    """The `--out` folder of `grade` that these results are, or lie in."""
    is_inside = results.name in ("grades.csv", "results")
    folders = (results, results.parent) if is_inside else (results,)
    return next((folder for folder in folders if (folder / "settings.json").is_file()), None)


def _read(results: Path) -> list[Grade]:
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
    student, score, most, status, alias, name, late = map(
        table.column, ("student", "score", "max score", "status", "alias", "name", "days late")
    )
    return [
        Grade(
            row[student],
            table.number(row, score) if row[score] or row[status].lower() == "graded" else 0,
            table.number(row, most),
            row[status].lower(),
            row[alias],
            row[name],
            int(table.number(row, late)) if row[late] else 0,
        )
        for row in table.rows
    ]


def _from_json(path: Path) -> Grade:
    with stored.opened(path, FORMAT, "Give the results of `gradkit grade`.") as data:
        scores = float(data["score"]), float(data["max_score"])
        alias, name, late = data.get("alias", ""), data.get("name", ""), data.get("days_late", 0)
        return Grade(data["student"], *scores, data["status"], alias, name, int(late))


def csv_line(*cells: str) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue()
