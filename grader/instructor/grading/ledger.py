"""How a student's total was reached, in rows that add up to it as they are printed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .adjustments import ACCEPT, BONUS, EXTENSION, LATE, REVIEW, TOTAL
from .marks import Marks


@dataclass(frozen=True)
class Line:
    """`amount` is None for a decision that moves no points."""

    label: str
    amount: float | None = None
    reason: str = ""


def points(value: float) -> str:
    return f"{round(value, 2) + 0.0:.2f}".rstrip("0").rstrip(".")


def ledger(marks: Marks) -> list[Line]:
    lines = [Line("The automatic checks gave", _sum(v.score for v in marks.checked))]
    lines += _about_exercises(marks)
    if marks.written:
        lines.append(Line("Written answers", _sum(answer.score for answer in marks.written)))
    lines += _about_time(marks)
    if (total := marks.decision(TOTAL)) and total.score is not None:
        change = _sum([total.score, -_total(lines)])
        lines.append(Line(f"Staff set the total to {points(total.score)}", change, total.reason))
    for bonus in (decision for decision in marks.decisions if decision.exercise == BONUS):
        label = "Added by staff" if (bonus.score or 0) >= 0 else "Taken off by staff"
        lines.append(Line(label, _sum([bonus.score]), bonus.reason))
    if marks.assignment.personal and (accepted := marks.decision(ACCEPT)):
        lines.append(Line("Staff accepted the id of the personal tasks", None, accepted.reason))
    if review := marks.decision(REVIEW):
        lines.append(Line("Reviewed by staff", None, review.reason))
    if rest := _sum([marks.score, -_total(lines)]):
        is_floor = not marks.score and marks.bonus < 0
        lines.append(Line("A total is never below 0" if is_floor else "Rounding", rest))
    return lines


def _about_exercises(marks: Marks) -> Iterator[Line]:
    for was, now in zip(marks.checked, marks.exercises, strict=True):
        change, decision = _sum([now.score, -was.score]), marks.decision(now.id)
        if now.id in marks.waived:
            yield Line(f"{now.id} is waived for everyone", change)
        elif decision and decision.score is None:
            yield Line(f"{now.id} was reviewed", None, decision.reason)
        elif decision:
            label = f"{now.id} is now marked {points(now.score)}, not {points(was.score)}"
            yield Line(label, change, decision.reason)


def _about_time(marks: Marks) -> Iterator[Line]:
    if extension := marks.decision(EXTENSION):
        yield Line(f"An extension of {_days(extension.score)}", None, extension.reason)
    if late := marks.decision(LATE):
        yield Line(f"Staff recorded a delay of {_days(late.score)}", None, late.reason)
    if marks.penalty:
        yield Line(f"Handed in {_days(marks.days_late)} late", _sum([-marks.penalty]))


def _days(count: float | None) -> str:
    return f"{count or 0:g} day{'s' * (count != 1)}"


def _total(lines: Iterable[Line]) -> float:
    return _sum(line.amount for line in lines)


def _sum(amounts: Iterable[float | None]) -> float:
    return round(sum(round(amount or 0, 2) for amount in amounts), 2)
