"""Finding your way in sequences that lie end to end, given their lengths. No gradients here."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Shape
from .arguments import as_indices


def starts(lengths: Array) -> Array:
    """Each sequence's first row: lengths [2, 0, 3] give [0, 2, 2]."""
    return np.cumsum(lengths) - lengths


def owners(lengths: Array) -> Array:
    """Each row's sequence: lengths [2, 0, 3] give [0, 0, 2, 2, 2]."""
    return np.repeat(np.arange(len(lengths)), lengths)


def positions(lengths: Array) -> Array:
    """Each row's place in its sequence: lengths [2, 0, 3] give [0, 1, 0, 1, 2]."""
    return np.arange(lengths.sum()) - starts(lengths)[owners(lengths)]


def per_sequence(combine: np.ufunc, x: Array, lengths: Array) -> Array:
    """Each sequence's rows combined into one, as by `np.add`. An empty sequence gives zeros."""
    combined = combine.reduceat(x, starts(lengths)[lengths > 0])
    out = np.zeros((len(lengths), *x.shape[1:]), combined.dtype)
    out[lengths > 0] = combined
    return out


def as_lengths(lengths: ArrayLike, shape: Shape, op: str, allow_empty: bool = True) -> Array:
    """`lengths` as integers that share out the rows of an `x` of `shape`. Errors name `op`."""
    if len(shape) != 2:
        raise ValueError(f"{op}: x must be (rows, features), not {shape}")
    array = as_indices(lengths, shape[0] + 1, f"{op}: with {shape[0]} rows in x, lengths")
    if array.ndim != 1:
        raise ValueError(f"{op}: lengths must be (sequences,), not {array.shape}")
    if array.sum() != shape[0]:
        raise ValueError(f"{op}: lengths add up to {array.sum()}, but x has {shape[0]} rows")
    if not (allow_empty or array.all()):
        raise ValueError(f"{op}: sequence {array.argmin()} is empty, so it has no row to give")
    return array
