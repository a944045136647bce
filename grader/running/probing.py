"""Running one exercise's probes in a worker, and judging what comes back."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from ..course import Exercise, Mistake, Probe
from ..errors import GradkitError
from ..judging.cases import Case
from ..judging.causes.cause import Sighting
from ..judging.codec import decode
from ..judging.diagnosis import HINT_FOR
from ..judging.failure import Failure, examples, show
from ..judging.likeness import behaviour
from ..judging.results import Focus
from ..judging.shortcuts import reasons
from ..source.answers import read_answer
from ..source.work import Work
from . import accidents
from .attempt import Attempt
from .process import PastDeadline, Worker
from .truths import Truths

Reply = dict[str, Any]

_OUTPUT_LIMIT = 2000
_MOST_REMEMBERED = 4
_LOOP = re.compile(r"\b(for \w+[^.\n]* in|while|map|vectorize|frompyfunc|apply_along_axis)\b")


@dataclass
class Prober:
    """One student's work in one worker. `problems` is what the import had to forgive."""

    truths: Truths
    work: Work
    worker: Worker
    asked: Mapping[str, Exercise]
    problems: list[dict[str, Any]] = field(default_factory=list)

    def load(self, attempt: Attempt) -> None:
        """Import the package in the worker. `attempt` gets the failure, if there is one."""
        syllabus = self.truths.syllabus
        syllabus.skeleton.package  # noqa: B018 (needed next, and the worker is still starting)
        sources = syllabus.skeleton.changed_among(self.work.sources)
        request: Reply = {"do": "load", "syllabus": str(syllabus.root), "sources": sources}
        request |= {"tasks": [task.to_json() for task in syllabus.tasks]} if syllabus.tasks else {}
        attempt.failure = self._account(self.worker.ask(request, attempt.seconds), attempt)

    def run(self, attempt: Attempt, until_failure: bool) -> None:
        """Record each probe's outcome. With `until_failure`, a failure is not looked into."""
        plain: Reply = {}
        early: list[Reply] = []
        for number, probe in enumerate(probes := attempt.exercise.code_probes):
            if until_failure and number == 1:
                early = self._ask_together(attempt, probes[1:])
            reply = self._run_probe(attempt, probe, early.pop(0) if early else None)
            plain = plain or reply
            if attempt.failure and until_failure:
                return
            if attempt.is_worthless or not self.worker.running:
                break
        if plain and attempt.exercise.id in self.asked and not attempt.is_stub:
            self._look_for_differencing(attempt, plain)
        if not attempt.failure:
            self._warn(attempt)

    def sighting(
        self, exercise: Exercise, probe: Probe, case: Case, reply: Reply, shown: bool = False
    ) -> Sighting:
        """What the reply to a case shows, for no mark. Only if `shown` has it an example."""
        problems, failure = self.problems, self._read(reply, Attempt(exercise, 0))
        self.problems = problems
        return Sighting(case, None, failure) if failure else self._judge(probe, case, reply, shown)

    def ask(
        self, exercise: Exercise, probe: Probe, case: Case, seconds: float, **options: Any
    ) -> Reply:
        """The worker gets the inputs and the `options`, and nothing of the truth."""
        if not self.worker.running:
            return {"stopped": "crash"}
        return self.worker.ask(self._request(exercise, probe, case) | options, seconds)

    def listen(self, attempt: Attempt) -> None:
        """Keep only what the code prints on the example that is shown, or else the plain probe."""
        exercise, focus = attempt.exercise, attempt.focus
        probe = attempt.probe if attempt.probe and focus else exercise.code_probes[0]
        if attempt.output and self.worker.running:
            with suppress(Exception):  # What was printed is never worth a mark.
                case = self.truths.shown_case(exercise, probe, focus := focus or Focus(run=0))
                reply = self.ask(exercise, probe, case, attempt.seconds, focus=focus)
                attempt.output = reply["output"][:_OUTPUT_LIMIT]

    def passes(self, probe: Probe, case: Case, reply: Reply) -> bool:
        return "seen" in reply and self._judge(probe, case, reply, False).failure is None

    def typo(self, exercise: Exercise) -> Failure | None:
        """What went wrong with this very definition when its file was loaded, if anything did."""
        owners = (exercise.symbol, exercise.symbol.partition(".")[0])
        for problem in self.problems:
            if problem["file"] == exercise.file and problem["owner"] in owners:
                return accidents.unloadable(problem, self.work.sources)
        return None

    def _request(self, exercise: Exercise, probe: Probe, case: Case) -> dict[str, Any]:
        names = {"unit": self.truths.syllabus.name_of(exercise.unit), "exercise": exercise.id}
        # One exercise seldom needs a second process, so a copy would only slow its check.
        request = {"do": "probe", "probe": probe.label, "copy": len(self.asked) > 1}
        return request | names | case.request

    def _ask_together(self, attempt: Attempt, probes: Sequence[Probe]) -> list[Reply]:
        """Replies to the first so many. One exchange takes less time than one for each."""
        exercise, each = attempt.exercise, []
        with suppress(Exception):  # The probe meets the same error in its turn, and reports it.
            for probe in probes:
                each.append(self._request(exercise, probe, self.truths.case(exercise, probe)))
        reply = self.worker.ask({"do": "probes", "each": each}, attempt.seconds_left)
        replies = reply.get("each")
        is_sound = isinstance(replies, list) and all(isinstance(r, dict) for r in replies)
        return list(replies or ()) if is_sound else [reply]

    def _run_probe(self, attempt: Attempt, probe: Probe, early: Reply | None) -> Reply:
        exercise, reply = attempt.exercise, {}
        try:
            case = self.truths.case(exercise, probe)
            reply = (
                self.ask(exercise, probe, case, attempt.seconds_left) if early is None else early
            )
            failure = self._account(reply, attempt) or self._mark(attempt, probe, case, reply)
        except (GradkitError, PastDeadline):
            raise
        except Exception as error:
            failure = accidents.in_probe(self.truths.syllabus.blame(error, exercise, probe))
        if failure and failure.is_probes_fault:
            reason = f'{exercise.id}: its probe "{probe.label}" failed: {failure.probe_error}.'
            attempt.review[reason] = exercise.id
        attempt.record(probe, failure)
        return reply

    def _mark(self, attempt: Attempt, probe: Probe, case: Case, reply: Reply) -> Failure | None:
        """Right answers often agree to the last bit, so a batch judges such a result only once."""
        if (text := repr(reply.get("seen", ...))) in case.accepted:
            return None
        _, seen, failure = self._judge(probe, case, reply, shown=attempt.failure is None)
        if failure is None and len(case.accepted) < _MOST_REMEMBERED:
            case.accepted.add(text)
        if failure and failure.status == "failed":
            return replace(failure, behaviour=behaviour(seen, bool(case.upstreams)))
        return failure

    def _account(self, reply: Reply, attempt: Attempt) -> Failure | None:
        """As `_read`, for a reply that counts toward the time limit and the mark."""
        try:
            spent, doubtful = (max(0.0, float(seconds)) for seconds in reply.get("time", (0, 0)))
        except accidents.MISFITS:
            return self._unreadable()
        attempt.spent += spent
        attempt.doubtful += doubtful
        attempt.stopped = reply.get("stopped")
        failure = self._read(reply, attempt)
        if failure and failure.status == "timeout" and attempt.is_unsettled:
            return accidents.stalled(failure)
        return failure

    def _warn(self, attempt: Attempt) -> None:
        exercise = attempt.exercise
        for probe in exercise.advisories:
            if probe.finds_loops and not _LOOP.search(self._answer(exercise)):
                continue
            with suppress(Exception):  # A warning is never worth a mark.
                case = self.truths.case(exercise, probe)
                reply = self.ask(exercise, probe, case, attempt.seconds)
                failure = self.sighting(exercise, probe, case, reply).failure
                if failure and failure.status == "failed":
                    attempt.warnings.append(f"{failure.cause} {probe.advice}".strip())

    def _answer(self, exercise: Exercise) -> str:
        return read_answer(self.work.sources.get(exercise.file, ""), exercise) or ""

    def _look_for_differencing(self, attempt: Attempt, plain: Reply) -> None:
        exercise, probe = attempt.exercise, attempt.exercise.probes[0]
        if exercise.kind != "backward":
            return
        case, passed = self.truths.case(exercise, probe), not attempt.is_worthless
        for reason in reasons.differencing(
            exercise,
            case,
            plain if passed and probe.smooth else None,
            self.work.sources,
            lambda case: self.ask(exercise, probe, case, attempt.seconds),
        ):
            attempt.review[reason] = exercise.id

    def _read(self, reply: Reply, attempt: Attempt) -> Failure | None:
        """What stopped the code. It shares the worker, so a reply can hold anything at all."""
        sources, exercise = self.work.sources, attempt.exercise
        try:
            if "stopped" in reply:
                attempt.output = str(reply.get("output", ""))[:_OUTPUT_LIMIT]
                return accidents.stopped(reply, sources, exercise.file, attempt.seconds)
            self._record(reply, attempt)
            if "raised" in reply:
                return accidents.raised(reply["raised"], sources, exercise)
            if "mistake" in reply:
                return _failure_of(Mistake(*reply["mistake"]))
            if "stale" in reply:
                advice = "its probes were edited while this ran, so run it again in a new process"
                return accidents.in_probe(f"{self.truths.syllabus.locate(exercise)}: {advice}")
        except accidents.MISFITS:
            return self._unreadable()
        return None

    def _judge(self, probe: Probe, case: Case, reply: Reply, shown: bool) -> Sighting:
        try:
            seen = decode(reply["seen"])
        except accidents.MISFITS:
            return Sighting(case, None, self._unreadable())
        with examples(shown):
            return Sighting(case, seen, self._compare(probe, case, seen))

    def _compare(self, probe: Probe, case: Case, seen: Any) -> Failure | None:
        try:
            return probe.judge(case, seen)
        except Mistake as mistake:
            return _failure_of(mistake)
        except accidents.MISFITS as error:
            if not (probe_error := self.truths.syllabus.loader.describe(error)):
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
            attempt.review |= reasons.borrowing(*place, self.work.sources, self.asked.values())
        attempt.output = (attempt.output + reply["output"])[:_OUTPUT_LIMIT]
        file, line = reply.get("where") or ("", 0)
        if attempt.where is None and file in self.work.sources:
            attempt.where = (file, int(line))


def _failure_of(mistake: Mistake) -> Failure:
    code = mistake.code if mistake.code in HINT_FOR else "value"
    return replace(Failure.telling(str(mistake)[:1000], code), is_the_probes_own=True)
