"""Turning a lesson's Markdown into its notebook, with stubs, checks and nbgrader's metadata."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...course import Exercise
from ...errors import require
from ...source.cells import ANSWER, QUESTION, REPLY, TEST, cell_name, text_id
from .lessons import Lesson
from .skeleton import definition

Cell = dict[str, Any]

SETUP = """\
%load_ext grader
import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
from grader import check, debug, explain, hint, score, status, submit"""

_ABOUT_ONE = re.compile(r"""(?:check|debug|explain|hint|score)\(["']([\w.]+)["'].*\)""")

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def make_notebook(lesson: Lesson, skeleton: Mapping[str, str]) -> dict[str, bytes]:
    """The notebook and its images. `skeleton` holds the text of each file of `autograd/`."""
    lesson.check_names()
    written = _read(lesson)
    cells = [cell for source in written for cell in _expand(lesson, source, skeleton)]
    _require_each_cell_once(lesson, cells)
    text = notebook_text(cells, lesson.unit.id)
    images = (lesson.images(cell.source) for cell in written if cell.cell_type != "code")
    return {lesson.unit.notebook: text.encode()} | {n: c for i in images for n, c in i.items()}


def notebook_text(cells: list[Cell], unit: str) -> str:
    _assign_ids(cells)
    for cell in cells:
        cell["source"] = cell["source"].splitlines(keepends=True)
    metadata = _METADATA | {"gradkit": {"format": 1, "unit": unit}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def _read(lesson: Lesson) -> list[Any]:
    jupytext = require("jupytext", "instructor")
    try:
        return list(jupytext.reads(lesson.text, fmt="md").cells)
    except Exception as error:
        raise lesson.error(f"this is not Markdown that jupytext reads: {error}") from error


def _expand(lesson: Lesson, cell: Any, skeleton: Mapping[str, str]) -> Iterator[Cell]:
    source = cell.source.lstrip("\n").rstrip()
    written = lesson.syllabus.written(lesson.unit.name).exercises
    if cell.cell_type != "code":
        yield make_cell("markdown", lesson.told(source, skeleton))
        if question := cell.metadata.get("question"):
            if not re.fullmatch(r"[\w-]{1,50}", str(question), re.ASCII):
                raise lesson.error("name a question with letters, digits and hyphens.", question)
            yield make_cell("markdown", REPLY, f"{QUESTION}{question}", grade=True, solution=True)
    elif source == "%setup":
        yield make_cell("code", SETUP, "setup")
    elif source.startswith("%%exercise"):
        asked = next((e for e in written if source.split() == ["%%exercise", e.id]), None)
        if asked is None:
            names = ", ".join(exercise.id for exercise in written)
            problem = f"this cell should be just `%%exercise` and one of: {names}."
            raise lesson.error(problem, source)
        if asked in lesson.unit.exercises:
            yield from _exercise_cells(asked, skeleton)
        else:
            yield make_cell(
                "markdown", f"> `{asked.id}` is given in this course: it is already solved."
            )
    elif capstones := [e for e in lesson.unit.exercises if e.capstone and source == _test(e)]:
        yield scoring_cell(capstones[0])
    elif not ((about := _ABOUT_ONE.fullmatch(source)) and about[1] in lesson.syllabus.dropped):
        folded = {"metadata": {"jupyter": {"source_hidden": True}}}
        yield make_cell("code", source) | (folded if cell.metadata.get("folded") else {})


def _require_each_cell_once(lesson: Lesson, cells: list[Cell]) -> None:
    names = [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in cells]
    wanted = {"setup": "%setup"}
    for e in lesson.unit.exercises:
        wanted |= {cell_name(ANSWER, e.id): f"%%exercise {e.id}", cell_name(TEST, e.id): _test(e)}
    wanted |= {n: f'question="{n.removeprefix(QUESTION)}"' for n in names if n and n not in wanted}
    for name, text in wanted.items():
        if names.count(name) > 1:
            raise lesson.error(f"`{text}` is here more than once. Keep one.", text)
        if name not in names:
            raise lesson.error(f"the lesson needs a `python` fence that holds just `{text}`.")


def _exercise_cells(exercise: Exercise, skeleton: Mapping[str, str]) -> Iterator[Cell]:
    stub = definition(skeleton[exercise.file], exercise.symbol)
    yield make_cell(
        "code", f"%%exercise {exercise.id}\n{stub}", cell_name(ANSWER, exercise.id), solution=True
    )
    if not exercise.capstone:  # Its lesson places that cell, after the one that trains.
        yield scoring_cell(exercise)


def _test(exercise: Exercise) -> str:
    return f'score("{exercise.id}")'


def scoring_cell(exercise: Exercise) -> Cell:
    return make_cell(
        "code", _test(exercise), cell_name(TEST, exercise.id), grade=True, points=exercise.points
    )


def make_cell(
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
