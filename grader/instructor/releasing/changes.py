"""Saying what an amendment changed."""

from collections.abc import Iterator

from ...course import Exercise
from ...course.assignment import Assignment
from ...source.answers import find_definition


def changes(before: Assignment | None, after: Assignment) -> Iterator[str]:
    if before is None:
        return
    old, new = ({e.id: e for e in terms.exercises()} for terms in (before, after))
    pairs = [(old[name], exercise) for name, exercise in new.items() if name in old]
    found = {
        "Now asked for": [name for name in new if name not in old],
        "No longer asked for": [name for name in old if name not in new],
        "Points changed": [a.id for a, b in pairs if a.points != b.points],
        "Probes added or removed": [a.id for a, b in pairs if _labels(a) != _labels(b)],
        "Docstring or given code changed": [a.id for a, b in pairs if _stub(a) != _stub(b)],
        "Now provided": [name for name in after.provided if name not in before.provided],
        "No longer provided": [name for name in before.provided if name not in after.provided],
    }
    yield from (f"{what}: {', '.join(names)}." for what, names in found.items() if names)
    if (before.question_points, before.questions) != (after.question_points, after.questions):
        yield "The points for written answers changed."
    if before.team_size != after.team_size:
        yield f"The largest team is now {after.team_size}."
    if before.history != after.history:
        yield f"Submissions {'now' if after.history else 'no longer'} hold the answers' history."


def _labels(exercise: Exercise) -> list[str]:
    return [probe.label for probe in exercise.probes]


def _stub(exercise: Exercise) -> str | None:
    return find_definition(exercise.skeleton.text(exercise.file), exercise.symbol)
