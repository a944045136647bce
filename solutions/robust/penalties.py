"""Penalties that are added to a loss to discourage short cuts."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Grads
from ..engine import Tensor, TensorLike, as_tensor
from ..ops.arguments import as_classes
from .batches import one_hot, softmax_and_loss


def spectral_decoupling(logits: TensorLike, lam: float) -> Tensor:
    """lam / 2 times the mean, over the N rows of the (N, C) `logits`, of a row's squared length.

    `lam` is a number and not a parent. The result has shape ().
    """
    logits, lam = as_tensor(logits), float(lam)
    z = logits.data
    if z.ndim != 2 or z.size == 0:
        raise ValueError(f"spectral_decoupling: logits must be (N, C) and not empty, not {z.shape}")

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        return g * lam / len(z) * z
        ### END SOLUTION

    return Tensor.from_op(lam / 2 * np.sum(z**2, axis=1).mean(), (logits,), backward)


def vrex_penalty(risks: TensorLike) -> Tensor:
    """The population variance of the (E,) `risks`, one per environment. Its shape is ()."""
    risks = as_tensor(risks)
    r = risks.data
    if r.ndim != 1 or r.size == 0:
        raise ValueError(f"vrex_penalty: risks must be (E,) and not empty, not {r.shape}")

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        return g * 2 / len(r) * (r - r.mean())
        ### END SOLUTION

    return Tensor.from_op(r.var(), (risks,), backward)


def irm_penalty(logits: TensorLike, targets: ArrayLike) -> Tensor:
    """D², where D is the mean over samples of Σ over classes of (softmax(z) - onehot) * z.

    The logits z are (N, C) and the only parent, and `targets` is (N,). The result has shape ().
    The gradient stays finite at logits of ±1000.
    """
    logits = as_tensor(logits)
    targets = as_classes(targets, logits, "irm_penalty")
    z = logits.data
    s, _ = softmax_and_loss(z, targets)  # (N, C)
    error = s - one_hot(targets, z)  # (N, C)
    D = np.sum(error * z, axis=1).mean()

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        through_s = s * (z - np.sum(s * z, axis=1, keepdims=True))
        return g * 2 * D / len(z) * (error + through_s)
        ### END SOLUTION

    return Tensor.from_op(D**2, (logits,), backward)
