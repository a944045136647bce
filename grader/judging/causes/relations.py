"""Causes that need no list: the result is the true one, changed in some plain way.

Each relation yields sentences. One is believed only if a second input yields it too.
"""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from ..cases import Case, true_jacobian
from ..inputs import Array, Call
from ..rules import by_input, per_input
from .cause import Cause, Sighting

_LARGEST_REMEASURED = 200
_MOST_REORDERED = 5


class Pair(NamedTuple):
    """A wrong array and the true one. For a gradient, `place` is its input's and `all` has each."""

    case: Case
    subject: str
    yours: Array
    true: Array
    place: int = 0
    all: Sequence[Array] = ()

    def equals(self, other: Any) -> bool:
        return _close(self.yours, other)


def relate(first: Sighting, second: Sighting | None) -> Cause | None:
    """Without a `second`, the first must hold too many numbers for a coincidence."""
    if _is_in_another_order(first):
        names = ", ".join(name for name, _ in first.case.inputs)
        return Cause(f"Your gradients are right, but in the wrong order. It should be {names}.")
    pair, again = _pair(first), second and _pair(second)
    if pair is None or (again is None and len(np.unique(pair.true)) < 4):
        return None
    relations = (*_OF_RULES, *_OF_ANY, *_OF_ROUTES) if pair.all else (*_OF_ANY, *_OF_FUNCTIONS)
    # Most relations would take an array that is all but the true one for some change of it.
    for relation in (_nearly_right,) if pair.equals(pair.true) else relations:
        for cause in relation(pair):
            if again is None or cause in relation(again):
                return cause
    return None


def _is_in_another_order(sighting: Sighting) -> bool:
    """For gradients of unlike shapes. `_another_input` has the others."""
    case, seen, failure = sighting
    if not (failure and failure.code == "shape" and case.upstreams and case.expected):
        return False
    truths = per_input(case, case.expected[0])
    if not 1 < len(truths) <= _MOST_REORDERED or seen["parents"] != list(range(len(truths))):
        return False
    is_in_order = all(map(_close, seen["runs"][0], truths))
    orders = permutations(seen["runs"][0])
    return not is_in_order and any(all(map(_close, order, truths)) for order in orders)


def _pair(sighting: Sighting) -> Pair | None:
    case, seen, failure = sighting
    if not (failure and failure.evidence and failure.subject):
        return None
    yours, true = failure.evidence.yours, failure.evidence.true
    if not (np.isfinite(yours).all() and np.isfinite(true).all() and yours.size and true.size):
        return None
    if not (case.upstreams and case.expected) or failure.place is None or failure.code == "shape":
        return Pair(case, failure.subject, yours, true)
    gradients, place = by_input(case, seen["parents"], seen["runs"][0]), failure.place
    true = per_input(case, case.expected[0])[place]
    if _close(gradients[place], true) and not (failure.focus and failure.focus.run == 0):
        return None
    return Pair(case, failure.subject, gradients[place], true, place, gradients)


def _close(a: Any, b: Any, tolerance: float = 2e-5) -> bool:
    if np.shape(a) != np.shape(b) or not np.isfinite(b).all():
        return False
    return bool(np.abs(a - b).max(initial=0) <= tolerance * np.abs(b).max(initial=0))


def _another_input(p: Pair) -> Iterator[Cause]:
    own, truths = p.case.inputs[p.place][0], per_input(p.case, p.case.expected[0])
    for (name, _), its, true in zip(p.case.inputs, p.all, truths, strict=True):
        if name == own or not p.equals(true) or p.equals(-p.true):
            continue
        fact = f"Your gradient for {own} is the true one for {name}."
        if _close(its, true):
            yield Cause(f"{fact} You give that one to both, and each needs its own.")
        elif any(_close(its, other) for other in truths):
            yield Cause(
                f"{fact} Either the two have their operands swapped, or they are returned in the "
                "wrong order."
            )
        else:
            yield Cause(fact, False)


