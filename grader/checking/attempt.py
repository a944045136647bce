"""The probes of one exercise as they are run, and the verdict that they add up to."""

from dataclasses import dataclass, field
from textwrap import indent

from ..course import Exercise, Probe
from .diagnosis import HINT_FOR
from .failure import Failure
from .results import Status, Verdict


@dataclass
class Attempt:
    """One exercise being checked.

    Attributes:
        seconds: the time limit for all probes together.
        failure: the first, with its `probe`.
        where: the file and line at which the rule or function starts.
    """

    exercise: Exercise
    seconds: float
    probes: dict[str, bool] = field(default_factory=dict)
    failure: Failure | None = None
    probe: Probe | None = None
    where: tuple[str, int] | None = None
    output: str = ""

    def record(self, probe: Probe, failure: Failure | None) -> None:
        self.probes[probe.label] = failure is None
        if failure and (self.failure is None or failure.code == "forward-changed"):
            self.failure, self.probe = failure, probe

    @property
    def is_worthless(self) -> bool:
        """Nothing is earned without the plain probe, or with an altered forward pass."""
        altered = self.failure is not None and self.failure.code == "forward-changed"
        return altered or not self.probes.get("plain")

    @property
    def is_stub(self) -> bool:
        reached = self.failure.origin if self.failure else None
        return reached == self.exercise.symbol and not self.probes.get("plain")

    def verdict(self, blocked_by: list[str]) -> Verdict:
        exercise, failure = self.exercise, self.failure
        share = 0 if self.is_worthless else sum(self.probes.values()) / len(exercise.probes)
        file, line = (failure and failure.where) or self.where or (exercise.file, None)
        status = self._status(blocked_by)
        return Verdict(
            id=exercise.id,
            unit=exercise.unit,
            status=status,
            score=round(exercise.points * share, 6),
            max_score=exercise.points,
            diagnosis=failure.code if failure else None,
            probe=self.probe.label if self.probe and status != "todo" else None,
            blocked_by=blocked_by,
            message=self._message(failure, blocked_by) if failure else "",
            file=file,
            line=line,
            probes=self.probes,
            hint=self._hint(failure) if failure and not blocked_by else None,
            output=self.output,
            evidence=failure.evidence if failure else None,
        )

    def _status(self, blocked_by: list[str]) -> Status:
        if self.failure is None:
            return "passed"
        if self.is_stub:
            return "todo"
        return "blocked" if blocked_by else self.failure.status

    def _hint(self, failure: Failure) -> int:
        if "shape" in failure.cause and failure.status == "error":
            return HINT_FOR["shape"]
        return HINT_FOR.get(failure.code or "", 1)

    def _message(self, failure: Failure, blocked_by: list[str]) -> str:
        if self.is_stub:
            return "Not written yet: replace `raise NotImplementedError` with your answer."
        sentences = [failure.cause, *self._circumstances()]
        if blocked_by:
            names = " and ".join(blocked_by)
            verb = "does" if len(blocked_by) == 1 else "do"
            waiting = f"This needs {names}, which {verb} not pass yet. Start there."
            if failure.origin:
                return waiting
            sentences = [waiting, "As things stand:", failure.cause[0].lower() + failure.cause[1:]]
        return "\n\n".join(filter(None, [" ".join(sentences), indent(failure.detail, "    ")]))

    def _circumstances(self) -> list[str]:
        """Which probe failed, and its advice."""
        probe = self.probe
        if probe is None:
            return []
        if probe.until:
            when = f'Right until {probe.until} (probe "{probe.label}").'
        elif probe.label == "plain":
            when = ""
        else:
            when = f'Right in the plain case, but not on the probe "{probe.label}".'
        return [sentence for sentence in (when, probe.advice) if sentence]
