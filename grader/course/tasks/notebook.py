"""The notebook of the personal tasks: as a release has it, and with one student's tasks in it."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...source.cells import ANSWER, TEST, Notebook, cell_name, grade_id, source_of, text_id
from .exercises import UNASSIGNED
from .task import Task

Cell = dict[str, Any]

INTRODUCTION = """\
# Your own tasks

These ops are made for you, each with constants of its own, so no answer to them can be looked up
or pasted. They use only what the lessons have taught so far. In some you **derive** the rule. In
others you **mend** a rule that has one mistake.

Work as in any lesson: write inside `backward`, leave the forward pass as it is, and run the cell.
A rule can use every value that the forward pass has named, and `unbroadcast`. It works on NumPy
arrays, and may not ask the engine for the gradient. Leave a product of constants as a product: a
rounded one fails. Once you have your tasks, `hint("personal_1")` and `debug("personal_1")` work
here too."""

_GET_THEM = """\
**First get your tasks.** They follow from your student id, and are marked only under the id that
your course has for you. Put it in the next cell, in quotes, and run it. A team names all its
members in a list, and does one set. Then run the two cells of each task: the first shows it, and
the second fetches its code."""
_CALL = 'personal()  # With your id in quotes, as in personal("s1042").'
_SHOW = 'show_task("{}")'


def placeholder(name: str) -> str:
    """The definition that stands for a task until it is known."""
    return (
        f"def {name}(x: TensorLike, w: TensorLike) -> Tensor:\n"
        f'    """{UNASSIGNED.partition(". ")[0]}: see the top of personal.ipynb."""\n'
        f'    raise NotImplementedError("{name} backward")'
    )


def opening_cells() -> list[tuple[str, str]]:
    """The kind and the text of those between the setup and the first task."""
    return [("markdown", _GET_THEM), ("code", _CALL)]


def cells_for(name: str) -> tuple[str, str]:
    """The text of the cell that shows a task, and of its answer's."""
    return _SHOW.format(name), f"%%exercise {name} --load\n{placeholder(name)}"


def filled(notebook: Notebook, tasks: Sequence[Task]) -> Notebook:
    """The release's notebook with each task's formula and code, ready to be read."""
    return notebook | {"cells": [new for cell in notebook["cells"] for new in _fill(cell, tasks)]}


def _fill(cell: Cell, tasks: Sequence[Task]) -> Iterator[Cell]:
    for task in tasks:
        if grade_id(cell) == cell_name(ANSWER, task.name):
            text = task.markdown
            yield {"cell_type": "markdown", "id": text_id(text), "metadata": {}, "source": text}
            yield cell | {"source": f"%%exercise {task.name}\n{task.definition}"}
            return
    is_for_getting = source_of(cell).startswith(("**First get", "personal(", "show_task("))
    if grade_id(cell).startswith(TEST) or not is_for_getting:
        yield cell
