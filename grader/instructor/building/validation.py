"""What must hold between a syllabus's units. Each refusal names the file and line."""

import re

from ...course import Exercise, Syllabus, Unit
from ...course.model import unit_id
from ...course.outline import guess
from ...errors import GradkitError
from ...source.work import PACKAGE

# These mean something else in `release --skip` and in the adjustments file.
_RESERVED = ("extras", "total", "bonus", "review", "extension", "late")


def validate(syllabus: Syllabus) -> None:
    units = [syllabus.written(name) for name in syllabus.outline.order]
    seen: dict[str, Exercise] = {}
    for exercise in (exercise for unit in units for exercise in unit.exercises):
        if problem := _problem(syllabus, exercise, seen.get(exercise.id.casefold()), units):
            raise GradkitError(f"{syllabus.locate(exercise)}: {problem}")
        seen[exercise.id.casefold()] = exercise
    earlier: set[str] = set()
    for exercise in syllabus.exercises():
        for need in sorted(set(exercise.needs) - earlier):
            raise misplaced(syllabus, exercise, need)
        earlier.add(exercise.id)
    for track, targets in syllabus.outline.tracks.items():
        try:
            syllabus.select(targets)
        except (GradkitError, RecursionError) as error:
            raise syllabus.outline.error(
                f"in the track {track}: {error}", "tracks", track
            ) from None


def _problem(syllabus: Syllabus, e: Exercise, twin: Exercise | None, units: list[Unit]) -> str:
    if twin:
        return (
            f"unit '{e.unit}' has an exercise called '{e.id}', and so has unit '{twin.unit}' "
            f"({syllabus.locate(twin)}). Rename one."
        )
    if not re.fullmatch(r"[^\W\d]\w*(\.\w+)?", e.id, re.ASCII) or e.id.casefold() in _RESERVED:
        return f"'{e.id}' cannot be an exercise's id. Use the name of another function or method."
    if not re.fullmatch(rf"{PACKAGE}(/\w+)+\.py", e.file):
        return f"give the file as students have it, such as '{PACKAGE}/ops/cube.py'."
    if e.capstone != bool(e.checkpoint):
        return "capstone=True and a Checkpoint probe go together."
    for unit in units:
        if e.id in (unit.id, unit.name) and unit.exercises != (e,):
            return (
                f"'{e.id}' is a unit's name too, so `check {e.id}` could mean either. Rename one."
            )
    return ""


def misplaced(syllabus: Syllabus, exercise: Exercise, name: str) -> GradkitError:
    need, place = syllabus.find_written(name), syllabus.locate(exercise)
    if need is None:
        advice = guess(name, (other.id for other in syllabus.exercises()))
        return GradkitError(f"{place}: {exercise.id} needs '{name}', which no unit has.{advice}")
    if need.unit == exercise.unit:
        return GradkitError(f"{place}: {exercise.id} needs {name}, which must come before it.")
    is_taught = need.unit in map(unit_id, syllabus.outline.order)
    return syllabus.outline.error(
        f"{exercise.id} (unit '{exercise.unit}') needs {name} (unit '{need.unit}'), which "
        f"{'comes later' if is_taught else 'is not in the list'}. Put '{need.unit}' before "
        f"'{exercise.unit}', or add \"{name}\" to `drop` to ship it solved.",
        "units",
        f'"{exercise.unit}',
    )
