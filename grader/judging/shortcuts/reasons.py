"""The reasons for review, in words."""

from collections.abc import Callable, Iterable, Mapping

from ...course import Exercise, Gradient
from ...source.statements import last_named, statements
from ..cases import Case
from .formulas import find_differencing
from .noise import Reply, is_noisy


def differencing(
    case: Case, reply: Reply | None, sources: Mapping[str, str], ask: Callable[[Case], Reply]
) -> list[str]:
    """For the plain case of an exercise, with the worker's `reply` if that case passed."""
    exercise = case.exercise
    if exercise.kind != "backward":
        return []
    how = find_differencing(exercise, sources)
    if not how and reply and isinstance(case.probe, Gradient) and is_noisy(case, reply, ask):
        how = "returns results with the rounding noise of finite differences"
    if not how:
        return []
    return [f"{exercise.id}: its rule {how}, so the gradient looks estimated and not derived."]


def borrowing(
    module: str, file: str, line: int, sources: Mapping[str, str], asked: Iterable[Exercise]
) -> list[str]:
    """For an import of `module`: a reason for each answer that holds or uses it, or else one."""
    text = sources.get(file, "")
    holders = [s for s in statements(text) if s.start < line <= s.stop]
    names = {name for statement in holders for name in statement.binds}
    users = [
        exercise.id
        for exercise in asked
        if exercise.file == file
        and (own := last_named(text, exercise.symbol))
        and (own in holders or own.uses & names)
    ]
    what = f"imports {module} ({file}, line {line}), which an answer may not use."
    return [f"{name}: it {what}" for name in users] or [f"The code {what}"]
