"""Arithmetic, and the gradient of the broadcasting that comes with it."""

import numpy as np

from ..arrays import Array, Grads, Shape
from ..engine import Tensor, TensorLike, as_tensor, as_tensors


def unbroadcast(grad: Array, shape: Shape) -> Array:
    """The gradient for an operand of `shape` that was broadcast to `grad.shape`.

    Broadcasting adds axes on the left and stretches axes of length 1. The result has exactly
    `shape`, which may be `()`. `grad` is left as it was.
    """
    raise NotImplementedError("unbroadcast")


def add(a: TensorLike, b: TensorLike) -> Tensor:
    """Elementwise sum, with broadcasting."""
    a, b = as_tensors(a, b)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("add backward")

    return Tensor.from_op(a.data + b.data, (a, b), backward)


def sub(a: TensorLike, b: TensorLike) -> Tensor:
    """Elementwise difference, with broadcasting."""
    a, b = as_tensors(a, b)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("sub backward")

    return Tensor.from_op(a.data - b.data, (a, b), backward)


def mul(a: TensorLike, b: TensorLike) -> Tensor:
    """Elementwise product, with broadcasting."""
    a, b = as_tensors(a, b)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("mul backward")

    return Tensor.from_op(a.data * b.data, (a, b), backward)


def div(a: TensorLike, b: TensorLike) -> Tensor:
    """Elementwise quotient, with broadcasting.

    The gradients stay finite when both operands are as small as 1e-170.
    """
    a, b = as_tensors(a, b)
    y = a.data / b.data

    def backward(g: Array) -> Grads:
        raise NotImplementedError("div backward")

    return Tensor.from_op(y, (a, b), backward)


def power(x: TensorLike, p: float) -> Tensor:
    """Each element of `x` raised to the number `p`, which is a constant and not a parent.

    `x` may be negative when `p` is whole, and zero when `p` is 0 or at least 1. `x**0` is the
    constant 1 everywhere, even at 0.
    """
    if isinstance(p, Tensor) or np.ndim(p) != 0:
        raise TypeError(f"power: the exponent p must be one number, not a {type(p).__name__}")
    x, p = as_tensor(x), float(p)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("power backward")

    return Tensor.from_op(x.data**p, (x,), backward)
