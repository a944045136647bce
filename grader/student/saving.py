"""Changing the answers in a workspace's files, in such a way that none is ever lost."""

from hashlib import sha256
from typing import Literal

from ..course import Exercise
from ..course.tasks.stamps import Stamp
from ..errors import GradkitError
from ..files import write_atomic
from ..source import answers
from ..source.cells import differs
from ..source.skeleton import Skeleton, Slot
from ..source.splitting import parse
from ..source.statements import Statement, statements
from . import history
from .workspace import Workspace

# "behind": the file has another answer, and the cell's code is the stub or an earlier one.
Outcome = Literal["written", "unchanged", "behind"]

BY_UPDATE = "replaced by an update"
BY_LOAD = "replaced in its cell by --load"


def save_cell(
    workspace: Workspace, exercise: Exercise, cell: str, fill_only: bool = False
) -> Outcome:
    """Write an `%%exercise` cell's code into its file, unless the file has moved on."""
    code = answers.tidy(cell)
    outcome = outcome_of(workspace, exercise, cell, fill_only)
    if outcome == "written" and not write_cell(workspace, exercise, code):
        return "unchanged"
    return outcome


def outcome_of(
    workspace: Workspace, exercise: Exercise, cell: str, fill_only: bool = False
) -> Outcome:
    """Whether a cell is to be written. Raises `GradkitError` if it never could be."""
    code, text = answers.tidy(cell), workspace.text(exercise.file)
    definition = _checked_definition(cell, exercise)
    _refuse_another_task(workspace, exercise, definition)
    answered = answers.is_answered(text, exercise)
    if answers.is_stub(definition, exercise):
        if answers.find_definition(text, exercise.symbol) is not None:
            return "behind" if answered else "unchanged"
    elif answered and (fill_only or was_written(workspace, exercise, code)):
        return "behind" if differs(text, exercise, code) else "unchanged"
    return "written"


def was_written(workspace: Workspace, exercise: Exercise, code: str) -> bool:
    """Whether a cell's code was ever the answer. Lines that only try it out do not count."""
    if workspace.recall("cells").get(exercise.id) == _digest(code):
        return True
    saved = answers.saved_part(code, exercise)
    lines = {line.strip() for part in saved for line in part.split("\n")}
    # An update may have replaced a provided solution, which the student then finds for themselves.
    earlier = (v.code for v in history.own_versions(workspace, exercise) if v.origin != BY_UPDATE)
    alike = (old for old in earlier if all(line in old for line in lines))  # Parsing is slow.
    return any(answers.saved_part(old, exercise) == saved for old in alike)


def write_cell(workspace: Workspace, exercise: Exercise, code: str, cell: str = "") -> bool:
    changed = write(workspace, exercise, code, "a cell", cell)
    workspace.remember("cells", exercise.id, _digest(code))
    return changed


def write(workspace: Workspace, exercise: Exercise, code: str, by: str, cell: str = "") -> bool:
    """Put an answer in its file, after keeping what it replaces. Says if the file changed."""
    old = workspace.text(exercise.file)
    new = answers.write_answer(old, exercise, code)
    keep_replaced(
        workspace, exercise.skeleton, exercise.file, old, new, f"replaced by {by}", exercise
    )
    if answers.is_answered(new, exercise):
        history.keep(workspace, exercise, code, f"written by {by}", cell)
    if new != old or not (workspace.root / exercise.file).exists():
        write_atomic(workspace.root / exercise.file, new)
    return new != old


def keep_replaced(
    workspace: Workspace,
    skeleton: Skeleton,
    file: str,
    old: str,
    new: str,
    origin: str,
    cause: Exercise | None = None,
) -> None:
    """Put in history all of the student's code that is in `old` and not in `new`.

    What belongs to no answer, such as an unused helper, is kept with the exercise `cause`.
    """
    surviving = {s.code for s in (*statements(new), *_given(workspace, skeleton, file))}
    classes = {s.name.partition(".")[0] for s in statements(old) if s.name and s.is_member}
    lost = [s for s in statements(old) if s.code not in surviving and s.name not in classes]
    exercises = _slots(workspace, skeleton, file) | ({cause.symbol: cause} if cause else {})
    for exercise in exercises.values():
        answer = answers.read_answer(old, exercise) or ""
        mine = [s for s in lost if s.name == exercise.symbol or s.code in answer]
        if exercise == cause:
            mine += [s for s in lost if s.name not in exercises]
        if mine:
            strays = answers.join(s for s in mine if s.code not in answer)
            history.keep(workspace, exercise, f"{strays}\n\n\n{answer}".strip("\n"), origin)


