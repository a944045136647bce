"""Probes for the functions that batch and split at random.

Each is run with one seed, the same seed again, and then several times on one other generator.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.course import Array, Call, Draw, Mistake, Probe, Property, call
from grader.course.labelled import labels

_DRAWS = 12


def _seed(r: Draw) -> int:
    return int(r.rng.integers(1 << 30))


def epochs(label: str, n: int, batch_size: int, until: str = "") -> Probe:
    def draw(r: Draw) -> Call:
        return call(r.normal(n, 2, 1), np.arange(n), r.indices(3, n), batch_size, _seed(r))

    return Property(label, draw, run=_run_epochs, holds=_are_epochs, until=until)


def splits(label: str, sizes: tuple[int, ...], frac: float, until: str = "") -> Probe:
    def draw(r: Draw) -> Call:
        return call(labels(r, *sizes), frac, _seed(r))

    return Property(label, draw, run=_run_splits, holds=_are_splits, until=until)


def _repeat(once: Callable[[np.random.Generator], Any], seed: int) -> list[Any]:
    twins = [np.random.default_rng(seed), np.random.default_rng(seed)]
    return [once(rng) for rng in twins + [np.random.default_rng(seed + 1)] * _DRAWS]


def _require_the_generator(outcomes: list[Array], what: str) -> None:
    if not np.array_equal(outcomes[0], outcomes[1]):
        raise Mistake(
            f"Two generators with the same seed gave different {what}s. Draw only from `rng`, so "
            "that a run can be repeated."
        )
    if all(np.array_equal(outcomes[2], other) for other in outcomes[3:]):
        raise Mistake(f"The {what} is the same on every call. It should be drawn from `rng`.")


def _run_epochs(ag: Any, X: Array, y: Array, g: Array, batch_size: int, seed: int) -> list[Any]:
    return _repeat(lambda rng: list(ag.robust.iterate(X, y, g, batch_size, rng)), seed)


def _are_epochs(runs: Any, X: Array, y: Array, g: Array, batch_size: int, seed: int) -> None:
    """`y` must be 0, 1, 2, …, so that it says which rows a batch holds."""
    orders = [_order_of(epoch, X, g, batch_size) for epoch in runs]
    _require_the_generator(orders, "order")
    firsts = {frozenset(order[:batch_size].tolist()) for order in orders}
    if batch_size < len(X) and len(firsts) <= -(-len(X) // batch_size):
        raise Mistake("The same samples always share a batch. Shuffle samples, not batches.")


def _order_of(epoch: list[Any], X: Array, g: Array, batch_size: int) -> Array:
    if any(len(batch) != 3 for batch in epoch):
        raise Mistake("Each batch should be a tuple of three arrays: (X, y, g).", "shape")
    sizes = [len(batch[1]) for batch in epoch]
    wanted = [min(batch_size, len(X) - start) for start in range(0, len(X), batch_size)]
    if sizes != wanted:
        told = f"{len(X)} samples in batches of {batch_size} should give the sizes {wanted}"
        raise Mistake(f"{told}, but yours have {sizes}.", "shape")
    images, order, attributes = (np.concatenate(part) for part in zip(*epoch, strict=True))
    if sorted(order) != list(range(len(X))):
        raise Mistake("Some samples come up twice in an epoch, and others never.")
    if not (np.array_equal(images, X[order]) and np.array_equal(attributes, g[order])):
        raise Mistake("The rows of X, y and g no longer belong together: give all one order.")
    return np.asarray(order)


def _run_splits(ag: Any, groups: Array, frac: float, seed: int) -> list[Any]:
    return _repeat(lambda rng: ag.robust.stratified_group_split(groups, frac, rng), seed)


def _are_splits(masks: Any, groups: Array, frac: float, seed: int) -> None:
    masks = [np.asarray(mask) for mask in masks]
    for mask in masks:
        _require_a_split(mask, groups, frac)
    if 0 < frac < 1:
        _require_the_generator(masks, "split")


def _require_a_split(mask: Array, groups: Array, frac: float) -> None:
    if mask.shape != groups.shape or mask.dtype != bool:
        raise Mistake(
            f"The result should be booleans of shape {groups.shape}, one per sample, but is "
            f"{mask.dtype} of shape {mask.shape}.",
            "shape",
        )
    for group in np.unique(groups):
        n, taken = np.sum(groups == group), mask[groups == group].sum()
        if abs(taken - frac * n) >= 1:
            raise Mistake(
                f"With frac = {frac:g} your mask takes {taken} of the {n} samples of group "
                f"{group}. It should take {frac * n:g}, rounded up or down."
            )
