"""Running a wrong elementwise rule on a dense range of inputs, so that it can be drawn."""

from dataclasses import replace
from typing import Any

import numpy as np

from .cases import Case
from .codec import decode
from .diagnosis import Comparison
from .inputs import Array, Call, Wrt
from .numerical import H, is_smooth
from .results import Evidence, Sweep

_POINTS = 400
_NARROWEST = 2.0

# Looser than a probe's, since these inputs are not chosen to suit differences.
_RTOL, _ATOL = 1e-4, 1e-6


def sweep_case(case: Case, evidence: Evidence) -> Case | None:
    """The case with many inputs in place of its few; None if it has no curve.

    One upstream value serves them all: one that showed the mistake, so the curve shows it too.
    """
    x, upstream, wrong = evidence.x, evidence.upstream, evidence.wrong
    if x is None or upstream is None or wrong is None or not wrong.any():
        return None
    if any(isinstance(leaf, np.ndarray) for leaf in case.call.leaves()):
        return None
    grid = _grid(x).reshape(-1, *[1] * (x.ndim - 1))
    g = np.full(grid.shape, upstream[wrong][0])
    return replace(case, call=_at(case.call, grid), upstreams=[g])


def read_sweep(case: Case, reply: dict[str, Any]) -> Sweep | None:
    """What the worker made of a `sweep_case`; None if the op could not take those inputs."""
    ((_, x),), (g,) = case.inputs, case.upstreams
    try:
        ((gradient,),) = decode(reply["seen"])["runs"]
        yours, true = (gradient.reshape(x.shape) / g).ravel(), _slope(case, x).ravel()
    except (TypeError, ValueError, LookupError, AttributeError, RecursionError):
        return None
    wrong = Comparison("", yours, true, _RTOL, _ATOL).wrong() & np.isfinite(true)
    return Sweep(x.ravel(), yours, true, wrong, float(g.flat[0]))


def _grid(x: Array) -> Array:
    """Points across the range of `x`. They thin out far from 0, where little happens."""
    margin = max((_NARROWEST - np.ptp(x)) / 2, np.ptp(x) / 20)
    ends = np.arcsinh([x.min() - margin, x.max() + margin])
    return np.asarray(np.sinh(np.linspace(ends[0], ends[1], _POINTS)))


def _slope(case: Case, x: Array) -> Array:
    below, y, above = (case.target.value(_at(case.call, x + step)) for step in (-H, 0, H))
    return np.where(is_smooth(below, y, above), (above - below) / (2 * H), np.nan)


def _at(call: Call, x: Array) -> Call:
    return call.map(lambda value: Wrt(x) if isinstance(value, Wrt) else value)
