"""Cutting Python text into statements even when it does not compile, so a typo stays local.

The layout proposes statements (`runs`). A definition then takes back whatever a stray line cut
off from it, and each is parsed alone. So no line is parsed more than a few times.
"""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby, takewhile
from typing import NamedTuple

from .parsing import compiles, error_at, parse, parse_lines
from .rows import Row, find_rows
from .runs import BLOCK, STEP, Run, find_runs, is_method, pasted

__all__ = ["DEFINITIONS", "Piece", "is_long", "parse", "split"]

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

_MOST_LINES = 2000
_ENDING = re.compile(r"(?:return|raise)\b")
_ONLY_INSIDE = re.compile(r"\W*(?:return|yield|break|continue)\b(?! \w+ \w+ \w+ )")
_KEYWORD = re.compile(r"(?:else|elif|except|finally|try|nonlocal)\b|@\w")


class Piece(NamedTuple):
    """The lines `start:stop` (from 0) of a file: a statement, or an attempt at one.

    Attributes:
        name: what it defines, such as "mul" or "Adam.step"; None for other statements.
        node: its syntax tree, with the file's own line numbers; None if it has an `error`.
            That of a class holds its sound members, and its `error` is about its header.
        indent: how far in it belongs, wherever it is. A class can have a member that belongs
            at 0: a statement of the module that was written between two methods.
    """

    start: int
    stop: int
    name: str | None
    node: ast.stmt | None = None
    error: SyntaxError | None = None
    indent: int = 0
    members: tuple[Piece, ...] = ()


def split(text: str) -> list[Piece]:
    """The top-level pieces of `text` in order. Only blank lines and comments are in none."""
    if not is_long(text):
        with suppress(SyntaxError):
            nodes = parse(text).body
            if not _has_lost_methods(nodes):
                return list(pieces_of(nodes))
    return _Splitter(text).module()


def is_long(text: str) -> bool:
    """Whether it is too long to hand to Python whole, which takes more than linear time."""
    return text.count("\n") > _MOST_LINES


def pieces_of(nodes: Iterable[ast.stmt], prefix: str = "", indent: int = 0) -> Iterator[Piece]:
    for node in nodes:
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        name = prefix + node.name if isinstance(node, DEFINITIONS) else None
        members: tuple[Piece, ...] = ()
        if isinstance(node, ast.ClassDef) and not prefix:
            members = tuple(pieces_of(node.body, f"{name}.", node.body[0].col_offset))
        yield Piece(first - 1, node.end_lineno or first, name, node, None, indent, members)


