"""Telling an estimated gradient by its rounding noise, however the code is written.

Move the inputs by a hair either way. A formula's results then lie on a straight line to within
1e-15. A difference quotient divides its rounding errors by its step, so its results scatter by
about 1e-16 / step.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...course import Wrt
from ...course.inputs import Array
from ..cases import Case
from ..codec import decode

_HAIR = 1e-12
_QUIETEST, _LOUDEST = 3e-14, 1e-6
_SHARE = 0.15
_ROUNDS = 3

Reply = dict[str, Any]


def is_noisy(case: Case, reply: Reply, ask: Callable[[Case], Reply]) -> bool:
    """`reply` is the worker's for `case`. Most answers are cleared in the first round."""
    try:
        middle = _gradient(reply)
        return all(_scatters(case, middle, ask, seed) for seed in range(_ROUNDS))
    except (TypeError, ValueError, LookupError, AttributeError):
        return False


def _scatters(case: Case, middle: Array, ask: Callable[[Case], Reply], seed: int) -> bool:
    above, below = (_gradient(ask(_moved(case, seed, step))) for step in (_HAIR, -_HAIR))
    scale = max(np.abs(middle).max(), np.abs(case.upstreams[0]).max())
    bend = np.abs(above + below - 2 * middle)[middle != 0] / scale
    return bool(bend.size and np.mean((bend > _QUIETEST) & (bend < _LOUDEST)) >= _SHARE)


def _moved(case: Case, seed: int, step: float) -> Case:
    rng = np.random.default_rng(seed)

    def move(value: Any) -> Any:
        if not isinstance(value, Wrt):
            return value
        return Wrt(np.asarray(value.data * (1 + step * rng.uniform(0.5, 1, value.data.shape))))

    return replace(case, call=case.call.map(move), upstreams=case.upstreams[:1])


def _gradient(reply: Reply) -> Array:
    run = decode(reply["seen"])["runs"][0]
    return np.concatenate([part.ravel() for part in run if isinstance(part, np.ndarray)])
