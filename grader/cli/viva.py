"""The command that prints viva sheets."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .app import INSTRUCTORS, app
from .grading import SandboxMode
from .listing import print_list, printable, warn

if TYPE_CHECKING:
    from ..instructor.viva.run import Viva


@app.command(rich_help_panel=INSTRUCTORS)
def viva(
    results: Annotated[Path, Argument(help="The --out folder of `grade`.")],
    out: Annotated[Path, Option(help="A folder for the sheets and keys, which only staff see.")],
    student: Annotated[
        list[str] | None, Option(metavar="ID", help="Set only this student's sheet.")
    ] = None,
    seed: Annotated[
        int, Option(min=0, metavar="N", help="Another number gives other questions, for a resit.")
    ] = 0,
    sandbox: Annotated[
        SandboxMode, Option(help="Confine student code with bubblewrap.")
    ] = SandboxMode.AUTO,
) -> None:
    """Print a page of questions on each student's own code, and the examiner's key."""
    from rich.console import Console
    from rich.progress import track

    from ..instructor.viva.run import Viva

    run, console = (
        Viva(results, out, student or (), seed, sandbox.value, warn),
        Console(stderr=True),
    )
    total, is_quiet = len(run.students), not console.is_terminal
    for _ in track(run.run(), "Setting", total, console=console, disable=is_quiet):
        pass
    _print_summary(run)


def _print_summary(run: "Viva") -> None:
    from ..instructor.viva.setting import QUESTIONS

    folder = run.folder
    if run.without:
        print("No sheet:")
    for student, reason in sorted(run.without.items()):
        print(printable(f"  {student}: {reason}"))
    short = sorted(s for s, sheet in run.made.items() if len(sheet.questions) < QUESTIONS)
    print_list(short, f"Fewer than {QUESTIONS} questions, since their code allows no more")
    print_list(run.replaced, "New questions, so print these again")
    print_list(run.removed, "Removed, since the sheet is not about work that counts now")
    print_list(list(map(str, folder.strays())), "Not written by this viva, and left alone")
    kept = len(folder.sheets) - len(run.made)
    earlier = f" Kept from earlier runs: {kept}." if kept else ""
    print(f"{len(run.made)} with a sheet, {len(run.without)} without.{earlier}")
    print(f"Sheets: {folder.all_sheets}\nKeys: {folder.all_keys}\nMarks: {folder.marks}")
    options = shlex.join(word for path in run.adjustments for word in ("--adjustments", str(path)))
    print(f"Fill in the scores, and run `grade` again with {options}")
