"""Writing each student's files as their marks come, and the class's at the end."""

import json
from collections.abc import Iterator
from typing import Any

from ...course.assignment import Assignment
from ..grading.marks import Marks
from ..grading.store import Store, update
from .grades import grades_file, grades_row, number
from .pages import class_page, feedback_page
from .tally import Tally


class Publisher:
    """Keeps a few numbers for each student, and never their marks or code.

    Attributes:
        changes: for each student whose published result changed, what did.
    """

    def __init__(self, store: Store, assignment: Assignment) -> None:
        self.store, self.assignment = store, assignment
        self.exercises = [exercise.id for exercise in assignment.exercises()]
        self.tally = Tally()
        self.changes: dict[str, list[str]] = {}
        self._rows: dict[str, str] = {}

    def add(self, marks: Marks) -> None:
        student, result = marks.student, marks.to_json()
        self.tally.add(marks)
        self._rows[student] = grades_row(marks, self.exercises)
        if changes := list(_changes(self.store.published(student), result)):
            self.changes[student] = changes
        if marks.status == "missing":
            self.store.unpublish(student)
            return
        update(self.store.feedback(student), feedback_page(marks))
        update(self.store.result(student), json.dumps(result, indent=1) + "\n")

    def finish(self) -> None:
        rows = (self._rows[student] for student in sorted(self._rows, key=str.casefold))
        update(self.store.grades, grades_file(rows, self.exercises))
        update(self.store.report, class_page(self.assignment, self.tally))


def _changes(before: dict[str, Any] | None, after: dict[str, Any]) -> Iterator[str]:
    if before is None:
        return
    old = {entry["id"]: entry for entry in before.get("exercises", [])}
    pairs = [(entry["id"], old.get(entry["id"]), entry) for entry in after["exercises"]]
    for name, was, now in [*pairs, ("total", before, after)]:
        if _standing(was) != _standing(now):
            yield f"{name}: {_standing(was)} -> {_standing(now)}"


def _standing(entry: dict[str, Any] | None) -> str:
    if not entry or not {"score", "max_score", "status"} <= entry.keys():
        return "not graded"
    return f"{number(entry['score'])}/{number(entry['max_score'])} {entry['status']}"
