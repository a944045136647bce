"""The class's results, summed as they come."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ...judging.results import Verdict
from ..grading.marks import Marks

_BINS = 10
_MOST_MISTAKES = 12


@dataclass(frozen=True, slots=True)
class Standing:
    """One student's line of the report."""

    student: str
    name: str
    status: str
    score: float
    max_score: float
    days_late: int
    remarks: tuple[str, ...]

    @property
    def share(self) -> float:
        return self.score / self.max_score if self.max_score else 0


@dataclass
class SharedMistake:
    """One way of failing one exercise. The example is that of the first student by id."""

    student: str
    verdict: Verdict
    code: tuple[int, str] | None
    count: int = 0


@dataclass
class Tally:
    standings: list[Standing] = field(default_factory=list)
    outcomes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    waived: set[str] = field(default_factory=set)
    unconfined: int = 0
    _mistakes: dict[tuple[str, ...], SharedMistake] = field(default_factory=dict)

    def add(self, marks: Marks) -> None:
        facts = marks.student, marks.name, marks.status, marks.score, marks.max_score
        self.standings.append(Standing(*facts, marks.days_late, tuple(marks.review or marks.notes)))
        self.waived.update(marks.waived)
        self.unconfined += marks.record.checked.unconfined is not None
        # Work that was never run says nothing about how hard an exercise is.
        for verdict in marks.exercises if marks.record.fingerprint else ():
            self.outcomes[verdict.id][verdict.status] += 1
            if verdict.status in ("failed", "error", "timeout"):
                self._count_mistake(marks, verdict)

    def with_status(self, *statuses: str) -> list[Standing]:
        found = (standing for standing in self.standings if standing.status in statuses)
        return sorted(found, key=lambda standing: standing.student.casefold())

    @property
    def shares(self) -> list[float]:
        """Each graded student's share of the full marks. Provisional scores are left out."""
        return sorted(standing.share for standing in self.with_status("graded"))

    @property
    def averages(self) -> tuple[float, float] | None:
        """The median and the mean of the shares."""
        shares = self.shares
        return (statistics.median(shares), statistics.fmean(shares)) if shares else None

    @property
    def histogram(self) -> list[int]:
        counts = Counter(min(int(share * _BINS + 1e-9), _BINS - 1) for share in self.shares)
        return [counts[tenth] for tenth in range(_BINS)]

    @property
    def commonest(self) -> list[SharedMistake]:
        ranked = sorted(self._mistakes.items(), key=lambda item: (-item[1].count, item[0]))
        return [mistake for _, mistake in ranked[:_MOST_MISTAKES]]

    def _count_mistake(self, marks: Marks, verdict: Verdict) -> None:
        kind = (verdict.id, verdict.diagnosis or verdict.status, verdict.probe or "")
        new = SharedMistake(marks.student, verdict, marks.record.checked.code.get(verdict.id))
        known = self._mistakes.get(kind, new)
        self._mistakes[kind] = min(known, new, key=lambda mistake: mistake.student)
        self._mistakes[kind].count = known.count + 1
