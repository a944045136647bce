"""`%%exercise` and `%%demo`, which `%load_ext grader` installs."""

import ast
import sys
from collections.abc import Callable
from functools import partial
from textwrap import indent
from typing import Any

from ..course import Exercise, Syllabus
from ..errors import GradkitError
from ..judging.results import Report, Verdict
from ..source import answers
from . import completing, saving
from .cell_rule import CellRule
from .display import notice
from .frontend import Shell, origin, show
from .gradkit_startup import prepare_for_gradkit
from .notebook import checked, current, debug, explain, refresh, show_report
from .session import under_nbgrader
from .waiting import interruptible
from .wording import listed

_loaded: list[Shell] = []


def load_ipython_extension(shell: Shell) -> None:
    if shell in _loaded:
        return
    magics = _Magics(shell)
    _loaded.append(shell)
    prepare_for_gradkit(shell)
    for magic in (magics.exercise, magics.demo):
        shell.register_magic_function(_gently(magic), "cell", magic.__name__)
    shell.events.register("pre_run_cell", magics.before_any_cell)
    shell.events.register("post_run_cell", magics.after_any_cell)
    completing.install(shell, current)
    for function in (debug, explain):  # The first cell of an older lesson leaves them out.
        shell.user_ns.setdefault(function.__name__, function)
    shell.user_ns.setdefault("practice", _practice)


def _practice(seed: int | None = None) -> None:
    """Get a fresh op to derive, on what you have done so far. It carries no marks."""
    from .task_cells import practice  # Most kernels never need all that.

    practice(seed)


class _Magics:
    """`raised` is the exercise whose card showed the latest error, if that was on a card."""

    def __init__(self, shell: Shell) -> None:
        self.shell, self._rule = shell, CellRule(current())
        self.raised: str | None = None

    @property
    def rule(self) -> CellRule:
        if self._rule.session is not current():
            self._rule = CellRule(current())
        return self._rule

    def before_any_cell(self, info: Any) -> None:
        refresh()
        if "%load_ext grader" in info.raw_cell:
            self.rule.forget()
        elif info.raw_cell.strip() == "%debug" and (name := self.raised):
            self.raised = None
            debug(name)  # The error was in the worker, so it has to happen again here.

    def after_any_cell(self, result: Any) -> None:
        if getattr(result, "error_in_exec", None):
            self.raised = None

    def exercise(self, line: str, cell: str) -> None:
        """Save the cell's answer in its file, make it live, and check it."""
        name, *options = line.partition("#")[0].split() or [""]
        if not name or options not in ([], ["--load"], ["--save"]):
            raise GradkitError(
                "The first line should be `%%exercise NAME`, as in `%%exercise mul`. Only "
                "`--load` or `--save` may follow."
            )
        asked = current().workspace.syllabus.exercise(name)
        if under_nbgrader():
            saving.save_cell(current().workspace, asked, cell, fill_only=True)
            refresh()
        elif asked.waits_for:
            raise GradkitError(f"Nothing was saved. {asked.waits_for}")
        elif options == ["--load"]:
            self._load(asked, cell)
        elif completing.answer_questions(self.shell, current(), asked, cell):
            show(notice("Nothing was saved or checked. Take out the line with `?` for that."))
        else:
            self._save_and_check(asked, cell, insist=bool(options))

    def demo(self, line: str, cell: str) -> None:
        """Run the cell once the exercises that it names pass. Until then, say which are left."""
        if under_nbgrader():
            return
        syllabus, names = current().workspace.syllabus, line.partition("#")[0].split()
        # A unit stands for its required exercises: nothing depends on an extra unless it says so.
        named = (e for name in names for e in _at_hand(syllabus, name))
        needs = list(dict.fromkeys(e for e in named if e.id in names or not e.extra))
        verdicts = interruptible(checked)(needs).exercises
        if left := [verdict for verdict in verdicts if not verdict.passed]:
            show(notice(f"This demo runs on your own code. {_still_to_pass(left)}"))
            return
        try:
            _run(self.shell, f"\n{cell}", self.shell.user_ns)
        except NotImplementedError as error:
            show(notice(f"This demo stopped at something that is not written yet: `{error}`."))

    def _save_and_check(self, asked: Exercise, cell: str, insist: bool) -> None:
        report = self._report(asked, cell, insist)
        self.raised = asked.id if report.exercises[0].status == "error" else None
        _point_out_notebook_names(self.shell, report)
        if trial := _trial_lines(cell, asked):
            module = sys.modules.get(asked.module)
            _run(self.shell, trial, self.shell.user_ns | (vars(module) if module else {}))

    @interruptible
    def _report(self, asked: Exercise, cell: str, insist: bool) -> Report:
        run = self.rule.run(asked, cell, origin(), insist)
        refresh()
        if insist:  # If the word stayed, an old copy of this cell would one day insist too.
            self._replace_cell(asked, cell.strip("\n"))
        if run.note:
            show(notice(run.note, run.is_warning))
        show_report(report := checked(current().workspace.select([asked.id])))
        if not report.passed and (losses := " ".join(self.rule.losses(asked, run))):
            show(notice(losses, warning=True))
        return report

    def _load(self, asked: Exercise, cell: str) -> None:
        code = self.rule.load(asked, cell, origin())
        self._replace_cell(asked, code)
        advice = "If it has not appeared in the cell, copy it from here"
        theirs = saving.other_tasks(current().workspace, cell)
        whose = f" of the tasks of {theirs.whose}, and comes back with them" if theirs else ""
        kept = f"Anything that you wrote in the cell is in the history{whose}."
        show(notice(f"This is what `{asked.file}` has. {advice}. {kept}\n\n{indent(code, '    ')}"))

    def _replace_cell(self, asked: Exercise, code: str) -> None:
        """A front end may ignore this."""
        self.shell.set_next_input(f"%%exercise {asked.id}\n{code}", replace=True)


