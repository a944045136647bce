"""The command that shows an instructor what grading is like."""

from pathlib import Path
from typing import Annotated

import typer

from .app import INSTRUCTORS, app
from .grading import grade
from .listing import print_list

UNITS = "01-03"


@app.command(rich_help_panel=INSTRUCTORS)
def sample(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder; a temporary one by default.")
    ] = None,
    students: Annotated[int, typer.Option(min=3, help="The size of the class.")] = 30,
    browser: Annotated[bool, typer.Option(help="Open the report.")] = True,
) -> None:
    """Generate a class, grade it and open its report. Run this inside a clone."""
    import tempfile
    import webbrowser

    from ..instructor.building.sources import Sources
    from ..instructor.sample import write_class

    sources = Sources.find()
    folder = out or Path(tempfile.mkdtemp(prefix="gradkit-sample-"))
    print(f"Generating {students} students' answers to units {UNITS} in {folder}", flush=True)
    planted = write_class(sources, sources.frozen.select([UNITS]), folder, students)
    print_list(planted, "Planted, for the report to find")
    grade([folder / "submissions"], folder / "graded", [UNITS], roster=folder / "roster.csv")
    if browser:
        webbrowser.open((folder / "graded" / "report.html").resolve().as_uri())
