"""Getting sequences into and out of the end-to-end layout, and text into integers."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..ops.arguments import as_indices
from ..ops.lengths import as_lengths, starts

# Multiplying by an odd number near 2⁶⁴/φ spreads nearby integers across the high bits.
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def flatten(sequences: Iterable[ArrayLike]) -> tuple[Array, Array]:
    """Arrays of (length, features) laid end to end, and their lengths."""
    arrays = [np.asarray(sequence) for sequence in sequences]
    if len({array.shape[1:] for array in arrays}) != 1 or any(a.ndim != 2 for a in arrays):
        shapes = list(dict.fromkeys(array.shape for array in arrays))
        raise ValueError(f"flatten: needs (length, features) arrays of one width, not {shapes}")
    return np.concatenate(arrays), np.array([len(array) for array in arrays])


def unflatten(x: ArrayLike, lengths: ArrayLike) -> list[Array]:
    """The sequences that lie end to end in `x`, (rows, features), as views of it."""
    x = np.asarray(x)
    lengths = as_lengths(lengths, x.shape, "unflatten")
    return [x[start : start + n] for start, n in zip(starts(lengths), lengths, strict=True)]


def unpad(padded: ArrayLike, lengths: ArrayLike) -> list[Array]:
    """The sequences in `padded`, (sequences, longest, ...), as views without their padding."""
    padded = np.asarray(padded)
    if padded.ndim < 2 or np.shape(lengths) != padded.shape[:1]:
        raise ValueError(
            f"unpad: needs (sequences, longest, ...) and (sequences,), not {padded.shape} and "
            f"{np.shape(lengths)}"
        )
    lengths = as_indices(lengths, padded.shape[1] + 1, "unpad: lengths")
    return [sequence[:n] for sequence, n in zip(padded, lengths, strict=True)]


def length_sorted_batches(
    lengths: ArrayLike, batch_size: int, rng: np.random.Generator | None = None
) -> list[Array]:
    """Every sequence's index once, in batches of similar length, which need little padding.

    Batches come shortest first, and the one of the longest sequences may be short. With `rng`
    they come in a random order, and sequences of equal length are shuffled among them.
    """
    lengths = np.asarray(lengths)
    if lengths.ndim != 1:
        raise ValueError(f"length_sorted_batches: lengths must be 1-D, not {lengths.shape}")
    if batch_size < 1:
        raise ValueError(f"length_sorted_batches: batch_size must be positive, not {batch_size}")
    arrange = np.arange if rng is None else rng.permutation
    order = arrange(len(lengths))
    order = order[np.argsort(lengths[order], kind="stable")]
    batches = [order[i : i + batch_size] for i in range(0, len(order), batch_size)]
    return [batches[i] for i in arrange(len(batches))]


def hashed_ngrams(text: str, buckets: int, sizes: Sequence[int] = (1, 2, 3)) -> Array:
    """For each character, a bucket for each n-gram that ends there: (len(text), len(sizes)).

    Buckets run from 0 to `buckets` − 1, and are the same on every run and machine. An n-gram that
    would begin before the text is filled out with a mark that is no character.
    """
    if buckets < 1 or min(sizes, default=0) < 1:
        raise ValueError(f"hashed_ngrams: buckets and sizes must be positive: {buckets}, {sizes}")
    longest = max(sizes)
    codes = np.array([1] * longest + [ord(character) + 2 for character in text], np.uint64)
    state, hashes = np.zeros(len(text), np.uint64), {}
    for n in range(1, longest + 1):
        state = (state + codes[longest + 1 - n :][: len(text)]) * _SCRAMBLE
        state ^= state >> np.uint64(32)
        hashes[n] = state % np.uint64(buckets)
    return np.stack([hashes[n] for n in sizes], axis=1).astype(np.intp)
