"""Telling whether two wrong answers behave alike, however they are written."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from .codec import NUMERIC
from .inputs import Array

# Numbers are compared by their ratio above this size, and by their difference below it.
_SMALL = 0.1
_DOUBLE_STEP, _SINGLE_STEP = 1e-7, 1e-3
_OFF_CENTRE = 0.1372  # So that no round number lies on the edge between two steps.

_INCIDENTAL = (
    (r"(?<=Error: name )'\w+'|(?<=variable )'\w+'", "a name"),
    (r"(?:\w+\.)*<locals>\.[\w<>.]+", "a function"),
    (r"(required (?:positional|keyword-only) arguments?):.*", r"\1"),
    (r"\bline \d+|\.py:\d+", "a line"),
    (r"\b0x[0-9a-fA-F]+", "an address"),
)


def digest(value: Any) -> str:
    from hashlib import sha256  # It is slow to import, and a right answer never needs it.

    return sha256(ascii(value).encode()).hexdigest()[:12]


def gist(cause: str) -> str:
    """An error's message without the student's own names and line numbers."""
    for pattern, replacement in _INCIDENTAL:
        cause = re.sub(pattern, replacement, cause)
    return cause


def behaviour(seen: Any, is_rule: bool) -> str:
    """A digest of what a probe saw, which rounding errors all but never change."""
    if is_rule:
        with suppress(TypeError, ValueError, LookupError):
            seen = seen | {"runs": [_for_inputs(run, seen["parents"]) for run in seen["runs"]]}
    try:
        return digest(_rounded(seen))
    except RecursionError:
        return digest(None)


def _for_inputs(run: list[Any], parents: list[int | None]) -> list[Any]:
    """Whatever a rule returns for a constant is thrown away."""
    return [entry for entry, place in zip(run, parents, strict=True) if place is not None]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(value[key]) for key in sorted(value, key=repr)}
    with suppress(ValueError, OverflowError):
        if (array := np.asarray(value)).dtype.kind in NUMERIC:
            return array.shape, digest(_steps(array).tobytes())
    return [_rounded(item) for item in value] if isinstance(value, list | tuple) else value


def _steps(array: Array) -> Array:
    with np.errstate(all="ignore"):
        scaled = np.arcsinh(array.astype(np.float64).ravel() / _SMALL)
    scaled = np.nan_to_num(scaled, nan=1000, posinf=2000, neginf=-2000)
    if array.dtype.kind != "f" or array.dtype.itemsize >= 8:
        return np.asarray(np.floor(scaled / _DOUBLE_STEP + _OFF_CENTRE))
    # In single precision one of many elements would often cross an edge. Two sums seldom do.
    angles = np.arange(1.0, scaled.size + 1) ** 2
    sums = np.array([np.sin(angles) @ scaled, np.cos(angles) @ scaled]) / max(scaled.size, 1) ** 0.5
    return np.asarray(np.floor(sums / _SINGLE_STEP + _OFF_CENTRE))
