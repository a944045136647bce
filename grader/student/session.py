"""What a kernel remembers between cells: its workspace, verdicts, and a spare worker."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from ..course import Exercise, Syllabus
from ..judging.results import Report, Verdict
from ..running.checker import Checker, Watcher, ignore
from ..running.process import Worker
from ..source.work import Work
from .autograding import Autograding
from .following import explained
from .spare import Spare
from .troubles import note_troubles
from .workspace import Workspace


def under_nbgrader() -> bool:
    return bool(os.environ.get("NBGRADER_EXECUTION"))


class Session:
    def __init__(self, workspace: Workspace) -> None:
        self.autograding = Autograding.of(workspace)
        graded_as = self.autograding.assignment if self.autograding else None
        self.workspace = replace(workspace, graded_as=graded_as)
        self.checker = _checker(self.workspace.syllabus)
        self._fingerprint = ""
        self._verdicts: dict[str, Verdict] = {}
        self._scores: dict[tuple[str, str], float] = {}
        self._latest = Report(self.checker.seed, [])
        self._spare: Spare | None = None

    def check(self, exercises: Sequence[Exercise], watcher: Watcher = ignore) -> Report:
        if self.autograding:
            return replace(self._latest, exercises=list(map(self.autograding.verdict, exercises)))
        work, syllabus = self.workspace.work(), self.workspace.syllabus
        if syllabus is not self.checker.syllabus:  # An update has brought other probes.
            self.checker, self._verdicts, self._scores = _checker(syllabus), {}, {}
        if (fingerprint := work.fingerprint()) != self._fingerprint:
            self._fingerprint, self._verdicts = fingerprint, {}
        if unknown := [exercise for exercise in exercises if not self._knows(exercise)]:
            self._latest = explained(self._check(work, unknown, watcher), self.workspace, work)
            self._verdicts |= {verdict.id: verdict for verdict in self._latest.exercises}
            note_troubles(self.workspace, self._latest)
        notes = [*self.workspace.notes(), *self._latest.notes]
        return replace(
            self._latest, exercises=[self._verdicts[e.id] for e in exercises], notes=notes
        )

    def last_verdict(self, name: str) -> Verdict | None:
        """Even a timeout, if the work has not changed since."""
        is_current = self.workspace.work().fingerprint() == self._fingerprint
        return self._verdicts.get(name) if is_current and isinstance(name, str) else None

    def scores(self, work: Work, exercises: Sequence[Exercise]) -> list[float]:
        """The share of its points that each earns in `work`, which need not be in the files."""
        fingerprint = work.fingerprint()
        if unknown := [e for e in exercises if (fingerprint, e.id) not in self._scores]:
            self._check(work, [replace(exercise, points=1) for exercise in unknown])
        return [self._scores[fingerprint, exercise.id] for exercise in exercises]

    def search(self, verdict: Verdict) -> Verdict:
        """See `Checker.search`. The verdict is one of the last check, and is remembered."""
        work = self.workspace.work()
        if not verdict.is_open or under_nbgrader() or work.fingerprint() != self._fingerprint:
            return verdict
        with self._worker(work) as worker:
            self._verdicts[verdict.id] = searched = self.checker.search(work, verdict, worker)
        return searched

    def _check(self, work: Work, exercises: list[Exercise], watcher: Watcher = ignore) -> Report:
        with self._worker(work) as worker:
            report = self.checker.check(work, exercises, worker, watcher)
        fingerprint = work.fingerprint()
        for verdict in (verdict for verdict in report.exercises if verdict.max_score):
            self._scores[fingerprint, verdict.id] = round(verdict.score / verdict.max_score, 4)
        return report

    @contextmanager
    def _worker(self, work: Work) -> Iterator[Worker]:
        """One that nothing else has used. Under nbgrader, nobody is waiting for the next."""
        limits, syllabus = self.checker.limits, self.checker.syllabus
        spare, self._spare = self._spare, None
        with spare.take(syllabus) if spare else Worker(limits) as worker:
            yield worker
        if not under_nbgrader():
            with suppress(OSError):  # The next check meets the same error, and reports it.
                self._spare = Spare(limits, syllabus, work)

    def _knows(self, exercise: Exercise) -> bool:
        """A timeout may have been the machine's fault, so a student can try again."""
        verdict = self._verdicts.get(exercise.id)
        if verdict is None or verdict.max_score != exercise.points:
            return False
        causes = filter(None, (verdict, *map(self._verdicts.get, verdict.blocked_by)))
        return all(cause.status != "timeout" for cause in causes) or under_nbgrader()


def _checker(syllabus: Syllabus) -> Checker:
    return Checker(syllabus, sweeps=True, hasty=not under_nbgrader())
