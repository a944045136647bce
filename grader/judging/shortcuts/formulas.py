"""Finding a difference quotient in the text of a backward rule."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from ...course import Exercise
from ...source.statements import last_named
from .flow import Flow, as_operator

_SMALL = 0.02
_ESTIMATORS = re.compile(
    r"\b(numerical_gradient|approx_fprime|approx_derivative|scipy\.differentiate|"
    r"(?:np|numpy)\.gradient)\b"
)
_SUMS = ("sum", "array", "asarray", "reshape", "ravel", "float", "item", "unbroadcast")

_Pair = tuple[ast.expr, ast.expr]


def find_differencing(exercise: Exercise, sources: Mapping[str, str]) -> str | None:
    """How the rule estimates its gradient, in words that follow "its rule", if it does."""
    found = last_named(sources.get(exercise.file, ""), exercise.symbol)
    if found is None or not isinstance(found.node, ast.FunctionDef):
        return None
    with suppress(RecursionError):
        flow = Flow(found.node, exercise.file, sources)
        return _estimator(flow) or _complex_step(flow) or _quotient(flow, found.node.name)
    return None


def _estimator(flow: Flow) -> str | None:
    names = (node for node in flow.nodes if isinstance(node, ast.Name | ast.Attribute))
    found = _ESTIMATORS.search(" ".join(map(_dotted, names)))
    return f"takes its result from {found[1]}" if found else None


def _complex_step(flow: Flow) -> str | None:
    """Complex numbers alone are no sign: a rotation is well written with them."""
    if not any(map(_is_imag, flow.nodes)):
        return None
    values = filter(None, map(flow.number, flow.nodes))
    tiny_step = any(not value.real and abs(value) < _SMALL for value in values)
    divided = any(
        0 < abs(flow.number(step) or 0) < _SMALL and any(map(_is_imag, flow.behind(top)))
        for top, step in _operations(flow, ast.Div)
    )
    return "takes a complex step" if tiny_step or divided else None


def _quotient(flow: Flow, op: str) -> str | None:
    for left, right in _operations(flow, ast.Sub):
        if _is_the_op_shifted(flow, op, left, right):
            return f"subtracts {op} at two nearby points"
    for top, step in _operations(flow, ast.Div):
        size = abs(flow.number(step) or 0)
        if 0 < size <= 2 and any(_is_step(flow, step, size, *d) for d in _differences(flow, top)):
            return "divides a difference of two values by the step between them"
    return None


def _is_step(flow: Flow, step: ast.expr, size: float, left: ast.expr, right: ast.expr) -> bool:
    """Whether the divisor also moves an input. Unless it is small, it must be the same name."""
    if flow.number(left) is not None or flow.number(right) is not None:
        return False
    if size < _SMALL:
        moves = flow.behind(*filter(_is_shift, flow.nodes))
        return any(0 < abs(flow.number(node) or 0) < _SMALL for node in moves)
    names = {node.id for node in ast.walk(step) if isinstance(node, ast.Name)}
    shifts = filter(_is_shift, flow.behind(left, right))
    return any(_dotted(part) in names for shift in shifts for part in ast.iter_child_nodes(shift))


def _is_the_op_shifted(flow: Flow, op: str, left: ast.expr, right: ast.expr) -> bool:
    def calls(side: ast.expr) -> list[ast.Call]:
        found = (node for node in _unwrapped(flow, side) if isinstance(node, ast.Call))
        return [call for call in found if isinstance(call.func, ast.Name) and call.func.id == op]

    return any(
        ast.dump(a) != ast.dump(b) and any(map(_is_shift, (*a.args, *b.args)))
        for a in calls(left)
        for b in calls(right)
    )


def _differences(flow: Flow, node: ast.expr) -> Iterator[_Pair]:
    """The subtractions that `node` is a multiple or a sum of."""
    for part in _unwrapped(flow, node):
        if isinstance(part, ast.BinOp) and isinstance(part.op, ast.Sub):
            yield part.left, part.right


def _unwrapped(flow: Flow, start: ast.AST) -> Iterator[ast.AST]:
    """What is inside names, `.data`, indexing, sums and products."""
    waiting, seen = [start], set()
    while waiting:
        match node := as_operator(waiting.pop()):
            case ast.Name(id=name) if name not in seen:
                seen.add(name)
                waiting += flow.meanings(name)
            case ast.Attribute(value=inner) | ast.Subscript(value=inner):
                waiting.append(inner)
            case ast.BinOp(left=left, op=ast.Mult() | ast.MatMult(), right=right):
                waiting += [left, right]
            case ast.Call(func=function) if _dotted(function).rpartition(".")[2] in _SUMS:
                waiting += [function, *node.args[:1]]
                yield node
            case _:
                yield node


def _operations(flow: Flow, kind: type[ast.operator]) -> list[_Pair]:
    found = (node for node in flow.nodes if isinstance(node, ast.BinOp))
    return [(node.left, node.right) for node in found if isinstance(node.op, kind)]


def _is_shift(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)


def _is_imag(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr == "imag"


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
