"""Trying each mutant against the probes."""

import random
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...course import Exercise, find_unit
from ...errors import GradkitError
from ...files import read_text
from ...running.checker import Checker
from ...running.process import Limits, Worker
from ...source.work import Work
from ..building.clone import Clone
from ..building.skeleton import regions
from .errors import Mutant, mutants

EQUIVALENTS = "equivalents"
_SECONDS = 3


@dataclass(frozen=True)
class Outcome:
    """`reason` is why the mutant is listed as a right answer, if it is."""

    exercise: str
    change: str
    survived: bool
    reason: str | None

    @property
    def unexplained(self) -> bool:
        return self.survived and self.reason is None

    @property
    def wrongly_failed(self) -> bool:
        """A mutant listed as right must pass, or else the list or a probe is wrong."""
        return not self.survived and self.reason is not None


def plan(
    clone: Clone, exercises: Iterable[Exercise], sample: int | None = None, seed: int = 0
) -> list[tuple[Exercise, Mutant]]:
    """The mutants of these exercises, or a seeded sample of them.

    A capstone has none. It is judged by its checkpoint and not by its method, so another
    learning rate or schedule is no error, and a mutant would leave the checkpoint as it was.
    """
    sources = clone.solved_sources()
    planned = [
        (exercise, mutant)
        for exercise in exercises
        if not exercise.capstone
        for region in regions(sources[exercise.file])
        if region.symbol == exercise.symbol
        for mutant in mutants(sources[exercise.file], region)
    ]
    if sample is None or sample >= len(planned):
        return planned
    return [planned[i] for i in sorted(random.Random(seed).sample(range(len(planned)), sample))]


def run(clone: Clone, planned: list[tuple[Exercise, Mutant]]) -> Iterator[Outcome]:
    sources = clone.solved_sources()
    checker = Checker(limits=Limits(seconds=_SECONDS))
    with Worker(checker.limits) as worker:
        exercises = list(dict.fromkeys(exercise for exercise, _ in planned))
        for verdict in Checker().check(Work(sources), exercises, worker).exercises:
            if not verdict.passed:
                raise GradkitError(
                    f"The solution of {verdict.id} fails unmutated, so its mutants would prove "
                    f"nothing. Run `gradkit build`, or mend it. {verdict.message}"
                )
        for exercise, mutant in planned:
            work = Work(sources | {exercise.file: mutant.text})
            survived = checker.check(work, [exercise], worker).passed
            reason = equivalents(clone, exercise).get(mutant.change)
            yield Outcome(exercise.id, mutant.change, survived, reason)


def equivalents(clone: Clone, exercise: Exercise) -> dict[str, str]:
    """The changes that leave the exercise's answer right, each with the reason."""
    path = clone.root / EQUIVALENTS / f"{find_unit(exercise.unit).name}.toml"
    try:
        listed = tomllib.loads(read_text(path)) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise GradkitError(f"{path} is not valid TOML: {error}. Mend that line.") from error
    return dict(listed.get(exercise.id, {}))
