"""Who holds each key. A key that many hold is dropped, so the work grows with the class."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .pieces import NO_KEYS, Keys, Label, Piece, Weights

Numbers = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Traces:
    """The fingerprints of one student or team, without any text.

    Piece `i` has `labels[i]`, and the keys from `starts[i]` up to `starts[i + 1]`.
    """

    labels: list[Label]
    starts: Numbers
    keys: Keys
    weights: Weights

    @staticmethod
    def of(pieces: Iterable[Piece]) -> Traces:
        labels, keys, weights = [], [NO_KEYS], [np.zeros(0, np.float32)]
        for label, prints in pieces:
            own = prints.weights > 0
            distinct, first = np.unique(prints.keys[own], return_index=True)
            labels.append(label)
            keys.append(distinct)
            weights.append(prints.weights[own][first])
        starts = np.cumsum(list(map(len, keys)))
        return Traces(labels, starts, np.concatenate(keys), np.concatenate(weights))

    @staticmethod
    def joined(parts: Sequence[Traces]) -> Traces:
        if len(parts) == 1:
            return parts[0]
        labels = [label for part in parts for label in part.labels]
        starts = np.cumsum([0, *(size for part in parts for size in np.diff(part.starts))])
        keys, weights = [part.keys for part in parts], [part.weights for part in parts]
        return Traces(labels, starts, np.concatenate(keys), np.concatenate(weights))

    def part(self, piece: int) -> slice:
        return slice(self.starts[piece], self.starts[piece + 1])

    def pieces_at(self, positions: Numbers) -> Numbers:
        return np.searchsorted(self.starts, positions, side="right") - 1


class Index:
    """Holders are numbered as in `traces`. `most` is how many may hold a key that is rare."""

    def __init__(self, traces: Sequence[Traces], most: int) -> None:
        distinct = [np.unique(own.keys) for own in traces]
        keys = np.concatenate([NO_KEYS, *distinct])
        order = np.argsort(keys, kind="stable")
        self._keys = keys[order]
        self._holders = np.repeat(np.arange(len(traces), dtype=np.int32), [*map(len, distinct)])
        self._holders = self._holders[order]
        self._traces, self.most = traces, most

    def counts(self, keys: Keys) -> Numbers:
        """How many hold each."""
        return np.searchsorted(self._keys, keys, "right") - np.searchsorted(self._keys, keys)

    def holders(self, key: np.uint64) -> list[int]:
        start, stop = np.searchsorted(self._keys, key), np.searchsorted(self._keys, key, "right")
        return list(map(int, self._holders[start:stop]))

    def overlaps(self, holder: int, least: Weights) -> Iterator[tuple[int, list[int]]]:
        """Each later holder, with the pieces whose rare keys they share to more than `least`."""
        own = self._traces[holder]
        counts = self.counts(own.keys)
        rare = np.flatnonzero((counts > 1) & (counts <= self.most))
        counts = counts[rare]
        shift = np.searchsorted(self._keys, own.keys[rare]) - (np.cumsum(counts) - counts)
        others = self._holders[np.repeat(shift, counts) + np.arange(counts.sum())].astype(np.intp)
        positions, others = np.repeat(rare, counts)[others > holder], others[others > holder]
        width = max(len(own.labels), 1)
        cells, which = np.unique(others * width + own.pieces_at(positions), return_inverse=True)
        sums = np.bincount(which, own.weights[positions], len(cells))
        found: dict[int, list[int]] = {}
        for cell in cells[sums > least[cells % width]].tolist():
            found.setdefault(cell // width, []).append(cell % width)
        yield from found.items()
