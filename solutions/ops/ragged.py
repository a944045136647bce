"""Ops on sequences of unequal length, which lie end to end in one (rows, features) array.

`lengths` says how many rows each sequence has. It is a constant, and never a parent.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Grads
from ..engine import Tensor, TensorLike, as_tensor, as_tensors
from .arguments import as_indices, as_positive
from .lengths import as_lengths, owners, per_sequence, positions, starts


def reduce_sum(x: TensorLike, lengths: ArrayLike) -> Tensor:
    """Each sequence's sum: from (rows, features) to (sequences, features). An empty one gives 0."""
    x = as_tensor(x)
    lengths = as_lengths(lengths, x.shape, "reduce_sum")

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        return g[owners(lengths)]
        ### END SOLUTION

    return Tensor.from_op(per_sequence(np.add, x.data, lengths), (x,), backward)


def reduce_mean(x: TensorLike, lengths: ArrayLike) -> Tensor:
    """Each sequence's mean, or 0 if it is empty: (rows, features) to (sequences, features)."""
    x = as_tensor(x)
    lengths = as_lengths(lengths, x.shape, "reduce_mean")
    counts = np.maximum(lengths, 1).astype(x.dtype)[:, None]  # (sequences, 1)

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        return (g / counts)[owners(lengths)]
        ### END SOLUTION

    return Tensor.from_op(per_sequence(np.add, x.data, lengths) / counts, (x,), backward)


def reduce_max(x: TensorLike, lengths: ArrayLike) -> Tensor:
    """Each sequence's maximum in each column: from (rows, features) to (sequences, features).

    No sequence may be empty. Rows that tie may share the gradient in any way that adds up to it.
    """
    x = as_tensor(x)
    lengths = as_lengths(lengths, x.shape, "reduce_max", allow_empty=False)
    y = per_sequence(np.maximum, x.data, lengths)

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        owner = owners(lengths)
        winners = x.data == y[owner]
        return winners * (g / per_sequence(np.add, winners, lengths))[owner]
        ### END SOLUTION

    return Tensor.from_op(y, (x,), backward)


def reduce_first(x: TensorLike, lengths: ArrayLike) -> Tensor:
    """Each sequence's first row: from (rows, features) to (sequences, features). None is empty."""
    x = as_tensor(x)
    lengths = as_lengths(lengths, x.shape, "reduce_first", allow_empty=False)

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        dx = np.zeros_like(x.data)
        dx[starts(lengths)] = g
        return dx
        ### END SOLUTION

    return Tensor.from_op(x.data[starts(lengths)], (x,), backward)


def reduce_last(x: TensorLike, lengths: ArrayLike) -> Tensor:
    """Each sequence's last row: from (rows, features) to (sequences, features). None is empty."""
    x = as_tensor(x)
    lengths = as_lengths(lengths, x.shape, "reduce_last", allow_empty=False)

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        dx = np.zeros_like(x.data)
        dx[np.cumsum(lengths) - 1] = g
        return dx
        ### END SOLUTION

    return Tensor.from_op(x.data[starts(lengths) + lengths - 1], (x,), backward)


def softmax_sequences(x: TensorLike, lengths: ArrayLike) -> Tensor:
    """A softmax down each column of each sequence. `x` and the result are (rows, features).

    Sequences may be empty. The gradient stays finite at x = ±1000.
    """
    x = as_tensor(x)
    lengths = as_lengths(lengths, x.shape, "softmax_sequences")
    owner = owners(lengths)  # (rows,)
    exps = np.exp(x.data - per_sequence(np.maximum, x.data, lengths)[owner])
    y = exps / per_sequence(np.add, exps, lengths)[owner]

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        return y * (g - per_sequence(np.add, g * y, lengths)[owner])
        ### END SOLUTION

    return Tensor.from_op(y, (x,), backward)


