"""Whose personal tasks some work is on, and what follows if they are not its author's."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...judging.results import Report, Verdict
from ...source.answers import find_definition
from ...source.work import Work
from ..assignment import Assignment
from . import PERSONAL
from .stamps import Stamp, is_among, spellings
from .task import CONSTANTS, Task


def find_owner(assignment: Assignment, texts: Sequence[str], ids: Sequence[str]) -> str:
    """Whom the first stamp names, or else the one of `ids` whose constants are in the texts.

    Empty if the texts hold no task at all.
    """
    if stamp := Stamp.find(*texts):
        return stamp.owner
    code = "\n".join(text for text in texts if f"def {PERSONAL}_" in text and "from_op" in text)
    for id in spellings(ids) if code else ():
        if any(is_in(task, code) for task in assignment.dealt_to(id).syllabus.tasks):
            return id
    return ids[0] if code and ids else ""


def with_strangers_noted(report: Report, work: Work, tasks: Iterable[Task]) -> Report:
    """A reason for review for each answer that is to another op than its task."""
    verdicts, reasons = {verdict.id: verdict for verdict in report.exercises}, {}
    for task in tasks:
        if (verdict := verdicts.get(task.name)) is None or verdict.status in ("passed", "todo"):
            continue
        code = find_definition(work.sources.get(verdict.file, ""), task.name) or ""
        if verdict.diagnosis == "forward-changed" or (code and not is_in(task, code)):
            reasons[_another_op(task, code, work.owner)] = task.name
        elif _has_other_constants(task, code.partition("def backward")[2]):
            reason = f"{task.name}: its rule has other constants than its op. It may be a copy."
            reasons[reason] = task.name
    return replace(report, review=[*report.review, *reasons], about=report.about | reasons)


def only_for(ids: Sequence[str], owner: str, report: Report, remedy: str = "") -> Report:
    """The report as it counts for whoever has these ids. `remedy` ends the reason for review."""
    if not owner or is_among(owner, ids) or all(v.unit != PERSONAL for v in report.exercises):
        return report
    known = (
        " or ".join(f"'{id}'" for id in list(dict.fromkeys(ids))[:4]) or "nobody whose id is known"
    )
    fact = f"The personal tasks are those of '{owner}', and this is the work of {known}."
    passed = sum(verdict.passed for verdict in report.exercises if verdict.unit == PERSONAL)
    reason = f"{fact} They count as 0, though {passed} would pass. {remedy}".strip()
    message = (
        f"{fact} So they count as 0, unless staff find that the id was only mistyped. To get "
        "your own, run `gradkit personal` with the id that your course has for you."
    )
    verdicts = [_void(v, message) if v.unit == PERSONAL else v for v in report.exercises]
    return replace(report, exercises=verdicts, review=[*report.review, reason])


def _another_op(task: Task, code: str, owner: str) -> str:
    stamp, own = Stamp.find(code), Stamp.find(task.stamp)
    whose = "It may be somebody else's, or the forward pass was edited."
    if stamp and own and not stamp.has_the_tasks_of(own):
        whose = f"It says that it was made for {stamp.whose} in {stamp.assignment}."
    return f"{task.name}: it is not the op that '{owner}' was given. {whose}"


def _has_other_constants(task: Task, rule: str) -> bool:
    """One may be a slip of the finger, and a student may have doubled or halved their own."""
    numbers = set(map(float, re.findall(r"(?<![\d.])0?\.\d{3}(?!\d)", rule)))
    own = {round(factor * constant, 3) for constant in task.constants for factor in (0.5, 1, 2, 3)}
    return len(numbers.intersection(CONSTANTS) - own) > 1 >= len(numbers & own)


def _void(verdict: Verdict, message: str) -> Verdict:
    void = Verdict(verdict.id, verdict.unit, "failed", 0, verdict.max_score)
    return replace(void, message=message, file=verdict.file)


def is_in(task: Task, code: str) -> bool:
    """Whether the code has that task's constants."""
    return all(str(constant).lstrip("0") in code for constant in task.constants)
