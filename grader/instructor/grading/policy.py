"""Applying the staff's decisions to a raw record."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property

from ...course.assignment import Assignment
from ...course.tasks import PERSONAL
from ...course.tasks.owners import only_for
from ...course.tasks.stamps import is_among, plain
from ...judging.results import Report, Verdict
from ..written.marking import Written
from .adjustments import ACCEPT, BONUS, EXTENSION, LATE, REVIEW, TOTAL, Adjustment
from .classlist import Classlist, Seat
from .marks import Marks
from .memory import Doubt, Memory, Remembered, code_of
from .records import Record, open_doubts
from .sections import Sections

Decisions = Mapping[str, Adjustment]

_NOT_SEEN = "The `review` row is older than that. To settle it too, reword the row's reason."
_TO_ACCEPT = (
    "If that id is theirs, give a --roster that has it. If it is mistyped, an `accept` row lets "
    "them count. A `review` row leaves them at 0."
)
_A_CLASSMATES = (
    "That id is a classmate's, so this may be a copy. If the two are a team, list them in "
    "--groups. A `review` row leaves the tasks at 0, and an `accept` row lets them count."
)
_NOT_ACCEPTED = "The `accept` row was written for another id. To apply it to this one, reword it."


@dataclass(frozen=True)
class ByHand:
    """What staff gave one student in formgrader and in the marking sheets.

    Attributes:
        comments: on exercises, by id.
        clashes: reasons for review that last until staff agree on a mark.
        doubts: about the scores that were typed in formgrader, by exercise or question.
    """

    adjustments: Sequence[Adjustment] = ()
    written: Sequence[Written] = ()
    comments: Mapping[str, str] = field(default_factory=dict)
    clashes: Sequence[str] = ()
    doubts: Sequence[tuple[str, Doubt]] = ()


@dataclass(frozen=True)
class Policy:
    """All that is applied on top of the raw records, on every run."""

    assignment: Assignment
    classlist: Classlist
    sections: Sections
    adjustments: Mapping[str, list[Adjustment]] = field(default_factory=dict)
    waived: Sequence[str] = ()
    late_penalty: float = 0
    due: datetime | None = None
    memories: Mapping[str, Remembered] = field(default_factory=dict)

    def apply(self, seat: Seat, record: Record, by_hand: ByHand, *doubts: str) -> Marks:
        """`doubts` are further reasons for review."""
        memory = Memory(self.memories.get(seat.student, {}), (m.student for m in seat.mates))
        report, prices = self._counted(seat, record, memory), self.sections.prices(seat)
        is_current = self._is_current(record)
        checked = [_worth(v, prices[v.id]) if is_current else v for v in report.exercises]
        given = (*self.adjustments.get(seat.student, []), *by_hand.adjustments)
        rows = [row.scaled_to(prices.get(row.exercise)) for row in given]
        last = {row.exercise: row for row in rows if row.exercise != BONUS}
        time = self._in_due_zone(datetime.fromisoformat(record.time) if record.time else seat.time)
        days, late_notes = self._lateness(seat, record, time, last)
        notes = [*record.notes, *report.notes, *late_notes, *seat.notes]
        if report.max_score and not (report.score or record.absent or notes):
            notes.append("No exercise earned any points.")
        reasons = [
            *self._reasons(seat, record, report),
            *map(Doubt, doubts),
            *self._doubts_about_time(seat, record, last, memory),
            *(doubt for name, doubt in by_hand.doubts if name not in self.waived),
        ]
        total = {TOTAL: sum(points for name, points in prices.items() if name not in self.waived)}
        memory.show(record, reasons, {**prices, **total})
        unsettled = self._unsettled(reasons, last, memory)
        review = [*unsettled, *([_NOT_SEEN] if unsettled and REVIEW in last else [])]
        review += [] if TOTAL in last else by_hand.clashes
        from_file = {row.exercise: row for row in self.adjustments.get(seat.student, [])}
        idle = {*self.waived, *(row.exercise for row in by_hand.adjustments)}
        review += memory.outdated(record, from_file.values(), by_hand.written, idle)
        out_of = {name: row.out_of or 0 for name, row in from_file.items() if name not in idle}
        review += memory.repriced(from_file.values(), out_of | total)
        if not is_current:
            review.append(
                "It was graded when the exercises or their points were different. Grade it again."
            )
        return Marks(
            seat=seat,
            record=record,
            assignment=self.assignment,
            checked=checked,
            exercises=[self._adjusted(verdict, last) for verdict in checked],
            decisions=[*last.values(), *(row for row in rows if row.exercise == BONUS)],
            waived=self.waived,
            notes=list(dict.fromkeys(notes)),
            doubts=list(dict.fromkeys(review)),
            settled=list(dict.fromkeys(r.text for r in reasons if r.text not in unsettled)),
            time=time,
            days_late=days,
            rate=self.late_penalty / 100,
            written=[replace(w, max_score=prices[w.question.id]) for w in by_hand.written],
            comments=by_hand.comments,
            memory=memory.kept,
        )

    def _counted(self, seat: Seat, record: Record, memory: Memory) -> Report:
        """An `accept` row is about the id that the tasks had when it was first applied."""
        owner, report = record.checked.owner, record.checked.report
        foreign = [plain(owner)] if owner and not is_among(owner, seat.team_ids) else []
        rows = [row for row in self.adjustments.get(seat.student, ()) if row.exercise == ACCEPT]
        if not (memory.uncovered(rows[-1].to_json(), foreign) if rows else foreign):
            return report
        if all(v.id in self.waived for v in report.exercises if v.unit == PERSONAL):
            return report
        remedy = _A_CLASSMATES if plain(owner) in self._everyones_ids else _TO_ACCEPT
        return only_for(seat.team_ids, owner, report, f"{remedy} {_NOT_ACCEPTED * bool(rows)}")

    @cached_property
    def _everyones_ids(self) -> set[str]:
        return {plain(id) for seat in self.classlist.seats.values() for id in seat.person.ids}

    def _reasons(self, seat: Seat, record: Record, report: Report) -> Iterator[Doubt]:
        for reason in (*record.review, *report.review, *seat.doubts, self.sections.doubt(seat)):
            if reason:
                yield Doubt(reason, report.about.get(reason))
        if seat.is_named_elsewhere and report.max_score and not report.score:
            yield Doubt("Their own work earns nothing, and another submission names them too.")
        for verdict, name in open_doubts(report, record.doubts):
            yield Doubt(record.doubts[name], name if name in self.sections.usual else verdict.id)

    def _unsettled(self, reasons: Sequence[Doubt], last: Decisions, memory: Memory) -> list[str]:
        left = [r for r in reasons if r.about not in last and r.about not in self.waived]
        if REVIEW in last:
            left = memory.unsettled(last[REVIEW], left)
        return [] if TOTAL in last else [reason.text for reason in left]

    def _doubts_about_time(
        self, seat: Seat, record: Record, last: Decisions, memory: Memory
    ) -> Iterator[Doubt]:
        """A roster that gives the times must be as new as the work."""
        is_dated = record.absent or record.time or record.late or LATE in last
        if is_dated or not (self.late_penalty and self.classlist.has_times):
            return
        advice, code = "Download the roster again, or give a `late` row.", code_of(record)
        if seat.time is None:
            yield Doubt(f"The roster has no time for this submission. {advice}", subject=code)
        elif memory.unseen(seat.time, [code]):
            text = f"The work has changed, and the roster's time for it has not. {advice}"
            yield Doubt(text, subject=code)

    def _adjusted(self, verdict: Verdict, last: Decisions) -> Verdict:
        if verdict.id in self.waived:
            return replace(verdict, score=0, max_score=0)
        score = last[verdict.id].score if verdict.id in last else None
        return verdict if score is None else replace(verdict, score=score)

    def _lateness(
        self, seat: Seat, record: Record, time: datetime | None, last: Decisions
    ) -> tuple[int, list[str]]:
        """Days begun after the due time, or after the longer of the student's extensions."""
        extension = last[EXTENSION].score or 0 if EXTENSION in last else 0
        own_due, days, notes = self._in_due_zone(seat.due), 0.0, []
        if LATE in last:
            days = (last[LATE].score or 0) - extension
        elif time and (due := self.due or own_due):
            extended = due + timedelta(days=extension)
            days = (time - max(extended, own_due or extended)) / timedelta(days=1)
        elif record.late:
            days = 1 - extension
            notes = ["The LMS marks this late without saying how late, so it counts as one day."]
        elif not (record.absent or time) and record.order is None:
            notes = ["Nothing records when this was handed in, so it counts as on time."]
        return max(0, math.ceil(days)), notes if self.late_penalty else []

    def _in_due_zone(self, time: datetime | None) -> datetime | None:
        if time is None or time.tzinfo:
            return time
        return time.replace(tzinfo=self.due.tzinfo) if self.due else time.astimezone()

    def _is_current(self, record: Record) -> bool:
        asked = [(exercise.id, exercise.points) for exercise in self.assignment.exercises()]
        return asked == [(v.id, v.max_score) for v in record.checked.report.exercises]


def _worth(verdict: Verdict, points: float) -> Verdict:
    if points == verdict.max_score:
        return verdict
    score = round(verdict.score * points / verdict.max_score, 6)
    return replace(verdict, score=score, max_score=points)
