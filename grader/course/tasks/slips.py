"""Naming the mistake in a rule for a generated op, which no list of wrong answers could hold.

A slip bends how one part of the forward pass responds to a small move, and leaves its value. The
differences of the bent op are then the gradient of whoever made that slip. So no rule is needed.
"""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...judging.causes.cause import Cause
from ...judging.inputs import Array
from .differences import Differences, Response
from .formulas import Steps, operands, operation, slope_at, uses, varying

Values = Mapping[Any, Any]

_CURVES = {"exp": "exp", "log": "log", "sqrt": "root", "tanh": "tanh", "abs": "abs"}
_HELD = ("treated-as-constant", "route-missing")
_MOST_PLACES = 3


class Slip(NamedTuple):
    """`sentence` has {} for the steps in which it may have been made."""

    id: str
    sentence: str
    step: str
    nodes: Sequence[ast.expr]
    response: Response


def name_slip(steps: Steps, x: Array, w: Array, g: Array, yours: Sequence[Array]) -> Cause | None:
    """The slip that gives all of `yours` that is wrong, or else one gradient of the two."""
    differences = Differences(steps, x, w)
    wrong = [i for i, true in enumerate(differences.gradients(g)) if not _agree(yours[i], true)]
    explains = []
    for slip in _slips(steps, differences.values, g):
        bent = differences.gradients(g, slip.nodes, slip.response)
        explains.append((slip, {i for i in wrong if _agree(yours[i], bent[i])}))
    for parts in ({*wrong}, *({i} for i in wrong)):
        if found := [slip for slip, explained in explains if parts and parts <= explained]:
            return _cause(found, is_whole=len(parts) == len(wrong))
    return _mistyped(differences, g, yours, wrong) if wrong else None


def _mistyped(
    differences: Differences, g: Array, yours: Sequence[Array], wrong: list[int]
) -> Cause | None:
    """A constant with other digits. The gradient is linear in it, so it can be solved for."""
    steps = differences.steps
    own, true = (
        np.concatenate([p[i].ravel() for i in wrong]) for p in (yours, differences.gradients(g))
    )
    for node in (node for step in steps.values() for node in varying(step, steps)):
        for part in operands(node) if operation(node) == "mul" else ():
            if not isinstance(constant := getattr(part, "value", None), float):
                continue
            without = differences.gradients(g, [node], _times(0))
            route = true - np.concatenate([without[i].ravel() for i in wrong])
            factor = 1 + route @ (own - true) / max(route @ route, 1e-30)
            typed = round(factor * constant, 3)
            is_simple = abs(12 * factor - round(12 * factor)) < 1e-4
            if not is_simple and _agree(own, true + (typed / constant - 1) * route):
                sentence = f"You have {typed:g} where the forward pass has {constant:g}."
                return Cause(sentence, id="wrong-constant")
    return None


def _agree(yours: Array, other: Array) -> bool:
    return bool(np.allclose(yours, other, 1e-4, 1e-6))


def _cause(found: list[Slip], is_whole: bool) -> Cause | None:
    """Nothing, where slips of different kinds give the same numbers."""
    first = min(found, key=lambda slip: slip.id != _HELD[0])
    alike = [slip for slip in found if slip.sentence == first.sentence]
    if first.id in _HELD:
        alike = [first]
    elif len(alike) < len(found):
        return None
    places = [f"`{step}`" for step in dict.fromkeys(slip.step for slip in alike)]
    if len(places) > _MOST_PLACES:
        return None
    sentence = first.sentence.format(" or ".join(places))
    return Cause(sentence if is_whole else f"{sentence} There is a second mistake.", id=first.id)


def _slips(steps: Steps, values: Values, g: Array) -> Iterator[Slip]:
    yield from _lost_routes(steps)
    yield from _misuses_of_g(steps, values, g)
    for name, step in steps.items():
        moving = list(varying(step, steps))
        for node in moving:
            sentence = "A sign is wrong on the way back through {}."
            yield Slip("sign", sentence, name, [node], _times(-1))
            wrong = (*_wrong_slopes(node, moving, values), *_slopes_elsewhere(node, steps, values))
            for id, words, part, response in wrong:
                yield Slip(
                    id, f"On the way back through {{}}, you {words}.", name, [part], response
                )


