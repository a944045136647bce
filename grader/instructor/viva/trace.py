"""The values that a run of the student's code went through."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...judging.codec import decode
from ...source.spans import Span
from .code import Code, Site
from .values import of_shape, outlined

_MODULES = ("np", "numpy", "math")
_BUILTINS = ("min", "max", "abs", "sum", "len", "float", "int", "round", "tuple", "pow", "divmod")
_OF_THE_GRAPH = ("grad", "grad_fn", "parents", "requires_grad")
_OPERATIONS = ast.BinOp | ast.Call | ast.Compare | ast.UnaryOp
# Their parts are computed many times, or not at all.
_SCOPES = ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp | ast.Lambda | ast.NamedExpr


@dataclass(frozen=True, eq=False)
class Event:
    """One site, computed once. `is_known` says whether `value` was small and plain."""

    site: Site
    shape: tuple[int, ...] | None
    value: Any
    is_known: bool
    is_mask: bool

    @property
    def is_operation(self) -> bool:
        return isinstance(self.site.node, _OPERATIONS)

    @property
    def outline(self) -> str | None:
        if self.shape is not None:
            return of_shape(self.shape)
        return outlined(self.value) if self.is_known else None


Trace = Sequence[Event]


def read_trace(code: Code, reported: Any) -> list[Event]:
    """Up to the end of a rule's first call, or else all of it."""
    events = []
    for number, facts in reported:
        site = code.sites[number]
        shape = tuple(map(int, facts["shape"])) if "shape" in facts else None
        value, is_mask = decode(facts.get("value")), bool(facts.get("is_mask"))
        events.append(Event(site, shape, value, "value" in facts, is_mask))
        if code.rule and site.draft is code.main and site.parent in _returns(code.rule):
            break
    return events


def saved(code: Code, trace: Trace) -> list[Event]:
    """The variables that the student's lines read and do not set."""
    found: dict[str, Event] = {}
    for event in trace:
        site = event.site
        is_read = site.parent and site.draft is code.main and isinstance(site.node, ast.Name)
        if is_read and site.text not in code.assigned:
            found.setdefault(site.text, event)
    return list(found.values())


def calls(code: Code, trace: Trace) -> Iterator[tuple[Trace, Trace]]:
    """The arguments of each call of the exercise's function, and all up to what it returns.

    There are none if it looks at more of a tensor than its values, which are all that is printed.
    """
    if any(getattr(site.node, "attr", "") in _OF_THE_GRAPH for site in code.sites):
        return
    returns = _returns(code.main.tree)
    starts = [i for i, e in enumerate(trace) if e.site is code.sites[0] and not e.site.parent]
    for start, stop in zip(starts, [*starts[1:], len(trace)], strict=False):
        steps = [event for event in trace[start:stop] if event.site.parent]
        if end := next((i + 1 for i, e in enumerate(steps) if e.site.parent in returns), 0):
            yield [event for event in trace[start:stop] if not event.site.parent], steps[:end]


def parts(trace: Trace, place: int) -> list[Event]:
    """What was computed inside the expression of `trace[place]`, that time."""
    site, found = trace[place].site, []
    for event in reversed(trace[max(place - 200, 0) : place]):
        if event.site is site:
            break
        if event.site.parent and event.site.draft is site.draft:
            if not Span.of(site.node).holds(Span.of(event.site.node)):
                break
            found.append(event)
    return found[::-1]


def operands(event: Event, inside: Trace) -> tuple[list[Event], list[Event]] | None:
    """What a reader must be told to work out an expression alone, and the steps that are left.

    They are told its variables, and the result of any call whose code they cannot see.
    """
    by_node = {id(part.site.node): part for part in (*inside, event)}
    told: dict[str, Event] = {}
    steps: list[Event] = []

    def is_array(node: ast.AST) -> bool:
        return id(node) in by_node and by_node[id(node)].shape is not None

    def visit(node: ast.AST) -> None:
        if (own := by_node.get(id(node))) and _is_opaque(node, is_array):
            told.setdefault(own.site.text, own)
            return
        for child in ast.iter_child_nodes(node):
            visit(child)
        steps.extend([own] if own else [])

    if any(isinstance(node, _SCOPES) for node in ast.walk(event.site.node)):
        return None
    visit(event.site.node)
    return (list(told.values()), steps) if steps else None


def _is_opaque(node: ast.AST, is_array: Callable[[Any], bool]) -> bool:
    if isinstance(node, ast.Call):
        function = ast.unparse(node.func)
        is_known = function in _BUILTINS or function.partition(".")[0] in _MODULES
        is_method = is_array(getattr(node.func, "value", None))
        return "random" in function or not (is_known or is_method)
    if isinstance(node, ast.Attribute):
        is_constant = ast.unparse(node.value) in _MODULES
        return node.attr in ("data", "grad") or not (is_constant or is_array(node.value))
    if isinstance(node, ast.Subscript):
        return not is_array(node.value) and getattr(node.value, "attr", "") != "shape"
    return isinstance(node, ast.Name)


def _returns(function: ast.AST) -> list[ast.Return]:
    """Its own, and not those of the functions inside it."""
    found = []
    for node in ast.iter_child_nodes(function):
        if isinstance(node, ast.Return):
            found.append(node)
        elif not isinstance(node, ast.FunctionDef | ast.expr):
            found += _returns(node)
    return found
