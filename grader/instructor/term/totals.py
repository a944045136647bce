"""One student's total: weights, dropped assignments and slip days."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations


@dataclass(frozen=True)
class Part:
    """One assignment of one student's.

    Attributes:
        scores: the score with no slip day, with one, and so on for as long as they help.
        weight: what its full marks count for in the term.
    """

    name: str
    scores: Sequence[float]
    max_score: float
    weight: float

    def counted(self, days: int) -> float:
        return self.weight * self.scores[days] / self.max_score if self.weight else 0


@dataclass(frozen=True)
class Total:
    """`slip_days` are those spent on each assignment that got any."""

    score: float
    max_score: float
    dropped: tuple[str, ...]
    slip_days: dict[str, int]

    @property
    def share(self) -> float:
        return self.score / self.max_score if self.max_score else 0


def best_total(parts: Sequence[Part], drop: int, budget: int) -> Total:
    """What to drop and where to spend slip days are chosen together, in the student's favour."""
    counting = [part for part in parts if part.weight]
    choices = combinations(counting, min(drop, max(len(counting) - 1, 0)))
    totals = (_total(counting, dropped, budget) for dropped in choices)
    return max(totals, key=lambda total: (round(total.share, 9), -sum(total.slip_days.values())))


def _total(parts: Sequence[Part], dropped: Sequence[Part], budget: int) -> Total:
    kept = [part for part in parts if part not in dropped]
    # For each number of days that can be spent: the best score so far, and how it is reached.
    best: dict[int, tuple[float, dict[str, int]]] = {0: (0, {})}
    for part in kept:
        before, best = best, {}
        for spent, (score, plan) in before.items():
            for days in range(min(len(part.scores) - 1, budget - spent) + 1):
                reached = score + part.counted(days)
                if spent + days not in best or reached > best[spent + days][0] + 1e-9:
                    best[spent + days] = reached, plan | ({part.name: days} if days else {})
    score, plan = best[max(best, key=lambda spent: (round(best[spent][0], 9), -spent))]
    return Total(score, sum(part.weight for part in kept), tuple(p.name for p in dropped), plan)
