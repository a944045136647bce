"""Ops in which each output element depends only on the inputs at the same position."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Grads
from ..engine import Tensor, TensorLike, as_tensor, as_tensors
from .arithmetic import unbroadcast


def exp(x: TensorLike) -> Tensor:
    """e to the power of each element."""
    x = as_tensor(x)
    y = np.exp(x.data)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("exp backward")

    return Tensor.from_op(y, (x,), backward)


def log(x: TensorLike) -> Tensor:
    """The natural logarithm of each element. `x` is positive, and may be as small as 1e-300."""
    x = as_tensor(x)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("log backward")

    return Tensor.from_op(np.log(x.data), (x,), backward)


def sqrt(x: TensorLike) -> Tensor:
    """The square root of each element. `x` is positive, and may be as small as 1e-300."""
    x = as_tensor(x)
    y = np.sqrt(x.data)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("sqrt backward")

    return Tensor.from_op(y, (x,), backward)


def abs(x: TensorLike) -> Tensor:
    """The absolute value of each element. At 0, any slope from -1 to 1 will do."""
    x = as_tensor(x)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("abs backward")

    return Tensor.from_op(np.abs(x.data), (x,), backward)


def maximum(a: TensorLike, b: TensorLike) -> Tensor:
    """The larger of `a` and `b` at each position, with broadcasting.

    At a tie the two may share the gradient in any way that hands out all of it, and no more.
    """
    a, b = as_tensors(a, b)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("maximum backward")

    return Tensor.from_op(np.maximum(a.data, b.data), (a, b), backward)


def minimum(a: TensorLike, b: TensorLike) -> Tensor:
    """The smaller of `a` and `b` at each position, with broadcasting.

    At a tie the two may share the gradient in any way that hands out all of it, and no more.
    """
    a, b = as_tensors(a, b)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("minimum backward")

    return Tensor.from_op(np.minimum(a.data, b.data), (a, b), backward)


def where(condition: ArrayLike, a: TensorLike, b: TensorLike) -> Tensor:
    """`a` where `condition` is true and `b` elsewhere. All three broadcast together.

    `condition` is an array of booleans. It is a constant, so the parents are only `a` and `b`.
    """
    condition = np.asarray(condition, dtype=bool)
    a, b = as_tensors(a, b)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("where backward")

    return Tensor.from_op(np.where(condition, a.data, b.data), (a, b), backward)


def clip(x: TensorLike, lo: float, hi: float) -> Tensor:
    """Each element of `x`, raised to `lo` if it is below and lowered to `hi` if it is above.

    The bounds are numbers, not parents, and may be infinite. Exactly on a bound, any slope from
    0 to 1 will do.
    """
    x, (lo, hi) = as_tensor(x), _bounds(lo, hi)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("clip backward")

    return Tensor.from_op(np.clip(x.data, lo, hi), (x,), backward)


def _bounds(lo: float, hi: float) -> tuple[float, float]:
    for name, bound in ("lo", lo), ("hi", hi):
        if bound is None or isinstance(bound, Tensor) or np.ndim(bound) != 0:
            raise TypeError(f"clip: {name} must be one number (np.inf is one), not {bound!r}")
    if not lo <= hi:
        raise ValueError(f"clip: lo={lo} must not be above hi={hi}")
    return float(lo), float(hi)
