"""Writing personal.ipynb for one set of tasks. Whatever else it holds goes to a shelf."""

import json
from collections.abc import Iterator
from pathlib import Path

from ..course import Syllabus
from ..course.freezing import NOTEBOOKS
from ..course.tasks import PERSONAL
from ..course.tasks.notebook import Cell, filled
from ..course.tasks.stamps import Stamp
from ..errors import GradkitError
from ..files import write_atomic
from ..source.cells import Notebook, answer_in, read_notebook, source_of
from .merging import merge_notebooks
from .servers import read_whole
from .shelf import Shelf

NOTEBOOK = f"{PERSONAL}.ipynb"


def write_notebook(path: Path, syllabus: Syllabus, shelf: Shelf) -> Iterator[str]:
    """With the student's cells from `path` and from the `shelf`. Yields what to tell them."""
    released = (syllabus.root / NOTEBOOKS / NOTEBOOK).read_bytes()
    tasks = [task for task in syllabus.tasks if task.unit == PERSONAL]
    fresh = filled(read_notebook(released, NOTEBOOK, outputs=True), tasks)
    try:
        shelved, mine = _read(shelf.folder / NOTEBOOK), _read(path)
    except GradkitError as error:
        yield f"{error} It was left as it is. To get a new one, move it away and run this again."
        return
    stamps = [stamp for cell in (mine["cells"] if mine else ()) if (stamp := _stamp_of(cell))]
    others = dict.fromkeys(stamp for stamp in stamps if not stamp.has_the_tasks_of(shelf.stamp))
    for stamp in others:
        yield Shelf(shelf.workspace, stamp).keep_notebook(path)
    exercises = syllabus.unit(PERSONAL).exercises
    merged = merge_notebooks(shelved, fresh, exercises) if shelved else fresh
    # If all its tasks are others', so are its notes.
    if mine and not (others and others.keys() >= set(stamps)):
        # An answer that is as it was handed out must not replace one from the shelf.
        untouched = {source_of(cell) for cell in fresh["cells"] if shelved and answer_in(cell)}
        cells = (cell for cell in mine["cells"] if source_of(cell) not in untouched)
        own = mine | {"cells": [cell for cell in cells if _stamp_of(cell) not in others]}
        merged = merge_notebooks(own, merged, exercises)
    if merged == shelved:
        write_atomic(path, (shelf.folder / NOTEBOOK).read_bytes())
    elif merged != mine:
        write_atomic(path, json.dumps(merged, indent=1) + "\n")
    if shelved:
        shelf.retire(NOTEBOOK)


def _read(path: Path) -> Notebook | None:
    return read_notebook(read_whole(path), str(path), outputs=True) if path.exists() else None


def _stamp_of(cell: Cell) -> Stamp | None:
    return Stamp.find(source_of(cell)) if answer_in(cell) else None
