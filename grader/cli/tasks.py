"""The commands that give a student generated tasks."""

from typing import Annotated

import typer

from .app import STUDENTS, app
from .student import Where


@app.command(rich_help_panel=STUDENTS)
def personal(
    student: Annotated[
        list[str],
        typer.Option(metavar="ID", help="Your id. For a team, repeat it for each member."),
    ],
    workspace: Where = None,
) -> None:
    """Write your own tasks into autograd/personal.py and personal.ipynb. Answers are kept."""
    from ..student.personal import deal
    from ..student.task_notebook import NOTEBOOK
    from ..student.workspace import Workspace
    from .terminal import say, wrapped

    dealt = deal(Workspace.find(workspace), student, say)
    for note in dealt.notes:
        say(wrapped(f"Note: {note}"), "yellow")
    for task in dealt.syllabus.tasks:
        say(f"{task.name}, to {'mend' if task.form.flawed else 'derive'}: {task.form.title}")
    say(wrapped(dealt.summary))
    next_step = f"Work there or in {NOTEBOOK}, and check with `gradkit check personal`."
    say(wrapped(f"{next_step} If that notebook is open, reload it from disk."), bold=True)


@app.command(rich_help_panel=STUDENTS)
def practice(
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Makes the choice repeatable.")
    ] = None,
    workspace: Where = None,
) -> None:
    """Get a fresh op to derive, on what you have done so far. It carries no marks."""
    from ..student.practice import FILE, next_task
    from ..student.session import Session
    from ..student.workspace import Workspace
    from .terminal import say, wrapped

    chosen = next_task(Session(Workspace.find(workspace)), seed)
    name = chosen.task.name
    say(f"{name}: {chosen.task.text}\n")
    if chosen.note:
        say(wrapped(chosen.note))
    say(wrapped(f"Write its rule in {FILE}, and check it with `gradkit check {name}`."), bold=True)
