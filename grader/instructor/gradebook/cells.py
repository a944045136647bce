"""Entering an assignment's notebooks and cells in the gradebook.

nbgrader's own way refuses to change the cells once anyone has submitted, and commits as it goes.
An amendment needs neither. It deletes nothing: a cell that is gone stays, worth 0, so that the
notebooks of an earlier revision still autograde.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nbformat import NotebookNode, from_dict
from nbgrader import api, utils

from ...course.assignment import Assignment
from ...errors import GradkitError
from ...source.cells import roles_of


def register(
    gradebook: api.Gradebook,
    assignment: Assignment,
    notebooks: Mapping[str, NotebookNode],
    before: Assignment | None,
) -> None:
    """`before` is the revision that this one amends, if any."""
    entry = _entry(gradebook, assignment, before)
    if assignment.due != (before.due if before else None):  # Else formgrader's date stands.
        entry.duedate = utils.parse_utc(assignment.due)
    for name, notebook in notebooks.items():
        row = _named(entry.notebooks, name) or _add_notebook(gradebook, entry, name)
        row.kernelspec = json.dumps(notebook.metadata.kernelspec)
        for cell in notebook.cells:
            if "nbgrader" in cell.metadata:
                _enter_cell(gradebook, row, cell)
    present = {(name, cell.id) for name, notebook in notebooks.items() for cell in notebook.cells}
    for row in entry.notebooks:
        for cell in row.grade_cells:
            if (row.name, cell.name) not in present:
                _retire(gradebook, cell, _named(row.source_cells, cell.name))


def typed_for_other_points(
    gradebook: api.Gradebook, name: str, notebooks: Mapping[str, NotebookNode]
) -> Iterator[str]:
    """A warning for each cell that has marks typed by hand, and that `register` will reprice."""
    points = {
        (title, cell.id): roles_of(cell).get("points")
        for title, notebook in notebooks.items()
        for cell in notebook.cells
    }
    entry = gradebook.db.query(api.Assignment).filter_by(name=name).one_or_none()
    for cell in (cell for row in (entry.notebooks if entry else ()) for cell in row.grade_cells):
        now = points.get((cell.notebook.name, cell.name))
        if now and now != cell.max_score:
            typed = gradebook.db.query(api.Grade).filter_by(cell_id=cell.id)
            if students := sorted(g.student.id for g in typed.filter(api.Grade.manual_score > 0)):
                was = f"was worth {cell.max_score:g}" if cell.max_score else "is asked for again"
                yield (
                    f"Warning: {cell.name} {was}, and is now worth {now:g}. "
                    f"The marks typed for it in formgrader stay as they are, so look at them "
                    f"again: {', '.join(students)}."
                )


def _entry(
    gradebook: api.Gradebook, assignment: Assignment, before: Assignment | None
) -> api.Assignment:
    entry = gradebook.db.query(api.Assignment).filter_by(name=assignment.name).one_or_none()
    if entry is None:
        entry = api.Assignment(assignment.name, course_id=gradebook.course_id)
        gradebook.db.add(entry)
    elif before is None and entry.num_submissions:
        raise GradkitError(
            f"The gradebook already has submissions for '{assignment.name}'. Choose another name."
        )
    elif before is None:
        for notebook in entry.notebooks:
            _remove(gradebook, notebook)
        gradebook.db.expire(entry)
    return entry


def _named(rows: Iterable[Any], name: str) -> Any:
    return next((row for row in rows if row.name == name), None)


def _remove(gradebook: api.Gradebook, notebook: api.Notebook) -> None:
    """Forget a notebook of an assignment whose folders were deleted before anyone submitted."""
    cells = (notebook.grade_cells, notebook.solution_cells, notebook.task_cells)
    for row in (*(cell for kind in cells for cell in kind), *notebook.source_cells, notebook):
        gradebook.db.delete(row)
    gradebook.db.flush()


def _add_notebook(gradebook: api.Gradebook, entry: api.Assignment, name: str) -> api.Notebook:
    notebook = api.Notebook(name=name, assignment=entry)
    gradebook.db.add(notebook)
    for submission in entry.submissions:
        gradebook.db.add(api.SubmittedNotebook(notebook=notebook, assignment=submission))
    return notebook


def _enter_cell(gradebook: api.Gradebook, notebook: api.Notebook, cell: NotebookNode) -> None:
    name, roles, add = cell.id, cell.metadata.nbgrader, gradebook.db.add
    if roles.grade and (graded := _named(notebook.grade_cells, name)):
        _reprice(gradebook, graded, roles.points)
    elif roles.grade:
        worth = {"max_score": roles.points, "cell_type": cell.cell_type}
        add(graded := api.GradeCell(name=name, notebook=notebook, **worth))
        for submitted in notebook.submissions:
            add(api.Grade(cell=graded, notebook=submitted))
    if roles.solution and not _named(notebook.solution_cells, name):
        add(answered := api.SolutionCell(name=name, notebook=notebook))
        for submitted in notebook.submissions:
            add(api.Comment(cell=answered, notebook=submitted))
    source = _named(notebook.source_cells, name) or api.SourceCell(name=name, notebook=notebook)
    source.cell_type, source.source = cell.cell_type, cell.source
    source.locked, source.checksum = utils.is_locked(cell), roles.checksum
    add(source)


def _retire(gradebook: api.Gradebook, cell: api.GradeCell, source: api.SourceCell) -> None:
    """A checksum covers the points, and autograde refuses a notebook if it does not fit."""
    _reprice(gradebook, cell, 0)
    roles = {"grade_id": cell.name, "grade": True, "solution": not source.locked, "points": 0}
    twin = {"cell_type": source.cell_type, "source": source.source, "metadata": {"nbgrader": roles}}
    source.checksum = utils.compute_checksum(from_dict(twin))


def _reprice(gradebook: api.Gradebook, cell: api.GradeCell, points: float) -> None:
    """Automatic scores keep their share of the cell's worth. Marks typed by hand stay."""
    if cell.max_score and cell.max_score != points:
        grades = api.Grade.__table__
        scaled = grades.c.auto_score / cell.max_score * points
        gradebook.db.execute(
            grades.update().where(grades.c.cell_id == cell.id).values(auto_score=scaled)
        )
    cell.max_score = points
