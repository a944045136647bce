"""A student's marks in nbgrader's terms, which are cells, and the way back."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...course import Syllabus
from ...course.assignment import Assignment
from ...source.cells import ANSWER, TEST, cell_name
from ..grading.adjustments import BONUS, Adjustment
from ..grading.store import file_stem
from ..written.marking import Written
from ..written.sheets import Mark
from .markdown import verbatim, with_its_lines

if TYPE_CHECKING:
    from ..grading.marks import Marks

# A notebook's name, and that of a cell in it.
Cell = tuple[str, str]

_BY_HAND = "Marked in formgrader."


@dataclass
class Typed:
    """What staff entered in formgrader for one student."""

    marks: dict[Cell, Mark] = field(default_factory=dict)
    extra_credit: float = 0

    @property
    def has_scores(self) -> bool:
        return any(mark.score is not None for mark in self.marks.values())

    def score(self, cell: Cell) -> float | None:
        return self.marks.get(cell, Mark()).score

    def joined(self, mates: Iterable[Typed]) -> tuple[Typed, list[str]]:
        """With the marks that were typed for the rest of the team, and the clashes among them."""
        marks, clashes = dict(self.marks), []
        for cell, theirs in (item for mate in mates for item in mate.marks.items()):
            ours = marks.get(cell, Mark())
            if None not in (ours.score, theirs.score) and ours.score != theirs.score:
                clash = f"In formgrader, {cell[1]} has different marks within the team."
                clashes.append(f"{clash} Make them agree, or clear all but one.")
            comment = "\n\n".join(dict.fromkeys(filter(None, (ours.comment, theirs.comment))))
            marks[cell] = Mark(theirs.score if ours.score is None else ours.score, comment)
        return Typed(marks, self.extra_credit), clashes

    def comments(self, assignment: Assignment) -> dict[str, str]:
        cells = {
            e.id: _cell(assignment.syllabus, ANSWER, e.unit, e.id) for e in assignment.exercises()
        }
        found = {name: self.marks.get(cell, Mark()).comment for name, cell in cells.items()}
        return {name: comment for name, comment in found.items() if comment}

    def adjustments(self, assignment: Assignment) -> Iterator[Adjustment]:
        for e in assignment.exercises():
            if (score := self.score(_cell(assignment.syllabus, TEST, e.unit, e.id))) is not None:
                yield Adjustment(e.id, min(max(score, 0), e.points), _BY_HAND, e.points)
        if self.extra_credit:
            yield Adjustment(BONUS, self.extra_credit, _BY_HAND)


@dataclass
class Entry:
    """What is written for one student.

    Attributes:
        student: the id, which is also the name of a folder.
        waiting: the cells that a person still has to look at.
        deductions: for each notebook, what comes off it. nbgrader calls this the late penalty.
    """

    student: str
    name: str
    time: str | None
    flagged: bool
    scores: dict[Cell, float | None] = field(default_factory=dict)
    comments: dict[Cell, str] = field(default_factory=dict)
    waiting: set[Cell] = field(default_factory=set)
    deductions: dict[str, float] = field(default_factory=dict)


def graded_cells(
    assignment: Assignment, written: Iterable[Written]
) -> dict[str, tuple[str, float]]:
    """By the path of each cell that counts, the id and the points of its exercise or question."""
    syllabus = assignment.syllabus
    cells = {_cell(syllabus, TEST, e.unit, e.id): (e.id, e.points) for e in assignment.exercises()}
    cells |= {(w.question.notebook, w.question.cell): (w.question.id, w.out_of) for w in written}
    return {"/".join(cell): cells[cell] for cell in sorted(cells)}


def make_entry(marks: Marks, typed: Typed) -> Entry:
    """Cells keep the release's points. Of a team, only the first member waits to be marked."""
    name = re.sub(r'[<>"]', "", marks.name)  # Formgrader puts names into its pages unescaped.
    time = marks.time.isoformat() if marks.time else None
    entry = Entry(file_stem(marks.student), name, time, bool(marks.doubts))
    syllabus = marks.assignment.syllabus
    for verdict, raw in zip(marks.exercises, marks.record.checked.report.exercises, strict=True):
        test, answer = (_cell(syllabus, role, verdict.unit, verdict.id) for role in (TEST, ANSWER))
        score = verdict.score and round(verdict.score * raw.max_score / verdict.max_score, 6)
        entry.scores[test] = score if typed.score(test) is None else raw.score
        decision = marks.decision(verdict.id)
        remark = decision.reason if decision and decision.reason else verdict.message
        if verdict.id in marks.waived:
            remark = "Waived for everyone."
        if comment := marks.comments.get(verdict.id):
            entry.comments[answer] = with_its_lines(comment)
        elif remark:
            entry.comments[answer] = verbatim(remark.partition("\n\n")[0])
        if marks.doubts and typed.score(test) is None:
            entry.waiting.add(test)
    is_first = next(m for m in marks.seat.mates if m.sender == marks.seat.sender) is marks.seat
    for written in marks.written:
        cell = (written.question.notebook, written.question.cell)
        entry.scores[cell] = written.given if typed.score(cell) is None else written.in_sheet.score
        if written.comment:
            entry.comments[cell] = with_its_lines(written.comment)
        if written.score is None and is_first:
            entry.waiting.add(cell)
    entry.deductions = _deductions(entry.scores, typed, marks.score)
    return entry


def withdrawn_entry(student: str, typed: Typed) -> Entry:
    """Its total is 0, whatever was typed."""
    return Entry(file_stem(student), "", None, False, deductions=_deductions({}, typed, 0))


def _deductions(
    scores: Mapping[Cell, float | None], typed: Typed, total: float
) -> dict[str, float]:
    """What makes nbgrader's total equal to gradkit's, shared out by the notebooks' scores."""
    earned: dict[str, float] = {}
    for cell in dict.fromkeys([*scores, *typed.marks]):
        score = scores.get(cell) if typed.score(cell) is None else typed.score(cell)
        earned[cell[0]] = earned.get(cell[0], 0) + (score or 0)
    excess = round(sum(earned.values()) + typed.extra_credit - total, 6)
    weights = earned if any(earned.values()) else dict.fromkeys(earned, 1)
    return {name: excess * weight / sum(weights.values()) for name, weight in weights.items()}


def _cell(syllabus: Syllabus, role: str, unit: str, exercise: str) -> Cell:
    return syllabus.name_of(unit), cell_name(role, exercise)
