"""Telling an estimated gradient by what the rule returns, however its code is written."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..cases import Case
from ..codec import decode
from ..inputs import Array, Wrt

_HAIR = 2e-14
_QUIETEST, _LOUDEST = 3e-14, 1e-6
_SHARE = 0.15
_ROUNDS = 3
_HUGE = 2.0**60  # A power of two, so that a formula rounds just as it did before.

Reply = dict[str, Any]
Ask = Callable[[Case], Reply]


def find_symptom(case: Case, reply: Reply, ask: Ask) -> str | None:
    """Words that follow "its rule". `reply` is the worker's for `case`, which passed."""
    with suppress(TypeError, ValueError, LookupError, AttributeError):
        plain = _gradient(reply)
        if all(_scatters(case, plain, ask, seed) for seed in range(_ROUNDS)):
            return "returns results with the rounding noise of finite differences"
        if _is_homogeneous(case) and _vanishes(case, plain, ask):
            return "returns zeros once the inputs are so large that a step is lost in rounding"
    return None


def _scatters(case: Case, plain: Array, ask: Ask, seed: int) -> bool:
    """Whether a hair's move of the inputs shows rounding errors that were divided by a step.

    Most formulas hardly move, and are cleared by one call. A steep one moves in a straight line.
    """
    scale = max(np.abs(plain).max(), np.abs(case.upstreams[0]).max())

    def change(hair: float) -> Array:
        rng = np.random.default_rng(seed)
        moved = _moved(case, lambda x: x * (1 + hair * rng.uniform(0.5, 1, x.shape)))
        return np.asarray((_gradient(ask(moved)) - plain)[plain != 0] / scale)

    above = change(_HAIR)
    if not np.any(np.abs(above) > _QUIETEST):
        return False
    bend = np.abs(above + change(-_HAIR))
    return bool(np.mean((bend > _QUIETEST) & (bend < _LOUDEST)) >= _SHARE)


def _is_homogeneous(case: Case) -> bool:
    """Whether f(cx) is c f(x) or c² f(x), as for relu and mul. Euler's theorem tells."""
    x = np.concatenate([data.ravel() for _, data in case.inputs])
    slope, value = case.expected[0] @ x, np.sum(case.upstreams[0] * case.value)
    return any(np.isclose(slope, degree * value, rtol=1e-7) for degree in (1, 2))


def _vanishes(case: Case, plain: Array, ask: Ask) -> bool:
    """Scaling up the inputs of a homogeneous op shrinks no gradient, but it makes x + h equal x."""
    far = _gradient(ask(_moved(case, lambda x: x * _HUGE)))
    return bool(np.any((far == 0) & (np.abs(plain) > 1e-3)))


def _moved(case: Case, move: Callable[[Array], Array]) -> Case:
    call = case.call.map(lambda value: Wrt(move(value.data)) if isinstance(value, Wrt) else value)
    return replace(case, call=call, upstreams=case.upstreams[:1])


def _gradient(reply: Reply) -> Array:
    run = decode(reply["seen"])["runs"][0]
    return np.concatenate([part.ravel() for part in run if isinstance(part, np.ndarray)])