class _Splitter:
    """Positions are those of rows. `prefix` is "Adam." among the members of Adam."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.rows = find_rows(text, self.lines)
        self._parsed: dict[tuple[int, int], list[ast.stmt] | SyntaxError] = {}

    def module(self) -> list[Piece]:
        return self._block(0, len(self.rows), 0, "")

    def _block(self, start: int, stop: int, margin: int, prefix: str) -> list[Piece]:
        runs = find_runs(self.rows, start, stop, margin)
        unread = pasted(self.rows, runs)
        pieces: list[Piece] = []
        i = 0
        while i < len(runs):
            run, last = runs[i], i
            if run.is_class and not prefix:
                last = self._end_of_class(runs, i)
                pieces += self._class(run, runs[last].stop)
            elif run.name:
                last = self._end_of_function(runs, i, margin)
                pieces += self._function(run, runs[last].stop, margin, prefix)
            elif run in unread:
                last = next(j for j in range(i, len(runs)) if runs[j + 1] not in unread)
                pieces.append(self._unread(run.start, runs[last].stop, margin))
            else:
                pieces += self._plain(run, margin)
            i = last + 1
        return list(_tidied(pieces))

    def _end_of_function(self, runs: list[Run], i: int, margin: int) -> int:
        """The last run that is part of the function which `runs[i]` begins."""
        own, last = runs[i], i
        body = self._body(own, margin)
        for j in range(i + 1, len(runs)):
            if self._ends(runs[last].stop - 1, body):
                break
            if runs[j].name and not self._is_inner(runs[j], body, margin):
                break
            awaits_body = j == last + 1 and self.rows[runs[last].stop - 1].opens_block
            if runs[j].name or awaits_body or self._interrupts(runs[j], body, margin):
                last = j
        return last

    def _end_of_class(self, runs: list[Run], i: int) -> int:
        margin, last, is_near = self._margin(runs[i].head, runs[i].stop), i, True
        for j in range(i + 1, len(runs)):
            if runs[j].is_class:
                break
            is_near = is_near and (not runs[j].name or self._is_inner(runs[j], margin, 0))
            if self._holds_methods(runs[j], margin) or (
                is_near and self._interrupts(runs[j], margin, 0)
            ):
                last, is_near = j, True
        return last

    def _interrupts(self, run: Run, body: int, margin: int) -> bool:
        """Whether the run is a stray line inside a definition whose body begins at `body`."""
        row, below = self.rows[run.head], self.rows[run.head + 1 : min(run.head + 2, run.stop)]
        if _ONLY_INSIDE.match(row.text) and _is_code(row):
            return True
        if not below or below[0].indent < body:
            return 0 < row.indent < margin and not row.gap and _is_code(row)
        if not _is_code(below[0]):
            return False
        if not (row.opens_block or BLOCK.match(row.text)) or below[0].indent > row.indent + STEP:
            return True
        error = self._error(run.start, run.stop)
        return error is not None and (not row.gap or "outside" in error.msg)

    def _is_inner(self, run: Run, body: int, margin: int) -> bool:
        """Whether a definition lost its indentation, and its body kept that of an inner one."""
        indents = [row.indent for row in self.rows[run.head + 1 : run.stop]]
        if not indents or (margin and is_method(self.rows, run.head)):
            return False
        is_deep = indents[0] > max(body, margin + STEP) and min(indents) >= body
        return is_deep and self.rows[run.start].gap < 2 and bool(self._error(run.start, run.stop))

    def _holds_methods(self, run: Run, margin: int) -> bool:
        rows = range(run.head, run.stop)
        if not any(self.rows[i].indent == margin and is_method(self.rows, i) for i in rows):
            return False
        nodes = self._parse(run.start, run.stop)
        is_method_itself = self.rows[run.head].indent == margin
        return isinstance(nodes, SyntaxError) or is_method_itself or any(map(_unused, nodes))

    def _function(self, run: Run, stop: int, margin: int, prefix: str) -> Iterator[Piece]:
        if prefix and not self.rows[run.head].indent and not is_method(self.rows, run.head):
            margin, prefix = 0, ""
        name, error = f"{prefix}{run.name}", self._error(run.start, run.stop)
        if stop > run.stop:
            if not error or (error.lineno or 0) > self.rows[run.stop - 1].start:
                message = f"this line is inside {name}, but is not indented as a part of it"
                error = error_at(self.rows[run.stop].start + 1, message)
            yield self._broken(run.start, stop, name, error, margin)
        elif error and (cut := self._start_of_litter(run, margin)):
            yield from self._pieces(run.start, cut, name, margin, prefix)
            error = self._error(cut, stop) or error_at(self.rows[cut].start + 1, error.msg)
            yield self._broken(cut, stop, None, error, margin)
        else:
            yield from self._pieces(run.start, stop, name, margin, prefix)

    def _start_of_litter(self, run: Run, margin: int) -> int | None:
        """The row at which a whole function ends, and indented text that is no code follows."""
        body = self._body(run, margin)
        for i in range(run.head + 2, run.stop):
            row = self.rows[i]
            if self._ends(i - 1, body):
                is_litter = row.indent < body or row.gap > 1 or not _is_code(row)
            elif row.indent < body and row.gap:
                is_litter = not any(map(_is_code, self.rows[i : min(i + 2, run.stop)]))
            else:
                continue
            return i if is_litter and not self._error(run.start, i) else None
        return None

    def _class(self, run: Run, stop: int) -> Iterator[Piece]:
        is_whole = stop == run.stop and stop - run.start < _MOST_LINES
        if stop == run.head + 1 or (is_whole and not self._error(run.start, stop)):
            yield from self._pieces(run.start, stop, run.name, 0, "")
            return
        margin = self._margin(run.head, stop)
        members = tuple(self._block(run.head + 1, stop, margin, f"{run.name}."))
        first, last = self.rows[run.start].start, self.rows[run.head].stop
        piece = Piece(first, self.rows[stop - 1].stop, run.name, members=members)
        header = parse_lines([*self.lines[first:last], " " * 40 + "pass"], 0, last - first + 1)
        if isinstance(header, SyntaxError):
            line = min(first + (header.lineno or 1), last)
            yield piece._replace(error=error_at(line, header.msg, header))
            return
        node = ast.increment_lineno(header[0], first)
        assert isinstance(node, ast.ClassDef)
        node.body = [m.node for m in members if m.node and m.indent] or node.body
        node.end_lineno = piece.stop
        yield piece._replace(node=node)

    def _plain(self, run: Run, margin: int) -> Iterator[Piece]:
        """A statement that defines nothing. Indented text below it is no part of a simple one."""
        row = self.rows[run.start]
        cut = run.stop if row.opens_block or BLOCK.match(row.text) else run.start + 1
        yield from self._pieces(run.start, cut, None, margin if row.indent else 0, "")
        if cut < run.stop:
            error = error_at(self.rows[cut].start + 1, "unexpected indent")
            yield self._broken(cut, run.stop, None, error, margin)

    def _unread(self, start: int, stop: int, margin: int) -> Piece:
        message = "this looks like a long paste, which was not run"
        error = error_at(self.rows[start].start + 1, message, SyntaxError())
        return self._broken(start, stop, None, error, margin)

    def _pieces(
        self, start: int, stop: int, name: str | None, margin: int, prefix: str
    ) -> Iterable[Piece]:
        nodes = self._parse(start, stop)
        if name is None and self.rows[start].indent != margin:
            nodes = error_at(self.rows[start].start + 1, "this line's indentation fits no block")
        if isinstance(nodes, SyntaxError):
            return [self._broken(start, stop, name, self._placed(nodes, start, stop), margin)]
        return pieces_of(nodes, prefix, margin)

    def _placed(self, error: SyntaxError, start: int, stop: int) -> SyntaxError:
        """After a line that is too far left, Python blames the next one."""
        for i in range(start + 2, stop) if error.msg == "unexpected indent" else ():
            before, suspect, blamed = self.rows[i - 2 : i + 1]
            if blamed.start + 1 == error.lineno and suspect.indent < before.indent:
                return error_at(suspect.start + 1, "this line and the next do not line up")
        return error

    def _broken(
        self, start: int, stop: int, name: str | None, error: SyntaxError, margin: int
    ) -> Piece:
        return Piece(self.rows[start].start, self.rows[stop - 1].stop, name, None, error, margin)

    def _body(self, run: Run, margin: int) -> int:
        """How far in a definition's body begins."""
        return self.rows[run.head + 1].indent if run.stop > run.head + 1 else margin + 1

    def _margin(self, head: int, stop: int) -> int:
        """How far in the members of a class begin, by a vote of its first row and its methods."""
        voters = (i for i in range(head + 1, stop) if i == head + 1 or is_method(self.rows, i))
        votes = Counter(self.rows[i].indent for i in voters if self.rows[i].indent)
        votes[STEP] += 1
        return max(votes, key=lambda indent: (votes[indent], indent != STEP))

    def _ends(self, i: int, body: int) -> bool:
        return self.rows[i].indent == body and bool(_ENDING.match(self.rows[i].text))

    def _parse(self, start: int, stop: int) -> list[ast.stmt] | SyntaxError:
        if (start, stop) not in self._parsed:
            first, last = self.rows[start].start, self.rows[stop - 1].stop
            self._parsed[start, stop] = parse_lines(self.lines, first, last)
        return self._parsed[start, stop]

    def _error(self, start: int, stop: int) -> SyntaxError | None:
        result = self._parse(start, stop)
        return result if isinstance(result, SyntaxError) else None


