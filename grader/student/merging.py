"""Merging a new version of a lesson with the student's copy of it."""

import re
from collections.abc import Sequence
from typing import Any

from ..source.cells import Notebook, answer_in, attempts, grade_id, source_of, text_id
from ..source.skeleton import Slot

Cell = dict[str, Any]

_KEPT = ("source", "attachments", "outputs", "execution_count")
_COMMENT = re.compile(r"#.*\S")


def merge_notebooks(mine: Notebook, fresh: Notebook, exercises: Sequence[Slot]) -> Notebook:
    """The fresh lesson with the student's answers, replies and own cells in their places.

    A lesson cell's id is a checksum of its text, so a cell whose id fits its text is the lesson's
    and can go. Any other was added or edited by the student, and stays.
    """
    merged = [dict(cell) for cell in fresh["cells"]]
    places = {_identity(cell): cell for cell in merged}
    following: dict[int, list[Cell]] = {}
    last: Cell | None = None
    for cell in mine["cells"]:
        twin = places.pop(_identity(cell), None)
        if twin is not None:
            last = twin
            if _is_the_students(cell, exercises) or source_of(cell) == source_of(twin):
                twin |= {key: cell[key] for key in _KEPT if key in cell}
            elif notes := _notes_in(cell, exercises, source_of(twin)):
                twin["source"] = _with_notes(source_of(twin), source_of(cell), notes)
        elif _is_the_students(cell, exercises) or _notes_in(cell, exercises):
            following.setdefault(id(last), []).append(cell)
    cells = following.get(id(None), [])
    for cell in merged:
        cells += [cell, *following.get(id(cell), [])]
    return fresh | {
        "cells": cells,
        "metadata": fresh.get("metadata", {}) | mine.get("metadata", {}),
    }


def _identity(cell: Cell) -> str:
    """What makes a cell the same cell in another version, even if its metadata was stripped."""
    if found := answer_in(cell):
        return f"answer to {found[0]}"
    if source_of(cell).startswith("score("):
        return source_of(cell).strip()
    return grade_id(cell) or source_of(cell)


def _is_the_students(cell: Cell, exercises: Sequence[Slot]) -> bool:
    if answer_in(cell):
        is_attempt = bool(attempts({"cells": [cell]}, exercises))
        return is_attempt or "NotImplementedError" not in source_of(cell)
    if grade_id(cell) == "setup" or source_of(cell).startswith("score("):
        return False
    return not grade_id(cell).startswith(text_id(source_of(cell)))


def _notes_in(cell: Cell, exercises: Sequence[Slot], twin: str = "") -> list[str]:
    """The comments that the student wrote in an exercise's cell."""
    if not (found := answer_in(cell)):
        return []
    given = [twin, *(e.skeleton.text(e.file) for e in exercises if e.symbol == found[0])]
    return [c for c in _COMMENT.findall(source_of(cell)) if not any(c in text for text in given)]


def _with_notes(fresh: str, mine: str, notes: list[str]) -> str:
    """They keep their places, unless something around them has changed."""
    is_same_code = _COMMENT.sub("", mine).split() == _COMMENT.sub("", fresh).split()
    if is_same_code and all(comment in mine for comment in _COMMENT.findall(fresh)):
        return mine
    return "\n".join([fresh, "", *notes])
