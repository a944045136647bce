"""From how often each class occurs to the constants that the imbalance losses take."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from .batches import as_labels


def class_counts(targets: ArrayLike, n_classes: int) -> Array:
    """How many of the (N,) `targets` fall in each class, as (n_classes,) integers."""
    return np.bincount(as_labels(targets, "targets", n_classes), minlength=n_classes)


def log_class_prior(targets: ArrayLike, n_classes: int, eps: float = 1e-12) -> Array:
    """The natural logarithm of each class's share of the (N,) `targets`. Shape (n_classes,).

    A class with no sample gets log(eps). The others are exact: `eps` does not touch them.
    """
    counts = class_counts(targets, n_classes)
    ### BEGIN SOLUTION
    return np.log(np.where(counts == 0, eps, counts / counts.sum()))
    ### END SOLUTION


def effective_number_weights(targets: ArrayLike, n_classes: int, beta: float = 0.999) -> Array:
    """A weight for each class, proportional to (1 - β) / (1 - βⁿ) for a class of n samples.

    The shape is (n_classes,). A class with no sample gets 0, and the weights of the others have
    mean 1. `beta` is from 0 to 1 inclusive: 0 weighs them alike, and 1 in proportion to 1 / n.
    """
    if not 0 <= beta <= 1:
        raise ValueError(f"beta must be from 0 to 1, not {beta}")
    counts = class_counts(targets, n_classes)
    ### BEGIN SOLUTION
    present = counts != 0
    n = counts[present]
    inverse = 1 / n if beta == 1 else 1 / (1 - beta**n)
    weights = np.zeros(n_classes)
    weights[present] = inverse / inverse.mean()
    return weights
    ### END SOLUTION


def class_balanced_weights(targets: ArrayLike, n_classes: int, beta: float = 0.999) -> Array:
    """A weight for each sample, proportional to its class's in `effective_number_weights`.

    The shape is (N,), like `targets`, and the mean over the samples is 1.
    """
    targets = as_labels(targets, "targets", n_classes)
    ### BEGIN SOLUTION
    weights = effective_number_weights(targets, n_classes, beta)[targets]
    return weights / weights.mean()
    ### END SOLUTION


def ldam_margins(targets: ArrayLike, n_classes: int, max_margin: float = 0.5) -> Array:
    """A margin for each class, proportional to n^(-1/4) for a class of n samples.

    The shape is (n_classes,). The largest is `max_margin`, and a class with no sample gets 0.
    """
    counts = class_counts(targets, n_classes)
    ### BEGIN SOLUTION
    margins = np.where(counts == 0, np.inf, counts) ** -0.25
    return max_margin * margins / margins.max()
    ### END SOLUTION
