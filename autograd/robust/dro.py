"""Losses over groups, and the running state that decides which group matters most.

L_k is the mean cross-entropy of the batch's samples in group k.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Grads
from ..engine import Tensor, TensorLike, as_tensor
from ..ops.arguments import as_classes
from .batches import (
    as_constants,
    as_labels,
    group_means,
    one_hot,
    require_same_length,
    softmax_and_loss,
)


def sample_losses(logits: TensorLike, targets: ArrayLike) -> Array:
    """Each sample's cross-entropy as a plain (N,) array, outside the graph."""
    logits = as_tensor(logits)
    return softmax_and_loss(logits.data, as_classes(targets, logits, "sample_losses"))[1]


def group_weighted_ce(
    logits: TensorLike, targets: ArrayLike, groups: ArrayLike, weights: ArrayLike
) -> Tensor:
    """Σ weights[k] * L_k, where L_k is the mean cross-entropy of group k. Its shape is ().

    `logits` is (N, C) and the only parent. `targets` and `groups` are (N,), and `weights` has one
    entry per group. A group that is not in the batch adds nothing, and the weights are used as
    they are. The gradient stays finite at logits of ±1000.
    """
    logits = as_tensor(logits)
    targets = as_classes(targets, logits, "group_weighted_ce")
    weights = as_constants(weights, np.size(weights), logits.data, "group_weighted_ce: weights")
    groups = as_labels(groups, "group_weighted_ce: groups", len(weights))
    require_same_length("group_weighted_ce", targets=targets, groups=groups)
    s, losses = softmax_and_loss(logits.data, targets)  # (N, C) and (N,)
    L, sizes = group_means(losses, groups, len(weights))  # both one per group

    def backward(g: Array) -> Grads:
        raise NotImplementedError("group_weighted_ce backward")

    return Tensor.from_op(np.sum(weights * L, dtype=s.dtype), (logits,), backward)


def group_dro_loss(logits: TensorLike, targets: ArrayLike, groups: ArrayLike) -> Tensor:
    """The largest mean cross-entropy L_k of any group in the batch. The result has shape ().

    `logits` is (N, C) and the only parent. `targets` and `groups` are (N,). Where groups tie,
    any subgradient will do. The gradient stays finite at logits of ±1000.
    """
    logits = as_tensor(logits)
    targets = as_classes(targets, logits, "group_dro_loss")
    groups = as_labels(groups, "group_dro_loss: groups")
    require_same_length("group_dro_loss", targets=targets, groups=groups)
    s, losses = softmax_and_loss(logits.data, targets)  # (N, C) and (N,)
    L, sizes = group_means(losses, groups)  # both one per group
    L[sizes == 0] = -np.inf

    def backward(g: Array) -> Grads:
        raise NotImplementedError("group_dro_loss backward")

    return Tensor.from_op(L.max().astype(s.dtype), (logits,), backward)


class GroupDROState:
    """The adversary of online GroupDRO: weights q over the groups, which start out equal.

    Attributes:
        eta: the adversary's step size.
        log_q: (n_groups,) logarithms of the weights.
    """

    def __init__(self, n_groups: int, eta: float = 0.01) -> None:
        if n_groups < 1 or not eta >= 0:
            raise ValueError(f"GroupDROState needs n_groups >= 1, eta >= 0: got {n_groups}, {eta}")
        self.n_groups, self.eta = n_groups, eta
        self.log_q = np.full(n_groups, -np.log(n_groups))

    def update(self, losses: ArrayLike, groups: ArrayLike) -> Array:
        """Take one step, q ∝ q * exp(eta * L), and return the new q: (n_groups,), summing to 1.

        `losses` and `groups` are (N,). L is each group's mean loss, or 0 if it is absent. The
        state is `self.log_q`. Nothing overflows when eta * L is 1000, and a weight that has
        become too small for a float can still grow back.
        """
        L, _ = _batch_means(losses, groups, self.n_groups)
        raise NotImplementedError("GroupDROState.update")


class EMAGroupLoss:
    """An exponential moving average of each group's loss, steadier than one batch's.

    Attributes:
        decay: the share of the old average that an update keeps.
        averages: (n_groups,), NaN for a group that has not been seen yet.
    """

    def __init__(self, n_groups: int, decay: float = 0.9) -> None:
        if n_groups < 1 or not 0 <= decay <= 1:
            raise ValueError(
                f"EMAGroupLoss needs n_groups >= 1, decay from 0 to 1: got {n_groups}, {decay}"
            )
        self.n_groups, self.decay = n_groups, decay
        self.averages = np.full(n_groups, np.nan)

    def update(self, losses: ArrayLike, groups: ArrayLike) -> None:
        """Blend one batch into `self.averages`, keeping the share `self.decay` of each.

        `losses` and `groups` are (N,). A group's average is NaN until the group is first seen,
        and then starts at that batch's mean loss. An absent group's average stays as it was.
        """
        L, sizes = _batch_means(losses, groups, self.n_groups)
        raise NotImplementedError("EMAGroupLoss.update")

    def worst_group(self) -> int:
        """The id of the group with the highest of `self.averages`. In a tie, any of them.

        A group that has not been seen, whose average is NaN, is never the worst.
        """
        if np.isnan(self.averages).all():
            raise ValueError("no group has been seen yet: call update() first")
        raise NotImplementedError("EMAGroupLoss.worst_group")


def _batch_means(losses: ArrayLike, groups: ArrayLike, n_groups: int) -> tuple[Array, Array]:
    """`group_means` of a batch's losses, with the arguments checked."""
    groups = as_labels(groups, "update: groups", n_groups)
    losses = as_constants(losses, len(groups), np.zeros(0), "update: losses, one per sample,")
    return group_means(losses, groups, n_groups)
