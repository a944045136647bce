"""The term's table: one row for each student."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import GradkitError
from ..lms.roster import read_roster
from ..lms.tables import as_text, label
from ..reports.grades import csv_line, number
from .results import Results
from .students import Student, match
from .totals import Part, Total, best_total

_COLUMNS = (
    *("student", "score", "max_score", "status", "reason", "name", "alias", "percent"),
    *("dropped", "slip_days", "slip_days_on"),
)


@dataclass(frozen=True)
class Row:
    student: Student
    parts: list[Part]
    total: Total
    doubts: list[str]
    absences: list[str]

    def to_line(self) -> str:
        student, total = self.student, self.total
        absent = [f"No row in {', '.join(self.absences)}, which counts as 0."] * bool(self.absences)
        status = "review" if self.doubts else "graded"
        if not self.doubts and all(grade.status == "missing" for grade in student.grades.values()):
            status = "missing"
        ids = (id for grade in student.grades.values() for id in (*grade.ids, grade.alias))
        others = sorted(
            (id for id in ids if id not in ("", student.id)), key=lambda id: "@" not in id
        )
        spent = ", ".join(f"{name}: {days}" for name, days in total.slip_days.items())
        return csv_line(
            as_text(student.id),
            *map(number, (total.score, total.max_score)),
            *map(
                as_text, (status, " ".join(self.doubts + absent), student.name, *[*others, ""][:1])
            ),
            number(round(100 * total.share, 2)),
            as_text(", ".join(total.dropped)),
            str(sum(total.slip_days.values())),
            as_text(spent),
            *(number(part.scores[total.slip_days.get(part.name, 0)]) for part in self.parts),
        )


class Term:
    """Without `weights`, an assignment counts for its points."""

    def __init__(
        self,
        paths: Sequence[Path],
        weights: Sequence[str] = (),
        drop: int = 0,
        slip_days: int = 0,
        roster: Path | None = None,
    ) -> None:
        self.assignments = [Results.read(path) for path in paths]
        self.names = [results.name for results in self.assignments]
        if twice := [name for name in self.names if self.names.count(name) > 1]:
            raise GradkitError(f"Two of the folders hold '{twice[0]}'. Give each assignment once.")
        self.weights, self.drop, self.slip_days = _weights(weights, self.names), drop, slip_days
        counting = [r for r in self.assignments if r.max_score and self.weights.get(r.name, 1)]
        if drop and drop >= len(counting):
            raise GradkitError(
                f"--drop-lowest {drop} leaves no assignment that counts. Drop fewer."
            )
        students = match(self.assignments, read_roster(roster)[1] if roster else ())
        self.rows = [self._row(student) for student in students]

    def to_text(self) -> str:
        header = csv_line(*_COLUMNS, *map(as_text, self.names))
        return header + "".join(row.to_line() for row in self.rows)

    def warnings(self) -> Iterator[str]:
        for results in self.assignments:
            if self.slip_days and not results.rate and any(g.days_late for g in results.grades):
                yield (
                    f"{results.name} has late work and no late penalty, so it uses no slip days. "
                    "To charge for it, grade it again with --late-penalty."
                )
            if self.weights.get(results.name) and not results.max_score:
                yield f"{results.name} is worth no points, so its weight counts for nothing."

    def _row(self, student: Student) -> Row:
        parts = [self._part(results, student) for results in self.assignments]
        grades, counting = student.grades, [part.name for part in parts if part.weight]
        waiting = [
            n for n in counting if n in grades and grades[n].status not in ("graded", "missing")
        ]
        doubts = [f"It waits for review in {', '.join(waiting)}."] * bool(waiting) + student.doubts
        absences = [name for name in counting if name not in grades]
        return Row(student, parts, best_total(parts, self.drop, self.slip_days), doubts, absences)

    def _part(self, results: Results, student: Student) -> Part:
        grade = student.grades.get(results.name)
        scores = results.scores(grade, self.slip_days) if grade else [0.0]
        most = grade.max_score if grade else results.max_score
        return Part(results.name, scores, most, most and self.weights.get(results.name, most))


def _weights(options: Sequence[str], names: Sequence[str]) -> dict[str, float]:
    """From `ps1=2,ps2=1`, or `2,1` in the order of the assignments, or `equal`."""
    terms = [term.strip() for option in options for term in option.split(",") if term.strip()]
    if [label(term) for term in terms] == ["equal"]:
        return dict.fromkeys(names, 1)
    if len(terms) == len(names) and not any("=" in term for term in terms):
        terms = [f"{name}={term}" for name, term in zip(names, terms, strict=True)]
    known, weights = {label(name): name for name in names}, {}
    for name, _, value in (term.rpartition("=") for term in terms):
        try:
            weights[known[label(name)]] = float(value.rstrip("% "))
        except (KeyError, ValueError):
            weights[name] = math.nan
    is_sound = all(0 <= weight <= 1e6 for weight in weights.values()) and any(weights.values())
    if terms and not (is_sound and len(terms) == len(weights) == len(names)):
        example = ",".join(f"{name}=1" for name in names)
        raise GradkitError(f"--weights needs one number for each assignment, as in {example}.")
    return weights
