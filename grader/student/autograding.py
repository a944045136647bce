"""What the test cells score under `nbgrader autograde`: the same as `gradkit grade` would."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..course import Exercise
from ..course.sealed import COURSE_VARIABLE, Sealed
from ..errors import GradkitError
from ..files import write_atomic
from ..judging.results import Verdict
from ..running.checker import Checker
from ..running.upgrading import check_any_revision
from ..source.cells import Notebook, fill_stubs, read_notebook
from .workspace import Workspace


class Autograding:
    """The work is read once, before any of the student's cells has run."""

    def __init__(self, workspace: Workspace, sealed: Sealed) -> None:
        syllabus = sealed.assignment.syllabus
        self.sealed, self.checker = sealed, Checker(syllabus, sealed.key)
        work = workspace.work()
        files = {**syllabus.skeleton.sources, **work.sources}
        sources, _ = fill_stubs(files, _notebooks(workspace), syllabus.skeleton.slots)
        self.work = sealed.prepare(replace(work, sources=sources))
        for file, text in self.work.sources.items():
            if text != work.sources.get(file):
                write_atomic(workspace.root / file, text)  # This is nbgrader's own copy.
        self._verdicts: dict[str, Verdict] = {}

    @staticmethod
    def of(workspace: Workspace) -> Autograding | None:
        course, name = os.environ.get(COURSE_VARIABLE), workspace.manifest.terms["name"]
        if os.environ.get("NBGRADER_EXECUTION") == "autograde" and course and name:
            return Autograding(workspace, Sealed.read(Path(course), name))
        return None

    def verdict(self, exercise: Exercise) -> Verdict:
        """A unit is checked all at once, in one worker."""
        asked = self.sealed.assignment.exercises()
        if exercise not in asked:
            message = "This is not graded in this assignment."
            return Verdict(exercise.id, exercise.unit, "todo", 0, 0, message=message)
        if exercise.id not in self._verdicts:
            unit = [other for other in asked if other.unit == exercise.unit]
            report = check_any_revision(self.checker, self.work, unit, self.sealed.given)
            self._verdicts |= {verdict.id: verdict for verdict in report.exercises}
        return self._verdicts[exercise.id]


def _notebooks(workspace: Workspace) -> Iterator[Notebook]:
    for path in workspace.notebooks():
        with suppress(GradkitError):
            yield read_notebook(path.read_bytes(), path.name)
