"""Putting statements into a file's text, all in one pass."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from textwrap import indent

from .statements import Statement, last_named, statements

# The lines `start:stop` and the text that replaces them.
Edit = tuple[int, int, str]


def write_statements(text: str, given: str, parts: list[Statement], before: str = "") -> str:
    """Put each part in place of its namesake in `text`. New ones go above `before`, or last.

    A method whose class was deleted brings that class back from `given`, the skeleton's text.
    """
    parts = list({part.name or (part.code,): part for part in parts}.values())
    if outer := [part for part in parts if not part.is_member]:
        text = _write_outer(text, outer, before)
    methods = [part for part in parts if part.is_member]
    for owner in dict.fromkeys(method.owner for method in methods):
        if not last_named(text, owner) and (original := last_named(given, owner)):
            text = _appended(text, [original])
    return _edited(text, list(_method_edits(text, methods))) if methods else text


def is_docstring(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _write_outer(text: str, parts: list[Statement], before: str) -> str:
    pairs = list(_with_namesakes(text, parts))
    edits = [_replacing(old, part) for part, old in pairs if old and old.code != part.code]
    new = [part for part, old in pairs if not old]
    top = _after_imports(text)
    edits += [(top, top, part.code) for part in new if part.is_import]
    others = [part for part in new if not part.is_import]
    if anchor := last_named(text, before):
        edits += [(anchor.start, anchor.start, f"{part.code}\n\n") for part in others]
        return _edited(text, edits)
    return _appended(_edited(text, edits), sorted(others, key=lambda part: part.name == before))


def _with_namesakes(
    text: str, parts: list[Statement]
) -> Iterator[tuple[Statement, Statement | None]]:
    """Each part that the text lacks, and the statement that binds the same names there."""
    unnamed = {part.meaning for part in parts if not part.name}
    present, rivals = set(), defaultdict(list)
    for statement in (s for s in statements(text) if unnamed and not s.name):
        present.add(statement.meaning)
        if statement.binds and statement.meaning not in unnamed:
            rivals[statement.binds, statement.is_import].append(statement)
    for part in parts:
        if part.name:
            yield part, last_named(text, part.name)
        elif part.meaning not in present:
            present.add(part.meaning)
            same = rivals[part.binds, part.is_import]
            yield part, same.pop() if same else None


def _method_edits(text: str, methods: list[Statement]) -> Iterator[Edit]:
    margins = {s.owner: s.indent for s in statements(text) if s.is_member}
    for method in methods:
        if old := last_named(text, method.name or ""):
            if old.code != method.code:
                yield _replacing(old, method)
        elif owner := last_named(text, method.owner):
            margin = " " * margins.get(method.owner, 4)
            yield owner.stop, owner.stop, "\n" + indent(method.code, margin)


def _replacing(old: Statement, new: Statement) -> Edit:
    return old.start, old.stop, indent(new.code, " " * old.indent)


def _edited(text: str, edits: list[Edit]) -> str:
    lines, position = text.split("\n"), 0
    result: list[str] = []
    for start, stop, code in sorted(edits, key=lambda edit: edit[:2]):
        result += [*lines[position:start], code]
        position = max(position, stop)
    return "\n".join([*result, *lines[position:]])


def _appended(text: str, parts: list[Statement]) -> str:
    return "\n\n\n".join([text.rstrip(), *(part.code for part in parts)]) + "\n" if parts else text


def _after_imports(text: str) -> int:
    """The line after the docstring and imports that open a file."""
    line = 0
    for statement in statements(text):
        if not (statement.is_import or is_docstring(statement.node)):
            break
        line = statement.stop
    return line
