"""Code as tokens of its syntax tree, which renaming, layout and comments do not change."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .pieces import NO_KEYS, RUN, Keys, Prints, code_of, keys_of, runs

_ANY = "?"
_SILENT = (ast.expr_context, ast.operator, ast.unaryop, ast.boolop)
_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)
_UNREAD = ("ctx", "annotation", "returns", "decorator_list")
_HEADING = re.compile(r"\s*(else|except|finally|case|def)\b.*:")
_NUMBER = re.compile(r"-?\d.*")
_MIRRORED = {"Lt": "Gt", "LtE": "GtE", "Sub": "Add", ".min": ".max", ".minimum": ".maximum"}

_code_of = lru_cache(maxsize=4096)(code_of)


class Step(NamedTuple):
    """A statement without the blocks in it, on the lines `start:stop` (from 0).

    A token that starts with "?" is a name or a string that the writer was free to choose.
    """

    tokens: list[str]
    start: int
    stop: int

    @property
    def shape(self) -> tuple[str, ...]:
        return _blind(self.tokens)


def steps_of(text: str) -> list[Step]:
    """In order, without signatures, imports and docstrings. Broken code has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
        reader = _Reader()
        return [reader.freed(step) for step in list(reader.steps(tree))]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def keys_in(steps: list[Step]) -> Keys:
    """A free name counts by how far back it last stood in the run, so `x * x` is not `x * y`."""
    tokens = [token for step in steps for token in step.tokens]
    if len(tokens) < (length := RUN["code"]):
        return NO_KEYS
    last: dict[str, int] = {}
    gaps = [0] * len(tokens)
    for i, token in enumerate(tokens):
        if token[0] == _ANY:
            gaps[i], last[token] = i - last.get(token, i), i
    back = runs(gaps, length)
    back[back > np.arange(length, dtype=np.uint64)] = 0
    return keys_of(runs(list(map(_code_of, _blind(tokens))), length) + back)


def code_prints(text: str, steps: list[Step]) -> Prints:
    """Its text is the lines of these steps, with any `else:` or the like that opens their block."""
    lines = re.split(r"\r\n?|\n", text)
    own = {n for step in steps for n in range(step.start, min(step.stop, len(lines)))}
    shown = sorted(own | {n - 1 for n in own if n and _HEADING.match(lines[n - 1])})
    margin = min((len(lines[n]) - len(lines[n].lstrip()) for n in shown if lines[n]), default=0)
    lines = [line[margin:] for line in lines]
    starts = list(accumulate((len(lines[n]) + 1 for n in shown), initial=0))
    row = {n: i for i, n in enumerate(shown)}
    spans = []
    for step in steps:
        span = starts[row.get(step.start, 0)], starts[row.get(step.stop - 1, 0) + 1] - 1
        spans += [span] * len(step.tokens)
    keys = keys_in(steps)
    return Prints("\n".join(lines[n] for n in shown), keys, np.ones(len(keys), np.float32), spans)


def ingredients(steps: list[Step]) -> frozenset[str]:
    """The numbers and the attributes, such as "3" and ".tanh"."""
    tokens = (token for step in steps for token in step.tokens)
    return frozenset(token for token in tokens if token[0] == "." or _NUMBER.fullmatch(token))


def pattern(steps: list[Step]) -> int:
    """The same for answers that mirror each other, as those to `maximum` and `minimum` do."""
    return code_of(" ".join(sorted(_MIRRORED.get(t, t) for step in steps for t in step.shape)))


def _blind(tokens: list[str]) -> tuple[str, ...]:
    return tuple([_ANY if token[0] == _ANY else token for token in tokens])


class _Reader:
    """Names start with "$" until all the code is read, and `bound` tells which are its own."""

    def __init__(self) -> None:
        self.bound: set[str] = set()

    def freed(self, step: Step) -> Step:
        return step._replace(tokens=[_ANY + t if t in self.bound else t for t in step.tokens])

    def steps(self, node: ast.AST) -> Iterator[Step]:
        inner = [child for child in ast.iter_child_nodes(node) if isinstance(child, _BLOCKS)]
        if isinstance(node, ast.FunctionDef):
            arguments = (a.arg for a in ast.walk(node.args) if isinstance(a, ast.arg))
            self.bound.update(f"${name}" for name in (node.name, *arguments))
        elif isinstance(node, ast.stmt) and not _is_idle(node):
            stop = getattr(inner[0], "lineno", 0) - 1 if inner else node.end_lineno or 0
            yield Step(self.tokens(node), node.lineno - 1, max(stop, node.lineno))
        for child in inner:
            yield from self.steps(child)

    def tokens(self, node: ast.AST) -> list[str]:
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Store):
                self.bound.add(f"${node.id}")
            return [f"${node.id}"]
        if isinstance(node, ast.Attribute):
            is_numpy = isinstance(node.value, ast.Name) and node.value.id in ("np", "numpy")
            return [f".{node.attr}", *(() if is_numpy else self.tokens(node.value))]
        if isinstance(node, ast.Constant):
            return [_constant(node.value)]
        if isinstance(node, ast.BinOp):
            sides = [self.tokens(node.left), self.tokens(node.right)]
            if isinstance(node.op, ast.Add | ast.Mult):
                sides.sort(key=lambda side: [t[0] if t[0] in "$?" else t for t in side])
            return [type(node.op).__name__, *sides[0], *sides[1]]
        if isinstance(node, ast.arg):
            self.bound.add(f"${node.arg}")
        name = "Assign" if isinstance(node, ast.AnnAssign) else type(node).__name__
        found = [type(node.op).__name__ + name] if hasattr(node, "op") else [name]
        if isinstance(node, ast.keyword | ast.Expr):
            found = []
        for field in node._fields:
            value = None if field in _UNREAD else getattr(node, field, None)
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and not isinstance(child, _SILENT + _BLOCKS):
                    found += self.tokens(child)
        return found


def _constant(value: object) -> str:
    if isinstance(value, str | bytes):
        return f"{_ANY}{value!r}"
    is_whole = isinstance(value, float) and value.is_integer()
    return repr(int(value) if isinstance(value, float) and is_whole else value)


def _is_idle(node: ast.stmt) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Import | ast.ImportFrom | ast.Pass | ast.ClassDef)
