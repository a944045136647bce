"""The inputs of a probe, and the seeded source that they are drawn from."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


class Wrt:
    """An input to differentiate with respect to. It arrives as a Tensor that requires grad."""

    def __init__(self, data: ArrayLike) -> None:
        self.data: Array = np.array(data, dtype=np.float64)


@dataclass(frozen=True)
class Call:
    """Arguments: numbers, strings, arrays, slices, `Wrt`s, and lists, tuples or dicts of them."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def map(self, convert: Callable[[Any], Any]) -> Call:
        """The same call with `convert` applied to each value inside the containers."""
        return Call(map_tree(convert, self.args), map_tree(convert, self.kwargs))

    def leaves(self) -> list[Any]:
        """The values inside the containers, in the order that `map` visits them."""
        found: list[Any] = []
        self.map(found.append)
        return found


def call(*args: Any, **kwargs: Any) -> Call:
    """The arguments of a probe, written as they would be passed."""
    return Call(args, kwargs)


def map_tree(convert: Callable[[Any], Any], tree: Any) -> Any:
    """Apply `convert` to each value inside nested lists, tuples and dicts."""
    if isinstance(tree, dict):
        return {key: map_tree(convert, value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [map_tree(convert, value) for value in tree]
    if isinstance(tree, tuple):
        return tuple(map_tree(convert, value) for value in tree)
    return convert(tree)


@dataclass(frozen=True)
class Draw:
    """Seeded random inputs.

    To find a small failing example the checker draws a probe again with `longest` set: no axis
    is then longer than that, and values have one decimal. A draw that makes no sense at that
    size is skipped, so a probe does not have to allow for it.
    """

    rng: np.random.Generator
    longest: int | None = None

    def copy(self) -> Draw:
        """Another source of the same numbers, which leaves this one's to be drawn."""
        return deepcopy(self)

    def size(self, n: int) -> int:
        """The length that an axis asked for as `n` really gets."""
        return n if self.longest is None else min(n, self.longest)

    def normal(self, *shape: int) -> Array:
        return self._tidy(self.rng.standard_normal(self._shape(shape)))

    def uniform(self, lo: float, hi: float, *shape: int) -> Array:
        return self._tidy(self.rng.uniform(lo, hi, self._shape(shape)))

    def positive(self, *shape: int) -> Array:
        return self.uniform(0.5, 2.5, *shape)

    def nonzero(self, *shape: int) -> Array:
        """Values at least 0.5 from zero, half of them negative."""
        signs = np.where(self.spread(-1, 1, *shape) < 0, -1.0, 1.0)
        return np.asarray(signs * self.positive(*shape))

    def spread(self, lo: float, hi: float, *shape: int) -> Array:
        """Distinct values that cover [lo, hi] evenly, shuffled: every branch gets its share."""
        shape = self._shape(shape)
        n = int(np.prod(shape))
        slots = self.rng.permutation(n) + self.rng.uniform(0.1, 0.9, n)
        return self._tidy((lo + (hi - lo) * slots / n).reshape(shape))

    def indices(self, n: int, *shape: int) -> Array:
        """Integers that index an axis of length `n`, such as class labels."""
        return self.rng.integers(self.size(n), size=self._shape(shape))

    def mask(self, *shape: int) -> Array:
        """Booleans, half of them true."""
        return np.asarray(self.spread(-1, 1, *shape) > 0)

    def tensor(self, *shape: int) -> Wrt:
        """Short for `Wrt(normal(*shape))`."""
        return Wrt(self.normal(*shape))

    def _shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(self.size(n) for n in shape)

    def _tidy(self, values: Array) -> Array:
        return np.asarray(values if self.longest is None else np.round(values, 1))
