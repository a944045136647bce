"""Bookkeeping for data that comes in groups: naming, batching, splitting and scoring them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from .batches import as_labels, group_means, require_same_length


def group_ids(y: ArrayLike, g: ArrayLike, n_attributes: int) -> Array:
    """One integer for each sample's pair of class `y` and attribute `g`. All three are (N,).

    The pairs are numbered from 0 in dictionary order, whether they occur or not: first class 0
    with each of the `n_attributes` attributes, then class 1, and so on.
    """
    y, g = as_labels(y, "group_ids: y"), as_labels(g, "group_ids: g", n_attributes)
    require_same_length("group_ids", y=y, g=g)
    ### BEGIN SOLUTION
    return y * n_attributes + g
    ### END SOLUTION


def worst_group_acc(
    predictions: ArrayLike, targets: ArrayLike, groups: ArrayLike
) -> tuple[float, float, dict[int, float]]:
    """The lowest accuracy of any group, the accuracy over all samples, and each group's.

    The arguments are (N,) integers, and accuracies run from 0 to 1. The dict maps a group's id to
    its accuracy. A group with no sample is not in it, and cannot be the worst.
    """
    predictions, targets = as_labels(predictions, "predictions"), as_labels(targets, "targets")
    groups = as_labels(groups, "groups")
    require_same_length("worst_group_acc", predictions=predictions, targets=targets, groups=groups)
    ### BEGIN SOLUTION
    right = predictions == targets
    accuracies, sizes = group_means(right, groups)
    by_group = {int(k): float(accuracies[k]) for k in np.flatnonzero(sizes)}
    return min(by_group.values()), float(right.mean()), by_group
    ### END SOLUTION


def iterate(
    X: Array, y: Array, g: Array, batch_size: int, rng: np.random.Generator
) -> Iterator[tuple[Array, Array, Array]]:
    """One epoch of (X, y, g) minibatches, in a random order that is drawn from `rng`.

    The three arrays have one row per sample, and are left as they were. Every sample comes up
    exactly once. Each batch has `batch_size` rows, but the last may have fewer. None is empty.
    """
    require_same_length("iterate", X=X, y=y, g=g)
    if batch_size < 1:
        raise ValueError(f"iterate: batch_size must be at least 1, not {batch_size}")
    ### BEGIN SOLUTION
    order = rng.permutation(len(X))
    for start in range(0, len(X), batch_size):
        rows = order[start : start + batch_size]
        yield X[rows], y[rows], g[rows]
    ### END SOLUTION


def stratified_group_split(groups: ArrayLike, frac: float, rng: np.random.Generator) -> Array:
    """An (N,) boolean mask that takes about `frac` of every group, chosen at random by `rng`.

    Of a group of n samples it takes frac * n, rounded up or down. `frac` is from 0 to 1.
    """
    groups = as_labels(groups, "stratified_group_split: groups")
    if not 0 <= frac <= 1:
        raise ValueError(f"stratified_group_split: frac must be from 0 to 1, not {frac}")
    ### BEGIN SOLUTION
    mask = np.zeros(len(groups), dtype=bool)
    for group in np.unique(groups):
        members = rng.permutation(np.flatnonzero(groups == group))
        mask[members[: round(frac * len(members))]] = True
    return mask
    ### END SOLUTION


def balanced_group_weights(groups: ArrayLike, n_groups: int) -> Array:
    """A weight for each group, shape (n_groups,), that gives those in `groups` an equal say.

    `groups` is (N,) ids. The weights add up to 1, and a group with no sample gets 0.
    """
    groups = as_labels(groups, "balanced_group_weights: groups", n_groups)
    ### BEGIN SOLUTION
    present = np.bincount(groups, minlength=n_groups) != 0
    return present / present.sum()
    ### END SOLUTION
