"""Turning the solutions into the skeleton: each solution region becomes a stub."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from textwrap import dedent

from ...errors import GradkitError

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"


@dataclass(frozen=True)
class Region:
    """The lines `start:stop` (from 0), markers included, that answer the exercise `symbol`."""

    symbol: str
    is_rule: bool
    start: int
    stop: int
    indent: str

    @property
    def stub(self) -> str:
        what = f"{self.symbol} backward" if self.is_rule else self.symbol
        return f'raise NotImplementedError("{what}")'


@lru_cache(maxsize=256)
def regions(text: str, file: str = "the source") -> tuple[Region, ...]:
    lines = text.split("\n")
    marks = [(n, line.strip()) for n, line in enumerate(lines) if line.strip() in (BEGIN, END)]
    for i, (number, mark) in enumerate(marks):
        if mark != (BEGIN, END)[i % 2] or (mark == BEGIN and i + 1 == len(marks)):
            raise GradkitError(f"{file}:{number + 1}: this `{mark}` has no partner. Add one.")
    tree = ast.parse(text, file)
    found = []
    for (start, _), (end, _) in zip(marks[::2], marks[1::2], strict=True):
        code = next((n for n in range(start, end) if lines[n].strip()[:1] not in ("", "#")), start)
        scopes = list(_scopes(tree, code + 1))
        functions = [i for i, node in enumerate(scopes) if isinstance(node, ast.FunctionDef)]
        functions = [i for i in functions if scopes[i].lineno <= start]
        if not functions:
            raise GradkitError(f"{file}:{start + 1}: a solution must be code inside a function.")
        symbol = ".".join(node.name for node in scopes[: functions[0] + 1])
        indent = lines[start].partition("#")[0]
        found.append(Region(symbol, len(functions) > 1, start, end + 1, indent))
    return tuple(found)


def fill(text: str, region: Region, code: str) -> str:
    """`text` with `code` in place of the region."""
    lines = text.split("\n")
    body = dedent(code).strip("\n").split("\n")
    lines[region.start : region.stop] = [(region.indent + line).rstrip() for line in body]
    return "\n".join(lines)


def answer(text: str, region: Region) -> str:
    """The code between the region's markers."""
    return dedent("\n".join(text.split("\n")[region.start + 1 : region.stop - 1]))


def make_skeleton(text: str, file: str = "the source", solved: Collection[str] = ()) -> str:
    """`text` with a stub for every answer but those in `solved`, and with no markers."""
    for region in reversed(regions(text, file)):
        text = fill(text, region, answer(text, region) if region.symbol in solved else region.stub)
    return text


def definition(text: str, symbol: str) -> str:
    """The source of a function, class or method, moved to the left margin."""
    node: ast.AST = ast.parse(text)
    for name in symbol.split("."):
        named = [n for n in ast.iter_child_nodes(node) if getattr(n, "name", None) == name]
        if not named:
            raise LookupError(symbol)
        node = named[-1]
    assert isinstance(node, ast.FunctionDef | ast.ClassDef)
    first = min(part.lineno for part in (node, *node.decorator_list))
    return dedent("\n".join(text.split("\n")[first - 1 : node.end_lineno]))


def _scopes(node: ast.AST, line: int) -> Iterator[ast.FunctionDef | ast.ClassDef]:
    """The definitions around a line, outermost first."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt) and child.lineno <= line <= (child.end_lineno or 0):
            if isinstance(child, ast.FunctionDef | ast.ClassDef):
                yield child
            yield from _scopes(child, line)
