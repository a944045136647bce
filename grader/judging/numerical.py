"""Derivatives by measurement. The probes, `check_graph` and `find_bug` take their slopes here.

Marks depend on the steps and tolerances of `jacobian`, `is_smooth` and `slope_range`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .inputs import Array

# From one flat vector to another.
Function = Callable[[Array], Array]
# A function's value once its inputs have moved a given step along one direction.
Line = Callable[[float], Array]

H = 1e-5
RTOL = 1e-5
ATOL = 1e-7

_FINE = 1e-6


class NearKink(Exception):
    """Differences mean nothing here, because the function is not smooth within one step."""


class Differences(NamedTuple):
    """Three values of a function, a step `h` apart."""

    below: Array
    y: Array
    above: Array
    h: float

    @property
    def slope(self) -> Array:
        return np.asarray((self.above - self.below) / (2 * self.h))

    @property
    def bend(self) -> Array:
        """The gap between the slopes on either side."""
        return np.asarray(np.abs((self.above - self.y) + (self.below - self.y)) / self.h)


def differences(line: Line, y: Array, h: float) -> Differences:
    """Step to either side of `y`, which is `line(0)`."""
    above, below = line(h), line(-h)
    return Differences(below, y, above, h)


def jacobian(f: Function, x: Array) -> Array:
    """The (outputs, inputs) matrix of partial derivatives, by central differences."""
    found = _along_each(f, x, np.eye(x.size), H)
    if not is_smooth(found.below, found.y, found.above).all():
        raise NearKink
    return found.slope


def is_smooth(below: Array, y: Array, above: Array) -> Array:
    """Where three values, a step `H` apart, lie close enough to a line to give a slope."""
    bend = np.abs(above + below - 2 * y) / H
    return np.asarray(bend <= 2e-3 * (1 + np.abs(above - below) / (2 * H)))


def slope_range(f: Function, x: Array, directions: Array) -> tuple[Array, Array]:
    """Each output's lesser and greater one-sided slope along each row of `directions`.

    Both are (outputs, directions). Along any direction, a subgradient lies between the two.
    """
    below, y, above, h = _along_each(f, x, directions, H / 100)
    left, right = (y - below) / h, (above - y) / h
    return np.minimum(left, right), np.maximum(left, right)


def slope_and_doubt(line: Line, y: Array, careful: bool = False) -> tuple[Array, Array, Array]:
    """Each output's slope, how far off it may be, and whether that output is smooth.

    This is for inputs that nobody chose, so the direction must be scaled to each element's size.
    At a kink, a jump or the edge of the domain, slope and doubt are 0. With `careful`, a second
    and smaller step shows how far to trust the first.
    """
    found = differences(line, y, _FINE)
    slope, doubt = found.slope, 5 * found.bend
    if careful:
        doubt = doubt + 10 * np.abs(differences(line, y, _FINE / 3.7).slope - slope)
    rounding = 8 * np.finfo(y.dtype).eps * np.abs(y) / _FINE
    known = np.isfinite(doubt + slope)
    typical = length(np.where(known, slope, 0)) / np.sqrt(max(slope.size, 1))
    smooth = known & (doubt <= 0.02 * np.abs(slope) + 1e-4 * typical + 50 * rounding)
    return np.where(smooth, slope, 0), np.where(smooth, doubt + rounding, 0), np.asarray(smooth)


def length(array: Array) -> float:
    """The Euclidean norm, for elements too large or small to square."""
    largest = float(np.max(np.abs(array), initial=0))
    return largest * float(np.linalg.norm(array / largest)) if 0 < largest < np.inf else largest


def _along_each(f: Function, x: Array, directions: Array, h: float) -> Differences:
    """Differences with one column for each row of `directions`."""
    y = f(x)

    def line(step: float) -> Array:
        columns = np.empty((y.size, len(directions)))
        for i, direction in enumerate(directions):
            columns[:, i] = f(x + step * direction)
        return columns

    return differences(line, y[:, None], h)
