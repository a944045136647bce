"""Hints, one more each time a student asks."""

from ..course import Exercise
from ..errors import GradkitError
from .workspace import Workspace

TITLES = ("A nudge", "The shapes", "The derivation")


def reveal(workspace: Workspace, exercise: Exercise, level: int | None) -> list[tuple[str, str]]:
    """The title and text of each hint up to `level`; by default, one more than last time."""
    seen = int(workspace.recall("hints").get(exercise.id, 0))
    if level is None:
        level = min(seen + 1, len(TITLES))
    if level not in range(1, len(TITLES) + 1):
        raise GradkitError(f"There is no hint {level}. The levels are 1, 2 and 3.")
    workspace.remember("hints", exercise.id, max(seen, level))
    return [
        (f"Hint {i + 1} of {len(TITLES)}: {TITLES[i].lower()}", exercise.hints[i])
        for i in range(level)
    ]