def _lost_routes(steps: Steps) -> Iterator[Slip]:
    counts = uses(steps)
    for name, step in steps.items():
        if name != "y":
            sentence = "You treat {} as a constant, but it depends on the inputs too."
            yield Slip(_HELD[0], sentence, name, [step], _times(0))
        for used in (used for used, count in counts.items() if count > 1):
            nodes = [node for node in varying(step, steps) if getattr(node, "id", "") == used]
            opening = f"`{used}` is used more than once, and you leave out"
            if 0 < len(nodes) < counts[used]:
                yield Slip(_HELD[1], f"{opening} its route through {{}}.", name, nodes, _times(0))
            for node in nodes if nodes[1:] else ():
                sentence = f"{opening} one of its routes through {{}}."
                yield Slip(_HELD[1], sentence, name, [node], _times(0))


def _misuses_of_g(steps: Steps, values: Values, g: Array) -> Iterator[Slip]:
    for name, step in steps.items():
        for node in (node for node in varying(step, steps) if values[node].shape == g.shape):
            sentence = "On the way back through {}, you multiply by g a second time."
            yield Slip("g-twice", sentence, name, [node], _times(g))
            if name == "y" and node is not step:
                sentence = "On the way back through {}, one term is not multiplied by g."
                yield Slip("g-missing", sentence, name, [node], _times(1 / g))


def _slopes_elsewhere(
    node: ast.expr, steps: Steps, values: Values
) -> Iterator[tuple[str, str, ast.expr, Response]]:
    """The right formula for a curve's slope, with another of the op's values put into it."""
    if curve := (_CURVES | {"power": "power", "maximum": "maximum"}).get(operation(node)):
        own = operands(node)[0]
        for name in (name for name in ("x", *steps) if values[name].shape == values[own].shape):
            words = f"take the slope of the {curve} at `{name}`, and not at `{_written(own)}`"
            slope = slope_at(node, values, values[name]) - slope_at(node, values, values[own])
            yield "slope-at-another-value", words, node, _changed_by(np.multiply, slope)


def _wrong_slopes(
    node: ast.expr, moving: list[ast.expr], values: Values
) -> Iterator[tuple[str, str, ast.expr, Response]]:
    """Each with its id, what the student did, and the node that responds wrongly."""
    name, parts = operation(node), operands(node)
    if curve := _CURVES.get(name, "power" * (name == "power")):
        yield "slope-missing", f"take the slope of the {curve} as 1", node, _by_operand(1)
    if curve and name not in ("exp", "power"):
        words = f"multiply by the value of the {curve}, and not by its slope"
        yield "output-for-slope", words, node, _by_operand(values[node])
    if name == "power":
        words = "do not bring the exponent down as a factor"
        yield "factor-p-missing", words, node, _times(1 / values[parts[1]])
        yield "exponent-not-lowered", "do not lower the exponent", node, _times(values[parts[0]])
        words = "raise the exponent by 1, where the power rule lowers it"
        yield "exponent-raised", words, node, _times(values[parts[0]] ** 2)
    if name == "sqrt":
        yield "half-missing", "forget that a root is the power ½", node, _times(2)
    if name in ("sum", "mean"):
        other, power = ("mean", -1.0) if name == "sum" else ("sum", 1.0)
        factor = values[parts[0]].shape[-1] ** power
        yield f"{other}-for-{name}", f"treat the {name} as a {other}", node, _times(factor)
    if name == "mean":
        rows, features = values["x"].shape
        for words, count in (("the number of rows", rows), ("the size of x", rows * features)):
            words = f"divide by {words}, but the mean is over one row's features"
            yield "wrong-count", words, node, _times(features / count)
    if name == "matmul":
        matrix, words = values[parts[1]], f"do not transpose `{_written(parts[1])}`"
        yield "transpose-missing", words, node, _changed_by(np.matmul, matrix.T - matrix)
    if name == "mul":
        for part, partner in (pair for pair in (parts, parts[::-1]) if pair[0] in moving):
            words = f"leave out the factor `{_written(partner)}`"
            yield "factor-missing", words, part, _times(1 / values[partner])
    if name == "div" and parts[0] in moving:
        words = f"do not divide by `{_written(parts[1])}`"
        yield "not-divided", words, parts[0], _times(values[parts[1]])
    if name == "div" and parts[1] in moving:
        words = "do not square the denominator in its own slope"
        yield "square-missing", words, parts[1], _times(values[parts[1]])


def _times(factor: Any) -> Response:
    return lambda own, inner: factor * own


def _by_operand(slope: Any) -> Response:
    return lambda own, inner: slope * inner


def _changed_by(product: Callable[[Any, Any], Any], change: Any) -> Response:
    """The slope in the first operand is off by `change`. That in any other is as it was."""
    return lambda own, inner: own + product(inner, change)


def _written(node: ast.expr) -> str:
    return ast.unparse(node).replace(" ** ", "**")
