"""Gradients by measurement: slow, but they need no calculus and so can check it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array


def numerical_gradient(f: Callable[[Array], float], x: ArrayLike, h: float = 1e-5) -> Array:
    """The gradient of `f` at `x`, estimated by central differences.

    Each element in turn is moved by `h` to either side, while the others stay where they are.
    `f` maps an array shaped like `x` to one number. `x` may have any shape, and may hold
    integers. The result is a float64 array shaped like `x`. The caller's `x` is left as it was.
    """
    x = np.array(x, dtype=np.float64, order="C")
    ### BEGIN SOLUTION
    grad = np.zeros_like(x)
    for i in np.ndindex(x.shape):
        step = np.zeros_like(x)
        step[i] = h
        grad[i] = (f(x + step) - f(x - step)) / (2 * h)
    return grad
    ### END SOLUTION
