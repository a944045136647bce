"""A student's marks in nbgrader's terms, which are cells, and the way back."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from textwrap import indent
from typing import TYPE_CHECKING

from ...course import Syllabus
from ...course.assignment import Assignment
from ...source.cells import ANSWER, TEST, cell_name
from ..grading.adjustments import BONUS, Adjustment
from ..grading.store import file_stem
from ..written.sheets import Mark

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

    def score(self, cell: Cell) -> float | None:
        return self.marks.get(cell, Mark()).score

    def adjustments(self, assignment: Assignment) -> Iterator[Adjustment]:
        for e in assignment.exercises():
            score = self.score(_cell(assignment.syllabus, TEST, e.unit, e.id))
            comment = self.marks.get(
                _cell(assignment.syllabus, ANSWER, e.unit, e.id), Mark()
            ).comment
            if score is not None:
                yield Adjustment(e.id, min(score, e.points), comment or _BY_HAND)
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


def make_entry(marks: Marks, typed: Typed) -> Entry:
    name = re.sub(r'[<>"]', "", marks.name)  # Formgrader puts names into its pages unescaped.
    entry = Entry(file_stem(marks.student), name, marks.record.time, bool(marks.doubts))
    syllabus = marks.assignment.syllabus
    for verdict, raw in zip(marks.exercises, marks.record.checked.report.exercises, strict=True):
        test, answer = (_cell(syllabus, role, verdict.unit, verdict.id) for role in (TEST, ANSWER))
        entry.scores[test] = verdict.score if typed.score(test) is None else raw.score
        decision = marks.decision(verdict.id)
        remark = decision.reason if decision and decision.reason else verdict.message
        if verdict.id in marks.waived:
            remark = "Waived for everyone."
        if remark:
            entry.comments[answer] = _verbatim(remark.partition("\n\n")[0])
        if marks.doubts and typed.score(test) is None:
            entry.waiting.add(test)
    for written in marks.written:
        cell = (written.question.notebook, written.question.cell)
        entry.scores[cell] = written.sheet_score
        if written.in_sheet.comment:
            entry.comments[cell] = _verbatim(written.in_sheet.comment)
        if written.score is None:
            entry.waiting.add(cell)
    entry.deductions = _deductions(entry.scores, typed, marks.score)
    return entry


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


def _verbatim(text: str) -> str:
    """nbgrader reads a comment as Markdown, in which an indented block stays text."""
    return indent("\n".join(text.splitlines()), "    ")
