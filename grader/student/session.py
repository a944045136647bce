"""What a kernel remembers between cells: its workspace, and the verdicts on unchanged work."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..checking.assignment import COURSE_VARIABLE, Sealed
from ..checking.checker import Checker
from ..checking.results import Report, Verdict
from ..course import Exercise
from .workspace import Workspace


def under_nbgrader() -> bool:
    return bool(os.environ.get("NBGRADER_EXECUTION"))


class Session:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.sealed = _sealed(workspace)
        self.checker = Checker(self.sealed.key if self.sealed else None, sweeps=not self.sealed)
        self._fingerprint = ""
        self._verdicts: dict[str, Verdict] = {}
        self._latest = Report(self.checker.seed, [])

    def check(self, exercises: Sequence[Exercise]) -> Report:
        work = self.workspace.work()
        if self.sealed:
            work = self.sealed.prepare(work)
            exercises = [self.sealed.assignment.priced(exercise) for exercise in exercises]
        if work.fingerprint() != self._fingerprint:
            self._fingerprint, self._verdicts = work.fingerprint(), {}
        if unknown := [exercise for exercise in exercises if not self._knows(exercise)]:
            self._latest = self.checker.check(work, unknown)
            self._verdicts |= {verdict.id: verdict for verdict in self._latest.exercises}
        return replace(self._latest, exercises=[self._verdicts[e.id] for e in exercises])

    def _knows(self, exercise: Exercise) -> bool:
        """A timeout may have been the machine's fault, so a student can try again."""
        verdict = self._verdicts.get(exercise.id)
        if verdict is None or verdict.max_score != exercise.points:
            return False
        return verdict.status != "timeout" or under_nbgrader()


def _sealed(workspace: Workspace) -> Sealed | None:
    course, name = os.environ.get(COURSE_VARIABLE), workspace.assignment.name
    autograding = os.environ.get("NBGRADER_EXECUTION") == "autograde"
    return Sealed.read(Path(course), name) if autograding and course and name else None
