"""Turning a lesson's Markdown into its notebook, with stubs, checks and nbgrader's metadata."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...course import Exercise, Unit
from ...errors import GradkitError, require
from ...source.cells import text_id
from .skeleton import definition

Cell = dict[str, Any]

SETUP = """\
%load_ext grader
import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
from grader import check, hint, score, status, submit"""

REPLY = "YOUR ANSWER HERE"

# How the names of the cells that nbgrader knows begin.
ANSWER, TEST, QUESTION = "answer-", "test-", "question-"

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def make_notebook(unit: Unit, lesson: str, skeleton: Mapping[str, str]) -> str:
    """The notebook's JSON. `skeleton` holds the text of each file of `autograd/`."""
    written = require("jupytext", "instructor").reads(lesson, fmt="md").cells
    cells = [cell for source in written for cell in _expand(unit, source, skeleton)]
    asked = [cell["source"].split()[1] for cell in cells if cell["source"].startswith("%%exercise")]
    if sorted(asked) != sorted(exercise.id for exercise in unit.exercises):
        odd = set(asked) ^ {exercise.id for exercise in unit.exercises}
        raise GradkitError(
            f"lessons/{unit.name}.md needs exactly one %%exercise cell for each exercise of its "
            f"unit. Look at: {', '.join(sorted(odd)) or 'the repeated one'}."
        )
    _require_test_cells(unit, cells)
    _assign_ids(cells)
    for cell in cells:
        cell["source"] = cell["source"].splitlines(keepends=True)
    metadata = _METADATA | {"gradkit": {"format": 1, "unit": unit.id}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def cell_name(role: str, exercise: str) -> str:
    return role + exercise.replace(".", "-")


def _expand(unit: Unit, cell: Any, skeleton: Mapping[str, str]) -> Iterator[Cell]:
    source = cell.source.strip("\n")
    if cell.cell_type != "code":
        yield _cell("markdown", _with_listings(unit, source, skeleton))
        if question := cell.metadata.get("question"):
            yield _cell("markdown", REPLY, f"{QUESTION}{question}", grade=True, solution=True)
    elif source == "%setup":
        yield _cell("code", SETUP, "setup")
    elif source.startswith("%%exercise"):
        yield from _exercise_cells(_asked_for(unit, source), skeleton)
    elif capstones := [e for e in unit.exercises if e.capstone and source == _test(e)]:
        yield _test_cell(capstones[0])
    else:
        yield _cell("code", source)


def _asked_for(unit: Unit, source: str) -> Exercise:
    for exercise in unit.exercises:
        if source.split() == ["%%exercise", exercise.id]:
            return exercise
    raise GradkitError(
        f"lessons/{unit.name}.md: the cell `{source[:60]}` should be one line, "
        "`%%exercise` and the id of one of the unit's exercises."
    )


def _exercise_cells(exercise: Exercise, skeleton: Mapping[str, str]) -> Iterator[Cell]:
    stub = definition(skeleton[exercise.file], exercise.symbol)
    yield _cell(
        "code", f"%%exercise {exercise.id}\n{stub}", cell_name(ANSWER, exercise.id), solution=True
    )
    if not exercise.capstone:  # Its lesson places that cell, after the one that trains.
        yield _test_cell(exercise)


def _test(exercise: Exercise) -> str:
    return f'score("{exercise.id}")'


def _test_cell(exercise: Exercise) -> Cell:
    return _cell(
        "code", _test(exercise), cell_name(TEST, exercise.id), grade=True, points=exercise.points
    )


def _require_test_cells(unit: Unit, cells: list[Cell]) -> None:
    sources = [cell["source"] for cell in cells]
    for exercise in unit.exercises:
        if exercise.capstone and sources.count(_test(exercise)) != 1:
            raise GradkitError(
                f"lessons/{unit.name}.md needs exactly one cell of just `{_test(exercise)}`, "
                "after the cell that saves the checkpoint."
            )


def _with_listings(unit: Unit, markdown: str, skeleton: Mapping[str, str]) -> str:
    """Replace each `{{source FILE SYMBOL}}` by that definition, so a listing cannot go stale."""

    def listing(match: re.Match[str]) -> str:
        try:
            return f"```python\n{definition(skeleton[match[1]], match[2])}\n```"
        except LookupError:
            raise GradkitError(f"lessons/{unit.name}.md: {match[0]} names nothing.") from None

    return re.sub(r"\{\{source (\S+) (\S+)\}\}", listing, markdown)


def _cell(
    kind: str,
    source: str,
    grade_id: str = "",
    grade: bool = False,
    solution: bool = False,
    points: float = 0,
) -> Cell:
    cell: Cell = {"cell_type": kind, "metadata": {}, "source": source}
    if kind == "code":
        cell |= {"execution_count": None, "outputs": []}
    if grade_id:
        roles = {"grade": grade, "solution": solution, "locked": not solution, "task": False}
        marks = {"points": points} if grade else {}
        cell["metadata"]["nbgrader"] = {"grade_id": grade_id, "schema_version": 3} | roles | marks
    return cell


def _assign_ids(cells: list[Cell]) -> None:
    """Ids that stay the same from one build to the next."""
    taken = set()
    for cell in cells:
        name = cell["metadata"].get("nbgrader", {}).get("grade_id")
        name = name or text_id(cell["source"])
        while name in taken:
            name += "-"
        taken.add(name)
        cell["id"] = name
