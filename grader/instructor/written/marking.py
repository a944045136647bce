"""The marks that staff give to written answers, in formgrader or in the sheets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .questions import Question
from .sheets import Mark, Sheet


@dataclass(frozen=True)
class Written:
    """One student's answer to one question.

    Attributes:
        reply: None if no notebook of theirs has the question.
        in_sheet, in_formgrader: the marks given in each. Formgrader's wins, as in nbgrader.
    """

    question: Question
    reply: str | None
    max_score: float
    in_sheet: Mark
    in_formgrader: Mark

    @property
    def sheet_score(self) -> float | None:
        """A reply that was left empty needs nobody to mark it."""
        return 0 if self.reply == "" and self.in_sheet.score is None else self.in_sheet.score

    @property
    def score(self) -> float | None:
        """None while it waits for a mark."""
        typed = self.in_formgrader.score
        return self.sheet_score if typed is None else min(typed, self.max_score)

    @property
    def comment(self) -> str:
        return self.in_formgrader.comment or self.in_sheet.comment

    @property
    def problem(self) -> str | None:
        scores = (self.in_sheet.score, self.in_formgrader.score)
        if None not in scores and scores[0] != scores[1]:
            return f"{self.question.id} has one mark in its sheet and another in formgrader."
        return None

    def to_json(self) -> dict[str, object]:
        marks = {"score": self.score, "max_score": self.max_score, "comment": self.comment}
        return {"id": self.question.id, "answer": self.reply, **marks}


class Marking:
    """An assignment's sheets. It has none if its questions carry no points."""

    def __init__(self, folder: Path, questions: Sequence[Question], points: float) -> None:
        self.folder, self.points = folder, points
        self._sheets = {q: Sheet(folder / f"{q.id}.csv", points) for q in questions if points}

    def written(
        self,
        student: str,
        replies: Mapping[str, str | None],
        formgrader: Mapping[tuple[str, str], Mark],
    ) -> list[Written]:
        """`formgrader` has this student's marks by notebook and cell."""
        found = []
        for question, sheet in self._sheets.items():
            reply = replies.get(question.id)
            typed = formgrader.get((question.notebook, question.cell), Mark())
            found.append(Written(question, reply, self.points, sheet.mark(student, reply), typed))
        return found

    def offer(self, student: str, answers: Sequence[Written]) -> None:
        for answer in answers:
            if answer.reply != "":
                self._sheets[answer.question].offer(student, answer.reply)

    def save(self) -> None:
        for sheet in self._sheets.values():
            sheet.save()


def unfinished(answers: Sequence[Written]) -> list[str]:
    """Reasons for review: a total is not final while a reply waits for its mark."""
    waiting = [answer.question.id for answer in answers if answer.score is None]
    reasons = [f"Written answers are not marked yet: {', '.join(waiting)}."] if waiting else []
    return reasons + [answer.problem for answer in answers if answer.problem]
