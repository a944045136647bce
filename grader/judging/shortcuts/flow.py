"""The code that an op's result and rule are computed from, found by following names.

Scopes are not told apart, which is enough for the few functions that an answer reaches. Code
that only tests or prints feeds no result, and so is left out.
"""

import ast
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ...source.statements import IMPORTS, last_named, statements
from ...source.work import skeleton_text

_UNKNOWN = ast.Constant(None)
_DEEPEST = 8
_BINDERS = (ast.stmt, ast.Call, ast.Lambda, ast.NamedExpr, ast.comprehension)
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_UFUNCS = {"add": ast.Add(), "subtract": ast.Sub(), "multiply": ast.Mult(), "divide": ast.Div()}


class Flow:
    """`nodes` holds every expression that `function`'s return value may depend on."""

    def __init__(self, function: ast.FunctionDef, file: str, sources: Mapping[str, str]) -> None:
        self._texts, self._sources = [sources[file]], sources
        self._bound: dict[str, list[ast.AST]] = defaultdict(list)
        self._learn(function, with_defaults=False)
        self._bound[function.name] = [_UNKNOWN]
        self.nodes = list(self.behind(*_results(function)))
        for node in self.nodes:
            if isinstance(node, ast.Call):
                self._pass_arguments(node)

    def behind(self, *starts: ast.AST) -> Iterator[ast.AST]:
        """These expressions, their parts, and whatever their names stand for."""
        waiting, seen = list(starts), set()
        while waiting:
            start = waiting.pop()
            if isinstance(start, ast.FunctionDef):
                waiting += _results(start)
                continue
            for node in (node for node in ast.walk(start) if isinstance(node, ast.expr)):
                yield as_operator(node)
                if (name := _name_of(node)) and name not in seen:
                    seen.add(name)
                    waiting += self.meanings(name)

    def meanings(self, name: str) -> list[ast.AST]:
        if name not in self._bound:
            self._bound[name] = []
            self._learn_global(name)
        return self._bound[name]

    def number(self, node: ast.AST, depth: int = 0) -> complex | None:
        """The value of a constant expression. Of a name's several values, the largest."""
        if depth > _DEEPEST:
            return None
        parts: Iterable[ast.AST] = ()
        match node:
            case ast.Constant(value=int() | float() | complex() as value) if abs(value) < 1e300:
                return complex(value)
            case ast.Name(id=name):
                parts = self.meanings(name)
            case ast.UnaryOp(operand=operand):
                parts = [operand]
            case ast.BinOp(left=left, right=right):
                parts = [left, right]
        values = [n for part in parts if (n := self.number(part, depth + 1)) is not None]
        if not values or len(values) < len(list(parts)):
            return None
        if isinstance(node, ast.BinOp):
            with suppress(KeyError, ArithmeticError):
                return complex(_ARITHMETIC[type(node.op)](*values))
            return None
        return -values[0] if isinstance(node, ast.UnaryOp) else max(values, key=abs)

    def _learn(self, root: ast.AST, with_defaults: bool = True) -> None:
        """An op's own arguments are the caller's to choose, whatever their defaults."""
        for node in (node for node in ast.walk(root) if isinstance(node, _BINDERS)):
            for name, meaning in _bindings(node):
                self._bound[name].append(meaning)
            if isinstance(node, ast.FunctionDef | ast.Lambda):
                for name, default in _parameters(node):
                    known = self._bound[name]
                    if node is root and not with_defaults:
                        known.append(_UNKNOWN)
                    elif default:
                        known.append(default)

    def _learn_global(self, name: str) -> None:
        for text in list(self._texts):
            for statement in statements(text):
                if name in statement.binds and statement.node:
                    self._learn(statement.node)
                    if isinstance(statement.node, ast.ImportFrom):
                        self._follow_import(statement.node, name)

    def _follow_import(self, node: ast.ImportFrom, name: str) -> None:
        """Into a module that the student added. The given ones hold no short cut."""
        original = next(a.name for a in node.names if name in (a.asname, a.name))
        ending = f"/{(node.module or original).rpartition('.')[2]}.py"
        for file, text in self._sources.items():
            if file.endswith(ending) and not last_named(skeleton_text(file), original):
                if text not in self._texts and text != skeleton_text(file):
                    self._texts.append(text)
                if (found := last_named(text, original)) and found.node:
                    self._learn(found.node)
                    self._bound[name].append(found.node)

    def _pass_arguments(self, call: ast.Call) -> None:
        for function in list(self._bound.get(_name_of(call.func) or "", ())):
            if isinstance(function, ast.FunctionDef | ast.Lambda):
                names = [name for name, _ in _parameters(function)]
                keywords = [(word.arg or "", word.value) for word in call.keywords]
                for name, value in [*zip(names, call.args, strict=False), *keywords]:
                    if _name_of(value) != name:
                        self._bound[name].append(value)


def _name_of(node: ast.AST) -> str | None:
    return node.id if isinstance(node, ast.Name) else None


def as_operator(node: ast.AST) -> ast.AST:
    """`np.divide(a, b)` as `a / b`."""
    match node:
        case ast.Call(func=ast.Attribute(attr=name), args=[left, right, *_]) if name in _UFUNCS:
            return ast.copy_location(ast.BinOp(left, _UFUNCS[name], right), node)
    return node


def _results(function: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(function):
        if isinstance(child, ast.Return | ast.Yield) and child.value:
            yield child.value
        elif not isinstance(child, ast.FunctionDef | ast.Lambda):
            yield from _results(child)


def _parameters(function: ast.FunctionDef | ast.Lambda) -> list[tuple[str, ast.expr | None]]:
    a = function.args
    positional = [*a.posonlyargs, *a.args]
    defaults = [*[None] * (len(positional) - len(a.defaults)), *a.defaults, *a.kw_defaults]
    return [(p.arg, d) for p, d in zip([*positional, *a.kwonlyargs], defaults, strict=True)]


def _bindings(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """The names that a node gives a value to, or writes into, each with that value."""
    match node:
        case ast.FunctionDef(name=name):
            yield name, node
        case ast.Assign(targets=targets, value=value):
            for target in targets:
                yield from _unpack(target, value)
        case ast.AugAssign(target=target, op=op, value=value):
            yield from _unpack(target, ast.copy_location(ast.BinOp(target, op, value), node))
        case ast.AnnAssign(value=ast.expr() as value) | ast.NamedExpr(value=value):
            yield from _unpack(node.target, value)
        case ast.For(target=target, iter=value) | ast.comprehension(target=target, iter=value):
            yield from _unpack(target, value)
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr="append" | "extend"))):
            yield from _unpack(owner, node.value)
        case ast.Call(keywords=keywords):
            for target in (word.value for word in keywords if word.arg == "out"):
                yield from _unpack(target, node)
        case _ if isinstance(node, IMPORTS):
            module = getattr(node, "module", None) or ""
            for alias in node.names:
                source = ast.copy_location(ast.Name(f"{module}.{alias.name}"), node)
                yield (alias.asname or alias.name).partition(".")[0], source


def _unpack(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(target, ast.Name):
        yield target.id, value
    elif isinstance(target, ast.Subscript | ast.Attribute | ast.Starred):
        yield from _unpack(target.value, value)
    elif isinstance(target, ast.Tuple | ast.List):
        parts = value.elts if isinstance(value, ast.Tuple | ast.List) else []
        for i, part in enumerate(target.elts):
            yield from _unpack(part, parts[i] if len(parts) == len(target.elts) else value)