def restore(workspace: Workspace, exercise: Exercise, number: int | None = None) -> history.Version:
    """Bring back a version; by default, the newest that differs from what the file has now."""
    saved = history.versions(workspace, exercise)
    text = workspace.text(exercise.file)
    if number is None:
        own = (v for v in history.own_versions(workspace, exercise) if not _is_scrap(v, exercise))
        candidates = [v for v in own if answers.write_answer(text, exercise, v.code) != text]
    else:
        candidates = [version for version in saved if version.number == number]
    if not candidates:
        wanted = "earlier answer" if number is None else f"version {number}"
        raise GradkitError(
            f"The history has no {wanted} for {exercise.id}. Add `--list` to see what it has, "
            "or `--stub` to start the exercise afresh."
        )
    write(workspace, exercise, candidates[-1].code, "restore")
    return candidates[-1]


def reset(workspace: Workspace, exercise: Exercise) -> None:
    """Put the stub back. The answer goes to the history."""
    stubs = [
        s.code
        for s in _given(workspace, exercise.skeleton, exercise.file)
        if s.name == exercise.symbol
    ]
    if not stubs:
        raise GradkitError(
            f"gradkit runs from this clone, so it has no other copy of the stub of {exercise.id}. "
            f"It is in notebooks/, and in `git show HEAD:{exercise.file}`."
        )
    write(workspace, exercise, stubs[-1], "restore")


def _is_scrap(version: history.Version, exercise: Exercise) -> bool:
    """Whether it is a cell's text that could never have been saved as an answer."""
    if version.origin != BY_LOAD:
        return False
    try:
        return answers.is_stub(_checked_definition(version.code, exercise), exercise)
    except GradkitError:
        return True


def _given(workspace: Workspace, skeleton: Skeleton, file: str) -> list[Statement]:
    """What needs no keeping. Under an editable install, a clone's own files are the skeleton."""
    given = statements(skeleton.text(file))
    if workspace.root != skeleton.folder.parent:
        return list(given)
    return [statement for statement in given if statement.name in skeleton.stubs(file)]


def _slots(workspace: Workspace, skeleton: Skeleton, file: str) -> dict[str, Slot]:
    """Where answers are written into the skeleton itself, its stubs no longer show them all."""
    if workspace.root != skeleton.folder.parent:
        return skeleton.stubs(file)
    return {e.symbol: e for e in workspace.syllabus.exercises() if e.file == file}


def _checked_definition(cell: str, exercise: Exercise) -> str:
    code = answers.tidy(cell)
    try:
        parse(code)
    except SyntaxError as error:
        number = error.lineno or 1
        line = "".join(code.split("\n")[number - 1 : number]).strip()
        above = 1 + cell[: len(cell) - len(cell.lstrip())].count("\n")
        raise GradkitError(
            f"Nothing was saved, because Python cannot read line {number + above} of this cell. "
            f"{type(error).__name__}: {error.msg}. Mend it and run the cell again.\n\n    {line}"
        ) from None
    definition = answers.own_definition(code, exercise)
    if definition is None:
        name = exercise.symbol.rpartition(".")[2]
        raise GradkitError(
            f"Nothing was saved, because this cell has no `def {name}`. To get the file's version "
            f"back, change the first line to `%%exercise {exercise.id} --load` and run it."
        )
    return definition


def other_tasks(workspace: Workspace, code: str) -> Stamp | None:
    """A notebook may still hold the cells of another id, or of an earlier assignment."""
    theirs = Stamp.find(code)
    own = theirs and workspace.stamp
    return theirs if theirs and own and not theirs.has_the_tasks_of(own) else None


def _refuse_another_task(workspace: Workspace, exercise: Exercise, definition: str) -> None:
    if (theirs := other_tasks(workspace, definition)) and (own := workspace.stamp):
        raise GradkitError(
            f"Nothing was saved. This cell holds a task of '{theirs.owner}' for "
            f"{theirs.assignment}, and the workspace has those of '{own.owner}' for "
            f"{own.assignment}. To get that one, run the cell with `%%exercise {exercise.id} "
            "--load` as its first line."
        )


def _digest(code: str) -> str:
    return sha256(answers.tidy(code).encode("utf-8", "replace")).hexdigest()[:16]
