"""Writing each student's files as their marks come, and the class's at the end."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...course.assignment import Assignment
from ..evidence import Collector, Evidence, Given
from ..grading.marks import Marks
from ..grading.register import Entry, register_text
from ..grading.store import Store, update
from .grades import grades_file, grades_row, number
from .pages import class_page, feedback_page
from .tally import Tally


class Publisher:
    """Keeps a few numbers and fingerprints for each student, and never their marks or code.

    Attributes:
        marking: the folder of the marking sheets, where the pictures in comments lie.
        changes: for each student whose published result changed, what did.
        with_pages: the students who have a feedback page.
        evidence: what hand-ins share, once the class is finished.
    """

    def __init__(
        self, store: Store, assignment: Assignment, course: Path | None, marking: Path | None
    ) -> None:
        self.store, self.assignment, self.marking = store, assignment, marking
        self.exercises = [exercise.id for exercise in assignment.exercises()]
        self.tally = Tally()
        self.changes: dict[str, list[str]] = {}
        self.with_pages: set[str] = set()
        self.evidence = Evidence()
        self._collector = Collector(Given(assignment, course))
        self._rows: dict[str, tuple[str, Entry]] = {}

    def add(self, marks: Marks, team: Sequence[Marks]) -> None:
        student, result = marks.student, marks.to_json()
        self.tally.add(marks)
        self._collector.add(marks.record, [s.student for s in marks.seat.mates or [marks.seat]])
        self._rows[student] = grades_row(marks, self.exercises), Entry.of(marks, team)
        if changes := list(_changes(self.store.published(student), result)):
            self.changes[student] = changes
        if marks.status == "missing":
            self.store.unpublish(student)
            return
        self.with_pages.add(student)
        update(
            self.store.feedback(student), feedback_page(marks, self.store.pictures, self.marking)
        )
        update(self.store.result(student), json.dumps(result, indent=1) + "\n")

    def finish(self, unread: Sequence[str]) -> None:
        rows = [self._rows[student] for student in sorted(self._rows, key=str.casefold)]
        update(self.store.people, register_text(entry for _, entry in rows))
        update(self.store.grades, grades_file((row for row, _ in rows), self.exercises))
        self.evidence = self._collector.finish(self.store.record)
        update(self.store.evidence, self.evidence.to_text())
        page = class_page(self.assignment, self.tally, self.store, unread, self.evidence)
        update(self.store.report, page)


def _changes(before: dict[str, Any] | None, after: dict[str, Any]) -> Iterator[str]:
    """`before` was read back, and may hold anything. It is written afresh in any case."""
    try:
        old = {entry["id"]: _standing(entry) for entry in before["exercises"]} if before else {}
        old |= {"total": _standing(before)} if before else {}
    except (LookupError, TypeError, ValueError):
        return
    for name, now in [*((entry["id"], entry) for entry in after["exercises"]), ("total", after)]:
        if old and (was := old.get(name, "not graded")) != _standing(now):
            yield f"{name}: {was} -> {_standing(now)}"


def _standing(entry: dict[str, Any]) -> str:
    return f"{number(entry['score'])}/{number(entry['max_score'])} {entry['status']}"
