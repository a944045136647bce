"""The marks that staff give to written answers, in formgrader or in the sheets."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...course.assignment import Assignment
from ...errors import GradkitError
from ...source.questions import Question
from ..lms.tables import label
from .pile import Pile
from .sheets import Mark, Sheet

_SHEETS = (".csv", ".tsv")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


@dataclass(frozen=True)
class Written:
    """One student's answer to one question.

    Attributes:
        reply: None if it is not in their notebooks, and may be elsewhere.
        out_of: what markers mark it out of. `max_score` is its worth in the student's section.
        in_sheet, in_formgrader: the marks given in each. Formgrader's wins, as in nbgrader.
        pictures: as in `Record`.
    """

    question: Question
    reply: str | None
    out_of: float
    max_score: float
    in_sheet: Mark
    in_formgrader: Mark
    pictures: Mapping[str, str] = field(default_factory=dict)

    @property
    def given(self) -> float | None:
        """The marker's number. A reply that is empty, or worth nothing, needs nobody to mark it."""
        typed, score = self.in_formgrader.score, self.in_sheet.score
        score = score if typed is None else typed
        if score is None:
            return 0 if self.reply == "" or not self.max_score else None
        return min(max(score, 0), self.out_of)

    @property
    def score(self) -> float | None:
        """None while it waits for a mark."""
        return self.given and round(self.given * self.max_score / self.out_of, 6)

    @property
    def comment(self) -> str:
        comments = (self.in_sheet.comment, self.in_formgrader.comment)
        return "\n\n".join(dict.fromkeys(filter(None, comments)))

    @property
    def clash(self) -> str | None:
        scores = (self.in_sheet.score, self.in_formgrader.score)
        if None not in scores and scores[0] != scores[1]:
            return f"{self.question.id} has one mark in its sheet and another in formgrader."
        return None

    def to_json(self) -> dict[str, object]:
        marks = {"score": self.score, "max_score": self.max_score, "comment": self.comment}
        return {"id": self.question.id, "answer": self.reply, **marks}


def unmarked(answers: Sequence[Written]) -> list[str]:
    return [answer.question.id for answer in answers if answer.score is None]


class Marking:
    """An assignment's sheets. A question that carries no points has none.

    Attributes:
        unread: the files of its folder that may hold marks, and that gradkit could not use.
    """

    def __init__(self, folder: Path, questions: Sequence[Question], assignment: Assignment) -> None:
        self.folder = folder
        worth = {question: assignment.question_worth(question.id) for question in questions}
        self.piles = {q: Pile(folder, q, points) for q, points in worth.items() if points}
        self.unread: list[Path] = []
        for path in self._files() if self.piles else ():
            sheet = (
                Sheet(path) if path.suffix.lower() in _SHEETS and self._may_be_one(path) else None
            )
            if sheet and (pile := self._pile_of(sheet)):
                pile.add(sheet)
            else:
                self.unread.append(path)

    def _files(self) -> Iterator[Path]:
        for path in sorted(self.folder.rglob("*")):
            is_hidden = any(p.startswith((".", "~$")) for p in path.relative_to(self.folder).parts)
            if path.suffix.lower() in _SHEETS + _WORKBOOKS and not is_hidden:
                yield path

    def _may_be_one(self, path: Path) -> bool:
        """A file that is named after a question must be a sheet. Any other need not be."""
        try:
            return bool(self._named_in(path) or Sheet(path))
        except GradkitError:
            return False

    def _pile_of(self, sheet: Sheet) -> Pile | None:
        named = {label(row["question"].partition(": ")[0]) for row in sheet.rows} - {""}
        own = [pile for question, pile in self.piles.items() if {label(question.id)} == named]
        return own[0] if own else self._named_in(sheet.path) if len(named) < 2 else None

    def _named_in(self, path: Path) -> Pile | None:
        name = str(path.relative_to(self.folder)).casefold()
        found = [question for question in self.piles if question.id.casefold() in name]
        return self.piles[max(found, key=lambda question: len(question.id))] if found else None