def _is_code(row: Row) -> bool:
    """Whether the row could be a line of a function's body."""
    text = row.text.lstrip(">.\0 ") if _ONLY_INSIDE.match(row.text) else row.text
    body = "\n   pass" * row.opens_block
    return bool(_KEYWORD.match(text)) or compiles(f"def _():\n while _:\n  {text}{body}")


def _tidied(pieces: list[Piece]) -> Iterator[Piece]:
    """Broken lines in a row become one piece. A lone header does not displace its namesake."""
    sound = {piece.name for piece in pieces if piece.node}
    lone = (p.error and p.name in sound and p.stop == p.start + 1 for p in pieces)
    named = (p._replace(name=None) if alone else p for p, alone in zip(pieces, lone, strict=True))
    for is_litter, group in groupby(named, lambda piece: not (piece.name or piece.node)):
        alike = list(group)
        yield from [alike[0]._replace(stop=alike[-1].stop)] if is_litter else alike


def _has_lost_methods(nodes: list[ast.stmt]) -> bool:
    """Whether a block at the margin has taken in the last methods of the class above it."""
    before = len(list(takewhile(lambda node: not isinstance(node, ast.ClassDef), nodes)))
    lost = {name for node in nodes[before:] for name in _unused(node)}
    others = (node for node in nodes if lost and not isinstance(node, DEFINITIONS))
    return bool(lost.difference(*map(_names_in, others)))


def _unused(node: ast.stmt) -> set[str]:
    """The methods that are defined in a block which is no class, and that it never mentions."""
    body = [] if isinstance(node, ast.ClassDef) else getattr(node, "body", [])
    functions = (inner for inner in body if isinstance(inner, ast.FunctionDef))
    methods = {f.name for f in functions if [a.arg for a in f.args.args[:1]] == ["self"]}
    return methods and methods - _names_in(node)


def _names_in(node: ast.stmt) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
