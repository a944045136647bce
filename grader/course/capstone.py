"""The capstone's probe, which scores a trained checkpoint on test images.

A checkpoint is only numbers, so the checker runs it with the skeleton's given forward passes. No
student code takes part, and the worker sees neither the images nor their labels.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from ..errors import GradkitError
from ..judging.observe import Target
from ..source.work import CHECKPOINT
from .inputs import Array, Call, Draw, call
from .probes import Mistake, Probe

HELD_OUT = "heldout"
_PER_CLASS = 1500
_CHUNK = 250
_CHANCE = 0.5
_HOW = "run the lesson's training cell, or `python -m autograd.robust.train` in your workspace"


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


@dataclass(frozen=True)
class Checkpoint(Probe):
    """The capstone's trained weights, judged by their accuracy on test images. It has no inputs.

    Attributes:
        worst, overall: the accuracies that earn full credit. Below them, the credit falls in a
            straight line to nothing at chance.
        share: the part of the points that the checkpoint earns alone. The other probes divide
            the rest, and the credit scales both parts.
    """

    draw: Callable[[Draw], Call] = lambda r: call()
    _: KW_ONLY
    worst: float
    overall: float
    share: float

    runs_code: ClassVar[bool] = False

    def key_entry(self, given: Target, solved: Target, draw: Draw, clone: Path | None) -> Any:
        """A release's test images, as (grey pixels, colours, classes, attributes), all uint8."""
        if clone is None:
            return None
        path, rng = clone / HELD_OUT / "fashion.npz", draw.rng
        if not path.is_file():
            raise GradkitError(f"The capstone is graded on {path}, which is missing. Restore it.")
        with np.load(path) as file:
            images, labels = file["heldout_images"], file["heldout_labels"]
        chosen = [rng.permutation(np.flatnonzero(labels == c))[:_PER_CLASS] for c in (0, 1)]
        rows = rng.permutation(np.concatenate(chosen))
        g, rgb = given.package.data.images.draw_backgrounds(labels[rows], 0.5, rng)
        # A channel can be a little over 1, so colours are stored in 200ths.
        colours = np.minimum(np.round(rgb * 200), 255).astype(np.uint8)
        return [images[rows], colours, labels[rows], g]

    def score(self, ag: ModuleType, content: bytes | None, held_out: list[Array] | None) -> Scored:
        """`ag` is the skeleton. Without the key's `held_out` images, the shipped ones are used."""
        from ..judging.checkpoint import read_state

        if content is None:
            told = f"Your code runs, but there is no {CHECKPOINT} yet. To make it, {_HOW}."
            return Scored(0, told, missing=True)
        try:
            state = read_state(content, ag.models.SmallCNN(2).state_dict())
            X, y, g = images_to_score(ag, held_out)
            right = _predict(ag, state, X) == y
        except Mistake as mistake:
            return Scored(0, f"{mistake} To make a new one, {_HOW}.", mistake.code)
        names = ag.data.GROUPS
        by_group = {name: float(right[2 * y + g == k].mean()) for k, name in enumerate(names)}
        return _mark(self, by_group, float(right.mean()))

    def credited(self, credit: float, code: float) -> float:
        """The share of the points, given the checkpoint's credit and the other probes' share."""
        return credit * (1 - (1 - self.share) * (1 - code))

    def command(self, out: Path) -> list[str]:
        """Python's arguments for training a checkpoint, in the folder that holds `autograd/`."""
        return ["-m", "autograd.robust.train", "--out", str(out)]


def images_to_score(ag: ModuleType, held_out: list[Array] | None) -> tuple[Array, Array, Array]:
    data = ag.data
    if held_out is None:
        X, y, g = data.tinted_fashion("test")
        return X, y, g
    grey, colours, y, g = held_out
    return data.images.tint(grey[:, None] / np.float32(255), colours / np.float32(200)), y, g


def _predict(ag: ModuleType, state: dict[str, Array], X: Array) -> Array:
    logits = np.vstack([_logits(ag, state, X[i : i + _CHUNK]) for i in range(0, len(X), _CHUNK)])
    if not np.isfinite(logits).all():
        raise Mistake(
            f"The model in {CHECKPOINT} gives NaN or infinite logits: a weight is huge, or a "
            "running variance is negative.",
            "non-finite",
        )
    return np.asarray(logits.argmax(axis=1))


def _logits(ag: ModuleType, state: dict[str, Array], h: Array) -> Array:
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
