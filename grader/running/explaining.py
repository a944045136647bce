"""Putting a failure in the form that tells the student most. Nothing here changes a mark."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from ..course import Probe
from ..course.behaviours import behaviours_of
from ..judging.cases import Case
from ..judging.causes.cause import Cause, Sighting
from ..judging.causes.factors import name_factor
from ..judging.causes.habits import explain_scene, shadowed_builtin
from ..judging.causes.known import recognise
from ..judging.causes.outcomes import Outcome, outcome_of
from ..judging.causes.relations import relate
from ..judging.causes.scenes import Scene
from ..judging.causes.stages import find_departure, stages_of
from ..judging.codec import decode
from ..judging.failure import Failure, table
from ..judging.sweeps import read_sweep, sweep_case
from ..source.answers import find_definition
from ..source.spans import underline
from .accidents import MISFITS
from .attempt import Attempt
from .probing import Prober

_SECONDS = 2
# A known mistake says more of these exceptions than a habit does.
_AMBIGUOUS = ("ValueError", "IndexError", "RecursionError")
_EMPTY = (
    "`np.empty` leaves old numbers in the array, and you add to them or do not overwrite them all."
)


class _GaveUp(Exception):
    """The time for a cause is used up, or the worker is gone."""


class Explainer:
    """For one failed attempt, in the process that it ran in."""

    def __init__(self, prober: Prober, attempt: Attempt) -> None:
        self.prober, self.truths, self.attempt = prober, prober.truths, attempt
        self.exercise = attempt.exercise
        self.behaviours = behaviours_of(self.truths.syllabus, self.exercise)
        self._file = self.exercise.file
        text = prober.work.sources.get(self._file, "")
        self._code = find_definition(text, self.exercise.symbol) or ""
        self._sightings: dict[int, Sighting] = {}
        self._seconds_left = float("inf")

    def explain(self, with_sweep: bool, with_cause: bool) -> None:
        attempt = self.attempt
        failure, probe = attempt.failure, attempt.probe
        if not (failure and probe) or failure.is_probes_fault or failure.origin:
            return
        swept = self._sweep(probe, failure) if with_sweep else failure
        attempt.failure = self._shrink(probe, swept)
        if with_cause and failure.code != "forward-changed" and attempt.stopped is None:
            self._seconds_left = _SECONDS * self.exercise.patience
            # What the student's code returns can trip up anything, and that must cost no mark.
            with suppress(Exception):
                self._find_cause(probe, failure)

    def _find_cause(self, probe: Probe, failure: Failure) -> None:
        """The best source that speaks. Whatever is found first stands, should time run out."""
        attempt = self.attempt
        if failure.raised and not failure.reason:
            attempt.cause = self._from_scene(probe, failure)
        elif failure.code == "arity":
            attempt.cause = shadowed_builtin(self._code, self.exercise.skeleton.text(self._file))
        else:
            attempt.cause = self._uninitialised(probe)
        is_settled = attempt.cause and attempt.cause.is_whole and failure.raised not in _AMBIGUOUS
        if not is_settled and (known := self._known(probe)):
            attempt.cause = known._replace(listing=attempt.cause.listing if attempt.cause else "")
        if not (attempt.cause or failure.reason or failure.raised):
            for cause in filter(None, self._inferred(probe, failure)):
                attempt.cause = cause if cause.is_whole else attempt.cause or cause
                if cause.is_whole:
                    break
        attempt.advice_fits = not (attempt.cause and attempt.cause.is_whole) and self._fits(probe)

    def _inferred(self, probe: Probe, failure: Failure) -> Iterator[Cause | None]:
        if failure.code == "non-finite":
            yield self._from_scene(probe, failure)
            return
        yield self._departure(probe)
        first = self._see(probe, self.truths.case(self.exercise, probe))
        if failure.factor:
            yield name_factor([first, *self._small(probe), *self._later(probe)])
        if second := self.truths.second_case(self.exercise, probe):
            yield relate(first, self._see(probe, second))
        else:
            alike = (s for s in self._later(probe) if s.failure and s.failure.code == failure.code)
            yield relate(first, next(alike, None))

    def _known(self, probe: Probe) -> Cause | None:
        probes, case = self.exercise.code_probes, self.truths.case(self.exercise, probe)
        if cause := self.exercise.recognise(lambda: self._see(probe, case)):
            return cause

        @cache
        def outcomes(place: int) -> Outcome | None:
            is_public = self.truths.public is self.truths
            if is_public and self.attempt.probes.get(probes[place].label):
                return None
            return outcome_of(self._public(probes[place]))

        return recognise(self.behaviours.mistakes, probes.index(probe), outcomes)

    def _fits(self, probe: Probe) -> bool:
        """Advice is written for the mistakes that a probe is known to catch."""
        place = self.exercise.code_probes.index(probe)
        known = [k.outcome(place) for k in self.behaviours.singles if k.first == place]
        if not (probe.advice and known):
            return True
        own = outcome_of(self._public(probe))
        return any(own and theirs and own.kind == theirs.kind for theirs in known)

    def _from_scene(self, probe: Probe, failure: Failure) -> Cause | None:
        case, file = self.truths.case(self.exercise, probe), self.exercise.file
        if not (reported := self._ask(probe, case, inspect=True).get("scene")):
            return None
        scene = Scene.from_json(reported)
        if (failure.raised or scene.error) != scene.error:
            return None
        cause = explain_scene(scene, self.exercise.kind == "backward")
        listing = underline(file, self.prober.work.sources[file], scene.span)
        if failure.raised:
            # A traceback of one line adds nothing to the underlined place.
            trace = "" if cause and listing and failure.detail.count("\n") < 2 else failure.detail
            detail = "\n\n".join(filter(None, [trace, table(case.arguments)]))
            self.attempt.failure = replace(failure, detail=detail)
        return cause and cause._replace(listing=listing)

    def _uninitialised(self, probe: Probe) -> Cause | None:
        """Such an answer gives other results each time, which would mislead every other source."""
        symbol, code = self.exercise.symbol, self._code
        if "np.empty" not in code:
            return None
        case = self.truths.case(self.exercise, probe)
        reply = self._ask(probe, case, instead=[symbol, code.replace("np.empty", "np.zeros"), 1])
        return Cause(_EMPTY, id="uninitialised") if self.prober.passes(probe, case, reply) else None

    def _departure(self, probe: Probe) -> Cause | None:
        if not (true := self.behaviours.stages.get(probe.label)):
            return None
        reply = self._ask(probe, self.truths.public.case(self.exercise, probe), stages=True)
        return find_departure(stages_of(decode(reply.get("seen", []))), true)

    def _later(self, probe: Probe) -> Iterator[Sighting]:
        probes = self.exercise.code_probes
        for other in probes[probes.index(probe) + 1 :]:
            if not self.attempt.probes.get(other.label):
                yield self._see(other, self.truths.case(self.exercise, other))

    def _small(self, probe: Probe) -> Iterator[Sighting]:
        for longest in (2, 3) if probe.shrinks else ():
            if case := self.truths.small_case(self.exercise, probe, longest):
                _, seen, failure = self._see(probe, case, shown=True)
                if failure:
                    failure = replace(failure, focus=failure.focus._replace(longest=longest))
                yield Sighting(case, seen, failure)

    def _public(self, probe: Probe) -> Sighting:
        return self._see(probe, self.truths.public.case(self.exercise, probe))

    def _see(self, probe: Probe, case: Case, shown: bool = False) -> Sighting:
        if id(case) not in self._sightings:
            reply = self._ask(probe, case)
            self._sightings[id(case)] = self.prober.sighting(
                self.exercise, probe, case, reply, shown
            )
        return self._sightings[id(case)]

    def _ask(self, probe: Probe, case: Case, **options: Any) -> dict[str, Any]:
        """Only the code's own time counts, so that a busy machine names the same cause."""
        is_seeking = self._seconds_left < float("inf")
        if is_seeking and (self._seconds_left <= 0 or not self.prober.worker.running):
            raise _GaveUp
        seconds = min(self.attempt.seconds, _SECONDS)
        reply = self.prober.ask(self.exercise, probe, case, seconds, **options)
        with suppress(*MISFITS):
            self._seconds_left -= max(float(reply["time"][0]), 0)
        return reply

    def _sweep(self, probe: Probe, failure: Failure) -> Failure:
        """The failure with a sweep in its evidence, if one can be had."""
        evidence = failure.evidence
        case = evidence and sweep_case(self.truths.case(self.exercise, probe), evidence)
        if not (evidence and case):
            return failure
        sweep = read_sweep(case, self._ask(probe, case))
        return replace(failure, evidence=replace(evidence, sweep=sweep))

    def _shrink(self, probe: Probe, failure: Failure) -> Failure:
        """The same mistake on the smallest inputs that show it."""
        for _, _, small in self._small(probe) if failure.code and failure.detail else ():
            # Short axes are equally long, so a factor or an axis could get the wrong name.
            if small and (small.code, small.trait) == (failure.code, failure.trait):
                # A heat map should show the example in the message. A curve needs every point.
                is_curve = failure.evidence and failure.evidence.x is not None
                return replace(small, evidence=failure.evidence) if is_curve else small
        return failure
