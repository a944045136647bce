"""A piece of a hand-in, and its fingerprints: one key for each short run of tokens or words."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Kind = Literal["code", "comment", "reply", "result"]
Keys = NDArray[np.uint64]
Weights = NDArray[np.float32]
Span = tuple[int, int]

NO_KEYS: Keys = np.zeros(0, np.uint64)

# How many tokens or words make one key.
RUN: dict[Kind, int] = {"code": 20, "comment": 3, "reply": 5, "result": 1}

_POWERS = np.array(
    [pow(0x9E3779B97F4A7C15, n, 2**64) for n in range(1, max(RUN.values()) + 1)], np.uint64
)


@dataclass(frozen=True, eq=False)
class Prints:
    """`keys[i]` stands for the run that starts at `spans[i]`, which is a place in `text`."""

    text: str
    keys: Keys
    weights: Weights
    spans: Sequence[Span] = ()


class Label(NamedTuple):
    """What a piece is.

    Attributes:
        place: an exercise, a question, or the file of a comment that lies outside the answers.
        version: its number in the history, from 1; or 0 for what was graded.
    """

    kind: Kind
    place: str
    version: int = 0


class Piece(NamedTuple):
    label: Label
    prints: Prints


def code_of(token: str) -> int:
    """Unlike `hash`, it is the same in every process."""
    return crc32(token.encode("utf-8", "replace"))


def runs(values: Sequence[int], length: int) -> Keys:
    """Each run of so many values, as a row."""
    starts = np.arange(max(len(values) - length + 1, 0))
    rows: Keys = np.array(values, np.uint64)[starts[:, None] + np.arange(length)]
    return rows


def keys_of(rows: Keys) -> Keys:
    return np.asarray(rows @ _POWERS[: rows.shape[1]])


def union(keys: Iterable[Keys]) -> Keys:
    """Sorted, for `among`."""
    return np.unique(np.concatenate([NO_KEYS, *keys]))


def among(keys: Keys, ordered: Keys) -> NDArray[np.bool_]:
    """As `np.isin`, for keys that are sorted already."""
    if not len(ordered):
        return np.zeros(len(keys), bool)
    return np.asarray(ordered.take(np.searchsorted(ordered, keys), mode="clip") == keys)
