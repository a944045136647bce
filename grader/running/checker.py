"""The one checker behind the terminal, the notebooks, pytest, nbgrader and batch grading."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..course import Checkpoint, Exercise, Mistake, Probe, Syllabus
from ..course.capstone import Scored
from ..course.key import PUBLIC_SEED, AnswerKey, draw_for
from ..errors import GradkitError
from ..judging.cases import Case
from ..judging.codec import decode, encode
from ..judging.diagnosis import HINT_FOR
from ..judging.failure import Failure, show
from ..judging.results import Report, Verdict
from ..judging.shortcuts import reasons
from ..judging.sweeps import read_sweep, sweep_case
from ..source.work import Work
from . import accidents
from .attempt import Attempt
from .process import Limits, Worker

Reply = dict[str, Any]

_OUTPUT_LIMIT = 2000
_SHORTEST_IMPORT = 5  # Seconds. A tight limit for exercises must not fail a sound package.


class Checker:
    """Checks work against one syllabus, key and seed. Keep it: its truths are reused.

    Probes that the key has take their inputs from it, and the others from `seed`, which is the
    key's unless given. With `sweeps`, the evidence against an elementwise rule gets enough points
    to draw a curve, at the cost of one more call.
    """

    def __init__(
        self,
        syllabus: Syllabus,
        key: AnswerKey | None = None,
        seed: int | None = None,
        limits: Limits | None = None,
        sweeps: bool = False,
    ) -> None:
        self.syllabus = syllabus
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
        run = _WorkUnderCheck(self, work, worker, asked)
        with np.errstate(all="ignore"):
            verdicts = [run.verdict(exercise) for exercise in asked.values()]
        notes = list(dict.fromkeys(map(accidents.note, run.problems)))
        about = {reason: name for reason, name in run.review.items() if name}
        return Report(self.seed, verdicts, notes, list(run.review), about)

    def case(self, exercise: Exercise, probe: Probe) -> Case:
        name = (exercise.id, probe.label, None)
        if (case := self._cases.get(name)) is None:
            target = exercise.target(self.syllabus.skeleton.package, probe)
            if entry := self.key.entry(self.syllabus, exercise, probe):
                case = Case.from_entry(target, entry)
            else:
                case = probe.case(target, draw_for(exercise, probe, self.seed))
            self._cases[name] = case
        return case

    def small_case(self, exercise: Exercise, probe: Probe, longest: int) -> Case | None:
        """The probe with tiny inputs, which are public; None if it makes no sense that small."""
        name = (exercise.id, probe.label, longest)
        if name not in self._cases:
            draw = draw_for(exercise, probe, PUBLIC_SEED, longest)
            try:
                self._cases[name] = probe.case(self.case(exercise, probe).target, draw)
            except Exception:
                self._cases[name] = None
        return self._cases[name]

    def scored(self, exercise: Exercise, probe: Checkpoint, content: bytes | None) -> Scored:
        """The last score is kept, since a notebook asks about one checkpoint again and again."""
        if self._last_scored is None or self._last_scored[0] != (probe, content):
            held_out = self.key.entry(self.syllabus, exercise, probe)
            scored = probe.score(self.syllabus.skeleton.package, content, held_out)
            self._last_scored = (probe, content), scored
        return self._last_scored[1]


class _WorkUnderCheck:
    """One student's work in one worker. `review` gives each reason's exercise, if it has one."""

    def __init__(
        self, checker: Checker, work: Work, worker: Worker, asked: dict[str, Exercise]
    ) -> None:
        self.checker, self.work, self.worker, self.asked = checker, work, worker, asked
        self.syllabus = checker.syllabus
        self.problems: list[dict[str, Any]] = []
        self.review: dict[str, str | None] = {}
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
        self.syllabus.skeleton.package  # noqa: B018 (needed next, and the worker is still starting)
        sources, root = dict(self.work.sources), str(self.syllabus.root)
        request = {"do": "load", "syllabus": root, "sources": sources}
        reply = self.worker.ask(request, attempt.seconds)
        self._loaded = True
        if failure := self._read(reply, attempt):
            cause = f"The package could not be imported. {failure.cause}"
            self._fatal = replace(failure, cause=cause)
            self.review[cause] = None

    def _attempt(self, exercise: Exercise) -> Attempt:
        attempt = Attempt(exercise, self.checker.limits.seconds * exercise.patience)
        if not self._fatal and not (self._loaded and self.worker.running):
            self._load(exercise)
        if self._fatal:
            return replace(attempt, failure=self._fatal)
        plain = self._run_probes(attempt)
        if plain and exercise.id in self.asked and not attempt.is_stub:
            self._look_for_differencing(attempt, plain)
        if attempt.failure:
            if typo := self._typo(exercise):
                return replace(attempt, failure=typo, probe=None)
            attempt.failure = self._shrink(attempt, self._sweep(attempt, attempt.failure))
        return attempt

    def _run_probes(self, attempt: Attempt) -> Reply:
        """Record each probe's outcome, and return the worker's reply to the plain one."""
        exercise, remaining, plain = attempt.exercise, attempt.seconds, None
        for probe in exercise.code_probes:
            try:
                case = self.checker.case(exercise, probe)
                start = time.monotonic()
                reply = self._ask(exercise, probe, case, max(remaining, 0.1))
                remaining -= time.monotonic() - start
                plain = plain or reply
                failure = self._read(reply, attempt) or self._judge(probe, case, reply)
            except GradkitError:
                raise
            except Exception as error:
                failure = accidents.in_probe(self.syllabus.blame(error, exercise, probe))
            if failure and failure.is_probes_fault:
                reason = f'{exercise.id}: its probe "{probe.label}" failed: {failure.probe_error}.'
                self.review[reason] = exercise.id
            attempt.record(probe, failure)
            if attempt.is_worthless or not self.worker.running:
                break
        return plain or {}

    def _ask(self, exercise: Exercise, probe: Probe, case: Case, seconds: float) -> Reply:
        """The worker gets the inputs, and nothing of the truth."""
        if not self.worker.running:
            return {"stopped": "crash"}
        names = {"unit": self.syllabus.name_of(exercise.unit), "exercise": exercise.id}
        inputs = {"call": encode(case.call), "upstreams": encode(case.upstreams)}
        return self.worker.ask({"do": "probe", "probe": probe.label} | names | inputs, seconds)

    def _look_for_differencing(self, attempt: Attempt, plain: Reply) -> None:
        exercise, probe = attempt.exercise, attempt.exercise.probes[0]
        if exercise.kind != "backward":
            return
        case, passed = self.checker.case(exercise, probe), not attempt.is_worthless
        for reason in reasons.differencing(
            exercise,
            case,
            plain if passed and probe.smooth else None,
            self.work.sources,
            lambda case: self._ask(exercise, probe, case, attempt.seconds),
        ):
            self.review[reason] = exercise.id

    def _add_checkpoint(self, attempt: Attempt) -> None:
        """A checkpoint is scored even if the code that should have made it no longer runs."""
        exercise, probe = attempt.exercise, attempt.exercise.checkpoint
        if probe is None or attempt.is_stub:
            return
        scored = self.checker.scored(exercise, probe, self.work.checkpoint)
        if scored.credit and attempt.is_worthless:
            self.review[f"The checkpoint earns marks, although {exercise.id} does not run."] = None
        attempt.record_checkpoint(probe, scored)

    def _read(self, reply: Reply, attempt: Attempt) -> Failure | None:
        """What stopped the code. It shares the worker, so a reply can hold anything at all."""
        sources, exercise = self.work.sources, attempt.exercise
        try:
            if "stopped" in reply:
                return accidents.stopped(reply, sources, exercise.file, attempt.seconds)
            self._record(reply, attempt)
            if "raised" in reply:
                return accidents.raised(reply["raised"], sources, exercise)
            if "mistake" in reply:
                return _failure_of(Mistake(*reply["mistake"]))
            if "stale" in reply:
                advice = "its probes were edited while this ran, so run it again in a new process"
                return accidents.in_probe(f"{self.syllabus.locate(exercise)}: {advice}")
        except accidents.MISFITS:
            return self._unreadable()
        return None

    def _judge(self, probe: Probe, case: Case, reply: Reply) -> Failure | None:
        seen = None
        try:
            seen = decode(reply["seen"])
            return probe.judge(case, seen)
        except Mistake as mistake:
            return _failure_of(mistake)
        except accidents.MISFITS as error:
            if not (probe_error := self.syllabus.loader.describe(error)):
                return self._unreadable()
            cause = f"Your result does not have the form that the docstring describes: {show(seen)}"
            return Failure(cause, "shape", probe_error=probe_error)

    def _unreadable(self) -> Failure:
        self.worker.close()
        return Failure("Your code's result could not be read as arrays.", status="error")

    def _record(self, reply: Reply, attempt: Attempt) -> None:
        self.problems = [
            {key: problem[key] for key in ("file", "line", "owner", "message")}
            for problem in reply["problems"]
        ]
        for module, file, line in reply["borrowed"]:
            place = str(module)[:50], str(file)[:200], int(line)
            self.review |= reasons.borrowing(*place, self.work.sources, self.asked.values())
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
        evidence, exercise, probe = failure.evidence, attempt.exercise, attempt.probe
        if not (self.checker.sweeps and evidence and probe):
            return failure
        case = sweep_case(self.checker.case(exercise, probe), evidence)
        if case is None:
            return failure
        reply = self._ask(exercise, probe, case, min(attempt.seconds, 2))
        return replace(failure, evidence=replace(evidence, sweep=read_sweep(case, reply)))

    def _shrink(self, attempt: Attempt, failure: Failure) -> Failure:
        """The same mistake on the smallest inputs that show it."""
        exercise, probe = attempt.exercise, attempt.probe
        if not (probe and probe.shrinks and failure.code and failure.detail):
            return failure
        for longest in (2, 3):
            if (case := self.checker.small_case(exercise, probe, longest)) is None:
                continue
            reply = self._ask(exercise, probe, case, min(attempt.seconds, 2))
            small = self._read(reply, replace(attempt)) or self._judge(probe, case, reply)
            # Short axes are equally long, so a factor or an axis could get the wrong name.
            if small and (small.code, small.trait) == (failure.code, failure.trait):
                # A heat map should show the example in the message. A curve needs every point.
                is_curve = failure.evidence and failure.evidence.x is not None
                return replace(small, evidence=failure.evidence) if is_curve else small
        return failure

    def _blockers(self, attempt: Attempt) -> list[str]:
        """The failing exercises at the root of this one's failure."""
        failure = attempt.failure
        if failure is None or self._fatal or attempt.is_stub or failure.is_probes_fault:
            return []
        names = [*attempt.exercise.needs, *filter(None, [failure.origin])]
        # An exercise that is still being judged maps to None, and cannot block its own need.
        found = (self.syllabus.get(name) for name in names if self._verdicts.get(name, True))
        needs = [self.verdict(exercise) for exercise in found if exercise]
        roots = (need.blocked_by or [need.id] for need in needs if not need.passed)
        return list(dict.fromkeys(name for names in roots for name in names))


def _failure_of(mistake: Mistake) -> Failure:
    return Failure(str(mistake)[:1000], mistake.code if mistake.code in HINT_FOR else "value")