def _another_call(p: Pair) -> Iterator[Cause]:
    case = p.case
    is_small = sum(x.size for _, x in case.inputs) <= _LARGEST_REMEASURED
    if not (case.forward_is_given and is_small and p.yours.any()):
        return
    for call, sentence in _other_calls(case):
        with suppress(Exception):  # Most ops refuse some of these calls.
            flat = case.upstreams[0].ravel() @ true_jacobian(case.target, call)
            if p.equals(per_input(case, flat)[p.place]):
                yield Cause(sentence)


def _other_calls(case: Case) -> Iterator[tuple[Call, str]]:
    signature = inspect.signature(case.target.function)
    given = signature.bind(*case.call.args, **case.call.kwargs)
    given.apply_defaults()

    def with_value(name: str, value: Any) -> Call:
        changed = inspect.BoundArguments(signature, given.arguments | {name: value})
        return Call(changed.args, changed.kwargs)

    for name, value in given.arguments.items():
        default = signature.parameters[name].default
        if isinstance(value, bool):
            others: list[Any] = [not value]
        elif name.startswith("ax") and isinstance(value, int | np.integer):
            others = [None, *range(-1, case.inputs[0][1].ndim)]
        elif type(value) in (int, float):
            others = [other for other in (default, 0, 1) if type(other) in (int, float)]
        else:
            continue
        for other in dict.fromkeys(other for other in others if other != value):
            sentence = (
                f"Your rule does not follow `{name}`. It is {value} here, but your gradient is "
                f"the true one for `{name}={other}`."
            )
            yield with_value(name, other), sentence


def _times_a_value(p: Pair) -> Iterator[Cause]:
    named = [*((f"`{name}`", x) for name, x in p.case.inputs), ("the output", p.case.value)]
    # A zero would make any two things equal.
    values = [(name, v) for name, v in named if v is not None and v.all() and _fits(v, p.true)]
    for name, v in values:
        if p.equals(p.true * v):
            yield Cause(f"{p.subject} is the true one times {name}: it has that factor too many.")
        if _close(p.yours * v, p.true):
            yield Cause(f"{p.subject} is the true one over {name}: it lacks that factor.")
        if p.equals(p.true * v * v):
            yield Cause(f"In {_lower(p.subject)}, {name} multiplies where it should divide.")
        if _close(p.yours * v * v, p.true):
            yield Cause(f"In {_lower(p.subject)}, {name} divides where it should multiply.")
    for (one, u), (other, v) in permutations(values, 2):
        if _close(p.yours * v, p.true * u) and np.ptp(u / v) > 1e-6:
            yield Cause(f"{p.subject} uses {one} where {other} belongs, or the other way round.")


def _fits(part: Array, whole: Array) -> bool:
    return part.ndim > 0 and part.shape == whole.shape[-part.ndim :]


def _overwritten(p: Pair) -> Iterator[Cause]:
    if p.case.jacobian is None:
        return
    columns = per_input(p.case, p.case.jacobian)[p.place].reshape(-1, p.true.size)
    shares = p.case.upstreams[0].reshape(-1, 1) * columns
    is_share = (np.abs(shares - p.yours.ravel()) < 1e-6) & (np.abs(shares) > 1e-6)
    is_right = np.abs(p.yours - p.true).ravel() < 1e-6
    is_single = np.count_nonzero(np.abs(shares) > 1e-6, axis=0) < 2
    if is_right.any() and np.where(is_single, is_right, is_share.any(axis=0)).all():
        yield Cause(
            f"{p.subject} keeps only one share where an element is used several times. The "
            "shares must add up, and here one overwrites the others."
        )


