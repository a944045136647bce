"""The notebooks under `autograded/`, which formgrader and `generate_feedback` show.

Each is the assignment's own notebook with the student's answers and their verdicts set into it.
So it is whole and valid whatever was handed in, and it shows answers that were written in files.
"""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill
from typing import Any

from ...files import read_text
from ...judging.results import split_message
from ...source.cells import ANSWER, TEST, Notebook, cell_name, grade_id, roles_of
from ...source.questions import Question
from ..grading.ledger import ledger, points
from ..grading.marks import Marks
from ..grading.store import file_stem, update
from ..written import pictures
from .markdown import harmless

# `nbgrader release_feedback` needs these from the submission.
_RECEIPTS = ("timestamp.txt", "submission_secret.txt")

Changes = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Copies:
    """`pictures` is the folder in which the replies' pictures are stored."""

    course: Path
    name: str
    lessons: Mapping[str, Notebook]
    questions: Sequence[Question]
    pictures: Path

    def write(self, marks: Marks, deducted: float) -> None:
        """`deducted` is what nbgrader holds as the late penalty."""
        replies: dict[str, Changes] = {name: {} for name in self.lessons}
        for question in self.questions:
            if text := marks.record.replies.get(question.id):
                shown = marks.record.pictures.get(question.id, {})
                replies[question.notebook][question.cell] = self._reply(text, shown)
        answers = _answers(marks)
        changes = {name: answers | own for name, own in replies.items()}
        self._write(marks.student, list(_preface(marks, deducted)), changes)

    def withdraw(self, student: str) -> None:
        note = "This submission was withdrawn, and has no mark. What was typed here does not count."
        self._write(student, [note], {})

    def _write(self, student: str, preface: list[str], changes: Mapping[str, Changes]) -> None:
        place = Path(file_stem(student), self.name)
        source = "\n\n".join(f"> {harmless(' '.join(line.split()))}" for line in preface)
        first = {"cell_type": "markdown", "id": "gradkit", "metadata": {}, "source": source}
        for name, lesson in self.lessons.items():
            cells = [c | changes.get(name, {}).get(grade_id(c), {}) for c in lesson["cells"]]
            text = json.dumps(lesson | {"cells": [first, *cells]})
            update(self.course / "autograded" / place / f"{name}.ipynb", text + "\n")
        for name in _RECEIPTS:
            receipt = self.course / "submitted" / place / name
            if receipt.is_file() and not receipt.is_symlink():
                update(self.course / "autograded" / place / name, read_text(receipt))

    def _reply(self, text: str, shown: Mapping[str, str]) -> dict[str, Any]:
        found = {name: pictures.in_folder(self.pictures, name) for name in shown.values()}
        attachments = {
            name: {f"image/{name.rpartition('.')[2]}": base64.b64encode(content).decode()}
            for name, content in found.items()
            if content
        }
        kept = {reference: name for reference, name in shown.items() if name in attachments}
        source = harmless(pictures.repointed(text, kept, pictures.ATTACHED), attachments)
        return {"source": source} | ({"attachments": attachments} if attachments else {})


def reprice(course: Path, name: str, lessons: Mapping[str, Notebook]) -> bool:
    """Formgrader takes a cell's points from the copies. Says whether any has changed."""
    has_changed = False
    for title, lesson in lessons.items():
        worth = {grade_id(cell): roles_of(cell).get("points", 0) for cell in lesson["cells"]}
        for folder in (course / "autograded").glob("*/"):
            # Formgrader cannot show a copy that is missing or damaged.
            with suppress(FileNotFoundError, NotADirectoryError, ValueError, KeyError):
                has_changed |= _reprice_copy(folder / name / f"{title}.ipynb", worth)
    return has_changed


def _reprice_copy(path: Path, worth: Mapping[str, float]) -> bool:
    copy = json.loads(path.read_bytes())
    graded = (roles for roles in map(roles_of, copy["cells"]) if "points" in roles)
    stale = [roles for roles in graded if roles["points"] != worth.get(roles["grade_id"], 0)]
    for roles in stale:
        roles["points"] = worth.get(roles["grade_id"], 0)
    if stale:
        update(path, json.dumps(copy) + "\n")
    return bool(stale)


def _answers(marks: Marks) -> Changes:
    changes: Changes = {}
    for verdict in marks.exercises:
        _, code = marks.record.checked.code.get(verdict.id, (0, "# Not found."))
        changes[cell_name(ANSWER, verdict.id)] = {"source": f"%%exercise {verdict.id}\n{code}"}
        paragraphs, listing = split_message(verdict.message)
        message = "\n\n".join([*(fill(paragraph, 100) for paragraph in paragraphs), listing])
        text = f"{verdict.id}: {verdict.status}\n{message}".rstrip() + "\n"
        output = {"output_type": "stream", "name": "stdout", "text": text}
        changes[cell_name(TEST, verdict.id)] = {"outputs": [output]}
    return changes


def _preface(marks: Marks, deducted: float) -> Iterator[str]:
    yield "Graded by gradkit. This is the lesson with the answers set into it."
    if len(marks.seat.mates) > 1:
        others = ", ".join(mate.student for mate in marks.seat.mates if mate is not marks.seat)
        yield f"This is a team's work. A mark or a comment typed here holds for {others} too."
    if round(deducted, 2):
        lines = (line for line in ledger(marks) if line.amount is not None)
        yield (
            f"The total is {points(marks.score)} of {points(marks.max_score)}. Formgrader shows "
            f"{points(marks.score + deducted)}, since it adds up the cells alone. "
            + " ".join(f"{line.label} ({line.amount:+g})." for line in lines)
        )
    yield from marks.review
