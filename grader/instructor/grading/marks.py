"""A student's marks: the raw record, with the staff's decisions applied."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from ...course.assignment import Assignment
from ...judging.results import Report, Verdict
from ..written.marking import Written, unfinished
from .adjustments import BONUS, EXTENSION, LATE, REVIEW, TOTAL, Adjustment
from .classlist import Classlist
from .records import Record


@dataclass(frozen=True)
class ByHand:
    """What staff gave one student in formgrader and in the marking sheets."""

    adjustments: Sequence[Adjustment] = ()
    written: Sequence[Written] = ()


@dataclass(frozen=True)
class Marks:
    """What is published for one student.

    Attributes:
        exercises: the verdicts with their adjusted scores. A waived one is 0 out of 0.
        decisions: the last adjustment for each exercise or word, and every bonus.
        review: the reasons that still wait for a person; `settled` holds the others.
        rate: the share of the score that each day of lateness costs.
    """

    record: Record
    assignment: Assignment
    name: str
    exercises: list[Verdict]
    decisions: list[Adjustment]
    waived: Sequence[str]
    notes: list[str]
    review: list[str]
    settled: list[str]
    days_late: int
    rate: float
    written: Sequence[Written] = ()

    @property
    def student(self) -> str:
        return self.record.student

    @property
    def status(self) -> str:
        if self.record.absent and not any(self._gives_points(d) for d in self.decisions):
            return "missing"
        return "review" if self.review else "graded"

    @property
    def doubts(self) -> list[str]:
        """The reasons for review, but for written answers that are still to be marked."""
        return [reason for reason in self.review if reason not in unfinished(self.written)]

    @property
    def raw_score(self) -> float:
        return self.record.checked.report.score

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
    def score(self) -> float:
        total = self.decision(TOTAL)
        base = total.score if total and total.score is not None else self.earned - self.penalty
        bonus = sum(d.score or 0 for d in self.decisions if d.exercise == BONUS)
        return round(max(0, base + bonus), 6)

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
        for entry, raw in zip(data["exercises"], self.record.checked.report.exercises, strict=True):
            entry |= {"raw_score": raw.score, "waived": raw.id in self.waived}
        return data | {
            "seed": None if self.assignment.name else 0,  # A release's seed is a secret.
            "score": self.score,
            "max_score": self.max_score,
            "student": self.student,
            "name": self.name,
            "alias": self.record.alias,
            "assignment": self.assignment.name,
            "revision": self.record.revision,
            "status": self.status,
            "reason": self.reason,
            "settled": self.settled,
            "raw_score": self.raw_score,
            "days_late": self.days_late,
            "penalty": self.penalty,
            "adjustments": [vars(decision) for decision in self.decisions],
            "written": [answer.to_json() for answer in self.written],
        }

    @staticmethod
    def _gives_points(decision: Adjustment) -> bool:
        return decision.score is not None and decision.exercise not in (EXTENSION, LATE)


@dataclass(frozen=True)
class Policy:
    """All that is applied on top of the raw records, on every run."""

    assignment: Assignment
    classlist: Classlist
    adjustments: Mapping[str, list[Adjustment]] = field(default_factory=dict)
    waived: Sequence[str] = ()
    late_penalty: float = 0
    due: datetime | None = None

    def apply(self, record: Record, by_hand: ByHand | None = None) -> Marks:
        by_hand = by_hand or ByHand()
        student, report = record.student, record.checked.report
        rows = [*self.adjustments.get(student, []), *by_hand.adjustments]
        last = {row.exercise: row for row in rows if row.exercise != BONUS}
        days, late_notes = self._lateness(record, last)
        notes = [*record.notes, *report.notes, *late_notes, self.classlist.remarks.get(student)]
        if report.max_score and not (report.score or record.absent or any(notes)):
            notes.append("No exercise earned any points.")
        reasons = [*record.review, *report.review, self.classlist.doubts.get(student)]
        settled = [
            reason
            for reason in reasons
            if reason and _is_settled(report.about.get(reason), last, self.waived)
        ]
        review = [reason for reason in reasons if reason and reason not in settled]
        review += [] if TOTAL in last else unfinished(by_hand.written)
        return Marks(
            record=record,
            assignment=self.assignment,
            name=self.classlist.people[student].name or record.name,
            exercises=[self._adjusted(verdict, last) for verdict in report.exercises],
            decisions=[*last.values(), *(row for row in rows if row.exercise == BONUS)],
            waived=self.waived,
            notes=list(dict.fromkeys(filter(None, notes))),
            review=list(dict.fromkeys(review + self._staleness(record))),
            settled=settled,
            days_late=days,
            rate=self.late_penalty / 100,
            written=by_hand.written,
        )

    def _adjusted(self, verdict: Verdict, last: Mapping[str, Adjustment]) -> Verdict:
        if verdict.id in self.waived:
            return replace(verdict, score=0, max_score=0)
        score = last[verdict.id].score if verdict.id in last else None
        return verdict if score is None else replace(verdict, score=score)

    def _lateness(self, record: Record, last: Mapping[str, Adjustment]) -> tuple[int, list[str]]:
        """Days begun after the due time and any extension."""
        time = self.classlist.times.get(record.student)
        time = datetime.fromisoformat(record.time) if record.time else time
        days, notes = 0.0, []
        if LATE in last:
            days = last[LATE].score or 0
        elif time and self.due:
            time = time if time.tzinfo else time.replace(tzinfo=self.due.tzinfo)
            days = (time - self.due) / timedelta(days=1)
        elif record.late:
            days = 1
            notes = ["The LMS marks this late without saying how late, so it counts as one day."]
        elif not record.absent and record.order is None:
            notes = ["Nothing records when this was handed in, so it counts as on time."]
        extension = last[EXTENSION].score or 0 if EXTENSION in last else 0
        return max(0, math.ceil(days - extension)), notes if self.late_penalty else []

    def _staleness(self, record: Record) -> list[str]:
        asked = [(exercise.id, exercise.points) for exercise in self.assignment.exercises()]
        checked = [(verdict.id, verdict.max_score) for verdict in record.checked.report.exercises]
        if asked == checked:
            return []
        return ["It was graded when the exercises or their points were different. Grade it again."]


def _is_settled(
    exercise: str | None, last: Mapping[str, Adjustment], waived: Sequence[str]
) -> bool:
    """`exercise` is the one that a reason for review is about, if it is about one."""
    return REVIEW in last or TOTAL in last or exercise in last or exercise in waived
