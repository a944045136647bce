"""`formgrader.json`: what each mark that was typed in formgrader was given to.

nbgrader keeps only the number. The marker saw the answer that the last run put up, and the points
that the gradebook had. So a mark is taken in before either of those changes.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ... import stored
from ..grading.store import update

FORMAT = 1
# After a cell's path, this stands for its extra credit.
EXTRA = "/extra credit"

_ADVICE = "Restore it. Or delete it, and the marks in formgrader count for the work as it is now."


class Target(NamedTuple):
    """A typed score, what it was out of, and the hash of its work, which is empty if unknown."""

    score: float
    points: float
    work: str = ""

    def doubts(self, points: float | None, work: str) -> Iterator[str]:
        """Each way in which the score does not fit these, as the end of a sentence.

        Extra credit is out of no points.
        """
        if self.work != work:
            yield " for an earlier answer or verdict"
        if points is None:
            return
        if self.score and f"{self.points:g}" != f"{points:g}":
            yield f" out of other points than the present {points:g}"
        elif not 0 <= self.score <= points:
            yield f", which is not from 0 to {points:g}, and counts as the nearer of those"


class Targets:
    """Those of one assignment, by the student's id in the gradebook and the cell's path."""

    def __init__(self, course: Path, assignment: str) -> None:
        self.path = course / "marking" / assignment / "formgrader.json"
        self._shown: dict[str, dict[str, str]] = {}
        self._showing: dict[str, dict[str, str]] = {}
        self._marks: dict[str, dict[str, Target]] = {}
        if self.path.exists():
            with stored.opened(self.path, FORMAT, _ADVICE) as data:
                self._shown = {id: dict(cells) for id, cells in data["shown"].items()}
                self._marks = {
                    id: {cell: Target(float(s), float(p), w) for cell, (s, p, w) in cells.items()}
                    for id, cells in data["marks"].items()
                }

    def take_in(self, typed: Mapping[str, Mapping[str, tuple[float, float]]]) -> None:
        """`typed` has every score in the gradebook, with the points that its cell has there."""
        self._marks = {
            id: {cell: self._target(id, cell, *mark) for cell, mark in cells.items()}
            for id, cells in typed.items()
        }

    def of(self, student: str, cell: str, work: str) -> Target | None:
        """A mark for something that no run put up is taken to be for `work`."""
        target = self._marks.get(student, {}).get(cell)
        if target and not target.work:
            target = self._marks[student][cell] = target._replace(work=work)
        return target

    def show(self, student: str, works: Mapping[str, str]) -> None:
        """What the marks that are typed after this run will be for."""
        self._showing[student] = dict(works)

    @property
    def replaced(self) -> list[str]:
        """The students of whom this run shows other work than the last one did."""
        return sorted(
            student
            for student, works in self._showing.items()
            if any(
                works.get(cell, old) != old for cell, old in self._shown.get(student, {}).items()
            )
        )

    def save(self) -> None:
        data = {"shown": self._shown | self._showing, "marks": self._marks}
        if any(data.values()) or self.path.exists():
            update(self.path, json.dumps({"format": FORMAT, **data}, sort_keys=True) + "\n")

    def _target(self, student: str, cell: str, score: float, points: float) -> Target:
        known = self._marks.get(student, {}).get(cell)
        if known and known.score == score:
            return known
        return Target(score, points, self._shown.get(student, {}).get(cell.removesuffix(EXTRA), ""))
