"""The small language of generated ops: Python assignments about one row, such as `m = mean(z)`.

The same steps give the NumPy code, the printed formula and the values, so the three agree.
"""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ...judging.inputs import Array
from ...judging.numerical import H

# Each step's name and expression, in order.
Steps = dict[str, ast.expr]
# Gives the value that a node is to have, from all the values so far.
Meddler = Callable[[ast.expr, dict[ast.expr, Any]], Any]

INPUTS = ("x", "w")
REDUCTIONS = ("sum", "mean", "max")

# How each function is called in NumPy, where that takes more than `np.` before its name.
_SPELLINGS = {name: f"np.{name}(_, axis=-1, keepdims=True)" for name in REDUCTIONS} | {
    "cumsum": "np.cumsum(_, axis=-1)",
    "flip": "np.flip(_, axis=-1)",
    "roll": "np.roll(_, 1, axis=-1)",
    "roll_back": "np.roll(_, -1, axis=-1)",
    "batch_sum": "np.sum(_, axis=0)",
    "batch_mean": "np.mean(_, axis=0)",
}
_OPERATORS: dict[type, tuple[str, Any]] = {
    ast.Add: ("add", np.add),
    ast.Sub: ("sub", np.subtract),
    ast.Mult: ("mul", np.multiply),
    ast.Div: ("div", np.divide),
    ast.Pow: ("power", np.power),
    ast.MatMult: ("matmul", np.matmul),
}


@lru_cache(maxsize=1024)
def parse(lines: tuple[str, ...]) -> Steps:
    pairs = (line.split(" = ") for line in lines)
    return {name: ast.parse(text, mode="eval").body for name, text in pairs}


def renamed(text: str, names: Mapping[str, object]) -> str:
    return re.sub(r"\b[A-Za-z_]\w*", lambda word: str(names.get(word[0], word[0])), text)


@lru_cache(maxsize=4096)
def operands(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.Call):
        return node.args
    return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]


def operation(node: ast.expr) -> str:
    """Such as "mul" or "exp". Empty for a name, a number or a comparison."""
    match node:
        case ast.BinOp(op=op):
            return _OPERATORS[type(op)][0]
        case ast.UnaryOp():
            return "neg"
        case ast.Call(func=ast.Name(name)):
            return name
    return ""


def varying(node: ast.expr, steps: Steps) -> Iterator[ast.expr]:
    """The parts of an expression through which an input moves its value, outermost first."""
    inner = [] if isinstance(node, ast.Compare) else operands(node)
    below = [part for operand in inner for part in varying(operand, steps)]
    if below or (isinstance(node, ast.Name) and node.id in (*INPUTS, *steps)):
        yield node
        yield from below


def uses(steps: Steps) -> Counter[str]:
    """How many routes lead on from each input and step."""
    nodes = (node for step in steps.values() for node in varying(step, steps))
    return Counter(node.id for node in nodes if isinstance(node, ast.Name))


@lru_cache(maxsize=4096)
def to_numpy(line: str) -> str:
    """A line as an op's code has it. `x` and `w` are tensors there."""
    return ast.unparse(_Speller().visit(ast.parse(line))).replace(" ** ", "**")


def evaluate(steps: Steps, x: Array, w: Array, meddle: Meddler | None = None) -> dict[Any, Any]:
    """The value of every node and every name. Any axes before the last two are a batch."""
    values: dict[Any, Any] = {"x": x, "w": w}

    def visit(node: ast.expr) -> Any:
        values[node] = _value(node, [visit(operand) for operand in operands(node)], values)
        if meddle:
            values[node] = meddle(node, values)
        return values[node]

    with np.errstate(all="ignore"):
        for name, step in steps.items():
            values[name] = visit(step)
    return values


def slope_at(node: ast.expr, values: Mapping[Any, Any], point: Array) -> Array:
    """That of an elementwise node in its first operand, if this were `point`."""
    rest = [values[operand] for operand in operands(node)[1:]]
    with np.errstate(all="ignore"):
        above, below = (_value(node, [point + h, *rest], values) for h in (H, -H))
        return np.asarray((above - below) / (2 * H))


def switches(values: Mapping[Any, Any]) -> Iterable[Array]:
    """The arrays whose signs choose a branch. Where one is 0 there is a kink."""
    for node in values:
        match node:
            case ast.Call(ast.Name("abs"), [operand]):
                yield values[operand]
            case ast.Call(ast.Name("maximum"), [left, right]) | ast.Compare(left, _, [right]):
                yield values[left] - values[right]


def _value(node: ast.expr, args: list[Any], values: Mapping[Any, Any]) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return values[name]
        case ast.BinOp(op=op):
            return _OPERATORS[type(op)][1](*args)
        case ast.Compare():
            return args[0] > args[1]
    return _function(operation(node))(*args)


@lru_cache
def _function(name: str) -> Any:
    spelling = _SPELLINGS.get(name)
    return (
        eval(f"lambda _: {spelling}") if spelling else getattr(np, name.replace("neg", "negative"))
    )


class _Speller(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Attribute(node, "data") if node.id in INPUTS else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name, args = operation(node), [self.visit(arg) for arg in node.args]
        spelled = ast.parse(_SPELLINGS.get(name, f"np.{name}(_)"), mode="eval").body
        assert isinstance(spelled, ast.Call)
        spelled.args[:1] = args
        return spelled
