"""The student's commands."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .app import STUDENTS, Targets, app
from .checking import check_and_print, run_check

if TYPE_CHECKING:
    from ..student.updating import Update

Where = Annotated[
    Path | None,
    typer.Option("--workspace", metavar="DIR", help="By default, the one around this folder."),
]
ExerciseId = Annotated[str, typer.Argument(metavar="ID", help="An exercise, such as mul.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_IF_OPEN = (
    "If an updated notebook is open and shows edits that are not saved, save it over the new one "
    "and run this update again, which merges them. Otherwise, reload it from disk."
)


@app.command(
    rich_help_panel=STUDENTS,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def start(
    context: typer.Context,
    folder: Annotated[str | None, typer.Argument(metavar="[DIR]")] = None,
) -> None:
    """Open JupyterLab at the first unfinished unit, making the workspace if need be.

    Other options, such as --no-browser and --port=8890, go to JupyterLab.
    """
    from ..student import lab, updating
    from ..student.following import is_behind
    from ..student.workspace import Workspace

    options = context.args
    if folder and folder.startswith("-"):
        options, folder = [folder, *options], None
    workspace, _ = Workspace.create(Path(folder) if folder else lab.default_folder())
    if is_behind(workspace, workspace.work()):
        print("The course has grown since this workspace was made. Updating it.", flush=True)
        _tell_of(updating.update_from_stock(workspace, print))
    unit = lab.first_unfinished(workspace)
    print(f"Opening {workspace.root / unit.notebook}", flush=True)
    raise typer.Exit(lab.open_lab(workspace, unit, options))


@app.command(rich_help_panel=STUDENTS)
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a workspace: the notebooks, autograd/, a pytest file and a CI workflow."""
    from ..student.following import BEHIND, is_behind
    from ..student.workspace import Workspace

    workspace, added = Workspace.create(folder)
    print(f"The workspace is {workspace.root}: {added} files added, none overwritten.")
    if is_behind(workspace, workspace.work()):
        print(BEHIND)
    print(f"Inside it, run `gradkit start`, or open {workspace.units()[0].notebook}.")


@app.command("list", rich_help_panel=STUDENTS)
def list_(targets: Targets = None, workspace: Where = None, as_json: AsJson = False) -> None:
    """List the exercises: the workspace's, or outside one, the whole course's."""
    from ..course import Syllabus
    from ..student.workspace import Workspace

    found = Workspace.find(workspace) if workspace else Workspace.around(Path.cwd())
    exercises = found.select(targets or []) if found else Syllabus.stock().select(targets or [])
    fields = ("id", "unit", "kind", "points", "extra", "needs", "file", "symbol")
    if as_json:
        rows = [{name: getattr(exercise, name) for name in fields} for exercise in exercises]
        print(json.dumps({"format": 1, "exercises": rows}, indent=2))
        return
    width = max((len(exercise.id) for exercise in exercises), default=0)
    unit_width = max((len(exercise.unit) for exercise in exercises), default=0)
    for e in exercises:
        names = f"{e.unit:<{unit_width}}  {e.id:<{width}}"
        print(f"{names}  {e.points:g} pt  {e.file}{'  (extra)' * e.extra}")


