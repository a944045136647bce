"""Scoring the capstone's checkpoint on test images.

A checkpoint is only numbers, so the checker runs it with the skeleton's given forward passes. No
student code takes part, and the worker sees neither the images nor their labels.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import GradkitError
from ..judging.checkpoint import read_state
from ..source.work import CHECKPOINT
from . import Checkpoint, Mistake
from .inputs import Array
from .packages import pristine

HELD_OUT = "heldout"
_PER_CLASS = 1500
_CHUNK = 250
_CHANCE = 0.5
_HOW = "run the training cell of lesson 15, or `python -m autograd.robust.train` in your workspace"


@dataclass(frozen=True)
class Scored:
    """What a checkpoint earned.

    Attributes:
        credit: from 0 to 1.
        message: how it did, or else why it could not be run.
        code: the diagnosis, if the credit is less than 1.
        table: its accuracy by group, in lines.
        missing: there is no checkpoint at all.
    """

    credit: float
    message: str
    code: str | None = None
    table: str = ""
    missing: bool = False


def draw_held_out(clone: Path, rng: np.random.Generator) -> list[Array]:
    """A release's test images, as (grey pixels, colours, classes, attributes), all uint8."""
    path = clone / HELD_OUT / "fashion.npz"
    if not path.is_file():
        raise GradkitError(f"The capstone is graded on {path}, which is missing. Restore it.")
    with np.load(path) as file:
        images, labels = file["heldout_images"], file["heldout_labels"]
    chosen = [rng.permutation(np.flatnonzero(labels == c))[:_PER_CLASS] for c in (0, 1)]
    rows = rng.permutation(np.concatenate(chosen))
    g, rgb = pristine().data.images.draw_backgrounds(labels[rows], 0.5, rng)
    # A channel can be a little over 1, so colours are stored in 200ths.
    colours = np.minimum(np.round(rgb * 200), 255).astype(np.uint8)
    return [images[rows], colours, labels[rows], g]


def score_checkpoint(
    probe: Checkpoint, content: bytes | None, held_out: list[Array] | None
) -> Scored:
    """`held_out` comes from `draw_held_out`. Without it, the shipped test images are used."""
    if content is None:
        return Scored(
            0,
            f"Your code runs, but there is no {CHECKPOINT} yet. To make it, {_HOW}.",
            missing=True,
        )
    try:
        state = read_state(content, pristine().models.SmallCNN(2).state_dict())
        X, y, g = images_to_score(held_out)
        right = _predict(state, X) == y
    except Mistake as mistake:
        return Scored(0, f"{mistake} To make a new one, {_HOW}.", mistake.code)
    names = pristine().data.GROUPS
    by_group = {name: float(right[2 * y + g == k].mean()) for k, name in enumerate(names)}
    return _mark(probe, by_group, float(right.mean()))


def images_to_score(held_out: list[Array] | None) -> tuple[Array, Array, Array]:
    data = pristine().data
    if held_out is None:
        X, y, g = data.tinted_fashion("test")
        return X, y, g
    grey, colours, y, g = held_out
    return data.images.tint(grey[:, None] / np.float32(255), colours / np.float32(200)), y, g


def _predict(state: dict[str, Array], X: Array) -> Array:
    logits = np.vstack([_logits(state, X[i : i + _CHUNK]) for i in range(0, len(X), _CHUNK)])
    if not np.isfinite(logits).all():
        raise Mistake(
            f"The model in {CHECKPOINT} gives NaN or infinite logits: a weight is huge, or a "
            "running variance is negative.",
            "non-finite",
        )
    return np.asarray(logits.argmax(axis=1))


def _logits(state: dict[str, Array], h: Array) -> Array:
    ag = pristine()
    for stage in "123":
        norm = [state[f"bn{stage}.{n}"] for n in ("weight", "bias", "running_mean", "running_var")]
        maps = ag.conv2d(h, state[f"conv{stage}.weight"], padding=1)
        h = np.maximum(ag.batchnorm2d(maps, *norm, training=False).data, 0)
        h = h.mean(axis=(2, 3)) if stage == "3" else ag.maxpool2d(h, 2).data
    h = np.maximum(np.inner(h, state["embed.weight"]) + state["embed.bias"], 0)
    return np.asarray(np.inner(h, state["classifier.weight"]) + state["classifier.bias"])


def _mark(probe: Checkpoint, by_group: dict[str, float], overall: float) -> Scored:
    worst = min(by_group.values())
    shares = [
        (a - _CHANCE) / (bar - _CHANCE)
        for a, bar in [(worst, probe.worst), (overall, probe.overall)]
    ]
    credit = max(0.0, min(1.0, *shares))
    table = "\n".join(f"{name:<17}  {accuracy:6.1%}" for name, accuracy in by_group.items())
    found = f"The checkpoint scores {worst:.1%} on its worst group and {overall:.1%} overall."
    if credit == 1:
        return Scored(1, found, table=table)
    wanted = f"Full marks need {probe.worst:.0%} and {probe.overall:.0%}."
    return Scored(credit, f"{found} {wanted} {_reading(by_group)}", "value", table)


def _reading(by_group: dict[str, float]) -> str:
    """What the pattern of the four accuracies suggests."""
    accuracy = np.reshape(list(by_group.values()), (2, 2))  # by class, then by background
    if (np.trace(accuracy) - np.trace(accuracy[::-1])) / 2 > 0.15:
        return "It does far better where the colour agrees with the class: it relies on colour."
    if np.ptp(accuracy.mean(axis=1)) > 0.15:
        return "It favours one class on both backgrounds: look at the classifier's bias."
    return "The groups are about level, so it needs better features, or a closer fit to them."
