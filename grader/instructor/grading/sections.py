"""Points that differ by the roster's sections, as for a class with graduate students."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from ...course.assignment import Assignment
from ...errors import GradkitError
from ...source.questions import questions_named
from ..lms.tables import label
from .classlist import Seat

# What each exercise or question is worth, by its id.
Prices = Mapping[str, float]

_EXAMPLE = "as in --section-points 'CS 480: extras=0, used-twice=3'"


class Sections:
    """`usual` are the release's own points, which a section keeps where it has no others."""

    def __init__(
        self, options: Sequence[str], assignment: Assignment, usual: Prices, seats: Iterable[Seat]
    ) -> None:
        self.assignment, self.usual = assignment, usual
        self._prices: dict[str, dict[str, float]] = {}
        known = {name for seat in seats for name in _names(seat.section)}
        for option in filter(str.strip, options):
            section, _, terms = option.rpartition(":")
            if label(section) not in known:
                listed = f"It has: {', '.join(sorted(known))}." if known else "Give --roster one."
                raise GradkitError(
                    f"--section-points '{option}' must begin with a name from the roster's "
                    f"`section` column, {_EXAMPLE}. {listed}"
                )
            for term in filter(str.strip, terms.split(",")):
                self._prices.setdefault(label(section), {}).update(self._term(term))

    def prices(self, seat: Seat) -> Prices:
        own = self._of(seat)
        return {**self.usual, **self._prices[own[0]]} if own else self.usual

    def doubt(self, seat: Seat) -> str | None:
        if self._prices and seat.sender and not seat.section:
            return "Points differ by section, and the roster gives none for this student."
        if len(own := self._of(seat)) > 1:
            return (
                f"The roster has this student in both {own[0]} and {own[1]}, whose points differ."
            )
        return None

    def _of(self, seat: Seat) -> list[str]:
        return [name for name in _names(seat.section) if name in self._prices]

    def _term(self, term: str) -> dict[str, float]:
        target, _, value = (part.strip() for part in term.partition("="))
        try:
            points = float(value)
        except ValueError:
            points = math.nan
        if not 0 <= points <= 1e6:
            raise GradkitError(f"'{term.strip()}' should be a target and its points, {_EXAMPLE}.")
        names = self._named(target)
        if points and (free := [name for name in names if not self.usual[name]]):
            raise GradkitError(
                f"{free[0]} is worth nothing in the release, so it has no mark to scale. Give it "
                "points with `release --amend`, and 0 in the sections that it is not for."
            )
        return dict.fromkeys(names, points)

    def _named(self, target: str) -> list[str]:
        asked = self.assignment.exercises()
        questions = self.usual.keys() - {exercise.id for exercise in asked}
        if target in ("extras", "questions"):
            names = [e.id for e in asked if e.extra] if target == "extras" else sorted(questions)
        elif not (names := questions_named(target, questions)):
            names = [e.id for e in self.assignment.syllabus.select([target]) if e in asked]
        if not (names and target):
            raise GradkitError(f"--section-points: '{target}' names nothing in this assignment.")
        return names


def _names(cell: str) -> list[str]:
    """Canvas lists all of a student's sections in one cell."""
    parts = [cell, *re.split(r",| and |;", cell)]
    return list(dict.fromkeys(filter(None, map(label, parts))))