def seq2col(x: TensorLike, window: int, lengths: ArrayLike | None = None) -> Tensor:
    """Each row beside its neighbours: from (rows, features) to (rows, (2·window + 1)·features).

    Row t of the result joins rows t − window to t + window of `x`, in that order, with zeros for
    any that lie outside t's own sequence. `window` may be 0, or longer than a sequence. Sequences
    may be empty. Without `lengths`, `x` is one sequence.
    """
    x = as_tensor(x)
    lengths = as_lengths(x.shape[:1] if lengths is None else lengths, x.shape, "seq2col")
    if not isinstance(window, int | np.integer) or window < 0:
        raise ValueError(f"seq2col: window must be a whole number, 0 or more, not {window!r}")
    (rows, features), offsets = x.shape, np.arange(-window, window + 1)
    wanted = positions(lengths)[:, None] + offsets  # (rows, slots)
    inside = (wanted >= 0) & (wanted < lengths[owners(lengths), None])  # (rows, slots)
    sources = np.arange(rows)[:, None] + offsets  # (rows, slots): a row of x, where `inside`
    columns = np.zeros((rows, len(offsets), features), x.dtype)
    columns[inside] = x.data[sources[inside]]

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        dx = np.zeros_like(x.data)
        np.add.at(dx, sources[inside], g.reshape(columns.shape)[inside])
        return dx
        ### END SOLUTION

    return Tensor.from_op(columns.reshape(rows, len(offsets) * features), (x,), backward)


def gather_add(table: TensorLike, indices: ArrayLike) -> Tensor:
    """For each row of `indices`, the sum of the table's rows that it names.

    `table` is (entries, features), `indices` is (rows, k) and the result is (rows, features).
    An entry may be named many times, even within one row. `indices` is not a parent.
    """
    table = as_tensor(table)
    indices = _entries(indices, table, 2, "gather_add")

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        dtable = np.zeros_like(table.data)
        np.add.at(dtable, indices, g[:, None])
        return dtable
        ### END SOLUTION

    return Tensor.from_op(table.data[indices].sum(axis=1), (table,), backward)


def scatter_add(table: TensorLike, indices: ArrayLike, values: TensorLike) -> Tensor:
    """A copy of `table` in which row r of `values` has been added to row `indices[r]`.

    `table` and the result are (entries, features), `indices` is (rows,) and `values` is
    (rows, features). Indices may repeat. The parents are `table` and `values`.
    """
    table, values = as_tensors(table, values)
    indices = _entries(indices, table, 1, "scatter_add")
    if values.shape != (expected := (len(indices), table.shape[1])):
        raise ValueError(f"scatter_add: values must be {expected}, not {values.shape}")
    y = table.data.astype(np.result_type(table.data, values.data))
    np.add.at(y, indices, values.data)

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        return g, g[indices]
        ### END SOLUTION

    return Tensor.from_op(y, (table, values), backward)


def pad_sequences(x: TensorLike, lengths: ArrayLike) -> Tensor:
    """From (rows, features) to (sequences, longest, features), with zeros after each one's end.

    Sequences may be empty.
    """
    x = as_tensor(x)
    lengths = as_lengths(lengths, x.shape, "pad_sequences")
    padded = np.zeros((len(lengths), lengths.max(initial=0), x.shape[1]), x.dtype)
    padded[owners(lengths), positions(lengths)] = x.data

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        return g[owners(lengths), positions(lengths)]
        ### END SOLUTION

    return Tensor.from_op(padded, (x,), backward)


def position_encode(n: int, dim: int, period: float = 10000) -> Array:
    """The Transformer's code for positions 0 to n − 1, as a plain float64 array of (n, dim).

    Columns come in pairs. In row t, columns 2k and 2k + 1 are the sine and the cosine of one
    angle, t / period^(2k/dim). If `dim` is odd, the last sine has no partner.
    """
    if not all(isinstance(size, int | np.integer) for size in (n, dim)) or n < 0 or dim < 1:
        raise ValueError(f"position_encode: needs whole n >= 0 and dim >= 1, not {n!r}, {dim!r}")
    period = as_positive(period, "position_encode: period")
    ### BEGIN SOLUTION
    column = np.arange(dim)
    angles = np.arange(n)[:, None] / period ** (2 * (column // 2) / dim)
    return np.where(column % 2 == 0, np.sin(angles), np.cos(angles))
    ### END SOLUTION


def _entries(indices: ArrayLike, table: Tensor, ndim: int, op: str) -> Array:
    if table.ndim != 2:
        raise ValueError(f"{op}: table must be (entries, features), not {table.shape}")
    array = as_indices(indices, len(table), f"{op}: indices")
    if array.ndim != ndim:
        raise ValueError(f"{op}: indices must be {ndim}-D, not of shape {array.shape}")
    return array
