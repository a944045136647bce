"""One function of an answer: which parts of it are the student's, and what they could have used."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..answers import additions
from ..skeleton import FLAWED, Slot
from ..spans import Span
from ..statements import Statement, last_named, needed_by, statements

_MOST_VALUES = 40


class Edit(NamedTuple):
    """`text` in place of `span`. `kind` is a key of `wording.SENTENCES`."""

    kind: str
    span: Span
    text: str


class Draft:
    """Its lines and spans count from the start of the definition, moved to the left margin."""

    def __init__(self, statement: Statement, file_text: str, given: Statement | None) -> None:
        self.statement, self.file_text, self.symbol = statement, file_text, statement.name or ""
        self.lines = statement.code.split("\n")
        self.tree = ast.parse(statement.code).body[0]
        self._given = set(map(_heading, _fixed_statements(given))) if given else set()

    @staticmethod
    def all_of(text: str, exercise: Slot) -> list[Draft]:
        """The exercise's definition, and the student's own functions that it calls."""
        skeleton, own = exercise.skeleton.text(exercise.file), last_named(text, exercise.symbol)
        if own is None or own.node is None:
            return []
        helpers = needed_by([own], additions(text, skeleton))
        functions = [s for s in helpers if isinstance(s.node, ast.FunctionDef)]
        given = last_named(skeleton, exercise.symbol)
        return [Draft(own, text, given), *(Draft(helper, text, None) for helper in functions)]

    def text(self, node: ast.expr | ast.stmt | ast.keyword) -> str:
        return Span.of(node).cut(self.lines)[1]

    def edited(self, edit: Edit) -> str:
        before, _, after = edit.span.cut(self.lines)
        return before + edit.text + after

    def whole(self, span: Span) -> Span:
        """The smallest expression around the span, if there is one."""
        spans = (Span.of(node) for node in ast.walk(self.tree) if isinstance(node, ast.expr))
        return [span, *(around for around in spans if around.holds(span))][-1]

    def in_file(self, span: Span) -> Span:
        start = self.statement.start
        line = self.file_text.split("\n")[start + self.tree.lineno - 1]
        margin = len(line) - len(line.lstrip())
        return Span(
            span.line + start, span.column + margin, span.last_line + start, span[3] + margin
        )

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """Those that the student wrote, in order."""
        found = (node for node in ast.walk(self.tree) if isinstance(node, ast.stmt))
        own = (node for node in found if _heading(node) not in self._given)
        return sorted((node for node in own if not _is_inert(node)), key=Span.of)

    @cached_property
    def blocks(self) -> list[list[ast.stmt]]:
        parts = (getattr(n, part, None) for n in ast.walk(self.tree) for part in ("body", "orelse"))
        return [block for block in parts if isinstance(block, list) and block]

    def expressions(self, statement: ast.stmt) -> Iterator[tuple[ast.expr, ast.AST]]:
        """Each value that the statement computes, with what holds it. Not those of its body."""
        waiting: list[ast.AST] = [statement]
        for parent in waiting:
            for child in ast.iter_child_nodes(parent):
                if isinstance(child, ast.stmt | ast.JoinedStr):
                    continue
                waiting += [] if self.is_leaf(child) else [child]
                if isinstance(child, ast.expr) and _is_value(child, parent):
                    yield child, parent

    @staticmethod
    def is_leaf(node: ast.AST) -> bool:
        """A variable, perhaps with attributes or a key: `g`, `x.data`, `group["lr"]`."""
        if isinstance(node, ast.Subscript):
            return isinstance(getattr(node.slice, "value", None), str)
        if isinstance(node, ast.Attribute):
            return node.attr == "data" or getattr(node.value, "id", "") == "self"
        return isinstance(node, ast.Name)

    @cached_property
    def values(self) -> list[str]:
        """What the student could have written in place of a leaf. Their own come first."""
        used = [
            self.text(n) for s in self.statements for n, _ in self.expressions(s) if self.is_leaf(n)
        ]
        names = [f"{name}.data" if name in self._tensors else name for name in self._names]
        found = dict.fromkeys([*used, *names, *self._settings()])
        return [text for text in found if text not in ("np", "math", "self", "_")][:_MOST_VALUES]

    @cached_property
    def _names(self) -> list[str]:
        nodes = list(ast.walk(self.tree))
        stored = (n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
        return [*(node.arg for node in nodes if isinstance(node, ast.arg)), *stored]

    @cached_property
    def _tensors(self) -> set[str]:
        nodes = (node for node in ast.walk(self.tree) if isinstance(node, ast.Attribute))
        owners = (node.value for node in nodes if node.attr == "data")
        return {owner.id for owner in owners if isinstance(owner, ast.Name)}

    def _settings(self) -> Iterator[str]:
        """What the constructor of a method's class takes or stores."""
        name = f"{self.statement.owner}.__init__"
        start = next((s.node for s in statements(self.file_text) if s.name == name), None)
        for node in ast.walk(start) if start else ():
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                yield ast.unparse(node)
            elif isinstance(node, ast.keyword) and "group" in self._names:
                yield f'group["{node.arg}"]'


def _fixed_statements(given: Statement) -> list[ast.stmt]:
    """A rule that is handed out to be mended is all the student's to answer for."""
    nodes = [n for n in (ast.walk(given.node) if given.node else ()) if isinstance(n, ast.stmt)]
    if FLAWED.format(given.name) not in given.code:
        return nodes
    rule = next(node for node in nodes[1:] if isinstance(node, ast.FunctionDef))
    return [node for node in nodes if node not in rule.body]


def _heading(node: ast.stmt) -> str:
    """A statement without its body."""
    return ast.unparse(node).partition("\n")[0]


def _is_inert(node: ast.stmt) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    kinds = ast.FunctionDef | ast.Import | ast.ImportFrom | ast.Pass | ast.Assert | ast.Raise
    return is_docstring or isinstance(node, kinds) or ast.unparse(node).startswith("print(")


def _is_value(node: ast.expr, parent: ast.AST) -> bool:
    """Not a target, nor the name of a function or a module."""
    if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
        return False
    is_function = isinstance(parent, ast.Call) and parent.func is node
    is_module = isinstance(node, ast.Name) and node.id in ("np", "math")
    return not (is_function or is_module or isinstance(node, ast.Slice | ast.Starred))
