"""Deep Feature Reweighting (Kirichenko, Izmailov and Wilson, arXiv 2204.02937)."""

import numpy as np

from ..data import BACKGROUNDS, CLASSES, Split
from ..models import SmallCNN
from ..optim import Adam
from .dro import group_weighted_ce
from .groups import balanced_group_weights, group_ids
from .training import Progress, features, fit


def retrain_last_layer(model: SmallCNN, data: Split) -> None:
    """Refit `model.classifier` to `data`, so that each of the four groups has an equal say.

    `data` has the fields X, y and g, with y and g each 0 or 1, and its groups may differ in size.
    Any sound method will do. Afterwards `model(X)` gives the new predictions, and every parameter
    and buffer outside the classifier is as it was. A feature may be constant.
    """
    H = features(model, data.X)  # (N, embed_dim)
    head = model.classifier
    assert head.bias is not None
    ### BEGIN SOLUTION
    groups = group_ids(data.y, data.g, len(BACKGROUNDS))
    mean, gain = H.mean(axis=0), 1 / (H.std(axis=0) + 1e-3)
    standard, weights = gain * (H - mean), balanced_group_weights(groups, 4)
    head.weight.data[...] = 0
    optimizer = Adam(head.parameters(), lr=0.05)
    for _ in range(300):
        optimizer.zero_grad()
        group_weighted_ce(head(standard), data.y, groups, weights).backward()
        optimizer.step()
    head.weight.data *= gain
    head.bias.data -= head.weight.data @ mean
    ### END SOLUTION


def train_robust(
    train: Split,
    reweight: Split,
    seed: int = 0,
    epochs: int = 8,
    progress: Progress | None = None,
) -> SmallCNN:
    """A `SmallCNN(2)` that does well on every group, trained by any method on these two sets.

    In `train` the background nearly always gives the class away, and in the small `reweight` it
    does not. Make `epochs` passes over `train`. All randomness comes from `seed`, so that the
    same call gives the same weights. Hand `progress` to `fit`, to see a bar.
    """
    ### BEGIN SOLUTION
    rng = np.random.default_rng(seed)
    model = SmallCNN(len(CLASSES), rng=rng)
    fit(model, train, rng, epochs=epochs, progress=progress)
    retrain_last_layer(model, reweight)
    return model
    ### END SOLUTION
