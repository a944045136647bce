"""The questions in an assignment's notebooks, and a student's replies to them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

from ...errors import GradkitError
from ...source.cells import QUESTION, REPLY, Notebook, answer_in, grade_id, read_notebook, source_of

Cell = dict[str, Any]

# Excel splits a longer cell over several rows.
_LONGEST_REPLY = 30_000


@dataclass(frozen=True)
class Question:
    """`cell` is its name in its notebook, and `lesson` the ids and texts of the cells around it."""

    unit: str
    notebook: str
    cell: str
    prompt: str
    lesson: frozenset[str]

    @property
    def id(self) -> str:
        return f"{self.unit}-{self.cell.removeprefix(QUESTION)}"

    def reply_in(self, notebooks: Iterable[Notebook]) -> str | None:
        """The reply's text, or None if no notebook has the question. The last copy counts."""
        found = [self._reply(n["cells"]) for n in notebooks if _unit_of(n) in (None, self.unit)]
        return next(filter(None, reversed(found)), "" if "" in found else None)

    def _reply(self, cells: list[Cell]) -> str | None:
        """What is in the reply's cell and in any that the student added after the question."""
        own = [i for i, cell in enumerate(cells) if grade_id(cell) == self.cell]
        prompts = [i + 1 for i, cell in enumerate(cells) if source_of(cell).strip() == self.prompt]
        if not own and not prompts:
            return None
        pairs = pairwise([*cells[min(prompts[-1:] + own[:1]) :], {}])
        added = (cell for cell, _ in takewhile(lambda pair: self._is_reply(*pair), pairs))
        return "\n\n".join(dict.fromkeys(filter(None, map(_written, added))))[:_LONGEST_REPLY]

    def _is_reply(self, cell: Cell, following: Cell) -> bool:
        if grade_id(cell) == self.cell:
            return True
        # In an earlier revision, the next question may be worded otherwise.
        asks_another = grade_id(following).startswith(QUESTION) and grade_id(following) != self.cell
        given = {grade_id(cell), source_of(cell).strip()} & self.lesson
        return not (given or asks_another or answer_in(cell))


def read_lessons(folder: Path) -> dict[str, Notebook]:
    """gradkit's notebooks in a folder, by their names without the suffix."""
    paths = sorted(folder.glob("*.ipynb"))
    notebooks = {path.stem: read_notebook(path.read_bytes(), str(path)) for path in paths}
    if lessons := {name: notebook for name, notebook in notebooks.items() if _unit_of(notebook)}:
        return lessons
    raise GradkitError(f"The assignment's notebooks are missing from {folder}. Restore a backup.")


def find_questions(lessons: Mapping[str, Notebook]) -> Iterator[Question]:
    for name, notebook in lessons.items():
        cells, unit = notebook["cells"], _unit_of(notebook) or name
        given = {part for cell in cells for part in (grade_id(cell), source_of(cell).strip())}
        for prompt, cell in pairwise(cells):
            if grade_id(cell).startswith(QUESTION):
                text = source_of(prompt).strip()
                yield Question(unit, name, grade_id(cell), text, frozenset(given - {REPLY, ""}))


def _unit_of(notebook: Notebook) -> str | None:
    try:
        return str(notebook["metadata"]["gradkit"]["unit"])
    except (KeyError, TypeError):
        return None


def _written(cell: Cell) -> str:
    text = source_of(cell).replace(REPLY, "").strip()
    return f"```python\n{text}\n```" if text and cell.get("cell_type") == "code" else text
