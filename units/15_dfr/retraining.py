"""Probes for the capstone's code. They judge what a method achieves, never which method it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import erf, sqrt
from typing import Any

import numpy as np

from grader.course import Array, Call, Draw, Mistake, Probe, Property, call
from grader.course.labelled import labels

# A stand-in network has four features: one follows the class, one the attribute, one a mixture
# of the two, and one is noise. A row is a group's mean, in standard deviations.
_MEANS = np.array([[-1, -2, -2, 0], [-1, 2, 0, 0], [1, -2, 0, 0], [1, 2, 2, 0]]) * [1.1, 1, 1, 1]
_SPREAD = np.array([0.75, 0.4, 2.3, 1.0])
_CENTRE = np.array([1.5, 0.5, 1.0, -1.0])

# The best possible is 92% in every group. Sound fits get 85% or more, and one that ignores the
# sizes of the groups about 63%.
_ENOUGH = 0.8


def refit(label: str, sizes: tuple[int, ...], dead: bool = False, **words: str) -> Probe:
    """Groups of these sizes. With `dead`, the noise feature is always 0."""

    def draw(r: Draw) -> Call:
        groups = labels(r, *sizes)
        H = _CENTRE + _SPREAD * (_MEANS[groups] + r.normal(len(groups), 4))
        return call((H * [1, 1, 1, not dead]).astype(np.float32), *np.divmod(groups, 2))

    return Property(label, draw, run=_run_refit, holds=_is_fair, **words)


def _run_refit(ag: Any, H: Array, y: Array, g: Array) -> list[Array]:
    """A SmallCNN whose features are its 1×1 images, and whose head relies on the attribute."""
    model = ag.models.SmallCNN(2, width=1, embed_dim=4, rng=0)

    def featurize(x: Any) -> Any:
        if model.training:
            model.bn1.running_mean += 1  # as a real forward pass would move it
        return ag.Tensor(ag.as_tensor(x).data[:, :, 0, 0])

    model.featurize = featurize
    model.classifier.weight.data[...] = [[0, -1, -0.2, 0], [0, 1, 0.2, 0]]
    before = model.state_dict()
    with _watching_for_stale_gradients(ag.Tensor, model):
        ag.robust.retrain_last_layer(model, ag.data.Split(H[:, :, None, None], y, g))
    after = model.state_dict()
    changed = [name for name in before if not np.array_equal(before[name], after.get(name, []))]
    if outside := [name for name in changed if not name.startswith("classifier.")]:
        raise Mistake(
            f"Your code changed {outside[0]}, which is outside the classifier. Everything else "
            "stays frozen, and batch norm's statistics move whenever it runs in training mode.",
            "mutates-input",
        )
    if not changed:
        raise Mistake("The model's classifier is as it was. Put the new weights into it.")
    return [after["classifier.weight"], after["classifier.bias"]]


@contextmanager
def _watching_for_stale_gradients(tensor: Any, model: Any) -> Iterator[None]:
    """A fit that never clears its gradients swings about, and may stop at a good place by luck."""
    original = tensor.backward
    last: list[Array] = []

    def backward(self: Any, *args: Any, **kwargs: Any) -> None:
        weight = model.classifier.weight
        moved = last and not np.array_equal(weight.data, last[0])
        if moved and np.any(last[1]) and np.array_equal(weight.grad, last[1]):
            raise Mistake(
                "The classifier took a step, and its old gradient was still there at the next "
                "backward(). Gradients add up until they are cleared."
            )
        original(self, *args, **kwargs)
        last[:] = [] if weight.grad is None else [weight.data.copy(), weight.grad.copy()]

    tensor.backward = backward
    try:
        yield
    finally:
        tensor.backward = original


def _is_fair(head: Any, H: Array, y: Array, g: Array) -> None:
    """Each group is Gaussian, so a linear head's accuracy on fresh samples is known exactly."""
    weight, bias = head
    if (weight.shape, bias.shape) != ((2, 4), (2,)):
        told = f"weight and bias have shapes {weight.shape} and {bias.shape}"
        raise Mistake(f"The classifier's {told}, but had (2, 4) and (2,).", "shape")
    if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
        cause = "The new classifier holds NaN or infinity. Look for a division by 0 or a huge step."
        raise Mistake(cause, "non-finite")
    w = (weight[1] - weight[0]) * H.any(axis=0)
    margins = ((_CENTRE + _SPREAD * _MEANS) @ w + bias[1] - bias[0]) * [-1, -1, 1, 1]
    noise = max(float(np.linalg.norm(w * _SPREAD)), 1e-30)
    accuracies = [(1 + erf(margin / noise / sqrt(2))) / 2 for margin in margins]
    if min(accuracies) < _ENOUGH:
        raise Mistake(
            "On features that allow about 90% in every group, your classifier gets "
            f"{', '.join(f'{a:.0%}' for a in accuracies)} in groups 0 to 3. Each should reach "
            f"{_ENOUGH:.0%}. Has the fit converged, and do its weights apply to the raw features?"
        )


def train_briefly(ag: Any, seeds: list[int]) -> list[dict[str, Array]]:
    """The weights after one epoch on a few images, for each seed."""
    images = ag.data.tinted_fashion("reweight")
    states = []
    for seed in seeds:
        sets = [ag.data.Split(*(a[i : i + 160].copy() for a in images)) for i in (0, 160)]
        model = ag.robust.train_robust(*sets, seed=seed, epochs=1)
        if not isinstance(model, ag.models.SmallCNN):
            raise Mistake(f"The result should be the trained SmallCNN, not {type(model).__name__}.")
        states.append(model.state_dict())
    if _shapes(states[0]) != _shapes(ag.models.SmallCNN(2).state_dict()):
        raise Mistake("The model should be a SmallCNN(2), with its default sizes.", "shape")
    return states


def _shapes(state: dict[str, Array]) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in state.items()}


def is_a_classifier(states: Any, seeds: list[int]) -> None:
    for name, array in states[0].items():
        if not np.isfinite(array).all():
            raise Mistake(f"After a short trial run, {name} is NaN or infinite.", "non-finite")


def differ_by_seed(states: Any, seeds: list[int]) -> None:
    """The first two seeds are equal, and the third is another."""
    first, *others = states
    again, other = (all(np.allclose(first[k], s[k], 1e-4, 1e-5) for k in first) for s in others)
    if not again:
        raise Mistake(
            "Two runs with one seed gave different weights. The model's first weights and the "
            "order of the batches must both come from `seed`."
        )
    if other:
        raise Mistake("Two different seeds gave the same weights. Make the generator from `seed`.")
