"""Each probe's inputs and what is true of them, computed once."""

from __future__ import annotations

from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Self

from ..course import Checkpoint, Exercise, Probe, Syllabus
from ..course.capstone import Scored
from ..course.key import PUBLIC_SEED, AnswerKey, draw_for
from ..judging.cases import Case
from ..judging.results import Focus

_SECOND = 2**32  # A seed that nobody types.

Cases = dict[tuple[str, str, int | None], Case | None]


class Truths:
    """Probes that the key has take their inputs from it, and the others from `seed`."""

    def __init__(self, syllabus: Syllabus, key: AnswerKey, seed: int) -> None:
        self.syllabus, self.key, self.seed = syllabus, key, seed
        self._cases: Cases = {}
        self._own_cases: Cases = {}
        self._last_scored: tuple[tuple[Checkpoint, bytes | None], Scored] | None = None

    def with_tasks_of(self, syllabus: Syllabus) -> Self:
        """For the same syllabus under one student's tasks. All other truths are shared."""
        other = copy(self)
        other.syllabus, other._own_cases = syllabus, {}
        other.public = other if self.public is self else self.public.with_tasks_of(syllabus)
        return other

    def case(self, exercise: Exercise, probe: Probe) -> Case:
        name, cases = (exercise.id, probe.label, None), self._cases_of(exercise)
        if (case := cases.get(name)) is None:
            target = exercise.target(self.syllabus.skeleton.package, probe)
            if entry := self.key.entry(self.syllabus, exercise, probe):
                case = Case.from_entry(target, entry)
            else:
                case = probe.case(target, draw_for(exercise, probe, self.seed))
            cases[name] = case
        return case

    def small_case(self, exercise: Exercise, probe: Probe, longest: int) -> Case | None:
        """The probe with tiny inputs, which are public; None if it makes no sense that small."""
        name, cases = (exercise.id, probe.label, longest), self._cases_of(exercise)
        if name not in cases:
            draw = draw_for(exercise, probe, PUBLIC_SEED, longest)
            try:
                cases[name] = probe.case(self.case(exercise, probe).target, draw)
            except Exception:
                cases[name] = None
        return cases[name]

    def shown_case(self, exercise: Exercise, probe: Probe, focus: Focus) -> Case:
        """The one that a failure's example comes from."""
        small = focus.longest and self.small_case(exercise, probe, focus.longest)
        return small or self.case(exercise, probe)

    def second_case(self, exercise: Exercise, probe: Probe) -> Case | None:
        """The probe with other values, which are public; None if its inputs are in a key."""
        name, first = (exercise.id, probe.label, 0), self.case(exercise, probe)
        cases = self._cases_of(exercise)
        if name not in cases and first.forward_is_given and not probe.keyed:
            with suppress(Exception):
                cases[name] = probe.case(first.target, draw_for(exercise, probe, _SECOND))
        return cases.get(name)

    @cached_property
    def public(self) -> Truths:
        """Those under the public key, on which known mistakes were run."""
        is_public = self.seed == PUBLIC_SEED and not self.key.entries
        return self if is_public else Truths(self.syllabus, AnswerKey(), PUBLIC_SEED)

    def scored(self, exercise: Exercise, probe: Checkpoint, content: bytes | None) -> Scored:
        """The last score is kept, since a notebook asks about one checkpoint again and again."""
        if self._last_scored is None or self._last_scored[0] != (probe, content):
            held_out = self.key.entry(self.syllabus, exercise, probe)
            scored = probe.score(self.syllabus.skeleton.package, content, held_out)
            self._last_scored = (probe, content), scored
        return self._last_scored[1]

    def _cases_of(self, exercise: Exercise) -> Cases:
        return self._cases if exercise.skeleton.is_on_disk else self._own_cases
