"""Answers that are in a notebook's `%%exercise` cells."""

import builtins
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any
from zlib import crc32

from .answers import S, is_answered, is_stub, join, own_definition, sort_out, tidy, write_answer
from .notebooks import Notebook as Notebook
from .notebooks import read_notebook as read_notebook
from .skeleton import Slot
from .statements import Statement, needed_by, statements

# How the names of the cells that nbgrader knows begin.
ANSWER, TEST, QUESTION = "answer-", "test-", "question-"
REPLY = "YOUR ANSWER HERE"

# Comments above the magic stop it from working in Jupyter, but the answer is plain enough.
_MAGIC = re.compile(r"(?>[ \t]*(?:#.*)?\n)*+[ \t]*%%exercise[ \t]+([\w.]+).*\n?")


def source_of(cell: dict[str, Any]) -> str:
    source = cell.get("source") or ""
    text = "".join(map(str, source)) if isinstance(source, list) else str(source)
    return text.replace("\r\n", "\n")


def roles_of(cell: dict[str, Any]) -> dict[str, Any]:
    """What a cell's metadata tells nbgrader, such as its `points`."""
    roles: dict[str, Any] = cell["metadata"].get("nbgrader", {})
    return roles


def grade_id(cell: dict[str, Any]) -> str:
    """The cell's name for nbgrader, or else its own id, which starts out the same."""
    try:
        return str(cell["metadata"]["nbgrader"]["grade_id"])
    except (KeyError, TypeError):
        return str(cell.get("id", ""))


def text_id(source: str) -> str:
    """The id that a lesson's cell gets when it has no name of its own."""
    return f"{crc32(source.encode('utf-8', 'replace')):08x}"


def cell_name(role: str, exercise: str) -> str:
    return role + exercise.replace(".", "-")


def answer_in(cell: dict[str, Any]) -> tuple[str, str] | None:
    """The id of the exercise that a cell answers, and its code, even if the magic was deleted."""
    source, name = source_of(cell), grade_id(cell)
    if cell.get("cell_type", "code") != "code":
        return None
    if magic := _MAGIC.match(source):
        return magic[1], tidy(source[magic.end() :])
    if name.startswith(ANSWER):
        return name.removeprefix(ANSWER).replace("-", "."), tidy(source)
    return None


def attempts(notebook: Notebook, exercises: Iterable[S]) -> dict[S, str]:
    """The code in these exercises' cells, but for stubs. The last of duplicates counts."""
    known = {exercise.symbol: exercise for exercise in exercises}
    found: dict[str, str] = {}
    answers = list(filter(None, map(answer_in, notebook["cells"])))
    for name, code in dict.fromkeys(reversed(answers)):
        if name in found:
            continue
        definition = own_definition(code, known[name]) if name in known else None
        if definition is not None and not is_stub(definition, known[name]):
            found[name] = code
    return {known[name]: found[name] for name, _ in answers if name in found}


def fill_stubs(
    sources: Mapping[str, str], notebooks: Iterable[Notebook], exercises: Sequence[Slot]
) -> tuple[dict[str, str], list[str]]:
    """The sources with each stub answered from its cell, and notes. The files count first."""
    filled, notes = dict(sources), []
    answers: dict[Slot, tuple[str, Callable[[], list[Statement]]]] = {}
    for notebook in notebooks:
        defined = cache(partial(_definitions_in, notebook))
        answers |= {e: (code, defined) for e, code in attempts(notebook, exercises).items()}
    for exercise, (code, elsewhere) in answers.items():
        name = exercise.symbol
        text = filled.get(exercise.file, exercise.skeleton.text(exercise.file))
        if not is_answered(sources.get(exercise.file, ""), exercise):
            helpers = _helpers_elsewhere(code, exercise, elsewhere, text)
            filled[exercise.file] = write_answer(text, exercise, f"{join(helpers)}\n\n{code}")
            if exercise.file in sources:
                notes.append(f"{name}: the file had no answer, so the notebook's counted.")
        elif differs(text, exercise, code):
            notes.append(f"{name}: the file and the notebook disagree. The file counted.")
    return filled, notes


def differs(text: str, exercise: Slot, code: str) -> bool:
    """Whether writing the answer into the file would change more than comments and layout."""
    kept, _ = sort_out(code, exercise)
    names = {statement.name for statement in kept}
    present = {_at_the_margin(s) for s in statements(text) if s.name in names}
    return any(_at_the_margin(statement) not in present for statement in kept)


def _at_the_margin(statement: Statement) -> str:
    """Its meaning, without the indentation that a method's docstring has inside its class."""
    if statement.indent and statement.node and (alone := statements(statement.code)):
        return alone[0].meaning
    return statement.meaning


def _helpers_elsewhere(
    code: str, exercise: Slot, elsewhere: Callable[[], list[Statement]], text: str
) -> list[Statement]:
    """What an answer uses that only other cells of its notebook define."""
    kept, _ = sort_out(code, exercise)
    known = {name for s in (*kept, *statements(text)) for name in s.binds} | set(vars(builtins))
    if all(statement.uses <= known for statement in kept):
        return []
    return needed_by(kept, (s for s in elsewhere() if not s.binds & known))


def _definitions_in(notebook: Notebook) -> list[Statement]:
    """The last statement in the code cells to bind each name."""
    latest: dict[frozenset[str], Statement] = {}
    for cell in notebook["cells"]:
        if cell.get("cell_type") == "code":
            plain = re.sub(r"(?m)^[%!].*", "", source_of(cell))
            latest |= {s.binds: s for s in statements(plain) if s.node}
    return list(latest.values())
