"""How Pythia was trained (arXiv 2304.01373): its loss, weight decay, rate and large batches."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from . import ops
from .arrays import Array
from .engine import Tensor
from .nn import Module
from .optim.optimizer import Group
from .schedules import cosine_lr

# Token ids, (B, T), and the ids that follow them, (B, T).
Batch: TypeAlias = tuple[Array, Array]


def sample_batch(ids: Array, size: int, length: int, rng: np.random.Generator) -> Batch:
    """`size` random windows of `length` tokens from one long text, each with its next tokens."""
    ids = np.asarray(ids)
    if ids.ndim != 1 or len(ids) <= length:
        raise ValueError(f"sample_batch: ids must be a vector longer than {length}: {ids.shape}")
    windows = ids[rng.integers(len(ids) - length, size=(size, 1)) + np.arange(length + 1)]
    return windows[:, :-1], windows[:, 1:]


def next_token_loss(model: Module, inputs: Array, targets: Array) -> Tensor:
    """The mean, over all B·T positions, of the cross-entropy of `model`'s logits."""
    if np.shape(inputs) != np.shape(targets):
        raise ValueError(f"inputs {np.shape(inputs)} and targets {np.shape(targets)} must match")
    logits = model(inputs)
    return ops.cross_entropy(logits.reshape(-1, logits.shape[-1]), np.ravel(targets))


def decay_groups(model: Module, weight_decay: float = 0.1) -> list[Group]:
    """Parameter groups for an optimizer, in which only the matrices decay.

    Each group is a dict with a list "params" and a number "weight_decay", and each of the model's
    parameters, frozen or not, is in exactly one. Those with two axes or more, embeddings included,
    get `weight_decay`. The rest get 0, whatever they are called.
    """
    raise NotImplementedError("decay_groups")


def pythia_lr(step: int) -> float:
    """Pythia-14M's learning rate.

    It is exactly 0 at step 0, and rises in a straight line to 1e-3 at step 1,430. From there half
    a cosine wave takes it down to 1e-4 at step 143,000, where it stays.
    """
    if not step >= 0:
        raise ValueError(f"step must be 0 or more, not {step}")
    raise NotImplementedError("pythia_lr")


def accumulate_gradients(model: Module, batches: Iterable[Batch]) -> float:
    """The gradient of one large batch, from micro-batches that are small enough to fit in memory.

    Each micro-batch is a pair (inputs, targets) for `next_token_loss`, and they may differ in
    both B and T. The loss is the mean over all their tokens, and is returned as a float. Its
    gradient takes the place of whatever each parameter's `.grad` held; a frozen parameter gets
    none. Each micro-batch is backpropagated before the next one goes forward.
    """
    batches = list(batches)
    if not batches:
        raise ValueError("accumulate_gradients: there are no micro-batches")
    raise NotImplementedError("accumulate_gradients")
