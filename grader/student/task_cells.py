"""The functions that give a student generated tasks in a notebook."""

from collections.abc import Sequence
from textwrap import indent

from ..course.tasks import PERSONAL
from ..course.tasks.exercises import TaskExercise
from ..course.tasks.stamps import plain
from ..errors import GradkitError
from ..source.answers import read_answer
from .display import notice
from .explanations import Explanation
from .frontend import shell, show
from .notebook import current, refresh
from .personal import deal
from .practice import FILE, next_task
from .session import under_nbgrader
from .waiting import interruptible

_NEXT = "Run the two cells of each task in personal.ipynb: one shows it, and one fetches its code."
_STILL_A_TEAM = (
    "You keep your team's tasks. To leave the team, run `gradkit personal --student YOUR_ID` in a "
    "terminal."
)
_ASK = 'Put your student id between the brackets, in quotes, as in `personal("s1042")`.'


def personal(student: str | Sequence[str] = (), *others: str) -> None:
    """Get your personal tasks, which follow from your id. Answers that you have written are kept.

    For a team, give all its ids: `personal(["s1042", "s1077"])`.
    """
    if under_nbgrader():
        return
    workspace = current().workspace
    named = list(
        map(str, [*(student if isinstance(student, list | tuple) else [student]), *others])
    )
    team = stamp.students if (stamp := workspace.stamp) else ()
    if not (named or team) and workspace.syllabus.has_personal_tasks:
        show(notice(_ASK, warning=True))
        return
    is_of_the_team = {*map(plain, named)} <= {*map(plain, team)}  # An old cell ends no team.
    dealt = deal(workspace, team if is_of_the_team else named)
    if is_of_the_team and 0 < len(named) < len(team):
        show(notice(_STILL_A_TEAM))
    refresh()
    for note in dealt.notes:
        show(notice(note, warning=True))
    show(notice(f"{dealt.summary}\n\n{_NEXT}"))


def show_task(name: str) -> None:
    """Show the formula of a personal task, or of one for practice."""
    if under_nbgrader():
        return
    exercise = current().workspace.syllabus.exercise(str(name))
    if isinstance(exercise, TaskExercise):
        show(Explanation(exercise.task.markdown) if shell() else exercise.task.text)
    elif exercise.waits_for:
        show(notice(exercise.waits_for, warning=True))
    else:
        raise GradkitError(f"{name} is told in its lesson. This shows tasks such as {PERSONAL}_1.")


@interruptible
def practice(seed: int | None = None) -> None:
    """Get a fresh op to derive, on what you have done so far. It carries no marks."""
    if under_nbgrader():
        return
    if not (seed is None or (type(seed) is int and seed >= 0)):
        raise GradkitError("A seed is a whole number, as in practice(7). You can leave it out.")
    chosen = next_task(current(), seed)
    refresh()
    name, workspace = chosen.task.name, current().workspace
    show_task(name)
    code = read_answer(workspace.text(FILE), workspace.syllabus.exercise(name))
    cell = f"%%exercise {name}\n{code}"
    if ipython := shell():
        ipython.set_next_input(cell, replace=False)
        where = (
            f"Its cell is below. If none has appeared, run one that starts `%%exercise {name} "
            f"--load` and has any second line, or work in `{FILE}`."
        )
    else:
        where = f"Write its rule in `{FILE}`.\n\n{indent(code or '', '    ')}"
    show(notice(f"{chosen.note} {where}".strip()))
