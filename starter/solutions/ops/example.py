"""Reciprocals: an op whose rule is asked for, one that is asked for whole, and a plain function."""

import numpy as np

from ..arrays import Array, Grads
from ..engine import Tensor, TensorLike, as_tensor


def reciprocal(x: TensorLike) -> Tensor:
    """1/x for each element, none of which is 0. The gradient has the shape of `x`."""
    x = as_tensor(x)
    y = 1 / x.data

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        return -g * y**2
        ### END SOLUTION

    return Tensor.from_op(y, (x,), backward)


def lorentzian(x: TensorLike) -> Tensor:
    """1/(1 + x²) for each element. Call the value `y`: it and the gradient are shaped like `x`."""
    x = as_tensor(x)
    ### BEGIN SOLUTION
    y = 1 / (1 + x.data**2)
    ### END SOLUTION

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        return -2 * g * x.data * y**2
        ### END SOLUTION

    return Tensor.from_op(y, (x,), backward)


def harmonic_mean(x: Array) -> float:
    """n / Σ (1/xᵢ), over all n elements of an array of positive numbers of any shape."""
    ### BEGIN SOLUTION
    return x.size / np.sum(1 / x)
    ### END SOLUTION
