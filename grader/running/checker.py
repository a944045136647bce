"""The one checker behind the terminal, the notebooks, pytest, nbgrader and batch grading."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from ..course import Exercise, Syllabus
from ..course.key import AnswerKey
from ..judging.causes.cause import Cause
from ..judging.results import Report, Verdict
from ..source.work import Work
from . import accidents
from .attempt import Attempt
from .confirming import BRIEF, Confirmer
from .probing import Prober
from .process import Limits, PastDeadline, Worker
from .truths import Truths

_NOT_CHECKED = "Not checked: the time for the whole submission ran out first."
# The share of its time for an exercise that will probably hang where another has.
_GLANCE = 0.05

# Called often, with how many exercises are done, out of how many, and the one in hand.
Watcher = Callable[[int, int, str], None]


def ignore(done: int, total: int, name: str) -> None:
    """The watcher of a check that nobody is waiting for."""


class Checker(Truths):
    """Checks work against one syllabus, key and seed. Keep it: its truths are reused.

    `seed` is the key's unless given. With `sweeps`, the evidence against an elementwise rule gets
    enough points to draw a curve, at the cost of one more call. Without `evidence`, none is kept.
    A `hasty` one does not wait twice for the same endless loop, so it is not for marks.
    """

    def __init__(
        self,
        syllabus: Syllabus,
        key: AnswerKey | None = None,
        seed: int | None = None,
        limits: Limits | None = None,
        sweeps: bool = False,
        evidence: bool = True,
        hasty: bool = False,
    ) -> None:
        key = key or AnswerKey()
        super().__init__(syllabus, key, key.seed if seed is None else seed)
        self.limits = limits or Limits()
        self.sweeps, self.evidence, self.hasty = sweeps, evidence, hasty

    def check(
        self,
        work: Work,
        exercises: Iterable[Exercise],
        worker: Worker | None = None,
        watcher: Watcher = ignore,
    ) -> Report:
        """A verdict for each exercise.

        A `worker` that is passed in must serve one student only, and for a mark it must be new:
        importing the package again does not undo all that an earlier check did to it.
        """
        if worker is None:
            with Worker(self.limits) as worker:
                return self.check(work, exercises, worker, watcher)
        asked = {exercise.id: exercise for exercise in exercises}
        try:
            with np.errstate(all="ignore"):
                return _WorkUnderCheck(self, work, worker, asked).report(watcher)
        finally:
            worker.on_wait = lambda: None

    def accepts(self, work: Work, exercise: Exercise, worker: Worker) -> bool:
        """Whether trusted code passes. This stops at a failure, and does not look into it."""
        prober, attempt = Prober(self, work, worker, {}), Attempt(exercise, self.limits.seconds)
        prober.load(attempt)
        with np.errstate(all="ignore"):
            prober.run(attempt, until_failure=True)
        return attempt.failure is None

    def search(
        self, work: Work, verdict: Verdict, worker: Worker | None = None, seconds: float = 1.6
    ) -> Verdict:
        """An open verdict with the place at which one small edit would mend it, if there is one.

        This changes no mark, and gives up after `seconds`.
        """
        if not verdict.is_open:
            return verdict
        from .searching import search

        if worker is None:
            with Worker(self.limits) as worker:
                return self.search(work, verdict, worker, seconds)
        with np.errstate(all="ignore"):
            return search(Prober(self, work, worker, {}), verdict, seconds)


class _WorkUnderCheck:
    """From attempts to verdicts. `review` gives each reason's exercise, if it has one."""

    def __init__(
        self, checker: Checker, work: Work, worker: Worker, asked: dict[str, Exercise]
    ) -> None:
        self.checker, self.work, self.asked = checker, work, asked
        self.prober = Prober(checker, work, worker, asked)
        self.confirmer = Confirmer(self.prober, checker.limits.seconds)
        self.review: dict[str, str | None] = {}
        self._attempts: dict[str, Attempt] = {}
        self._verdicts: dict[str, Verdict | None] = {}
        self._unchecked: set[str] = set()
        self._hung: dict[str, Hashable] = {}

    def report(self, watcher: Watcher) -> Report:
        if self.checker.limits.deadline is not None:
            self._take_quick_ones_first()
        verdicts: list[Verdict] = []
        for name, exercise in self.asked.items():
            self.prober.worker.on_wait = tell = partial(
                watcher, len(verdicts), len(self.asked), name
            )
            tell()
            verdicts.append(self.verdict(exercise))
        notes = list(dict.fromkeys(map(accidents.note, self.prober.problems)))
        review = self.confirmer.review | self.review | dict(self._doubts(verdicts))
        about = {reason: name for reason, name in review.items() if name}
        return Report(self.checker.seed, verdicts, notes, list(review), about)

    def verdict(self, exercise: Exercise) -> Verdict:
        if (verdict := self._verdicts.setdefault(exercise.id, None)) is None:
            exercise = self.asked.get(exercise.id, exercise)
            try:
                verdict = self._judged(exercise)
            except PastDeadline:
                self._unchecked.add(exercise.id)
                verdict = replace(_todo(exercise, _NOT_CHECKED), unsettled=True)
            self._verdicts[exercise.id] = verdict
        return verdict

    def _judged(self, exercise: Exercise) -> Verdict:
        if exercise.waits_for:
            return _todo(exercise, exercise.waits_for)
        return self._conclude(self._attempts.get(exercise.id) or self._attempt(exercise))

    def _take_quick_ones_first(self) -> None:
        """So that endless loops do not use up the time of the answers that come after them."""
        with suppress(PastDeadline):
            for exercise in (e for e in self.asked.values() if not e.waits_for):
                if (attempt := self._attempt(exercise, BRIEF)).stopped is None:
                    self._attempts[exercise.id] = attempt

    def _attempt(self, exercise: Exercise, share: float = 1) -> Attempt:
        attempt = self._glance(exercise) or self.confirmer.attempt(exercise, share)
        if self.checker.hasty and attempt.failure and attempt.failure.status == "timeout":
            self._hung[exercise.id] = attempt.failure.trait
        if attempt.failure and not self.confirmer.fatal:
            self._explain(attempt)
        self.prober.listen(attempt)
        if attempt.failure and not self.checker.evidence:
            attempt.failure = replace(attempt.failure, evidence=None)
        return attempt

    def _glance(self, exercise: Exercise) -> Attempt | None:
        """A short attempt, if that finds it in the very function in which a need has hung."""
        if not (places := {self._hung.get(name) for name in exercise.needs} - {None}):
            return None
        attempt = self.confirmer.attempt(exercise, _GLANCE)
        is_there = (
            attempt.stopped == "timeout" and attempt.failure and attempt.failure.trait in places
        )
        return replace(attempt, doubtful=0) if is_there else None

    def _explain(self, attempt: Attempt) -> None:
        if typo := self.prober.typo(attempt.exercise):
            attempt.failure, attempt.probe = typo, None
        elif not attempt.is_stub:
            from .explaining import Explainer  # A right answer never needs all that.

            needs = (self._verdicts.get(name) for name in attempt.exercise.needs)
            is_blocked = any(need and not need.passed for need in needs)
            with suppress(PastDeadline):
                Explainer(self.prober, attempt).explain(self.checker.sweeps, not is_blocked)

    def _conclude(self, attempt: Attempt) -> Verdict:
        self.review |= attempt.review
        self._add_checkpoint(attempt)
        blockers = self._blockers(attempt)
        if attempt.failure and attempt.failure.status == "timeout" and not blockers:
            attempt.cause = self._slow_needs(attempt.exercise)
        return attempt.verdict(blockers)

    def _slow_needs(self, exercise: Exercise) -> Cause | None:
        needs = (e for e in self.checker.syllabus.with_needs([exercise]) if e != exercise)
        advised = [self.verdict(need) for need in needs if need.advisories]
        if not (slow := " and ".join(v.id for v in advised if v.passed and v.message)):
            return None
        return Cause(f"This runs your {slow}, which is right but very slow. Speed that up first.")

    def _doubts(self, verdicts: list[Verdict]) -> Iterator[tuple[str, str | None]]:
        """Marks that may have been lost to the machine."""
        for name in (v.id for v in verdicts if v.unsettled and v.id not in self._unchecked):
            if not self.confirmer.fatal:
                reason = (
                    f"{name}: it was stopped twice, and the machine may be to blame. Unless its "
                    "code waits or fills the memory, grade it again when the machine is quiet."
                )
                yield reason, name
        if names := ", ".join(name for name in self.asked if name in self._unchecked):
            reason = "The time for the whole submission ran out. Not checked, and so given 0"
            yield f"{reason}: {names}.", None

    def _add_checkpoint(self, attempt: Attempt) -> None:
        """A checkpoint is scored even if the code that should have made it no longer runs."""
        exercise, probe = attempt.exercise, attempt.exercise.checkpoint
        if probe is None or attempt.is_stub:
            return
        scored = self.checker.scored(exercise, probe, self.work.checkpoint)
        if scored.credit and attempt.is_worthless:
            self.review[f"The checkpoint earns marks, although {exercise.id} does not run."] = None
        attempt.record_checkpoint(probe, scored)

    def _blockers(self, attempt: Attempt) -> list[str]:
        """The failing exercises at the root of this one's failure."""
        failure = attempt.failure
        if failure is None or self.confirmer.fatal or attempt.is_stub or failure.is_probes_fault:
            return []
        names = [*attempt.exercise.needs, *filter(None, [failure.origin])]
        # An exercise that is still being judged maps to None, and cannot block its own need.
        syllabus = self.checker.syllabus
        found = (syllabus.get(name) for name in names if self._verdicts.get(name, True))
        needs = [self.verdict(exercise) for exercise in found if exercise]
        failing = (need for need in needs if not need.passed and need.id not in self._unchecked)
        roots = (need.blocked_by or [need.id] for need in failing)
        return list(dict.fromkeys(name for names in roots for name in names))


def _todo(exercise: Exercise, message: str) -> Verdict:
    verdict = Verdict(exercise.id, exercise.unit, "todo", 0, exercise.points, file=exercise.file)
    return replace(verdict, message=message, extra=exercise.extra)
