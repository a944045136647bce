"""Fitting code and values into a question's share of the page, counted in rows of code."""

from collections.abc import Collection, Iterable, Sequence

from .code import Code
from .questions import Fact, Line, Question

# These two go with the sizes in style.css.
ROWS = 42
_WIDTH = 100

_GAP = 4


def whole(code: Code, rows: int, marked: int = 0) -> list[Line] | None:
    return _within(rows, _lines(code.lines, range(1, len(code.lines) + 1), marked))


def own_part(code: Code, rows: int, marked: int = 0) -> list[Line] | None:
    """All of the code if it fits, or else without the lines that were given."""
    return whole(code, rows, marked) or _within(rows, _lines(code.lines, code.own_lines, marked))


def leaves_room(code: Code, rows: int) -> bool:
    """Whether all that the student wrote can be printed, and some values under it."""
    return own_part(code, rows - 2) is not None


def around(code: Code, rows: int, marked: int, text: str | None = None) -> list[Line] | None:
    """As much as fits, nearest to the marked line. `text` is printed in place of that line."""
    texts = [text if text and n == marked else line for n, line in enumerate(code.lines, 1)]
    choices: list[Collection[int]] = [range(1, len(texts) + 1)]
    for reach in range(min(len(texts), 2 * rows), -1, -1):
        choices.append({1, marked, *(n for n in code.own_lines if abs(n - marked) <= reach)})
    fitting = (_within(rows, _lines(texts, kept, marked)) for kept in choices)
    return next(filter(None, fitting), None)


def height(question: Question) -> int:
    return _height(question.lines) + height_of(question.given)


def height_of(facts: Iterable[Fact]) -> int:
    """They stand side by side, and wrap as words do."""
    bands, used = [0], 0
    for name, value in facts:
        lines = value.split("\n")
        width = _length(name) + 3 + max(map(_length, lines)) + _GAP
        if used and used + width > _WIDTH:
            bands, used = [*bands, 0], 0
        bands[-1], used = max(bands[-1], len(lines) * -(-width // _WIDTH)), used + width
    return sum(bands)


def _lines(texts: Sequence[str], kept: Collection[int], marked: int) -> list[Line]:
    lines: list[Line] = []
    for number, text in enumerate(texts, 1):
        if number in kept:
            lines.append(Line(number, text, number == marked))
        elif not lines or lines[-1].number:
            lines.append(Line(0, text[: len(text) - len(text.lstrip())] + "…"))
    return lines


def _within(rows: int, lines: list[Line]) -> list[Line] | None:
    return lines if _height(lines) <= rows else None


def _height(lines: Iterable[Line]) -> int:
    return sum(-(-_length(line.text) // _WIDTH) for line in lines)


def _length(text: str) -> int:
    """A character outside ASCII may be printed twice as wide."""
    return sum(1 if character.isascii() else 2 for character in text)
