"""A student's marks: the raw record, with the staff's decisions applied."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ...course.assignment import Assignment
from ...judging.results import Report, Verdict
from ..written.marking import Written, unmarked
from .adjustments import BONUS, EXTENSION, LATE, TOTAL, Adjustment
from .classlist import Seat
from .memory import Remembered
from .records import Record


@dataclass(frozen=True)
class Marks:
    """What is published for one student.

    Attributes:
        checked: the verdicts before any decision, with the points of the student's section.
        exercises: the same with their adjusted scores. A waived one is 0 out of 0.
        decisions: the last adjustment for each exercise or word, and every bonus.
        doubts: the reasons for review that still wait for a person; `settled` holds the others.
        time: when it was handed in, if anything records that.
        rate: the share of the score that each day of lateness costs.
        comments: what staff wrote about an exercise in formgrader.
        memory: what the decisions were about, for the next run.
    """

    seat: Seat
    record: Record
    assignment: Assignment
    checked: list[Verdict]
    exercises: list[Verdict]
    decisions: list[Adjustment]
    waived: Sequence[str]
    notes: list[str]
    doubts: list[str]
    settled: list[str]
    time: datetime | None
    days_late: int
    rate: float
    written: Sequence[Written] = ()
    comments: Mapping[str, str] = field(default_factory=dict)
    memory: Remembered = field(default_factory=dict)

    @property
    def student(self) -> str:
        return self.seat.student

    @property
    def name(self) -> str:
        return self.seat.person.name

    @property
    def unmarked(self) -> list[str]:
        """The questions whose replies wait for a mark, while the total depends on them."""
        return [] if self.decision(TOTAL) else unmarked(self.written)

    @property
    def review(self) -> list[str]:
        waiting = f"Written answers are not marked yet: {', '.join(self.unmarked)}."
        return [*self.doubts, waiting] if self.unmarked else self.doubts

    @property
    def status(self) -> str:
        if self.review:
            return "review"
        has_points = any(self._gives_points(decision) for decision in self.decisions)
        return "missing" if self.record.absent and not has_points else "graded"

    @property
    def raw_score(self) -> float:
        return round(sum(verdict.score for verdict in self.checked), 6)

    @property
    def max_score(self) -> float:
        return round(
            sum(v.max_score for v in self.exercises) + sum(w.max_score for w in self.written), 6
        )

    @property
    def earned(self) -> float:
        """The score before any penalty, bonus or set total."""
        written = sum(answer.score or 0 for answer in self.written)
        return round(sum(verdict.score for verdict in self.exercises) + written, 6)

    @property
    def penalty(self) -> float:
        if self.decision(TOTAL):
            return 0
        return round(self.earned * min(1, self.rate * self.days_late), 6)

    @property
    def bonus(self) -> float:
        return sum(d.score or 0 for d in self.decisions if d.exercise == BONUS)

    @property
    def score(self) -> float:
        total = self.decision(TOTAL)
        base = total.score if total and total.score is not None else self.earned - self.penalty
        return round(max(0, base + self.bonus), 6)

    @property
    def reason(self) -> str:
        """Why the status is what it is, or else whatever was noted."""
        if self.status == "missing":
            return "Nothing was handed in."
        return " ".join(self.review or self.notes)

    def decision(self, exercise: str) -> Adjustment | None:
        return next((d for d in self.decisions if d.exercise == exercise), None)

    def to_json(self) -> dict[str, Any]:
        data = Report(0, self.exercises, self.notes, self.review).to_json()
        for entry, raw in zip(data["exercises"], self.checked, strict=True):
            entry |= {"raw_score": raw.score, "waived": raw.id in self.waived}
            entry |= {"comment": self.comments.get(raw.id, "")}
        return data | {
            "seed": None if self.assignment.name else 0,  # A release's seed is a secret.
            "score": self.score,
            "max_score": self.max_score,
            "student": self.student,
            "name": self.name,
            "alias": self.seat.alias,
            "team": self.seat.team,
            "members": [mate.student for mate in self.seat.mates],
            "section": self.seat.section,
            "assignment": self.assignment.name,
            "revision": self.record.revision,
            "status": self.status,
            "reason": self.reason,
            "settled": self.settled,
            "raw_score": self.raw_score,
            "days_late": self.days_late,
            "penalty": self.penalty,
            "adjustments": [decision.to_json() for decision in self.decisions],
            "written": [answer.to_json() for answer in self.written],
        }

    @staticmethod
    def _gives_points(decision: Adjustment) -> bool:
        return decision.score is not None and decision.exercise not in (EXTENSION, LATE)
