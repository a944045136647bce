"""The statements of a file or cell: where each lies, what it defines and what it uses."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from .caching import by_text
from .parsing import indentation, parse
from .splitting import DEFINITIONS, Piece, pieces_of, split

IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass(frozen=True)
class Statement:
    """The lines `start:stop` (from 0), with the comments that belong to them.

    Attributes:
        name: the function, class or method that it defines, such as "Adam.step".
        node: None if it does not compile.
        code: its text, moved to the left margin.
        indent: how far in it belongs.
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
    def owner(self) -> str:
        """The class of a method."""
        return (self.name or "").partition(".")[0]

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, IMPORTS)

    @cached_property
    def binds(self) -> frozenset[str]:
        if self.name or self.node is None:
            return frozenset([self.name] if self.name else [])
        return frozenset(bound_by(self.node))

    @cached_property
    def uses(self) -> frozenset[str]:
        """The names that it reads from outside itself."""
        if self.node is None:
            return frozenset()
        names = {n.id for n in ast.walk(self.node) if isinstance(n, ast.Name)}
        if isinstance(self.node, ast.FunctionDef):
            names -= set(bound_by(self.node))
        return frozenset(names)

    @cached_property
    def meaning(self) -> str:
        """Equal for statements that differ only in layout and comments."""
        with suppress(RecursionError):
            return ast.dump(self.node) if self.node else self.code
        return self.code


def statements(text: str) -> tuple[Statement, ...]:
    """The top-level statements in order, each class followed by its methods."""
    return _read(text)[0]


def last_named(text: str, name: str) -> Statement | None:
    """The definition of `name` that Python would keep."""
    return _read(text)[1].get(name)


def inner_function(outer: Statement, name: str) -> Statement | None:
    """A function defined directly inside another. Its lines count from the start of `outer`."""
    if not isinstance(outer.node, ast.FunctionDef):
        return None
    try:
        function = parse(outer.code).body[0]
    except SyntaxError:
        return None
    assert isinstance(function, ast.FunctionDef)
    pieces = pieces_of(function.body, indent=function.body[0].col_offset)
    inside = _statements(outer.code.split("\n"), pieces)
    return next((statement for statement in inside if statement.name == name), None)


def needed_by(roots: Iterable[Statement], pool: Iterable[Statement]) -> list[Statement]:
    """The statements of `pool` that `roots` use, directly or not, in the pool's order."""
    pool, binders = list(pool), defaultdict(list)
    for statement in pool:
        for name in statement.binds:
            binders[name].append(statement)
    waiting = [name for root in roots for name in root.uses]
    needed: set[int] = set()
    while waiting:
        for statement in binders.pop(waiting.pop(), ()):
            if id(statement) not in needed:
                needed.add(id(statement))
                waiting += statement.uses
    return [statement for statement in pool if id(statement) in needed]


@by_text
def _read(text: str) -> tuple[tuple[Statement, ...], dict[str, Statement]]:
    found = tuple(_statements(text.split("\n"), split(text)))
    return found, {statement.name: statement for statement in found if statement.name}


def _statements(lines: list[str], pieces: Iterable[Piece]) -> Iterator[Statement]:
    last = None
    for piece in pieces:
        if last and not piece.name and (last.start, last.stop) == (piece.start, piece.stop):
            # Statements that share a line share its text.
            yield Statement(last.start, last.stop, None, piece.node, last.code, last.indent)
            continue
        yield (last := _statement(lines, piece))
        yield from _statements(lines, (m for m in piece.members if m.name or _is_outside(m)))


def _is_outside(member: Piece) -> bool:
    return member.node is not None and not member.indent


def _statement(lines: list[str], piece: Piece) -> Statement:
    start, stop = piece.start, piece.stop
    indent = indentation(lines[start])
    if piece.name:
        while start and _is_comment(lines[start - 1]) and indentation(lines[start - 1]) == indent:
            start -= 1
        for number in range(stop, len(lines)):
            if _is_comment(lines[number]) and indentation(lines[number]) > indent:
                stop = number + 1
            elif lines[number].strip():
                break
    code = "\n".join(_outdent(line, indent) for line in lines[start:stop])
    # A syntax tree counts a tab as one column.
    belongs = indent if "\t" in lines[piece.start][:indent] and piece.indent else piece.indent
    return Statement(start, stop, piece.name, piece.node, code, belongs)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _outdent(line: str, by: int) -> str:
    return " " * max(indentation(line) - by, 0) + line.lstrip() if by else line


def bound_by(node: ast.AST) -> Iterator[str]:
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
            with suppress(RecursionError):
                yield ast.unparse(child.value)


def _fills_a_global(target: ast.Subscript | ast.Attribute, statement: ast.AST) -> bool:
    """`TABLE[0] = 1` at the top level is part of what defines TABLE."""
    return isinstance(target.ctx, ast.Store) and not isinstance(statement, DEFINITIONS)
