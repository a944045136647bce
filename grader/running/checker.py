"""The one checker behind the terminal, the notebooks, pytest, nbgrader and batch grading."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..course import (
    Checkpoint,
    Exercise,
    Gradient,
    Kink,
    Probe,
    Property,
    all_exercises,
    find_exercise,
)
from ..course.capstone import Scored, score_checkpoint
from ..course.key import PUBLIC_SEED, AnswerKey, needs_key
from ..course.packages import pristine
from ..judging.cases import Case, draw_case
from ..judging.codec import decode
from ..judging.diagnosis import HINT_FOR
from ..judging.failure import Failure
from ..judging.outputs import judge_property, judge_reference
from ..judging.results import Report, Verdict
from ..judging.rules import judge_rule
from ..judging.shortcuts import reasons
from ..judging.sweeps import read_sweep, sweep_case
from ..source.work import Work
from . import accidents
from .attempt import Attempt
from .process import Limits, Worker

_OUTPUT_LIMIT = 2000
_SHORTEST_IMPORT = 5  # Seconds. A tight limit for exercises must not fail a sound package.


class Checker:
    """Recorder work against one key and seed. Keep it: the truths that it computes are reused.

    Probes judged by reference outputs take their inputs from `key`, and the others from `seed`,
    which is the key's unless given. With `sweeps`, the evidence against an elementwise rule gets
    enough points to draw a curve, at the cost of one more call.
    """

    def __init__(
        self,
        key: AnswerKey | None = None,
        seed: int | None = None,
        limits: Limits | None = None,
        sweeps: bool = False,
    ) -> None:
        self.key = key or AnswerKey()
        self.seed = self.key.seed if seed is None else seed
        self.limits = limits or Limits()
        self.sweeps = sweeps
        self._cases: dict[tuple[str, str, int | None], Case | None] = {}
        self._last_scored: tuple[tuple[Checkpoint, bytes | None], Scored] | None = None

    def check(
        self, work: Work, exercises: Iterable[Exercise], worker: Worker | None = None
    ) -> Report:
        """A verdict for each exercise. A `worker` that is passed in must serve one student only."""
        if worker is None:
            with Worker(self.limits) as worker:
                return self.check(work, exercises, worker)
        asked = {exercise.id: exercise for exercise in exercises}
        check = _Check(self, work, worker, asked)
        with np.errstate(all="ignore"):
            verdicts = [check.verdict(exercise) for exercise in asked.values()]
        notes = list(dict.fromkeys(map(accidents.note, check.problems)))
        return Report(self.seed, verdicts, notes, list(dict.fromkeys(check.review)))

    def case(self, exercise: Exercise, probe: Probe) -> Case:
        name = (exercise.id, probe.label, None)
        if (case := self._cases.get(name)) is None:
            keyed = needs_key(probe)
            case = (
                self.key.case(exercise, probe) if keyed else draw_case(exercise, probe, self.seed)
            )
            self._cases[name] = case
        return case

    def small_case(self, exercise: Exercise, probe: Probe, longest: int) -> Case | None:
        """The probe with tiny inputs, which are public; None if it makes no sense that small."""
        name = (exercise.id, probe.label, longest)
        if name not in self._cases:
            try:
                self._cases[name] = draw_case(exercise, probe, PUBLIC_SEED, longest)
            except Exception:
                self._cases[name] = None
        return self._cases[name]

    def scored(self, exercise: Exercise, probe: Checkpoint, content: bytes | None) -> Scored:
        """The last score is kept, since a notebook asks about one checkpoint again and again."""
        if self._last_scored is None or self._last_scored[0] != (probe, content):
            scored = score_checkpoint(probe, content, self.key.held_out(exercise, probe))
            self._last_scored = (probe, content), scored
        return self._last_scored[1]


class _Check:
    """One student's work in one worker."""

    def __init__(
        self, checker: Checker, work: Work, worker: Worker, asked: dict[str, Exercise]
    ) -> None:
        self.checker, self.work, self.worker, self.asked = checker, work, worker, asked
        self.problems: list[dict[str, Any]] = []
        self.review: list[str] = []
        self._verdicts: dict[str, Verdict | None] = {}
        self._loaded = False
        self._fatal: Failure | None = None

    def verdict(self, exercise: Exercise) -> Verdict:
        if (verdict := self._verdicts.setdefault(exercise.id, None)) is None:
            attempt = self._attempt(self.asked.get(exercise.id, exercise))
            self._add_checkpoint(attempt)
            verdict = self._verdicts[exercise.id] = attempt.verdict(self._blockers(attempt))
        return verdict

    def _load(self, exercise: Exercise) -> None:
        """Import the package in the worker. If that cannot be done, nothing can be checked."""
        attempt = Attempt(exercise, max(self.checker.limits.seconds, _SHORTEST_IMPORT))
        pristine()  # It is needed next, and the worker is probably still starting.
        reply = self.worker.ask({"do": "load", "sources": dict(self.work.sources)}, attempt.seconds)
        self._loaded = True
        if failure := self._interpret(reply, None, attempt):
            cause = f"The package could not be imported. {failure.cause}"
            self._fatal = replace(failure, cause=cause)
            self.review.append(cause)

    def _attempt(self, exercise: Exercise) -> Attempt:
        attempt = Attempt(exercise, self.checker.limits.seconds * exercise.patience)
        if not self._fatal and not (self._loaded and self.worker.running):
            self._load(exercise)
        if self._fatal:
            return replace(attempt, failure=self._fatal)
        plain = self._run_probes(attempt)
        if exercise.id in self.asked and not attempt.is_stub:
            self._look_for_differencing(attempt, plain)
        if attempt.failure:
            if typo := self._typo(exercise):
                return replace(attempt, failure=typo, probe=None)
            attempt.failure = self._shrink(attempt, self._sweep(attempt, attempt.failure))
        return attempt

    def _run_probes(self, attempt: Attempt) -> dict[str, Any]:
        """Record each probe's outcome, and return the worker's reply to the plain one."""
        remaining, plain = attempt.seconds, None
        for probe in attempt.exercise.code_probes:
            case = self.checker.case(attempt.exercise, probe)
            start = time.monotonic()
            reply = self.worker.ask(case.request, max(remaining, 0.1))
            remaining -= time.monotonic() - start
            plain = plain or reply
            attempt.record(probe, self._interpret(reply, case, attempt))
            if attempt.is_worthless or not self.worker.running:
                break
        return plain or {}

    def _look_for_differencing(self, attempt: Attempt, plain: dict[str, Any]) -> None:
        def ask(case: Case) -> dict[str, Any]:
            return self.worker.ask(case.request, attempt.seconds) if self.worker.running else {}

        case = self.checker.case(attempt.exercise, attempt.exercise.probes[0])
        passed = None if attempt.is_worthless else plain
        self.review += reasons.differencing(case, passed, self.work.sources, ask)

    def _add_checkpoint(self, attempt: Attempt) -> None:
        """A checkpoint is scored even if the code that should have made it no longer runs."""
        exercise, probe = attempt.exercise, attempt.exercise.checkpoint
        if probe is None or attempt.is_stub:
            return
        scored = self.checker.scored(exercise, probe, self.work.checkpoint)
        if scored.credit and attempt.is_worthless:
            self.review.append(f"The checkpoint earns marks, although {exercise.id} does not run.")
        attempt.record_checkpoint(probe, scored)

    def _interpret(
        self, reply: dict[str, Any], case: Case | None, attempt: Attempt
    ) -> Failure | None:
        """Judge a reply. Student code shares the worker, so a reply can hold anything at all."""
        sources, home = self.work.sources, attempt.exercise.file
        try:
            if "stopped" in reply:
                return accidents.stopped(reply, sources, home, attempt.seconds)
            self._record(reply, attempt)
            if "raised" in reply:
                return accidents.raised(reply["raised"], sources, home)
            if "mistake" in reply:
                cause, code = reply["mistake"]
                return Failure(str(cause)[:1000], code if code in HINT_FOR else "value")
            return _judge(case, decode(reply["seen"])) if case else None
        except (TypeError, ValueError, LookupError, AttributeError, RecursionError):
            self.worker.close()
            return Failure("Your code's result could not be read as arrays.", status="error")

    def _record(self, reply: dict[str, Any], attempt: Attempt) -> None:
        self.problems = [
            {key: problem[key] for key in ("file", "line", "owner", "message")}
            for problem in reply["problems"]
        ]
        for module, file, line in reply["borrowed"]:
            place = str(module)[:50], str(file)[:200], int(line)
            self.review += reasons.borrowing(*place, self.work.sources, self.asked.values())
        attempt.output = (attempt.output + reply["output"])[:_OUTPUT_LIMIT]
        file, line = reply.get("where") or ("", 0)
        if attempt.where is None and file in self.work.sources:
            attempt.where = (file, int(line))

    def _typo(self, exercise: Exercise) -> Failure | None:
        """What went wrong with this very definition when its file was loaded, if anything did."""
        owners = (exercise.symbol, exercise.symbol.partition(".")[0])
        for problem in self.problems:
            if problem["file"] == exercise.file and problem["owner"] in owners:
                return accidents.unloadable(problem, self.work.sources)
        return None

    def _sweep(self, attempt: Attempt, failure: Failure) -> Failure:
        """The failure with a sweep in its evidence, if one is wanted and can be had."""
        evidence, probe = failure.evidence, attempt.probe
        if not (self.checker.sweeps and evidence and probe and self.worker.running):
            return failure
        case = sweep_case(self.checker.case(attempt.exercise, probe), evidence)
        if case is None:
            return failure
        reply = self.worker.ask(case.request, min(attempt.seconds, 2))
        return replace(failure, evidence=replace(evidence, sweep=read_sweep(case, reply)))

    def _shrink(self, attempt: Attempt, failure: Failure) -> Failure:
        """The same mistake on the smallest inputs that show it."""
        probe = attempt.probe
        if not (isinstance(probe, Gradient | Kink) and failure.code and failure.detail):
            return failure
        for longest in (2, 3):
            case = self.checker.small_case(attempt.exercise, probe, longest)
            if case is None or not self.worker.running:
                continue
            reply = self.worker.ask(case.request, min(attempt.seconds, 2))
            small = self._interpret(reply, case, replace(attempt))
            if small and _is_same_mistake(small, failure):
                # A heat map should show the example in the message. A curve needs every point.
                is_curve = failure.evidence and failure.evidence.x is not None
                return replace(small, evidence=failure.evidence) if is_curve else small
        return failure

    def _blockers(self, attempt: Attempt) -> list[str]:
        """The failing exercises at the root of this one's failure."""
        if attempt.failure is None or self._fatal or attempt.is_stub:
            return []
        names = list(attempt.exercise.needs)
        reached = attempt.failure.origin
        if reached and any(exercise.id == reached for exercise in all_exercises()):
            names.append(reached)
        # An exercise that is still being judged maps to None, and cannot block its own need.
        needs = [self.verdict(find_exercise(n)) for n in names if self._verdicts.get(n, True)]
        roots = (need.blocked_by or [need.id] for need in needs if not need.passed)
        return list(dict.fromkeys(name for names in roots for name in names))


def _is_same_mistake(small: Failure, full: Failure) -> bool:
    """Short axes are equally long, so a factor or an axis could get the wrong name."""
    causes = {re.sub(r"\([\d, ]*\)", "a shape", failure.cause) for failure in (small, full)}
    return small.code == full.code and (full.code not in ("scale", "shape") or len(causes) == 1)


def _judge(case: Case, seen: Any) -> Failure | None:
    if case.upstreams:
        return judge_rule(case, seen)
    judge = judge_property if isinstance(case.probe, Property) else judge_reference
    return judge(case, seen)
