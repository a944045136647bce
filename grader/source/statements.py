"""The statements of a file or cell: where each lies, what it defines and what it uses."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from .splitting import Piece, indentation, parse, split

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass(frozen=True)
class Statement:
    """The lines `start:stop` (from 0), with the comments that belong to them.

    Attributes:
        name: the function, class or method that it defines, such as "Adam.step".
        node: None if it does not compile.
        code: its text, moved to the left margin.
    """

    start: int
    stop: int
    name: str | None
    node: ast.stmt | None
    code: str
    indent: int = 0

    @property
    def is_member(self) -> bool:
        return "." in (self.name or "")

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, IMPORTS)

    @cached_property
    def binds(self) -> frozenset[str]:
        if self.name or self.node is None:
            return frozenset([self.name] if self.name else [])
        return frozenset(_bound(self.node))

    @cached_property
    def uses(self) -> frozenset[str]:
        """The names that it reads from outside itself."""
        if self.node is None:
            return frozenset()
        names = {n.id for n in ast.walk(self.node) if isinstance(n, ast.Name)}
        if isinstance(self.node, ast.FunctionDef):
            names -= set(_bound(self.node))
        return frozenset(names)

    @cached_property
    def meaning(self) -> str:
        """Equal for statements that differ only in layout and comments."""
        return ast.dump(self.node) if self.node else self.code


@lru_cache(maxsize=128)
def statements(text: str) -> tuple[Statement, ...]:
    """The top-level statements in order, each class followed by its methods."""
    lines = text.split("\n")
    try:
        return tuple(_sound(lines, parse(text).body))
    except SyntaxError:
        found: list[Statement] = []
    for piece in split(text):
        if not piece.error:
            found += _sound(lines, piece.nodes)
        elif found and not piece.name and piece.owner and piece.owner == found[-1].name:
            # A line that lost its indentation has cut a definition in two.
            head = found.pop()
            found.append(_broken(lines, Piece(head.start, piece.stop, head.name, head.name)))
        else:
            found.append(_broken(lines, piece))
    return tuple(sorted(found, key=lambda statement: statement.start))


def last_named(text: str, name: str) -> Statement | None:
    """The definition of `name` that Python would keep."""
    return next((s for s in reversed(statements(text)) if s.name == name), None)


def inner_function(outer: Statement, name: str) -> Statement | None:
    """A function defined directly inside another. Its lines count from the start of `outer`."""
    if not isinstance(outer.node, ast.FunctionDef):
        return None
    function = parse(outer.code).body[0]
    assert isinstance(function, ast.FunctionDef)
    inside = _sound(outer.code.split("\n"), function.body)
    return next((statement for statement in inside if statement.name == name), None)


def needed_by(roots: Iterable[Statement], pool: Iterable[Statement]) -> list[Statement]:
    """The statements of `pool` that `roots` use, directly or not, in the pool's order."""
    pool = list(pool)
    wanted = {name for root in roots for name in root.uses}
    while more := {name for s in pool if s.binds & wanted for name in s.uses} - wanted:
        wanted |= more
    return [statement for statement in pool if statement.binds & wanted]


def _sound(lines: list[str], nodes: Iterable[ast.stmt], prefix: str = "") -> Iterator[Statement]:
    for node in nodes:
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        name = prefix + node.name if isinstance(node, DEFINITIONS) else None
        yield _statement(lines, first - 1, node.end_lineno or first, name, node)
        if isinstance(node, ast.ClassDef) and not prefix:
            methods = [member for member in node.body if isinstance(member, DEFINITIONS)]
            yield from _sound(lines, methods, f"{name}.")


def _broken(lines: list[str], piece: Piece) -> Statement:
    code = [n for n in range(piece.start, piece.stop) if lines[n].strip()[:1] not in ("", "#")]
    return _statement(lines, piece.start, max(code, default=piece.start) + 1, piece.name, None)


def _statement(
    lines: list[str], start: int, stop: int, name: str | None, node: ast.stmt | None
) -> Statement:
    indent = indentation(lines[start])
    if name:
        while start and _is_comment(lines[start - 1]) and indentation(lines[start - 1]) == indent:
            start -= 1
        for number in range(stop, len(lines)):
            if _is_comment(lines[number]) and indentation(lines[number]) > indent:
                stop = number + 1
            elif lines[number].strip():
                break
    code = "\n".join(_outdent(line, indent) for line in lines[start:stop])
    return Statement(start, stop, name, node, code, indent)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _outdent(line: str, by: int) -> str:
    return " " * max(indentation(line) - by, 0) + line.lstrip() if by else line


def _bound(node: ast.AST) -> Iterator[str]:
    for child in ast.walk(node):
        if isinstance(child, ast.alias):
            yield (child.asname or child.name).partition(".")[0]
        elif isinstance(child, ast.arg):
            yield child.arg
        elif isinstance(child, DEFINITIONS):
            yield child.name
        elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            yield child.id
        elif isinstance(child, ast.Subscript | ast.Attribute) and _fills_a_global(child, node):
            yield ast.unparse(child.value)


def _fills_a_global(target: ast.Subscript | ast.Attribute, statement: ast.AST) -> bool:
    """`TABLE[0] = 1` at the top level is part of what defines TABLE."""
    return isinstance(target.ctx, ast.Store) and not isinstance(statement, DEFINITIONS)
