"""Grouping rows into statements by their layout alone, allowing for a line that has slipped."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .rows import Row

STEP = 4
BLOCK = re.compile(r"(?:async|if|for|while|with|try|match)\b")

_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_DECORATOR = re.compile(r"(?s)@\s*[\w.]+\s*(?:[(#].*)?$")
_NEEDS_NO_SELF = ("@staticmethod", "@classmethod")
_MISTYPED_CLASS = re.compile(r"\W*(?:\w+ +)?(_?[A-Z]\w*) *(?:\([\w., ]*\))?:$")

# More statements than this with no definition among them were pasted, not written.
_LONGEST_STRETCH = 1000
_BINDING = re.compile(r"(?:from [\w.]+ )?import .*|\w+(?=(?:: *[\w.]+)? *=[^=])")


class Run(NamedTuple):
    """The rows `start:stop`. `head` is the first of them that is no decorator."""

    start: int
    head: int
    stop: int
    name: str | None
    is_class: bool


def find_runs(rows: list[Row], start: int, stop: int, margin: int) -> list[Run]:
    """The statements of a module, or of a class whose members begin at `margin`."""
    heads = list(_heads(rows, start, stop, margin))
    starts = [_first_decorator(rows, head, low + 1) for low, head in pairwise([start - 1, *heads])]
    runs: list[Run] = []
    for head, (first, last) in zip(heads, pairwise([*starts, stop]), strict=True):
        if rows[head].name and runs and runs[-1].stop == first and _decorates(rows, runs[-1]):
            first = _take_decorators(rows, runs)
        name = rows[head].name or _mistyped_class(rows, head, last)
        is_class = bool(name) and not rows[head].text.startswith(("def", "async"))
        runs.append(Run(first, head, last, name, is_class))
    return runs


def is_method(rows: list[Row], i: int) -> bool:
    row = rows[i]
    return bool(row.name) and (row.takes_self or rows[i - 1].text.startswith(_NEEDS_NO_SELF))


def pasted(rows: list[Row], runs: list[Run]) -> set[Run]:
    """The middle of each very long stretch, but for imports and values that definitions use."""
    named = [-1, *(i for i, run in enumerate(runs) if run.name), len(runs)]
    edge = _LONGEST_STRETCH // 2
    stretches = ((a + 1 + edge, b - edge) for a, b in pairwise(named) if b - a > _LONGEST_STRETCH)
    middle = [run for a, b in stretches for run in runs[a:b]]
    if not middle:
        return set()
    code = (row.text for run in runs if run.name for row in rows[run.start : run.stop])
    words = {word for text in code for word in re.findall(r"\w+", text)}
    latest = {m[0]: run for run in middle if (m := _BINDING.match(rows[run.head].text))}
    return set(middle) - {run for key, run in latest.items() if key in words or " " in key}


def _heads(rows: list[Row], start: int, stop: int, margin: int) -> Iterator[int]:
    """The rows that begin a statement. `definition` is the last such row that had a name."""
    head = definition = None
    for i in range(start, stop):
        if head is None or _begins(rows, i, stop, margin, head, definition):
            head = i
            definition = i if rows[i].name else definition
            yield i


def _begins(
    rows: list[Row], i: int, stop: int, margin: int, head: int, definition: int | None
) -> bool:
    row, above = rows[i], rows[head]
    if row.indent > margin:
        return bool(row.name) and i + 1 < stop and _has_slipped(rows, i, margin, head, definition)
    if row.indent > above.indent and above.opens_block:
        return is_method(rows, i)
    return not (_CLAUSE.match(row.text) and row.indent == above.indent and BLOCK.match(above.text))


def _has_slipped(rows: list[Row], i: int, margin: int, head: int, definition: int | None) -> bool:
    """Whether an indented `def` or `class` belongs at the margin. Its body shows where it was."""
    row, body = rows[i], rows[i + 1].indent
    if BLOCK.match(rows[head].text) or _mistyped_class(rows, head, i + 1):
        return False
    if definition is None:
        return body > margin
    outer, inside = rows[definition].indent, rows[definition + 1].indent
    if row.indent <= outer < inside:
        return body > row.indent
    if not margin < body <= margin + STEP:
        return False
    if row.indent < body:
        return row.indent < inside <= body
    is_set_apart = row.gap > 1 or (rows[i - 1].text[0] == "@" and rows[i - 1].gap > 1)
    return row.opens_block and (is_method(rows, i) if margin else is_set_apart > row.takes_self)


def _first_decorator(rows: list[Row], head: int, lowest: int) -> int:
    first = head
    while rows[head].name and first > lowest and _DECORATOR.match(rows[first - 1].text):
        first -= 1
    return first


def _decorates(rows: list[Row], run: Run) -> bool:
    return run.stop == run.start + 1 and bool(_DECORATOR.match(rows[run.start].text))


def _take_decorators(rows: list[Row], runs: list[Run]) -> int:
    """Remove the decorators that end `runs`, and give the row of the first."""
    first = runs.pop().start
    while runs and _decorates(rows, runs[-1]):
        first = runs.pop().start
    return first


def _mistyped_class(rows: list[Row], head: int, stop: int) -> str | None:
    """The name in a line like `clas Tensor:`, if it is set apart and methods follow it."""
    row = rows[head]
    found = stop > head + 1 and row.gap > 1 and not row.name and _MISTYPED_CLASS.match(row.text)
    near = range(head + 1, min(stop, head + 50))
    return found[1] if found and any(is_method(rows, i) for i in near) else None
