"""The command that grades a class."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from .app import INSTRUCTORS, app
from .listing import print_list, printable, warn
from .returning import export, term

if TYPE_CHECKING:
    from ..instructor.batch.run import Batch

_DECISIONS = "Staff decisions (later runs into the same folder keep them)"
_RUNNING = "Running"


class SandboxMode(StrEnum):
    AUTO = "auto"
    REQUIRE = "require"
    OFF = "off"


@app.command(rich_help_panel=INSTRUCTORS)
def grade(
    paths: Annotated[
        list[Path],
        Argument(help="One submission, or a folder or archive of many.", metavar="PATH..."),
    ],
    out: Annotated[Path, Option(help="The folder for results. A second run resumes.")],
    units: Annotated[
        list[str] | None, Option(help="Grade these units (01-03) with the public key.")
    ] = None,
    course: Annotated[Path | None, Option(help="The folder that `release` wrote.")] = None,
    assignment: Annotated[str | None, Option(help="The released assignment to grade.")] = None,
    student: Annotated[
        list[str] | None, Option(help="Regrade only this student, and print what changed.")
    ] = None,
    roster: Annotated[
        Path | None,
        Option(help="A CSV with a `student` column, or an LMS export.", rich_help_panel=_DECISIONS),
    ] = None,
    groups: Annotated[
        Path | None,
        Option(help="A CSV of student,group, or Canvas's export.", rich_help_panel=_DECISIONS),
    ] = None,
    adjustments: Annotated[
        list[Path] | None,
        Option(
            help="A CSV of student,exercise,score,reason. May be repeated.",
            rich_help_panel=_DECISIONS,
        ),
    ] = None,
    waive: Annotated[
        list[str] | None, Option(help="Drop an exercise for everyone.", rich_help_panel=_DECISIONS)
    ] = None,
    late_penalty: Annotated[
        float | None,
        Option(min=0, max=100, help="Percent off for each day late.", rich_help_panel=_DECISIONS),
    ] = None,
    due: Annotated[
        str | None, Option(help="The due time, if not the release's.", rich_help_panel=_DECISIONS)
    ] = None,
    section_points: Annotated[
        list[str] | None,
        Option(help="One section's own points: 'CS 480: extras=0'.", rich_help_panel=_DECISIONS),
    ] = None,
    markers: Annotated[
        str | None,
        Option(help="Share the sheets evenly: alice,bob.", rich_help_panel=_DECISIONS),
    ] = None,
    sheets_by: Annotated[
        str | None,
        Option(help="Split the sheets by this column of the roster.", rich_help_panel=_DECISIONS),
    ] = None,
    forget: Annotated[
        bool, Option("--forget", help="Drop those of earlier runs.", rich_help_panel=_DECISIONS)
    ] = False,
    jobs: Annotated[
        int | None,
        Option(
            min=1, help="Submissions at once; one per core if left out.", rich_help_panel=_RUNNING
        ),
    ] = None,
    timeout: Annotated[
        float, Option(min=0.1, max=86400, help="Seconds per exercise.", rich_help_panel=_RUNNING)
    ] = 10,
    sandbox: Annotated[
        SandboxMode, Option(help="Confine student code with bubblewrap.", rich_help_panel=_RUNNING)
    ] = SandboxMode.AUTO,
    scheduler: Annotated[
        str | None, Option(help="The address of a Dask scheduler.", rich_help_panel=_RUNNING)
    ] = None,
) -> None:
    """Grade submissions, and write marks, feedback pages and a class report."""
    from ..instructor.batch.conditions import Conditions, choose_assignment
    from ..instructor.batch.run import Batch, Request
    from ..instructor.batch.settings import Settings

    sealed = choose_assignment(units or [], course, assignment)
    course = (course or Path()) if assignment else None
    secrets = (course, course / "keys") if course else ()
    conditions = Conditions(sealed, float(timeout), sandbox.value, secrets)
    decisions = list(dict.fromkeys(str(path.resolve()) for path in adjustments or ()))
    settings = Settings(
        roster=_absolute(roster),
        groups=_absolute(groups),
        adjustments=decisions if decisions[1:] else next(iter(decisions), None),
        waive=waive or None,
        late_penalty=late_penalty,
        due=due,
        section_points=section_points or None,
        markers=None if markers is None else [m.strip() for m in markers.split(",") if m.strip()],
        sheets_by=sheets_by,
    )
    batch = Batch(
        Request(paths, out, conditions, settings, student or (), forget, jobs, scheduler, course),
        warn,
    )
    try:
        _run_with_progress(batch)
    except KeyboardInterrupt:
        warn("Stopped. What was graded is kept: run the same command to go on.")
        raise typer.Exit(130) from None
    _print_changes(batch)
    _print_summary(batch)


for _command in (export, term):
    app.command(rich_help_panel=INSTRUCTORS)(_command)


def _absolute(path: Path | None) -> str | None:
    return str(path.resolve()) if path else None


def _run_with_progress(batch: "Batch") -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        task = progress.add_task("Grading", total=len(batch.plan.handins))
        for _ in batch.run():
            progress.advance(task)


def _print_changes(batch: "Batch") -> None:
    changes = dict(batch.publisher.changes)
    asked = {handin.student for handin in batch.plan.handins if batch.request.only}
    for now in batch.publisher.tally.standings:
        if asked.isdisjoint(batch.classlist.seats[now.student].handins):
            continue
        lines = changes.pop(now.student, None)
        unchanged = "" if lines else ". No earlier mark changed."
        print(printable(f"{now.student}: {now.score:g}/{now.max_score:g} {now.status}{unchanged}"))
        for line in lines or ():
            print(f"  {line}")
    print_list([f"{student}: {lines[-1]}" for student, lines in sorted(changes.items())], "Changed")


def _print_summary(batch: "Batch") -> None:
    tally = batch.publisher.tally
    print_list([f"{s.student}: {s.doubts[0]}" for s in tally.doubtful], "To review")
    print_list(sorted(batch.classlist.strangers), "Not on the roster")
    print_list(batch.plan.unread, "Not read, since they belong to no submission")
    graded, missing = (len(tally.with_status(status)) for status in ("graded", "missing"))
    waiting = f"{len(tally.being_marked)} waiting for written marks, " * bool(tally.being_marked)
    earlier = batch.reused + len(batch.plan.kept)
    resumed = f" Results kept from earlier runs: {earlier}." if earlier else ""
    print(f"{graded} graded, {len(tally.doubtful)} to review, {waiting}{missing} missing.{resumed}")
    if listed := len(batch.publisher.evidence.entries):
        print(f"Pairs or groups with something unusual in common: {listed}. No mark is affected.")
    print(f"Marks: {batch.store.grades}\nReport: {batch.store.report}")
