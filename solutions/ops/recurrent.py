"""Recurrent cells, and an LSTM over whole sequences, with PyTorch's gate order and layouts.

Shapes are written with B sequences, D input features and H hidden units. A node holds one array,
so an op with several results packs them into one, and hands back slices of it.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Grads
from ..engine import Tensor, TensorLike, as_tensor
from .activations import logistic
from .lengths import as_lengths, starts


def lstm_gates(z: Array) -> Array:
    """From pre-activations, (B, 4H), to the gates i, f, n and o side by side, also (B, 4H)."""
    hidden = z.shape[1] // 4
    gates = logistic(z)
    gates[:, 2 * hidden : 3 * hidden] = np.tanh(z[:, 2 * hidden : 3 * hidden])
    return gates


def lstm_cell(
    x: TensorLike,
    h: TensorLike,
    c: TensorLike,
    weight_ih: TensorLike,
    weight_hh: TensorLike,
    bias_ih: TensorLike,
    bias_hh: TensorLike,
) -> tuple[Tensor, Tensor]:
    """One step of an LSTM: the new (h, c). All seven arguments are parents, in this order.

    `x` is (B, D), the states (B, H), the weights (4H, D) and (4H, H), and each bias (4H,).
    In the rule, `g` is (2, B, H): the gradient of the new h, then that of the new c. Gradients
    stay finite when the gates saturate.
    """
    parents = [as_tensor(p) for p in (x, h, c, weight_ih, weight_hh, bias_ih, bias_hh)]
    x, h, c, weight_ih, weight_hh, bias_ih, bias_hh = parents
    _check_shapes("lstm_cell", 4, x, {"h": h, "c": c}, parents[3:])
    z = x.data @ weight_ih.data.T + bias_ih.data + h.data @ weight_hh.data.T + bias_hh.data
    i, f, n, o = np.split(lstm_gates(z), 4, axis=1)  # each (B, H); n is a tanh, the rest sigmoids
    c_new = f * c.data + i * n
    squashed = np.tanh(c_new)
    h_new = o * squashed

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        dh, dc = g
        dc = dc + dh * o * (1 - squashed**2)
        di, df, dn, do = dc * n, dc * c.data, dc * i, dh * squashed
        dz = np.hstack([di * i * (1 - i), df * f * (1 - f), dn * (1 - n**2), do * o * (1 - o)])
        dx, dbias = dz @ weight_ih.data, dz.sum(axis=0)
        return dx, dz @ weight_hh.data, dc * f, dz.T @ x.data, dz.T @ h.data, dbias, dbias
        ### END SOLUTION

    both = Tensor.from_op(np.stack([h_new, c_new]), parents, backward)
    return both[0], both[1]


def lstm(
    x: TensorLike,
    lengths: ArrayLike,
    h0: TensorLike,
    c0: TensorLike,
    weight_ih: TensorLike,
    weight_hh: TensorLike,
    bias_ih: TensorLike,
    bias_hh: TensorLike,
    reverse: bool = False,
) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    """An LSTM over B sequences that lie end to end in `x`, (rows, D). Returns y, (h, c).

    `y` is (rows, H), the hidden state after each row. `h0` and `c0` are each sequence's initial
    states and h and c its final ones, all (B, H); an empty sequence keeps its initial states.
    With `reverse`, each is read from its last row to its first. The weights are `lstm_cell`'s.

    The parents are x, h0, c0 and the four weights. In the rule, `g` is (rows + 2B, H): the
    gradient of y, then that of the final h, then that of the final c.
    """
    parents = [as_tensor(p) for p in (x, h0, c0, weight_ih, weight_hh, bias_ih, bias_hh)]
    x, h0, c0, weight_ih, weight_hh, bias_ih, bias_hh = parents
    lengths = as_lengths(lengths, x.shape, "lstm")
    _check_shapes("lstm", 4, x, {"h0": h0, "c0": c0}, parents[3:], len(lengths))
    total, (batch, hidden) = len(x), h0.shape
    dtype = np.result_type(*(p.dtype for p in parents))

    # What each row's step saw and made, kept by row for the backward pass.
    gates = np.empty((total, 4 * hidden), dtype)
    h_prev, c_prev, squashed, y = np.empty((4, total, hidden), dtype)
    steps = time_steps(lengths, reverse)
    from_input = x.data @ weight_ih.data.T + bias_ih.data + bias_hh.data
    h, c = h0.data.astype(dtype), c0.data.astype(dtype)
    for alive, rows in steps:
        h_prev[rows], c_prev[rows] = h[alive], c[alive]
        gates[rows] = lstm_gates(from_input[rows] + h[alive] @ weight_hh.data.T)
        i, f, n, o = np.split(gates[rows], 4, axis=1)
        c[alive] = f * c[alive] + i * n
        squashed[rows] = np.tanh(c[alive])
        y[rows] = h[alive] = o * squashed[rows]

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        dy, dh, dc = np.split(g.copy(), [total, total + batch])
        dz = np.empty_like(gates)
        for alive, rows in reversed(steps):
            i, f, n, o = np.split(gates[rows], 4, axis=1)
            dh_new = dh[alive] + dy[rows]
            dc_new = dc[alive] + dh_new * o * (1 - squashed[rows] ** 2)
            di, df, dn, do = dc_new * n, dc_new * c_prev[rows], dc_new * i, dh_new * squashed[rows]
            dz[rows] = np.hstack(
                [di * i * (1 - i), df * f * (1 - f), dn * (1 - n**2), do * o * (1 - o)]
            )
            dh[alive], dc[alive] = dz[rows] @ weight_hh.data, dc_new * f
        dbias = dz.sum(axis=0)
        return dz @ weight_ih.data, dh, dc, dz.T @ x.data, dz.T @ h_prev, dbias, dbias
        ### END SOLUTION

    packed = Tensor.from_op(np.concatenate([y, h, c]), parents, backward)
    return packed[:total], (packed[total : total + batch], packed[total + batch :])


def gru_cell(
    x: TensorLike,
    h: TensorLike,
    weight_ih: TensorLike,
    weight_hh: TensorLike,
    bias_ih: TensorLike,
    bias_hh: TensorLike,
) -> Tensor:
    """One step of a GRU: the new h. All six arguments are parents, in this order.

    `x` is (B, D), `h` and the result (B, H), the weights (3H, D) and (3H, H), and each bias (3H,).
    Gradients stay finite when the gates saturate.
    """
    parents = [as_tensor(p) for p in (x, h, weight_ih, weight_hh, bias_ih, bias_hh)]
    x, h, weight_ih, weight_hh, bias_ih, bias_hh = parents
    _check_shapes("gru_cell", 3, x, {"h": h}, parents[2:])
    x_r, x_z, x_n = np.split(x.data @ weight_ih.data.T + bias_ih.data, 3, axis=1)  # each (B, H)
    h_r, h_z, h_n = np.split(h.data @ weight_hh.data.T + bias_hh.data, 3, axis=1)
    r, z = logistic(x_r + h_r), logistic(x_z + h_z)
    n = np.tanh(x_n + r * h_n)

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        dn = g * (1 - z) * (1 - n**2)
        dr, dz = dn * h_n * r * (1 - r), g * (h.data - n) * z * (1 - z)
        dih, dhh = np.hstack([dr, dz, dn]), np.hstack([dr, dz, dn * r])
        dx, dh = dih @ weight_ih.data, dhh @ weight_hh.data + g * z
        return dx, dh, dih.T @ x.data, dhh.T @ h.data, dih.sum(axis=0), dhh.sum(axis=0)
        ### END SOLUTION

    return Tensor.from_op((1 - z) * n + z * h.data, parents, backward)


def time_steps(lengths: Array, reverse: bool = False) -> list[tuple[Array, Array]]:
    """For each step in turn: the sequences that have not ended, and the row that each one reads."""
    first = starts(lengths) + lengths - 1 if reverse else starts(lengths)
    steps = []
    for t in range(lengths.max(initial=0)):
        alive = np.flatnonzero(lengths > t)
        steps.append((alive, first[alive] + (-t if reverse else t)))
    return steps


def _check_shapes(
    op: str,
    gates: int,
    x: Tensor,
    states: dict[str, Tensor],
    weights: list[Tensor],
    batch: int | None = None,
) -> None:
    """The sizes are read from `x` and `weight_hh`, and everything else must agree with them."""
    if x.ndim != 2 or weights[1].ndim != 2:
        raise ValueError(f"{op}: x and weight_hh must be 2-D, not {x.shape} and {weights[1].shape}")
    hidden = weights[1].shape[1]
    width = gates * hidden
    expected: dict[str, tuple[int, ...]]
    expected = dict.fromkeys(states, (len(x) if batch is None else batch, hidden))
    expected |= {"weight_ih": (width, x.shape[1]), "weight_hh": (width, hidden)}
    expected |= {"bias_ih": (width,), "bias_hh": (width,)}
    for (name, shape), tensor in zip(expected.items(), [*states.values(), *weights], strict=True):
        if tensor.shape != shape:
            raise ValueError(
                f"{op}: with x of {x.shape} and {hidden} hidden units, {name} must be {shape}, "
                f"not {tensor.shape}"
            )
