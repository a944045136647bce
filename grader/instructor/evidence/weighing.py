"""How improbable it is that two hand-ins share what they do. A pair is listed from a weight of 1.

The weights order the list. They are not probabilities.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .index import Index, Traces
from .pieces import NO_KEYS, Keys, Kind, among, union

# So much of any one piece may be shared by chance, and counts for nothing.
_FREE: dict[Kind, float] = {"code": 12, "comment": 4, "reply": 5, "result": 0}
# So much more, in all, weighs 1.
_ENOUGH: dict[Kind, float] = {"comment": 3.5, "reply": 9}
# The same for code in one answer, and in several: where the class shows what is usual, and where
# it is too small to. The more long answers two have written, the more may agree by chance.
_ONE_ANSWER, _SEVERAL, _OF_ALL = (80, 105), (40, 130), 0.08
# Short of `_ONE_ANSWER`, an answer may be an idiom, and weighs no more than this.
_IDIOM = 0.65
# People who work alone share parts of an answer. A copy shares most of it.
_MOSTLY = 0.8
# So many answers to an exercise show what is usual.
_TELLING_CLASS = 20
# How many pairs of a class may be expected to reach the list on wrong results by chance.
_BY_CHANCE = 0.05


class Makeup(NamedTuple):
    """Of an answer: see `reading.makeup`."""

    pattern: int
    brought: frozenset[str]


@dataclass(frozen=True, eq=False)
class Match:
    """One thing that a pair shares.

    Attributes:
        pieces: for each of the two, the piece that holds it.
        holders: all who hold most of it, the pair included.
    """

    kind: Kind
    place: str
    weight: float
    keys: Keys
    pieces: dict[int, int]
    holders: frozenset[int]


class Scales:
    """Weighs the pairs of one class.

    Args:
        makeups: for each holder, those of the answers with a telling wrong result.
        brought: how many answers to an exercise have an ingredient.
        background: gives the keys of what everyone was handed.
    """

    def __init__(
        self,
        traces: Sequence[Traces],
        makeups: Sequence[Mapping[str, Makeup]],
        brought: Counter[tuple[str, str]],
        background: Callable[[Kind], Keys],
    ) -> None:
        self._traces, self._makeups, self._background = traces, makeups, background
        self._index = Index(traces, most=min(max(len(traces) // 10, 4), 12))
        self._answered = Counter(place for own in traces for place in _answers(own))
        self._length = [sum(_answers(own).values()) for own in traces]
        self._brought = brought
        self._results_needed = self._results_beyond_chance()

    def pairs(self) -> Iterator[tuple[tuple[int, int], list[Match]]]:
        for a, own in enumerate(self._traces):
            free = np.array([_FREE[label.kind] for label in own.labels], np.float32)
            for b, pieces in self._index.overlaps(a, free):
                # The background is slow to read, and can only take weight away.
                if weight(self._matches(a, b, pieces, lambda kind: NO_KEYS)) >= 1:
                    matches = self._matches(a, b, pieces, self._background)
                    if weight(matches) >= 1:
                        yield (a, b), matches

    def _matches(
        self, a: int, b: int, pieces: list[int], background: Callable[[Kind], Keys]
    ) -> list[Match]:
        """What stands in several pieces counts once, and an answer's versions count as one."""
        found: dict[Kind, list[Match]] = defaultdict(list)
        own, counted = self._traces[a], NO_KEYS
        for piece in sorted(pieces, key=lambda piece: own.labels[piece].version > 0):
            kind, place, _ = own.labels[piece]
            if kind == "code" and any(match.place == place for match in found[kind]):
                continue
            if match := self._match(a, b, piece, counted, background(kind)):
                found[kind].append(match)
                counted = union([counted, match.keys])
        matches = [*self._of_code(found["code"], a, b), *self._of_results(found["result"], a, b)]
        for kind, enough in _ENOUGH.items():
            matches += [replace(match, weight=match.weight / enough) for match in found[kind]]
        return matches

    def _match(self, a: int, b: int, piece: int, counted: Keys, given: Keys) -> Match | None:
        """Its weight is in keys so far."""
        own, other = self._traces[a], self._traces[b]
        (kind, place, _), keys = own.labels[piece], own.keys[own.part(piece)]
        overlap = np.bincount(other.pieces_at(np.flatnonzero(among(other.keys, keys))))
        theirs = int(overlap.argmax())
        their_keys = other.keys[other.part(theirs)]
        is_part = overlap[theirs] < _MOSTLY * min(len(keys), len(their_keys))
        counts = self._index.counts(keys)
        shared = among(keys, their_keys) & (counts <= self._index.most)
        shared &= ~among(keys, counted) & ~among(keys, given)
        worth = own.weights[own.part(piece)][shared] * np.minimum(1, 3 / (counts[shared] - 1))
        total = float(worth.sum()) * (0.5 if kind == "code" and is_part else 1)
        if total <= _FREE[kind]:
            return None
        held = Counter(holder for key in keys[shared] for holder in self._index.holders(key))
        holders = frozenset(h for h, count in held.items() if count >= _MOSTLY * shared.sum())
        return Match(kind, place, total - _FREE[kind], keys[shared], {a: piece, b: theirs}, holders)

    def _of_code(self, matches: list[Match], a: int, b: int) -> Iterator[Match]:
        by_chance = _OF_ALL * min(self._length[a], self._length[b])
        for match in matches:
            sizes = self._answered[match.place], (2, _TELLING_CLASS)
            one, several = (float(np.interp(*sizes, n[::-1])) for n in (_ONE_ANSWER, _SEVERAL))
            alone, together = match.weight / one, match.weight / (several + by_chance)
            yield replace(match, weight=alone if alone >= 1 else min(together, _IDIOM))

    def _of_results(self, matches: list[Match], a: int, b: int) -> Iterator[Match]:
        """One slip that is made in two mirrored exercises is one slip."""
        patterns = set()
        for match in matches:
            mine, theirs = (self._makeups[holder][match.place] for holder in (a, b))
            worth = (mine.pattern not in patterns) / self._results_needed
            patterns.add(mine.pattern)
            is_odd = any(self._is_odd(match, one) for one in mine.brought & theirs.brought)
            yield replace(match, weight=match.weight * (1 if is_odd else worth))

    def _is_odd(self, match: Match, ingredient: str) -> bool:
        """Whether no other answer to the exercise uses it. A slip only misplaces the usual ones."""
        if self._brought[match.place, ingredient] > len(match.holders):
            return False
        return ingredient[0] != "." or self._answered[match.place] >= _TELLING_CLASS

    def _results_beyond_chance(self) -> int:
        """How many rare results a pair must share, given how often this class's pairs share one."""
        shared: Counter[tuple[int, int]] = Counter()
        erring = 0
        for a, own in enumerate(self._traces):
            results = (i for i, label in enumerate(own.labels) if label.kind == "result")
            keys = {own.keys[own.starts[i]] for i in results}
            erring += bool(keys)
            for holders in map(self._index.holders, keys):
                shared.update((a, b) for b in holders if a < b and len(holders) <= self._index.most)
        pairs = max(math.comb(erring, 2), 1)
        rate, needed = sum(count == 1 for count in shared.values()) / pairs, 2
        while pairs * rate**needed / math.factorial(needed) > _BY_CHANCE:
            needed += 1
        return needed


def weight(matches: Sequence[Match]) -> float:
    return round(sum(match.weight for match in matches), 3)


def _answers(traces: Traces) -> dict[str, int]:
    """For each exercise that is answered, by how many keys the answer is not a short one."""
    sizes = zip(traces.labels, np.diff(traces.starts).tolist(), strict=True)
    return {
        label.place: max(size - int(_FREE["code"]), 0)
        for label, size in sizes
        if label.kind == "code" and size and not label.version
    }
