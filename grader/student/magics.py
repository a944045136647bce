"""`%%exercise` and `%%demo`, which `%load_ext grader` installs."""

import ast
import sys
from collections.abc import Callable
from functools import partial
from textwrap import indent
from typing import Any

from ..course import Exercise, Syllabus
from ..errors import GradkitError
from ..judging.results import Report
from ..source import answers
from . import history, saving
from .display import notice
from .notebook import current, refresh, show, show_report
from .session import under_nbgrader

# IPython's InteractiveShell, which is imported by the kernel and never by gradkit.
Shell = Any

_MOST_NAMED = 8


def load_ipython_extension(shell: Shell) -> None:
    current()
    for magic in (exercise, demo):
        shell.register_magic_function(_gently(partial(magic, shell)), "cell", magic.__name__)
    shell.events.register("pre_run_cell", lambda *info: refresh())


def exercise(shell: Shell, line: str, cell: str) -> None:
    """Save the cell's answer in its file, make it live, and check it."""
    name, *options = line.partition("#")[0].split() or [""]
    if not name or options not in ([], ["--load"]):
        raise GradkitError("The first line should be `%%exercise NAME`, as in `%%exercise mul`.")
    session = current()
    asked = session.workspace.syllabus.exercise(name)
    if options:
        _load(shell, asked, cell)
        return
    outcome = saving.save_cell(session.workspace, asked, cell, fill_only=under_nbgrader())
    refresh()
    if under_nbgrader():
        return
    if outcome == "behind":
        show(notice(_offer_to_load(asked), warning=True))
    report = session.check(session.workspace.select([asked.id]))
    show_report(report)
    _point_out_notebook_names(shell, report)
    if trial := answers.join(answers.sort_out(cell, asked)[1]):
        module = sys.modules.get(asked.module)
        _run(shell, trial, shell.user_ns | (vars(module) if module else {}))


def demo(shell: Shell, line: str, cell: str) -> None:
    """Run the cell once the exercises that it names pass. Until then, say which are left."""
    if under_nbgrader():
        return
    session, names = current(), line.partition("#")[0].split()
    # A unit stands for its required exercises: nothing depends on an extra unless it says so.
    named = (e for name in names for e in _at_hand(session.workspace.syllabus, name))
    needs = list(dict.fromkeys(e for e in named if e.id in names or not e.extra))
    left = [verdict.id for verdict in session.check(needs).exercises if not verdict.passed]
    if left:
        more = f", and {len(left) - _MOST_NAMED} more" if len(left) > _MOST_NAMED else ""
        listed = ", ".join(f"`{name}`" for name in left[:_MOST_NAMED])
        show(notice(f"This demo runs on your own code. Still to pass: {listed}{more}."))
        return
    try:
        _run(shell, cell, shell.user_ns)
    except NotImplementedError as error:
        show(notice(f"This demo stopped at something that is not written yet: `{error}`."))


def _at_hand(syllabus: Syllabus, target: str) -> list[Exercise]:
    """A demo may name what this course drops, leaves out or has not released."""
    try:
        return syllabus.select([target])
    except GradkitError:
        return []


def _gently(magic: Callable[[str, str], None]) -> Callable[[str, str], None]:
    """Show the errors that a student can mend as a note, and not as a traceback."""

    def run(line: str, cell: str) -> None:
        try:
            magic(line, cell)
        except GradkitError as error:
            show(notice(str(error), warning=True))

    return run


def _file_answer(asked: Exercise) -> str:
    text = current().workspace.text(asked.file)
    return (
        answers.read_answer(text, asked)
        or answers.read_answer(asked.skeleton.text(asked.file), asked)
        or ""
    )


def _offer_to_load(asked: Exercise) -> str:
    return (
        f"`{asked.file}` has a newer answer than this cell, so it was kept, and it is the one "
        f"checked below. To bring it here, change the first line to `%%exercise {asked.id} --load` "
        f"and run the cell. To replace it, edit the cell.\n\n{indent(_file_answer(asked), '    ')}"
    )


def _load(shell: Shell, asked: Exercise, cell: str) -> None:
    workspace, code = current().workspace, _file_answer(asked)
    if not answers.is_stub(cell, asked):
        history.keep(workspace, asked, answers.tidy(cell), "replaced in its cell by --load")
    saving.mark_written(workspace, asked, code)
    shell.set_next_input(f"%%exercise {asked.id}\n{code}", replace=True)
    show(notice(f"Loaded from `{asked.file}`. What the cell held is in the history."))


def _point_out_notebook_names(shell: Shell, report: Report) -> None:
    """An answer runs in its file, where the names that other cells define do not exist."""
    if (name := report.exercises[0].undefined) in shell.user_ns:
        advice = "Your answer runs in its file, so define or import it in this cell."
        show(notice(f"`{name}` exists only in this notebook. {advice}", warning=True))


def _run(shell: Shell, cell: str, namespace: dict[str, Any]) -> None:
    """Run code as a cell would: the value of a last expression is shown."""
    source = shell.transform_cell(cell)
    filename = shell.compile.cache(source)
    body = ast.parse(source, filename).body
    last = body.pop() if body and isinstance(body[-1], ast.Expr) else None
    exec(compile(ast.Module(body, []), filename, "exec"), namespace)
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), filename, "eval"), namespace)
        if value is not None and not source.rstrip().endswith(";"):
            show(value)
