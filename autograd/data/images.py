"""Pullovers and coats from Fashion-MNIST, in grey or on a red or green background.

The images are Zalando Research's: FASHION-MNIST.txt has the credit and the licence.
"""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Array

CLASSES = ("pullover", "coat")
BACKGROUNDS = ("red", "green")
GROUPS = tuple(f"{garment} on {colour}" for garment in CLASSES for colour in BACKGROUNDS)

_RGB = np.array([[1.0, 0.2, 0.2], [0.2, 1.0, 0.2]])
_JITTER = 0.05

# The share of each split in which a pullover is on red, or a coat on green.
_CORRELATION = {"train": 0.95, "reweight": 0.5, "test": 0.5}


class Split(NamedTuple):
    """Examples with a label and a spurious attribute.

    Attributes:
        X: (n, 3, height, width) float32 images, from 0 to 1.
        y: (n,) classes, as indices into `CLASSES`.
        g: (n,) attributes, as indices into `BACKGROUNDS`.
    """

    X: Array
    y: Array
    g: Array


def fashion(split: str = "train") -> tuple[Array, Array]:
    """Grey images, (n, 1, 16, 16) float32 from 0 to 1, and their (n,) classes.

    "train" has 8,000 images, "reweight" 800 and "test" 2,000. Half of each are coats.
    """
    if split not in _CORRELATION:
        raise ValueError(f"fashion: split must be one of {list(_CORRELATION)}, not {split!r}")
    with np.load(Path(__file__).with_name("fashion.npz")) as file:
        images, labels = file[f"{split}_images"], file[f"{split}_labels"]
    return images[:, None] / np.float32(255), labels.astype(np.int64)


def tinted_fashion(split: str = "train", correlation: float | None = None) -> Split:
    """The images of `fashion(split)` on coloured backgrounds, the same on every call.

    `correlation` is the share of pullovers that are on red, and of coats on green. By default it
    is 0.95 for "train", and 0.5 for the other splits, where the colour then says nothing.
    """
    grey, y = fashion(split)
    correlation = _CORRELATION[split] if correlation is None else correlation
    g, rgb = draw_backgrounds(y, correlation, np.random.default_rng(len(y)))
    return Split(tint(grey, rgb), y, g)


def draw_backgrounds(y: Array, correlation: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each example's attribute, (n,), and its own slightly varied shade of that colour, (n, 3)."""
    if not 0 <= correlation <= 1:
        raise ValueError(f"correlation must be a share from 0 to 1, not {correlation}")
    g = y.copy()
    for label in range(len(CLASSES)):
        members = rng.permutation(np.flatnonzero(y == label))
        g[members[round(correlation * len(members)) :]] = 1 - label
    rgb = _RGB[g] + rng.normal(scale=_JITTER, size=(len(y), 3))
    return g, np.maximum(rgb, 0).astype(np.float32)


def tint(grey: Array, rgb: Array) -> Array:
    """(n, 1, h, w) images over (n, 3) colours. The darker a pixel, the more colour shows."""
    return grey + (1 - grey) * 0.5 * rgb[:, :, None, None]
