"""One of a student's answers, and running it on new inputs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...course import Exercise, Gradient, Probe
from ...course.tasks.exercises import OwnRule, TaskExercise
from ...course.tasks.stamps import Stamp
from ...judging.cases import Case
from ...judging.codec import decode
from ...judging.inputs import Draw
from ...judging.observe import Target
from ...judging.results import Verdict
from ...running.accidents import MISFITS
from ...running.attempt import Attempt
from ...running.probing import Prober, Reply
from .code import Code
from .drawing import round_upstream
from .trace import Event, read_trace

_SECONDS = 2
_IMPORT_SECONDS = 20


class Hung(Exception):
    """The student's own code did not come back, so it is asked no more."""


class Run(NamedTuple):
    case: Case
    seen: Any
    trace: list[Event]


@dataclass
class Answer:
    """`prober` has the student's work loaded."""

    exercise: Exercise
    code: Code
    verdict: Verdict
    prober: Prober

    @cached_property
    def rule_probes(self) -> list[Gradient]:
        """Those that call the op itself, on ordinary arrays. Empty if it is no op."""
        plain = (p for p in self.exercise.code_probes if type(p) in (Gradient, OwnRule))
        return [probe for probe in plain if isinstance(probe, Gradient) and not probe.run]

    @property
    def is_task(self) -> bool:
        """A generated op. Its constants are not round, and its name does not say what it does."""
        return isinstance(self.exercise, TaskExercise)

    @cached_property
    def forward_is_given(self) -> bool:
        return self.usual(self.exercise.code_probes[0]).forward_is_given

    @property
    def standing(self) -> str:
        """How it did in grading, for the examiner. Another's task earns nothing, even so."""
        stamp = isinstance(self.exercise, TaskExercise) and Stamp.find(self.exercise.task.stamp)
        return f"{self._outcome} The task is that of '{stamp.owner}'." if stamp else self._outcome

    @property
    def _outcome(self) -> str:
        if self.verdict.passed:
            return "The code passed every probe."
        if self.verdict.blocked_by:
            return (
                f"It did not pass, and nor did {', '.join(self.verdict.blocked_by)}, which it uses."
            )
        return f"It did not pass. {self.verdict.message.partition(chr(10))[0][:300]}"

    def usual(self, probe: Probe) -> Case:
        return self.prober.truths.case(self.exercise, probe)

    def target(self, probe: Probe) -> Target:
        return self.exercise.target(self.exercise.skeleton.package, probe)

    def ask(self, probe: Probe, case: Case, **options: Any) -> Reply:
        """If that stops the worker, the next request has a new one."""
        if not (self.prober.worker.running or load(self.prober, self.exercise)):
            raise Hung
        seconds = _SECONDS * self.exercise.patience
        return self.prober.ask(self.exercise, probe, case, seconds, **options)

    def watch(self, probe: Probe, case: Case | None) -> Run | None:
        """None if the code raises."""
        if case is None:
            return None
        reply = self.ask(probe, case, watch=self.code.watching)
        try:
            if "stopped" in reply or reply.get("raised", {}).get("type") == "OutOfTime":
                raise Hung
            return Run(case, decode(reply["seen"]), read_trace(self.code, reply["trace"]))
        except MISFITS:
            return None

    def drawn(self, probe: Probe, draw: Draw) -> Case | None:
        """New inputs with no truth. None if the probe, or an op's forward pass, refuses them."""
        try:
            target, call = self.target(probe), probe.arguments(draw)
            if probe.asks_for != "backward":
                return Case(target, call)
            value = target.value(call) if self.forward_is_given else None
        except Exception:
            return None
        if value is None:
            own = self.watch(probe, Case(target, call, [np.zeros(0)]))
            if not (own and isinstance(value := own.seen.get("value"), np.ndarray)):
                return None
        return Case(target, call, [round_upstream(draw.rng, value.shape)], value=value)


def load(prober: Prober, exercise: Exercise) -> bool:
    """Whether the student's package could be imported."""
    prober.load(attempt := Attempt(exercise, _IMPORT_SECONDS))
    return attempt.failure is None
