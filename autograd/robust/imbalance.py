"""Losses for classes that are rare, hard or mislabelled.

In each, `logits` is (N, C) and the only parent, `targets` is (N,) integers, and the result has
shape (). s is the softmax, p = s[target], and ℓ = -log p.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Grads
from ..engine import Tensor, TensorLike, as_tensor
from ..ops.arguments import as_classes, as_positive
from .batches import as_constants, one_hot, softmax_and_loss


def reweighted_ce(logits: TensorLike, targets: ArrayLike, weights: ArrayLike) -> Tensor:
    """The weighted mean Σ wℓ / Σ w of each sample's cross-entropy ℓ. The result has shape ().

    `logits` is (N, C) and the only parent. `targets` and `weights` are (N,). A weight may be 0.
    The gradient stays finite at logits of ±1000.
    """
    logits = as_tensor(logits)
    targets = as_classes(targets, logits, "reweighted_ce")
    w = as_constants(weights, len(targets), logits.data, "reweighted_ce: weights, one per sample,")
    if w.min() < 0 or w.sum() == 0:
        raise ValueError("reweighted_ce: weights must not be negative, nor all be 0")
    s, losses = softmax_and_loss(logits.data, targets)  # (N, C) and (N,)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("reweighted_ce backward")

    return Tensor.from_op(np.sum(w * losses) / w.sum(), (logits,), backward)


def logit_adjusted_ce(
    logits: TensorLike, targets: ArrayLike, log_prior: ArrayLike, tau: float = 1.0
) -> Tensor:
    """The mean cross-entropy of logits + tau * log_prior. The result has shape ().

    `logits` is (N, C) and the only parent. `targets` is (N,) and `log_prior` is (C,). The
    gradient stays finite at logits of ±1000.
    """
    logits, tau = as_tensor(logits), float(tau)
    targets = as_classes(targets, logits, "logit_adjusted_ce")
    z = logits.data
    log_prior = as_constants(log_prior, z.shape[1], z, "logit_adjusted_ce: log_prior")
    s, losses = softmax_and_loss(z + tau * log_prior, targets)  # (N, C) and (N,)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("logit_adjusted_ce backward")

    return Tensor.from_op(losses.mean(), (logits,), backward)


def ldam_loss(
    logits: TensorLike, targets: ArrayLike, margins: ArrayLike, scale: float = 30.0
) -> Tensor:
    """The mean cross-entropy of scale * (logits - margins[target] * onehot). Its shape is ().

    `logits` is (N, C) and the only parent. `targets` is (N,) and `margins` is (C,). The gradient
    stays finite at logits of ±1000.
    """
    logits, scale = as_tensor(logits), as_positive(scale, "ldam_loss: scale")
    targets = as_classes(targets, logits, "ldam_loss")
    z = logits.data
    margins = as_constants(margins, z.shape[1], z, "ldam_loss: margins, one per class,")
    onehot = one_hot(targets, z)  # (N, C)
    s, losses = softmax_and_loss(scale * (z - margins * onehot), targets)  # (N, C) and (N,)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("ldam_loss backward")

    return Tensor.from_op(losses.mean(), (logits,), backward)


def gce_loss(logits: TensorLike, targets: ArrayLike, q: float = 0.7) -> Tensor:
    """Generalised cross-entropy: the mean of (1 - p^q) / q, where p = softmax(logits)[target].

    `logits` is (N, C) and the only parent, `targets` is (N,), and `q` is positive. The result has
    shape (). The gradient stays finite at logits of ±1000, where p rounds to 0.
    """
    logits, q = as_tensor(logits), as_positive(q, "gce_loss: q")
    targets = as_classes(targets, logits, "gce_loss")
    s, losses = softmax_and_loss(logits.data, targets)  # (N, C), and (N,) of -log p

    def backward(g: Array) -> Grads:
        raise NotImplementedError("gce_loss backward")

    return Tensor.from_op(np.mean(-np.expm1(-q * losses) / q), (logits,), backward)


def focal_loss(logits: TensorLike, targets: ArrayLike, gamma: float = 2.0) -> Tensor:
    """The mean of (1 - p)^gamma * -log p, where p = softmax(logits)[target]. Its shape is ().

    `logits` is (N, C) and the only parent, `targets` is (N,), and `gamma` is 0 or more. The
    gradient is right at logits of ±1000, where p rounds to 0 or to 1, also for a `gamma` below 1.
    """
    if not gamma >= 0:
        raise ValueError(f"focal_loss: gamma must be 0 or more, not {gamma}")
    logits, gamma = as_tensor(logits), float(gamma)
    targets = as_classes(targets, logits, "focal_loss")
    s, losses = softmax_and_loss(logits.data, targets)  # (N, C), and (N,) of -log p
    miss = -np.expm1(-losses)  # (N,) of 1 - p

    def backward(g: Array) -> Grads:
        raise NotImplementedError("focal_loss backward")

    return Tensor.from_op(np.mean(miss**gamma * losses), (logits,), backward)
