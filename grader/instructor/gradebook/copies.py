"""The notebooks under `autograded/`, which formgrader and `generate_feedback` show.

Each is the assignment's own notebook with the student's answers and their verdicts set into it.
So it is whole and valid whatever was handed in, and it shows answers that were written in files.
"""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import fill
from typing import Any

from ...files import read_text
from ...source.cells import ANSWER, TEST, Notebook, cell_name, grade_id
from ..grading.marks import Marks
from ..grading.store import file_stem, update
from ..written.questions import Question

# `nbgrader release_feedback` needs these from the submission.
_RECEIPTS = ("timestamp.txt", "submission_secret.txt")

Changes = dict[str, dict[str, Any]]


def write_copies(
    course: Path, marks: Marks, lessons: Mapping[str, Notebook], questions: Sequence[Question]
) -> None:
    place = Path(file_stem(marks.student), str(marks.assignment.name))
    answers = _answers(marks)
    for name, lesson in lessons.items():
        changes = answers | _replies(marks, [q for q in questions if q.notebook == name])
        cells = [cell | changes.get(grade_id(cell), {}) for cell in lesson["cells"]]
        text = json.dumps(lesson | {"cells": [_preface(marks), *cells]})
        update(course / "autograded" / place / f"{name}.ipynb", text + "\n")
    for name in _RECEIPTS:
        receipt = course / "submitted" / place / name
        if receipt.is_file() and not receipt.is_symlink():
            update(course / "autograded" / place / name, read_text(receipt))


def _answers(marks: Marks) -> Changes:
    changes: Changes = {}
    for verdict in marks.exercises:
        _, code = marks.record.checked.code.get(verdict.id, (0, "# Not found."))
        changes[cell_name(ANSWER, verdict.id)] = {"source": f"%%exercise {verdict.id}\n{code}"}
        cause, gap, example = verdict.message.partition("\n\n")
        text = f"{verdict.id}: {verdict.status}\n{fill(cause, 100)}{gap}{example}".rstrip() + "\n"
        output = {"output_type": "stream", "name": "stdout", "text": text}
        changes[cell_name(TEST, verdict.id)] = {"outputs": [output]}
    return changes


def _replies(marks: Marks, questions: Sequence[Question]) -> Changes:
    replies = {question.cell: marks.record.replies.get(question.id) for question in questions}
    return {cell: {"source": _without_html(text)} for cell, text in replies.items() if text}


def _preface(marks: Marks) -> dict[str, Any]:
    lines = ["Graded by gradkit. This is the lesson with the answers set into it.", *marks.review]
    source = "\n\n".join(f"> {_without_html(' '.join(line.split()))}" for line in lines)
    return {"cell_type": "markdown", "id": "gradkit", "metadata": {}, "source": source}


def _without_html(markdown: str) -> str:
    """A space keeps `<` from opening a tag, and changes the meaning of no formula or code."""
    return re.sub(r"<(?=[A-Za-z/!?])", "< ", markdown)
