"""The logical lines of a text, found in one pass whether or not it is Python.

`tokenize` gives up at the first fault. Here a bracket or quote that is never closed joins nothing.
"""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from .parsing import indentation

_TOKEN = re.compile(
    r"""(?=[\n#'"\\()\[\]{}])"""  # This only saves time.
    r"""(?:(?P<fresh>\n[ \t]*(?:def|class|import|return)[ ])|\#.*|(?P<long>'''|\"\"\")"""
    r"""|'(?>[^'\\\n]++|\\.|\\\n)*+'|"(?>[^"\\\n]++|\\.|\\\n)*+"|(?P<joint>\\\n)|\\."""
    r"""|(?P<open>[(\[{])|(?P<close>[)\]}]))"""
)
_STRING_ENDS = {quote: re.compile(rf"(?s)\\.|{quote}") for quote in ("'''", '"""')}
_AFTER_STRING = re.compile(r"[ \t]*(?:$|[\r\n#,.:;%+*=)\]}'\"]|(?:if|else|for|in|and|or)\b)")
_HEADER = re.compile(r"(?:async\s+)?(?:def\s+(\w+)|class\s+(\w+)\s*(?:[(:\[]|$))")
_HIDDEN_HEADER = re.compile(r"(?m)^[ \t]*(?:def|class) ")
_COLON = re.compile(r":\s*(?:#.*)?$")
_METHOD = re.compile(r"(?:async\s+)?def\s+\w+\s*\(\s*(?:self|cls)\b")


class Row(NamedTuple):
    """The lines `start:stop` (from 0), which hold one simple statement or a block's first line.

    Attributes:
        text: those lines, without the first one's indentation.
        gap: how many blank lines lie between it and the row before.
        name: the function or class that it begins.
    """

    start: int
    stop: int
    indent: int
    text: str
    gap: int
    name: str | None

    @property
    def opens_block(self) -> bool:
        return bool(_COLON.search(self.text.rpartition("\n")[2]))

    @property
    def takes_self(self) -> bool:
        return bool(_METHOD.match(self.text))


def find_rows(text: str, lines: list[str]) -> list[Row]:
    """Every row in order. Blank lines and comments between them are in none."""
    joined = _joined(text, len(lines))
    rows, start, gap = [], 0, 0
    while start < len(lines):
        stop, first = start + 1, lines[start].lstrip()
        if first and first[0] != "#":
            while stop < len(lines) and joined[stop]:
                stop += 1
            whole, header = "\n".join([first, *lines[start + 1 : stop]]), _HEADER.match(first)
            name = (header[1] or header[2]) if header else None
            rows.append(Row(start, stop, indentation(lines[start]), whole, gap, name))
            gap = 0
        gap += not first
        start = stop
    return rows


def _joined(text: str, count: int) -> list[int]:
    """For each line, how many brackets, strings and backslashes join it to the one before."""
    changes, line, seen = [0] * (count + 1), 0, 0
    opened: list[int] = []
    for kind, start, stop in _tokens(text):
        line += text.count("\n", seen, start)
        first, last, seen = line, line + text.count("\n", start, stop), start
        if kind == "fresh":
            opened = []
            continue
        if kind == "open":
            opened.append(line)
        elif kind == "close" and opened:
            first = opened.pop()
        elif kind == "joint" and _HIDDEN_HEADER.match(text, stop):
            continue
        changes[first + 1] += 1
        changes[last + 1] -= 1
    return list(accumulate(changes))


def _tokens(text: str) -> Iterator[tuple[str | None, int, int]]:
    position = 0
    while token := _TOKEN.search(text, position):
        position = token.end()
        if token.lastgroup == "long":
            position = _end_of_string(text, token[0], position)
        yield token.lastgroup, token.start(), position


def _end_of_string(text: str, quote: str, start: int) -> int:
    """Where a triple-quoted string ends; or `start`, if its end is the start of a docstring."""
    end = next((m for m in _STRING_ENDS[quote].finditer(text, start) if m[0] == quote), None)
    if end is None:
        return start
    inside = text[start : end.start()]
    is_docstring = inside.rstrip().endswith(":") or not _AFTER_STRING.match(text, end.end())
    return start if is_docstring and _HIDDEN_HEADER.search(inside) else end.end()
