"""Reading the marks that staff typed in formgrader, and writing gradkit's scores beside them.

This goes to the tables directly. Loading a submission through nbgrader's classes adds up the whole
class's grades for it, so a batch would take a time that grows with the square of its size.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from nbgrader import api
from nbgrader.utils import parse_utc
from sqlalchemy import Table, bindparam, or_, select

from ...errors import GradkitError
from ..written.sheets import Mark
from .entries import Cell, Entry, Typed
from .targets import EXTRA, Targets

_ASSIGNMENT, _NOTEBOOK, _CELL = (c.__table__ for c in (api.Assignment, api.Notebook, api.BaseCell))
_STUDENT, _GRADE, _COMMENT = (c.__table__ for c in (api.Student, api.Grade, api.Comment))
_SUBMISSION, _SUBMITTED = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__
_GRADE_CELL = api.GradeCell.__table__

Values = dict[str, Any]


class Scores:
    """One assignment's part of an open gradebook."""

    def __init__(self, gradebook: api.Gradebook, assignment: str) -> None:
        self.db = gradebook.db
        self.id = self.db.scalar(select(_ASSIGNMENT.c.id).filter_by(name=assignment))
        if self.id is None:
            raise GradkitError(
                f"The gradebook has no assignment '{assignment}'. Restore it from a backup, or "
                f"enter the assignment again with `gradkit release --amend`."
            )
        notebooks = select(_NOTEBOOK.c.name, _NOTEBOOK.c.id).filter_by(assignment_id=self.id)
        self.notebooks: dict[str, str] = dict(self.db.execute(notebooks).all())
        cells = select(_CELL.c.type, _NOTEBOOK.c.name, _CELL.c.name, _CELL.c.id).join(_NOTEBOOK)
        self.cells: dict[str, dict[Cell, str]] = defaultdict(dict)
        for kind, notebook, name, key in self.db.execute(cells.filter_by(assignment_id=self.id)):
            self.cells[kind][notebook, name] = key

    def typed(self) -> dict[str, Typed]:
        """What was entered by hand, for each student who has any of it."""
        found: dict[str, Typed] = defaultdict(Typed)
        for student, cell, score, extra in self._filled(_GRADE, "manual_score", "extra_credit"):
            found[student].marks[cell] = Mark(score)
            found[student].extra_credit += extra or 0
        for student, cell, comment in self._filled(_COMMENT, "manual_comment"):
            marks = found[student].marks
            marks[cell] = Mark(marks.get(cell, Mark()).score, comment)
        return dict(found)

    def typed_scores(self) -> dict[str, dict[str, tuple[float, float]]]:
        """By student and by its path, each typed score or credit, and what its cell is worth."""
        worth = dict(self.db.execute(select(_GRADE_CELL.c.id, _GRADE_CELL.c.max_score)).all())
        found: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
        for student, cell, score, extra in self._filled(_GRADE, "manual_score", "extra_credit"):
            path, points = "/".join(cell), worth.get(self.cells["GradeCell"].get(cell), 0)
            found[student] |= {} if score is None else {path: (score, points)}
            found[student] |= {path + EXTRA: (extra, points)} if extra else {}
        return dict(found)

    def write(self, entry: Entry) -> None:
        """Only the automatic columns are written, so nothing typed by hand is touched."""
        last, _, first = entry.name.partition(",")
        names = {"last_name": last or None, "first_name": first.replace(",", "").strip() or None}
        self._row(_STUDENT, {"id": entry.student}, names)
        submission = self._row(_SUBMISSION, {"assignment_id": self.id, "student_id": entry.student})
        if entry.time:
            self._update(_SUBMISSION, submission, {"timestamp": parse_utc(entry.time)})
        submitted = {}
        for name, key in self.notebooks.items():
            submitted[name] = self._row(
                _SUBMITTED, {"assignment_id": submission, "notebook_id": key}
            )
            values: Values = {"late_submission_penalty": entry.deductions.get(name, 0)}
            self._update(
                _SUBMITTED, submitted[name], values | ({"flagged": True} if entry.flagged else {})
            )
        grades = [
            (key, submitted[cell[0]], _grade(entry, cell))
            for cell, key in self.cells["GradeCell"].items()
        ]
        comments = [
            (key, submitted[cell[0]], {"auto_comment": entry.comments.get(cell)})
            for cell, key in self.cells["SolutionCell"].items()
        ]
        self._write_cells(_GRADE, grades)
        self._write_cells(_COMMENT, comments)

    def _filled(self, table: Table, *columns: str) -> Iterator[tuple[Any, ...]]:
        wanted = [table.c[name] for name in columns]
        query = (
            select(_SUBMISSION.c.student_id, table.c.cell_id, *wanted)
            .select_from(table.join(_SUBMITTED).join(_SUBMISSION))
            .where(_SUBMISSION.c.assignment_id == self.id, or_(*(c.is_not(None) for c in wanted)))
        )
        names = {key: cell for cells in self.cells.values() for cell, key in cells.items()}
        for student, key, *values in self.db.execute(query):
            yield student, names[key], *values

    def _row(self, table: Table, identity: Values, at_first: Values | None = None) -> str:
        """The id of a row, which is made if need be."""
        if (key := self.db.scalar(select(table.c.id).filter_by(**identity))) is None:
            key = self.db.execute(table.insert(), identity | (at_first or {})).inserted_primary_key[
                0
            ]
        return str(key)

    def _update(self, table: Table, key: str, values: Values) -> None:
        self.db.execute(table.update().where(table.c.id == key), values)

    def _write_cells(self, table: Table, rows: Iterable[tuple[str, str, Values]]) -> None:
        rows = list(rows)
        query = select(table.c.cell_id, table.c.id).where(
            table.c.cell_id.in_([cell for cell, _, _ in rows]),
            table.c.notebook_id.in_({notebook for _, notebook, _ in rows}),
        )
        known = dict(self.db.execute(query).all())
        if old := [values | {"key": known[cell]} for cell, _, values in rows if cell in known]:
            self.db.execute(table.update().where(table.c.id == bindparam("key")), old)
        if new := [v | {"cell_id": c, "notebook_id": n} for c, n, v in rows if c not in known]:
            self.db.execute(table.insert(), new)


def note_targets(gradebook: api.Gradebook, course: Path, assignment: str) -> None:
    """Keep what the typed scores are out of, before an amendment changes that."""
    if gradebook.db.scalar(select(_ASSIGNMENT.c.id).filter_by(name=assignment)):
        targets = Targets(course, assignment)
        targets.take_in(Scores(gradebook, assignment).typed_scores())
        targets.save()


def _grade(entry: Entry, cell: Cell) -> Values:
    return {"auto_score": entry.scores.get(cell, 0), "needs_manual_grade": cell in entry.waiting}
