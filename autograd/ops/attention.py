"""Attention, and the rotation that tells it where each token stands."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Grads, Shape
from ..engine import Tensor, TensorLike, as_tensor
from .arithmetic import unbroadcast


def rotary(
    x: TensorLike, rotary_dim: int | None = None, base: float = 10_000.0, offset: int = 0
) -> Tensor:
    """Rotary position embedding of `x`, shaped (..., T, D).

    The first `rotary_dim` features (all D by default) are rotated and the rest pass through.
    Feature i is paired with feature i + rotary_dim/2, and in row t that pair is turned by the
    angle (offset + t) · base^(−2i / rotary_dim).
    """
    x = as_tensor(x)
    angles = _rotary_angles(x.shape, rotary_dim, base, offset)  # (T, half)
    cos, sin = np.cos(angles).astype(x.dtype), np.sin(angles).astype(x.dtype)
    half = angles.shape[1]
    a, b, rest = np.split(x.data, [half, 2 * half], axis=-1)
    y = np.concatenate([a * cos - b * sin, a * sin + b * cos, rest], axis=-1)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("rotary backward")

    return Tensor.from_op(y, (x,), backward)


def attention(
    q: TensorLike,
    k: TensorLike,
    v: TensorLike,
    mask: ArrayLike | None = None,
    causal: bool = False,
    scale: float | None = None,
) -> Tensor:
    """Scaled dot-product attention: softmax(scale · q kᵀ) v, with the softmax over the keys.

    `q` is (..., L, D), `k` is (..., S, D), `v` is (..., S, E) and the result is (..., L, E). The
    leading axes broadcast. `scale` is 1/√D by default.

    `mask` is a constant that broadcasts to (..., L, S): booleans that are True where a query may
    see a key, or floats that are added to the scores. With `causal`, query i also sees no key
    after key i. A query that sees no key at all gives a row of zeros.
    """
    q, k, v = as_tensor(q), as_tensor(k), as_tensor(v)
    check_attention_shapes("attention", q.shape, k.shape, v.shape)
    scale = 1 / math.sqrt(q.shape[-1]) if scale is None else float(scale)
    p = _weights(scale * q.data @ k.data.mT, mask, causal)  # (..., L, S), and 0 where hidden
    y = p @ v.data

    def backward(g: Array) -> Grads:
        raise NotImplementedError("attention backward")

    return Tensor.from_op(y, (q, k, v), backward)


def check_attention_shapes(op: str, q: Shape, k: Shape, v: Shape) -> None:
    """Raise a ValueError unless the shapes are (..., L, D), (..., S, D) and (..., S, E)."""
    problem = ""
    if min(len(q), len(k), len(v)) < 2:
        problem = "each needs an axis of positions and an axis of features"
    elif q[-1] != k[-1] or q[-1] == 0:
        problem = "queries and keys need the same number of features, and at least one"
    elif k[-2] != v[-2]:
        problem = "there must be one value for each key"
    elif _broadcast(q[:-2], k[:-2], v[:-2]) is None:
        problem = "their leading axes do not broadcast"
    if problem:
        raise ValueError(f"{op}: q is {q}, k is {k} and v is {v}, but {problem}")


def _broadcast(*shapes: Shape) -> Shape | None:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        return None


def _rotary_angles(shape: Shape, rotary_dim: int | None, base: float, offset: int) -> Array:
    """The angle for each position and each pair of features."""
    if len(shape) < 2:
        raise ValueError(f"rotary: x must be (..., positions, features), not {shape}")
    dim = shape[-1] if rotary_dim is None else rotary_dim
    if dim % 2 or not 0 <= dim <= shape[-1]:
        raise ValueError(f"rotary: rotary_dim must be even and from 0 to {shape[-1]}, not {dim}")
    if not base > 0:
        raise ValueError(f"rotary: base must be positive, not {base}")
    return np.outer(offset + np.arange(shape[-2]), base ** -(np.arange(0, dim, 2) / dim))


def _weights(scores: Array, mask: ArrayLike | None, causal: bool) -> Array:
    """The softmax of each row over the keys that it may see. It writes into `scores`."""
    if mask is not None:
        scores += _mask_as_bias(np.asarray(mask), scores.shape)
    if causal:
        np.copyto(scores, -np.inf, where=~np.tri(*scores.shape[-2:], dtype=np.bool_))
    # The floors under the maximum and the sum keep a row with no visible key clear of 0/0.
    scores -= scores.max(axis=-1, keepdims=True, initial=np.finfo(scores.dtype).min)
    weights = np.exp(scores, out=scores)
    weights /= np.maximum(weights.sum(axis=-1, keepdims=True), 1)
    return weights


def _mask_as_bias(mask: Array, scores: Shape) -> Array:
    if mask.dtype.kind not in "bf":
        raise ValueError(f"attention: mask must hold booleans or floats, not {mask.dtype}")
    if _broadcast(mask.shape, scores) != scores:
        raise ValueError(f"attention: mask {mask.shape} does not broadcast to the scores {scores}")
    return np.where(mask, np.float32(0), np.float32(-np.inf)) if mask.dtype == bool else mask
