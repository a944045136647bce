"""Writing personal.ipynb for one set of tasks. Whatever else it holds goes to a shelf."""

import json
from collections.abc import Iterator
from contextlib import suppress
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
        shelved = [_read(waiting) for waiting in shelf.notebooks()]
        mine = _read(path) if path.exists() else None
    except GradkitError as error:
        yield f"{error} It was left as it is. To get a new one, move it away and run this again."
        return
    stamps = _stamps_in(mine) if mine else []
    others = [stamp for stamp in stamps if not stamp.has_the_tasks_of(shelf.stamp)]
    for stamp in others:
        yield Shelf(shelf.workspace, stamp).keep_notebook(path)
    # If all its tasks are others', so are its notes.
    copies = [*shelved, mine] if mine and not (others and others == stamps) else shelved
    if not copies and (last := _last(shelf)):
        copies = [last]
        yield f"{NOTEBOOK} is as it was when this last ran for these tasks, without any later edit."
    merged = _joined(copies, fresh, shelf.stamp, syllabus)
    if [merged] == shelved:
        write_atomic(path, shelf.notebooks()[0].read_bytes())
    elif merged != mine:
        write_atomic(path, json.dumps(merged, indent=1) + "\n")
    if list(map(source_of, merged["cells"])) != list(map(source_of, fresh["cells"])):
        write_atomic(shelf.last_notebook, path.read_bytes())
    if shelved[1:]:
        yield f"{NOTEBOOK} joins several copies. Each is kept as it was in `{shelf.place}`."
    shelf.retire_notebooks()


def has_other_tasks(path: Path, own: Stamp) -> bool:
    with suppress(GradkitError, OSError):
        return not all(stamp.has_the_tasks_of(own) for stamp in _stamps_in(_read(path)))
    return False


def _joined(copies: list[Notebook], fresh: Notebook, own: Stamp, syllabus: Syllabus) -> Notebook:
    """The notes of all, and the last answer to each task that is not as it was handed out."""
    merged, untouched = fresh, set[str]()
    for copy in copies:
        ours = (cell for cell in copy["cells"] if (_stamp_of(cell) or own).has_the_tasks_of(own))
        cells = (_stamped(cell, own) for cell in ours)
        kept = [cell for cell in cells if source_of(cell) not in untouched]
        merged = merge_notebooks(copy | {"cells": kept}, merged, syllabus.unit(PERSONAL).exercises)
        untouched = {source_of(cell) for cell in fresh["cells"] if answer_in(cell)}
    return merged


def _stamped(cell: Cell, own: Stamp) -> Cell:
    """Running a cell saves its comment too, so that must name the present team."""
    if (stamp := _stamp_of(cell)) and stamp != own:
        return cell | {"source": source_of(cell).replace(stamp.comment, own.comment)}
    return cell


def _last(shelf: Shelf) -> Notebook | None:
    with suppress(GradkitError, OSError):
        return _read(shelf.last_notebook)
    return None


def _read(path: Path) -> Notebook:
    return read_notebook(read_whole(path), str(path), outputs=True)


def _stamps_in(notebook: Notebook) -> list[Stamp]:
    return list(dict.fromkeys(filter(None, map(_stamp_of, notebook["cells"]))))


def _stamp_of(cell: Cell) -> Stamp | None:
    return Stamp.find(source_of(cell)) if answer_in(cell) else None
