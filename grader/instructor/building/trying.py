"""Trying the probes on the solutions, so that their author is the first to hear of a mistake."""

from collections.abc import Iterable, Iterator

from ...course import Exercise
from ...course.key import AnswerKey
from ...errors import GradkitError
from ...judging.results import Verdict
from ...running.checker import Checker
from ...running.process import Limits, Worker
from ...source.work import Work
from .sources import Sources
from .validation import misplaced

# This is about right and wrong, so a busy machine must not fail it.
LIMITS = Limits(seconds=60)


def failing_solutions(
    sources: Sources, key: AnswerKey, exercises: Iterable[Exercise], checkpoint: bytes | None = None
) -> Iterator[str]:
    """Why each solution that fails does. A probe whose own code raises is refused at once.

    Without a `checkpoint`, only the probes that run code count.
    """
    asked = {exercise.id: exercise for exercise in exercises}
    report = Checker(sources.frozen, key, limits=LIMITS).check(
        Work(sources.marked, checkpoint), asked.values()
    )
    for verdict in report.exercises:
        if verdict.probe_error:
            raise GradkitError(
                f"A probe of {verdict.id} fails on the solution itself. {verdict.probe_error}. "
                "Mend the probe. To refuse an answer, raise Mistake."
            )
    for verdict in report.exercises:
        probes = asked[verdict.id].code_probes
        if not (verdict.passed if checkpoint else all(verdict.probes.get(p.label) for p in probes)):
            yield _explained(sources, verdict)


def _explained(sources: Sources, verdict: Verdict) -> str:
    exercise = sources.syllabus.exercise(verdict.id)
    probe = next((probe for probe in exercise.probes if probe.label == verdict.probe), None)
    return (
        f"The solution of {verdict.id} ({sources.place(verdict.file, verdict.line)}) fails its "
        f'probe "{verdict.probe or "plain"}" ({sources.syllabus.locate(exercise, probe)}). '
        f"Mend one of them. A student would be told: {verdict.message}"
    )


def undeclared_needs(
    sources: Sources, key: AnswerKey, exercises: Iterable[Exercise]
) -> Iterator[str]:
    """Each solution is tried with only its `needs` solved. One that runs a later one is refused."""
    syllabus, checker = sources.frozen, Checker(sources.frozen, key, limits=LIMITS)
    with Worker(LIMITS) as worker:
        for exercise in exercises:
            solved = [need.id for need in syllabus.with_needs([exercise])]
            work = Work(sources.skeleton_sources(solved))
            (verdict,) = checker.check(work, [exercise], worker).exercises
            if not (name := verdict.reached) or name in solved:
                continue
            order = [other.id for other in syllabus.exercises()]
            if name not in order[: order.index(exercise.id)]:
                raise misplaced(sources.syllabus, exercise, name)
            yield (
                f"{sources.syllabus.locate(exercise)}: {exercise.id} runs {name}, so add "
                f'"{name}" to its needs. A release then knows that students must have it.'
            )