def _still_to_pass(left: list[Verdict]) -> str:
    """A blocked exercise may be right, so the student is sent to what blocks it."""
    roots = dict.fromkeys(name for verdict in left for name in verdict.blocked_by or [verdict.id])
    blocked = [verdict.id for verdict in left if verdict.id not in roots]
    waiting = f" Until then, {listed(blocked)} cannot be checked." if blocked else ""
    return f"Still to pass: {listed(list(roots))}.{waiting}"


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


def _point_out_notebook_names(shell: Shell, report: Report) -> None:
    """An answer runs in its file, where the names that other cells define do not exist."""
    if (name := report.exercises[0].undefined) in shell.user_ns:
        advice = "Your answer runs in its file, so define or import it in this cell."
        show(notice(f"`{name}` exists only in this notebook. {advice}", warning=True))


def _trial_lines(cell: str, asked: Exercise) -> str:
    """The statements that only try the answer out, each on the line that it has in the cell."""
    above, text = 1 + cell[: len(cell) - len(cell.lstrip())].count("\n"), ""
    for start, code in {s.start: s.code for s in answers.sort_out(cell, asked)[1]}.items():
        text += "\n" * (above + start - text.count("\n")) + f"{code}\n"
    return text


def _run(shell: Shell, cell: str, namespace: dict[str, Any]) -> None:
    """Run code as a cell would: a last expression is shown, and a traceback starts in the cell."""
    blank = cell[: len(cell) - len(cell.lstrip("\n"))]  # IPython would drop those lines.
    source = blank + shell.transform_cell(cell)
    filename = shell.compile.cache(source, len(shell.user_ns.get("In", "-")) - 1)
    body = ast.parse(source, filename).body
    last = body[-1] if body and isinstance(body[-1], ast.Expr) else None
    try:
        exec(compile(ast.Module(body[:-1] if last else body, []), filename, "exec"), namespace)
        value = last and eval(compile(ast.Expression(last.value), filename, "eval"), namespace)
    except (Exception, KeyboardInterrupt) as error:
        _start_below_here(shell, error)
        raise
    if value is not None and not source.rstrip().endswith(";"):
        show(value)


def _start_below_here(shell: Shell, error: BaseException) -> None:
    """IPython asks an exception for its own traceback, if it has that method."""
    trace = error.__traceback__ and error.__traceback__.tb_next
    if not hasattr(error, "_render_traceback_"):
        render = shell.InteractiveTB.structured_traceback
        vars(error)["_render_traceback_"] = partial(render, type(error), error, trace, tb_offset=0)
