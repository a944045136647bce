"""The reasons for review, in words."""

from collections.abc import Iterable, Mapping

from ...source.skeleton import Slot
from ...source.statements import last_named, statements
from ..cases import Case
from .behaviour import Ask, Reply, find_symptom
from .steps import divides_by_a_step


def differencing(
    exercise: Slot, case: Case, reply: Reply | None, sources: Mapping[str, str], ask: Ask
) -> list[str]:
    """For the plain case of an op, with the worker's `reply` if it passed and is smooth."""
    added = [text for file, text in sources.items() if not exercise.skeleton.text(file)]
    how = None
    if divides_by_a_step(exercise.symbol, sources.get(exercise.file, ""), added):
        how = "moves a value by a small step and divides by that step"
    elif reply:
        how = find_symptom(case, reply, ask)
    if not how:
        return []
    return [f"{exercise.symbol}: its rule {how}, so the gradient looks estimated and not derived."]


def borrowing(
    module: str, file: str, line: int, sources: Mapping[str, str], asked: Iterable[Slot]
) -> dict[str, str | None]:
    """For an import of `module`: a reason for each answer that uses it, with its id; or one."""
    text = sources.get(file, "")
    holders = [s for s in statements(text) if s.start < line <= s.stop]
    names = {name for statement in holders for name in statement.binds}
    users = [
        exercise.symbol
        for exercise in asked
        if exercise.file == file
        and (own := last_named(text, exercise.symbol))
        and (own in holders or own.uses & names)
    ]
    what = f"imports {module} ({file}, line {line}), which an answer may not use."
    return {f"{name}: it {what}": name for name in users} or {f"The code {what}": None}
