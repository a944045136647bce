"""An answer as it is printed: one statement a line, with no comment that could give a hint."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...course import Exercise
from ...running.worker.watching import WATCH
from ...source.editing.draft import Draft
from ...source.spans import Span
from ...source.statements import last_named

_LONGEST = 20_000


@dataclass(frozen=True, eq=False)
class Site:
    """An expression that the student wrote, or a parameter of the exercise's function.

    Attributes:
        line: in the listing, from 1.
        parent: None for a parameter.
    """

    draft: Draft
    node: ast.expr
    parent: ast.AST | None
    line: int

    @cached_property
    def text(self) -> str:
        return ast.unparse(self.node)


class Code:
    """The exercise's function, and after it the student's own helpers."""

    def __init__(self, drafts: list[Draft]) -> None:
        self.drafts, self.main = drafts, drafts[0]
        self.lines = [line for draft in drafts for line in draft.lines]

    @staticmethod
    def of(text: str, exercise: Exercise) -> Code | None:
        """None unless the file's text has statements of the student's for the exercise."""
        given = last_named(exercise.skeleton.text(exercise.file), exercise.symbol)
        try:
            found = Draft.all_of(text, exercise)
            if not found or sum(len(draft.statement.code) for draft in found) > _LONGEST:
                return None
            plain = (replace(d.statement, code=tidied(d.statement.code)) for d in found)
            code = Code([Draft(s, text, None if i else given) for i, s in enumerate(plain)])
            is_function = isinstance(code.main.tree, ast.FunctionDef)
            return code if is_function and code.main.statements and code.watching else None
        except (SyntaxError, RecursionError, ValueError):
            return None

    def line_of(self, draft: Draft, line: int) -> int:
        return line + sum(len(d.lines) for d in self.drafts[: self.drafts.index(draft)])

    @cached_property
    def own_lines(self) -> set[int]:
        """What the student wrote, with the headings that it stands under."""
        own = set(range(len(self.main.lines) + 1, len(self.lines) + 1))
        for node in ast.walk(self.main.tree):
            if isinstance(node, ast.stmt):
                if node in self.main.statements:
                    own |= set(range(node.lineno, (node.end_lineno or 0) + 1))
                elif any(Span.of(node).holds(Span.of(s)) for s in self.main.statements):
                    own.add(node.lineno)
        return own

    @cached_property
    def rule(self) -> ast.FunctionDef | None:
        inner = (n for n in ast.walk(self.main.tree) if isinstance(n, ast.FunctionDef))
        return next((n for n in inner if n.name == "backward" and n is not self.main.tree), None)

    @property
    def upstream(self) -> str:
        """What the student calls `g`."""
        return self.rule.args.args[0].arg if self.rule and self.rule.args.args else "g"

    @cached_property
    def assigned(self) -> set[str]:
        """The names that get their values in the student's own lines."""
        nodes = (n for statement in self.main.statements for n in ast.walk(statement))
        names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        inner = (n for n in ast.walk(self.main.tree) if isinstance(n, ast.arg))
        return names | {n.arg for n in inner if n not in self._parameters}

    @cached_property
    def hides_a_step(self) -> bool:
        """Whether a given line gets a value from a function whose code is not printed."""
        lines = (n for n in ast.walk(self.main.tree) if isinstance(n, ast.Assign))
        nodes = (n for line in lines if line not in self.main.statements for n in ast.walk(line))
        names = {getattr(n.func, "id", "") for n in nodes if isinstance(n, ast.Call)}
        return bool(names - {"", "as_tensor", "as_tensors", *vars(builtins)})

    @cached_property
    def sites(self) -> list[Site]:
        """The parameters come first."""
        sites = [Site(self.main, ast.Name(p.arg, ast.Load()), None, 1) for p in self._parameters]
        for draft in self.drafts:
            for node, parent in (pair for s in draft.statements for pair in _expressions(s)):
                sites.append(Site(draft, node, parent, self.line_of(draft, node.lineno)))
        return sites

    @cached_property
    def watching(self) -> dict[str, str]:
        """Each function's text, rewritten to report the value at each site."""
        texts = {}
        for draft in self.drafts:
            own = [(i, site) for i, site in enumerate(self.sites) if site.draft is draft]
            numbers = {Span.of(site.node): i for i, site in own if site.parent}
            tree = _Reporting(numbers).visit(ast.parse(draft.statement.code).body[0])
            tree.body[:0] = [ast.Expr(_report(i, site.node)) for i, site in own if not site.parent]
            texts[draft.symbol] = ast.unparse(tree)
        return texts

    @cached_property
    def _parameters(self) -> list[ast.arg]:
        assert isinstance(self.main.tree, ast.FunctionDef)
        return [n for n in ast.walk(self.main.tree.args) if isinstance(n, ast.arg)]


def tidied(code: str) -> str:
    """Without comments, docstrings, annotations, blank lines and needless parentheses."""
    tree = ast.parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [s for s in body if not _is_remark(s)] or [ast.Pass()]
    return "\n".join(line for line in ast.unparse(tree).split("\n") if line.strip())


def _is_remark(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _expressions(parent: ast.AST) -> Iterator[tuple[ast.expr, ast.AST]]:
    """Those of one statement, without its body, that a call can be put around."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt | ast.JoinedStr | ast.pattern | ast.Constant):
            continue
        if isinstance(node, ast.expr) and _is_value(node, parent):
            yield node, parent
        yield from _expressions(node)


def _is_value(node: ast.expr, parent: ast.AST) -> bool:
    if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
        return False
    is_function = isinstance(parent, ast.Call) and parent.func is node
    is_module = isinstance(node, ast.Name) and node.id in ("np", "numpy", "math")
    is_index = isinstance(node, ast.Tuple) and isinstance(parent, ast.Subscript)
    return not (is_function or is_module or is_index or isinstance(node, ast.Slice | ast.Starred))


def _report(number: int, node: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(WATCH, ast.Load()), [ast.Constant(number), node], [])


class _Reporting(ast.NodeTransformer):
    def __init__(self, numbers: dict[Span, int]) -> None:
        self.numbers = numbers

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        if isinstance(node, ast.expr) and Span.of(node) in self.numbers:
            return _report(self.numbers[Span.of(node)], node)
        return node
