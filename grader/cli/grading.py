"""The commands that grade a class and hand its marks to an LMS."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from .app import INSTRUCTORS, app

if TYPE_CHECKING:
    from ..instructor.batch.run import Batch

_DECISIONS = "Staff decisions (later runs into the same folder keep them)"
_RUNNING = "Running"
_MOST_LISTED = 20


class SandboxMode(StrEnum):
    AUTO = "auto"
    REQUIRE = "require"
    OFF = "off"


class Lms(StrEnum):
    CANVAS = "canvas"
    MOODLE = "moodle"


@app.command(rich_help_panel=INSTRUCTORS)
def grade(
    paths: Annotated[
        list[Path], Argument(help="One submission, or a folder or zip of many.", metavar="PATH...")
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
    adjustments: Annotated[
        Path | None,
        Option(help="A CSV of student,exercise,score,reason.", rich_help_panel=_DECISIONS),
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
    settings = Settings(
        None, _absolute(roster), _absolute(adjustments), waive or None, late_penalty, due
    )
    batch = Batch(
        Request(paths, out, conditions, settings, student or (), forget, jobs, scheduler, course),
        _warn,
    )
    try:
        _run_with_progress(batch)
    except KeyboardInterrupt:
        _warn("Stopped. What was graded is kept: run the same command to go on.")
        raise typer.Exit(130) from None
    _print_changes(batch)
    _print_summary(batch)


@app.command(rich_help_panel=INSTRUCTORS)
def export(
    results: Annotated[Path, Argument(help="The --out folder of `gradkit grade`.")],
    lms: Annotated[Lms, Option("--format", case_sensitive=False, help="Whose file it is.")],
    template: Annotated[Path, Option(help="The gradebook or worksheet that the LMS exported.")],
    out: Annotated[Path, Option(help="Where to write the filled copy.")],
    column: Annotated[
        str | None, Option(help="The column to fill. For Moodle it is Grade if left out.")
    ] = None,
    zero_missing: Annotated[
        bool, Option("--zero-missing", help="Give 0 to whoever handed in nothing.")
    ] = False,
) -> None:
    """Fill marks into the LMS's own exported file, and change nothing else in it."""
    from ..instructor.lms.export import export
    from ..instructor.reports.grades import read_grades

    done = export(read_grades(results), lms.value, template, column, out, zero_missing)
    print(f"Wrote {out}, with marks for {len(done.filled)} of the students.")
    for reason, students in done.left.items():
        print(f"Left alone, {reason} ({len(students)}): {', '.join(students)}")


def _absolute(path: Path | None) -> str | None:
    return str(path.resolve()) if path else None


def _warn(text: str) -> None:
    print(_printable(text), file=sys.stderr)


def _printable(text: str) -> str:
    """Students choose file names and error messages, and must not steer the terminal with them."""
    return "".join(character if character.isprintable() else " " for character in text)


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
    standings = {standing.student: standing for standing in batch.publisher.tally.standings}
    for handin in batch.plan.handins if batch.request.only else ():
        now = standings[handin.student]
        lines = changes.pop(handin.student, None)
        unchanged = "" if lines else ". No earlier mark changed."
        print(_printable(f"{now.student}: {now.score:g}/{now.max_score:g} {now.status}{unchanged}"))
        for line in lines or ():
            print(f"  {line}")
    _print_list(
        [f"{student}: {lines[-1]}" for student, lines in sorted(changes.items())], "Changed"
    )


def _print_summary(batch: "Batch") -> None:
    tally = batch.publisher.tally
    _print_list([f"{s.student}: {s.remarks[0]}" for s in tally.with_status("review")], "To review")
    _print_list(sorted(batch.plan.policy.classlist.remarks), "Not on the roster")
    counts = [len(tally.with_status(status)) for status in ("graded", "review", "missing")]
    earlier = batch.reused + len(batch.plan.kept)
    resumed = f" Results kept from earlier runs: {earlier}." if earlier else ""
    print("{} graded, {} to review, {} missing.".format(*counts) + resumed)
    print(f"Marks: {batch.store.grades}\nReport: {batch.store.report}")


def _print_list(lines: list[str], title: str) -> None:
    if lines:
        print(f"{title}:")
    for line in lines[:_MOST_LISTED]:
        print(f"  {_printable(line)}")
    if len(lines) > _MOST_LISTED:
        print(f"  and {len(lines) - _MOST_LISTED} more")
