"""The given training loop, and ways to look at the model that it trains."""

import math
from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from ..arrays import Array
from ..data import BACKGROUNDS, Split
from ..engine import Tensor, no_grad
from ..models import SmallCNN
from ..ops import cross_entropy
from ..optim import AdamW
from ..schedules import cosine_lr
from .groups import group_ids, iterate, worst_group_acc

# From a batch's logits, targets and group ids to the number to minimise.
Loss: TypeAlias = Callable[[Tensor, Array, Array], Tensor]

# Hands back the steps of a loop, and may draw a bar with that label meanwhile.
Progress: TypeAlias = Callable[[range, str], Iterable[int]]

_CHUNK = 256


def average_loss(logits: Tensor, targets: Array, groups: Array) -> Tensor:
    """Empirical risk minimisation: every sample counts alike, whatever its group."""
    return cross_entropy(logits, targets)


def fit(
    model: SmallCNN,
    data: Split,
    rng: np.random.Generator,
    loss: Loss = average_loss,
    epochs: int = 8,
    lr: float = 3e-3,
    weight_decay: float = 0.01,
    batch_size: int = 128,
    progress: Progress | None = None,
    after_epoch: Callable[[], object] | None = None,
) -> None:
    """Train all of `model` with AdamW and a cosine schedule, and leave it in evaluation mode.

    `after_epoch` is called at the end of each pass over the data, and may evaluate the model.
    """
    if epochs < 1 or batch_size < 1:
        raise ValueError(f"fit: epochs and batch_size must be 1 or more: {epochs}, {batch_size}")
    optimizer = AdamW(model.parameters(), lr=lr, weight_decay=weight_decay)
    per_epoch = math.ceil(len(data.X) / batch_size)
    steps = range(epochs * per_epoch)
    batches = (batch for _ in range(epochs) for batch in iterate(*data, batch_size, rng))
    for step in progress(steps, "Training") if progress else steps:
        X, y, g = next(batches)
        optimizer.param_groups[0]["lr"] = cosine_lr(step, lr, len(steps))
        model.train().zero_grad()
        loss(model(X), y, group_ids(y, g, len(BACKGROUNDS))).backward()
        optimizer.step()
        if after_epoch and (step + 1) % per_epoch == 0:
            after_epoch()
    model.eval()


def features(model: SmallCNN, X: Array) -> Array:
    """`model.featurize(X)` as a plain (N, embed_dim) array. It puts the model in eval mode."""
    model.eval()
    with no_grad():
        return np.vstack(
            [model.featurize(X[i : i + _CHUNK]).data for i in range(0, len(X), _CHUNK)]
        )


def evaluate(model: SmallCNN, data: Split) -> tuple[float, float, dict[int, float]]:
    """`worst_group_acc` of the model's predictions. It puts the model in evaluation mode."""
    predictions = model.classifier(features(model, data.X)).data.argmax(axis=1)
    return worst_group_acc(predictions, data.y, group_ids(data.y, data.g, len(BACKGROUNDS)))
