"""Derivatives by measurement, of a function from one flat vector to another."""

from collections.abc import Callable

import numpy as np

from ..course.inputs import Array

Function = Callable[[Array], Array]

H = 1e-5
RTOL = 1e-5
ATOL = 1e-7


class NearKink(Exception):
    """Differences mean nothing here, because the function is not smooth within one step."""


def jacobian(f: Function, x: Array) -> Array:
    """The (outputs, inputs) matrix of partial derivatives, by central differences."""
    y = f(x)
    above, below = np.empty((2, y.size, x.size))
    for i, step in enumerate(H * np.eye(x.size)):
        above[:, i], below[:, i] = f(x + step), f(x - step)
    if not is_smooth(below, y[:, None], above).all():
        raise NearKink
    return np.asarray((above - below) / (2 * H))


def is_smooth(below: Array, y: Array, above: Array) -> Array:
    """Where three values, a step `H` apart, lie close enough to a line to give a slope."""
    bend = np.abs(above + below - 2 * y) / H
    return np.asarray(bend <= 2e-3 * (1 + np.abs(above - below) / (2 * H)))


def slope_range(f: Function, x: Array, directions: Array) -> tuple[Array, Array]:
    """Each output's lesser and greater one-sided slope along each row of `directions`.

    Both are (outputs, directions). Along any direction, a subgradient lies between the two.
    """
    y, h = f(x), H / 100
    right = np.stack([f(x + h * d) - y for d in directions], axis=1) / h
    left = np.stack([y - f(x - h * d) for d in directions], axis=1) / h
    return np.minimum(left, right), np.maximum(left, right)