def _rearranged(p: Pair) -> Iterator[Cause]:
    if p.yours.size != p.true.size or not _close(np.sort(p.yours, None), np.sort(p.true, None)):
        return
    start = f"{p.subject} holds the right numbers"
    if _close(p.yours.ravel(), p.true.ravel()):
        yield Cause(f"{start} in the right order, and only its shape is wrong.")
    if p.true.ndim < 6 and any(map(p.equals, map(p.true.transpose, _orders(p.true.ndim)))):
        yield Cause(f"{start}, but its axes are in the wrong order.")
    for axis in range(p.true.ndim):
        if p.equals(np.flip(p.true, axis)):
            yield Cause(f"{start}, but in reverse order along axis {axis}.")
    yield Cause(f"{start}, but in the wrong places.", False)


def _orders(ndim: int) -> Iterator[tuple[int, ...]]:
    return permutations(range(ndim))


def _nearly_right(p: Pair) -> Iterator[Cause]:
    if _close(p.yours, p.true, 2e-3) and not _close(p.yours, p.true, 1e-9):
        yield Cause(
            f"{p.subject} is nearly right, so the formula's outline is. Look for something small: "
            "an epsilon that is added, missing or misplaced, a rounded constant, an approximation.",
            False,
        )


def _opposite(p: Pair) -> Iterator[Cause]:
    if p.equals(-p.true):
        yield Cause(f"{p.subject} is right but for its sign: a minus is lost or extra.", False)


def _on_one_side(p: Pair) -> Iterator[Cause]:
    if not p.case.is_elementwise:
        return
    (name, x), is_wrong = p.case.inputs[0], np.abs(p.yours - p.true) > 1e-6
    for side, other, where in (("negative", "positive", x < 0), ("positive", "negative", x > 0)):
        if (~where).sum() > 1 and (is_wrong == where).all():
            yield Cause(f"Your slope is right for {other} `{name}`, and wrong for {side}.", False)


def _broken_invariance(p: Pair) -> Iterator[Cause]:
    name, x = p.case.inputs[p.place]

    def vanishes(array: Array, axis: int) -> bool:
        return bool(np.abs(array.sum(axis)).max() < 1e-3 * np.abs(array).max())

    for axis in (axis for axis, n in enumerate(x.shape) if n > 2):
        spread = x - x.mean(axis, keepdims=True) * vanishes(p.true, axis)
        changes = {f"Adding one number to all of `{name}`": 1, f"Scaling all of `{name}`": spread}
        ignored = [words for words, v in changes.items() if vanishes(p.true * v, axis)]
        if broken := [words for words in ignored if not vanishes(p.yours * changes[words], axis)]:
            route = "the spread" if broken[0].startswith("Scaling") else "the mean or the total"
            route = route if len(broken) == 1 else "the mean or the spread"
            yield Cause(
                f"{broken[0]} along axis {axis} leaves the output as it is, but your gradient says "
                f"otherwise. Is the route through {route} missing, or is a term misplaced?",
                False,
            )


def _transformed(p: Pair) -> Iterator[Cause]:
    forms = {
        "its reciprocal: a quotient is upside down": 1 / p.true,
        "1 minus it": 1 - p.true,
        "its square: a root is missing": p.true**2,
        "its square root": np.sqrt(p.true),
    }
    for words, array in forms.items():
        if p.equals(array):
            yield Cause(f"{p.subject} is not the true one but {words}.")
    if p.yours.shape == p.true.shape and p.true.ndim == 1 and p.true.size > 3:
        for words, a, b in (("ahead", p.yours, p.true), ("behind", p.true, p.yours)):
            if _close(a[:-1], b[1:]):
                yield Cause(f"{p.subject} runs one place {words}: a count is off by one.")


def _lower(subject: str) -> str:
    return subject[0].lower() + subject[1:]


_OF_RULES = (_another_input, _another_call, _times_a_value, _overwritten)
_OF_ANY = (_opposite, _rearranged, _nearly_right)
_OF_ROUTES = (_on_one_side, _broken_invariance)
_OF_FUNCTIONS = (_transformed,)
