"""Given helpers on plain arrays: per-sample losses, and counts and means by class or group."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..ops.arguments import as_indices


def as_labels(labels: ArrayLike, name: str, count: int | None = None) -> Array:
    """`labels` as (N,) integers from 0, and below `count` if given. Errors call it `name`."""
    array = as_indices(labels, np.iinfo(np.intp).max if count is None else count, name)
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} must have shape (N,) and not be empty, not {array.shape}")
    return array


def require_same_length(function: str, **arrays: Array) -> None:
    lengths = {name: len(array) for name, array in arrays.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"{function}: these need one entry per sample, but have lengths {lengths}")


def as_constants(values: ArrayLike, length: int, like: Array, name: str) -> Array:
    """A copy of `values` as `length` finite numbers in the dtype of `like`."""
    array = np.array(values, like.dtype)
    if array.shape != (length,):
        raise ValueError(f"{name} must have shape ({length},), not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but one is {array[~np.isfinite(array)][0]}")
    return array


def one_hot(targets: Array, z: Array) -> Array:
    """An array like the (N, C) logits `z`, with 1 at each row's target and 0 elsewhere."""
    return (targets[:, None] == np.arange(z.shape[1])).astype(z.dtype)


def softmax_and_loss(z: Array, targets: Array) -> tuple[Array, Array]:
    """The (N, C) softmax s of the logits `z`, and each sample's (N,) loss -log s[target]."""
    log_s = z - z.max(axis=1, keepdims=True)
    log_s -= np.log(np.exp(log_s).sum(axis=1, keepdims=True))
    return np.exp(log_s), -log_s[np.arange(len(z)), targets]


def group_means(values: Array, groups: Array, n_groups: int = 0) -> tuple[Array, Array]:
    """The mean of `values` in each group, and each group's size. An absent group has 0 for both.

    Both are indexed by group, and are at least `n_groups` long.
    """
    sizes = np.bincount(groups, minlength=n_groups)
    return np.bincount(groups, values, n_groups) / np.maximum(sizes, 1), sizes