@app.command(rich_help_panel=STUDENTS)
def check(
    targets: Targets = None,
    workspace: Where = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Draw other inputs.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Check answers and say what is wrong. Exits with 0 if all pass, 1 if not, 2 on a bad call."""
    raise typer.Exit(check_and_print(workspace, targets, seed, as_json))


@app.command(rich_help_panel=STUDENTS)
def watch(targets: Targets = None, workspace: Where = None) -> None:
    """Check on every save, and explain the first exercise that does not pass."""
    from rich.console import Console

    from ..student import watching, wording
    from ..student.session import Session
    from ..student.workspace import Workspace
    from .terminal import print_found, print_notes, print_verdict, say

    found = Workspace.find(workspace)
    session = Session(found)
    try:
        for report in watching.watch(found, targets or [], session=session):
            Console().clear()
            if verdict := next(iter(wording.in_trouble(report)), None) or wording.next_up(report):
                print_verdict(verdict)
                print_found(session.search(verdict))
            print_notes(report)
            say(
                f"{wording.summary(report)}. {wording.next_step(report, found.syllabus)}", bold=True
            )
            say("Watching for saves. Ctrl-C stops.")
    except KeyboardInterrupt:
        return


@app.command(rich_help_panel=STUDENTS)
def hint(
    name: ExerciseId,
    level: Annotated[
        int | None, typer.Option(help="1 a nudge, 2 the shapes, 3 the derivation.")
    ] = None,
    workspace: Where = None,
) -> None:
    """Show the next of an exercise's three hints."""
    from ..student.hints import reveal
    from ..student.workspace import Workspace
    from .terminal import say, wrapped

    found = Workspace.find(workspace)
    for title, text in reveal(found, found.syllabus.exercise(name), level):
        say(title, "blue", bold=True)
        say(wrapped(text, "  "))


@app.command(rich_help_panel=STUDENTS)
def explain(
    name: Annotated[str, typer.Argument(help="A question, a unit, or an exercise that passes.")],
    workspace: Where = None,
) -> None:
    """Show a model answer: from the clone that you study in, or if your course has released it."""
    from ..student.explanations import explanation
    from ..student.session import Session
    from ..student.workspace import Workspace
    from .terminal import say

    say(explanation(Session(Workspace.find(workspace)), name).markdown)


@app.command(rich_help_panel=STUDENTS)
def status(targets: Targets = None, workspace: Where = None) -> None:
    """Show progress by unit, and what is next."""
    report, syllabus = run_check(workspace, targets, hasty=True)
    from ..student.reminders import next_step
    from ..student.workspace import Workspace
    from .terminal import print_notes, print_status

    print_notes(report)
    print_status(report, syllabus, next_step(Workspace.find(workspace), report))


@app.command(rich_help_panel=STUDENTS)
def debug(
    name: ExerciseId,
    post_mortem: Annotated[
        bool, typer.Option("--pdb", help="After an error, open a debugger at its line.")
    ] = False,
    workspace: Where = None,
) -> None:
    """Run the case that an exercise fails in this process, so print and breakpoint() work."""
    from .debugging import debug_and_print

    raise typer.Exit(debug_and_print(workspace, name, post_mortem))


@app.command(rich_help_panel=STUDENTS)
def restore(
    name: ExerciseId,
    version: Annotated[int | None, typer.Option(metavar="N", help="As --list numbers it.")] = None,
    show: Annotated[bool, typer.Option("--list", help="Only show the history.")] = False,
    stub: Annotated[bool, typer.Option("--stub", help="Start the exercise afresh.")] = False,
    workspace: Where = None,
) -> None:
    """Bring back the previous answer. The one that it replaces joins the history."""
    from textwrap import indent

    from ..student import history, saving
    from ..student.workspace import Workspace
    from .terminal import say

    found = Workspace.find(workspace)
    exercise = found.syllabus.slot(name)
    if show:
        saved = history.versions(found, exercise)
        for entry in saved:
            say(
                f"{entry.number}. {entry.time.astimezone():%Y-%m-%d %H:%M}, {entry.origin}",
                bold=True,
            )
            say(indent(entry.code, "    ") + "\n")
        say(f"Versions of {name} in the history: {len(saved)}.")
    elif stub:
        saving.reset(found, exercise)
        say(f"{name} is a stub again. `gradkit restore {name}` undoes this.")
    else:
        restored = saving.restore(found, exercise, version)
        say(f"Restored version {restored.number} of {name} into {exercise.file}:\n")
        say(indent(restored.code, "    "))


@app.command(rich_help_panel=STUDENTS)
def submit(
    student: Annotated[
        list[str],
        typer.Option(metavar="ID", help="Your id. For a team, repeat it for each member."),
    ],
    out: Annotated[Path | None, typer.Option(metavar="FILE.zip", help="Where to write.")] = None,
    workspace: Where = None,
) -> None:
    """Check, then pack autograd/, the notebooks and any checkpoint into a zip to hand in."""
    from ..student import reminders, submitting
    from ..student.servers import wait_for_saves
    from ..student.workspace import Workspace
    from .terminal import print_notes, print_status, say, wrapped

    found = Workspace.find(workspace)
    out = submitting.destination(found, student, out)
    unsaved = [path.name for path in wait_for_saves(found.notebooks(), say)]
    report, syllabus = run_check(workspace, None, hasty=True)
    packed = submitting.submit(found, student, out)
    print_notes(report)
    print_status(report, syllabus, reminders.next_step(found, report))
    for warning in (*packed.warnings, *reminders.better_answers(found, report)):
        say(wrapped(f"Warning: {warning}"), "yellow")
    for note in (*packed.notes, submitting.AS_LAST_SAVED):
        say(wrapped(note))
    unsaved = list(dict.fromkeys([*unsaved, *packed.damaged]))
    say(submitting.advice(packed.path, unsaved), "yellow" if unsaved else None)


@app.command(rich_help_panel=STUDENTS)
def update(
    release: Annotated[
        Path | None, typer.Argument(metavar="[RELEASE]", help="Its folder or zip.")
    ] = None,
    workspace: Where = None,
) -> None:
    """Bring in a new or amended release, keeping every answer and written reply.

    On your own, name no release: this brings in the lessons of the gradkit that is installed.
    """
    from ..student import updating
    from ..student.workspace import Workspace
    from .terminal import say

    found = Workspace.find(workspace)
    done = (
        updating.update(found, release, say) if release else updating.update_from_stock(found, say)
    )
    _tell_of(done)


def _tell_of(done: "Update") -> None:
    from .terminal import say, wrapped

    for verb, names in (("added", done.added), ("updated", done.changed)):
        for name in names:
            say(f"{verb}: {name}")
    for note in done.notes:
        say(wrapped(f"Note: {note}"), "yellow")
    if done.changed:
        say(f"The earlier copies are in {done.backup}.")
    if any(name.endswith(".ipynb") for name in done.changed):
        say(wrapped(_IF_OPEN))
    title, revision = done.assignment.name, done.assignment.revision
    has = f"{title}, revision {revision}" if title else "the course as it is now"
    say(f"The workspace has {has}.", bold=True)
