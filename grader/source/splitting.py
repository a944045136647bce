"""Cutting Python text into statements even when it does not compile, so a typo stays local."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

_DEFINITION = re.compile(r"\s*(?:async\s+)?(def|class)\s+(\w+)")
_CONTINUATION = re.compile(r"\s*(?:$|#|(?:else|elif|except|finally)\b)")
_CLOSING = re.compile(r"\s*[)\]}]")


@dataclass(frozen=True)
class Piece:
    """The lines `start:stop` (from 0) of a file: a statement, or an attempt at one.

    Attributes:
        name: what it defines, such as "mul" or "Adam.step"; None for other statements.
        owner: the definition that it is or that it follows.
        nodes: its syntax trees, with the file's own line numbers; empty if it has an `error`.
    """

    start: int
    stop: int
    name: str | None
    owner: str | None
    nodes: tuple[ast.stmt, ...] = ()
    error: SyntaxError | None = None


def parse(text: str) -> ast.Module:
    """Parse `text`, forgiving tabs mixed with spaces. Raises SyntaxError unless it compiles."""
    try:
        return _parse_strictly(text)
    except SyntaxError as error:
        for width in (4, 8) if "\t" in text else ():
            try:
                return _parse_strictly(expand_tabs(text, width))
            except SyntaxError:
                continue
        raise error


def expand_tabs(text: str, width: int) -> str:
    """Turn the tabs that indent lines into spaces."""
    return re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(width), text)


def split(text: str) -> Iterator[Piece]:
    """The top-level pieces of `text`.

    A class that does not compile comes as a piece that holds its sound members, then one piece
    for each broken member.
    """
    lines = text.split("\n")
    for piece in _pieces(lines, 0, len(lines), indent=0, prefix=""):
        header = next(filter(None, map(_DEFINITION.match, lines[piece.start : piece.stop])), None)
        if piece.error and header and header[1] == "class":
            yield from _split_class(lines, piece)
        else:
            yield piece


def _parse_strictly(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            # Some errors, such as `return` outside a function, surface only in the compiler.
            compile(tree, "<student>", "exec", dont_inherit=True)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "too deeply nested") from None
    return tree


def indentation(line: str) -> int:
    expanded = line.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())


def _pieces(lines: list[str], start: int, stop: int, indent: int, prefix: str) -> Iterator[Piece]:
    """Take the shortest run of lines that compiles, again and again, never past a definition."""
    cuts = [*_statement_starts(lines, start, stop, indent), stop]
    names = [_defined(lines[a:b], indent) for a, b in pairwise(cuts)]
    owner, i = None, 0
    while i < len(names):
        name = f"{prefix}{names[i]}" if names[i] else None
        owner = name or owner
        limit = next((j for j in range(i + 1, len(names)) if names[j]), len(names))
        errors = []
        for j in range(i + 1, min(limit, i + 200) + 1):
            try:
                nodes = _parse_run(lines, cuts[i], cuts[j], indent)
            except SyntaxError as error:
                errors.append(error)
            else:
                yield Piece(cuts[i], cuts[j], name, owner, nodes)
                i = j
                break
        else:
            j = next((j for j in range(i + 1, limit) if not _CLOSING.match(lines[cuts[j]])), limit)
            yield Piece(cuts[i], cuts[j], name, owner, error=errors[min(j - i, len(errors)) - 1])
            i = j


def _statement_starts(lines: list[str], start: int, stop: int, indent: int) -> Iterator[int]:
    decorated = False
    for number in range(start, stop):
        line = lines[number]
        if indentation(line) <= indent and not _CONTINUATION.match(line):
            if not decorated:
                yield number
            decorated = line.lstrip().startswith("@")


def _defined(lines: list[str], indent: int) -> str | None:
    matches = (_DEFINITION.match(line) for line in lines if indentation(line) <= indent)
    return next((match[2] for match in matches if match), None)


def _parse_run(lines: list[str], start: int, stop: int, indent: int) -> tuple[ast.stmt, ...]:
    text = "\n".join(lines[start:stop]) + "\n"
    if not indent:
        return tuple(parse("\n" * start + text).body)
    holder = parse("\n" * (start - 1) + "class _:\n" + text).body[0]
    assert isinstance(holder, ast.ClassDef)
    return tuple(holder.body)


def _split_class(lines: list[str], whole: Piece) -> Iterator[Piece]:
    inside = range(whole.start, whole.stop)
    first = next(
        (n for n in inside if indentation(lines[n]) and not _CONTINUATION.match(lines[n])), 0
    )
    try:
        header = "\n" * whole.start + "\n".join(lines[whole.start : first]) + "\n pass"
        node = parse(header).body[0]
    except SyntaxError:
        yield whole
        return
    assert isinstance(node, ast.ClassDef)
    members = list(_pieces(lines, first, whole.stop, indentation(lines[first]), f"{whole.name}."))
    node.body += [statement for member in members for statement in member.nodes]
    node.end_lineno = whole.stop
    yield Piece(whole.start, whole.stop, whole.name, whole.name, (node,))
    yield from (member for member in members if member.error)
