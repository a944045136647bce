"""Drawing a probe's inputs anew, in the sizes and values that a question needs."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...course import Gradient
from ...judging.cases import MIX, Case
from ...judging.inputs import Array, Draw, Wrt
from ...judging.observe import Target

_STEPS = (1, 0.5, 0.25, 0.1, 0.05, 0.01)


@dataclass(frozen=True)
class Round(Draw):
    """Values other than 0, from the coarsest grid that the range allows.

    With `axes`, only the last so many axes of an array are drawn.
    """

    axes: int | None = None

    def normal(self, *shape: int) -> Array:
        return self.uniform(-3, 3, *shape)

    def positive(self, *shape: int) -> Array:
        """Each is easy to divide by."""
        return np.asarray(self.rng.choice([0.5, 1.0, 2.0], self._shape(shape)))

    def uniform(self, lo: float, hi: float, *shape: int) -> Array:
        if (grid := _grid(lo, hi, 2)) is None:
            return super().uniform(lo, hi, *shape)
        return np.asarray(self.rng.choice(grid, self._shape(shape)))

    def spread(self, lo: float, hi: float, *shape: int) -> Array:
        if (grid := _grid(lo, hi, max(int(np.prod(self._shape(shape))), 2))) is None:
            return super().spread(lo, hi, *shape)
        return np.asarray(self.rng.choice(grid, self._shape(shape), replace=False))

    def _shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return super()._shape(shape[-self.axes :] if self.axes else shape)


@dataclass(frozen=True)
class Resized(Draw):
    """Other lengths, which differ wherever those that are asked for differ."""

    lengths: dict[int, int] = field(default_factory=dict)

    @staticmethod
    def at_random(rng: np.random.Generator) -> Resized:
        lengths = rng.permutation(np.arange(2, 8)).tolist()
        return Resized(rng, lengths=dict(enumerate(lengths, 2)))

    def size(self, n: int) -> int:
        return self.lengths.get(n, n)


def round_upstream(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return np.asarray(rng.choice([-3.0, -2.0, -1.0, 2.0, 3.0, 4.0], shape))


def round_case(probe: Gradient, target: Target, draw: Round, most: int) -> Case | None:
    """None if the op refuses inputs of that size, or they have more than `most` elements.

    The truth is from differences of the given forward pass, and the inputs are clear of kinks.
    """
    try:
        leaves = probe.arguments(draw.copy()).leaves()
        if sum(leaf.data.size for leaf in leaves if isinstance(leaf, Wrt)) > most:
            return None
        case = probe.case(target, draw)
    except Exception:
        return None
    if case.value is None or case.jacobian is None or not case.value.size:
        return None
    g = round_upstream(draw.rng, case.value.shape)
    upstreams = [np.asarray(factor * g) for factor in (1, -1, MIX[0] - MIX[1])]
    expected = [upstream.ravel() @ case.jacobian for upstream in upstreams]
    return replace(case, upstreams=upstreams, expected=expected)


def _grid(lo: float, hi: float, least: int) -> Array | None:
    for step in _STEPS if hi - lo < 1000 else ():
        grid = np.round(np.arange(np.ceil(lo / step), np.floor(hi / step) + 1) * step, 2)
        if np.count_nonzero(grid) >= least:
            return np.asarray(grid[grid != 0])
    return None
