"""The commands that follow `grade`, and take its marks to an LMS, and into a term's total."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import GradkitError
from ..files import write_atomic
from .listing import print_list, printable, warn


class Lms(StrEnum):
    CANVAS = "canvas"
    MOODLE = "moodle"
    BLACKBOARD = "blackboard"
    BRIGHTSPACE = "brightspace"


def export(
    results: Annotated[Path, Argument(help="The --out folder of `grade`, or `term`'s file.")],
    lms: Annotated[Lms, Option("--format", case_sensitive=False, help="Whose file it is.")],
    template: Annotated[Path, Option(help="The gradebook or worksheet that the LMS exported.")],
    out: Annotated[Path, Option(help="Where to write the filled copy.")],
    column: Annotated[
        str | None, Option(help="The column to fill. For Moodle it is Grade if left out.")
    ] = None,
    zero_missing: Annotated[
        bool, Option("--zero-missing", help="Give 0 to whoever handed in nothing.")
    ] = False,
    only_column: Annotated[
        bool, Option("--only-column", help="Leave out the other assignments' columns.")
    ] = False,
    feedback: Annotated[
        Path | None, Option(metavar="ZIP", help="Pack the feedback pages for Canvas or Moodle.")
    ] = None,
) -> None:
    """Fill marks into the LMS's own exported file."""
    from ..instructor.lms.export import fill
    from ..instructor.lms.gradebooks import read_gradebook
    from ..instructor.reports.grades import read_grades
    from ..instructor.reports.handback import check_destination, pack_feedback

    _spare(out, [results, results / "grades.csv", feedback, template if only_column else None])
    grades, book = read_grades(results), read_gradebook(lms.value, template, column)
    done = fill(grades, book, zero_missing, only_column)
    if feedback:
        check_destination(feedback)
        pages = pack_feedback(results, book, done)
        write_atomic(feedback, pages.content)
    write_atomic(out, done.content)
    print(f"Wrote {out}, with marks for {len(done.filled)} of the students.")
    _print_groups("Left alone", done.left)
    if feedback:
        print(f"Wrote {feedback}, with {pages.pages} of the feedback pages.")
        _print_groups("To hand back yourself", pages.left)
    if zero_missing and done.unmatched:
        warn(f"Warning: '{done.unmatched[0]}' may be one of those who got 0 for being missing.")
    if done.stale:
        warn(
            f"Warning: {out} also has other assignments' columns, such as '{done.stale[0]}'. "
            "Uploading them undoes any mark entered since the template was exported. "
            "Add --only-column to leave them out."
        )


def term(
    results: Annotated[
        list[Path], Argument(help="Each assignment's --out folder.", metavar="RESULTS...")
    ],
    out: Annotated[Path, Option(metavar="CSV", help="Where to write the table.")],
    weights: Annotated[
        list[str] | None, Option(help="ps1=2,ps2=3, or 'equal'. By default, their points.")
    ] = None,
    drop_lowest: Annotated[
        int, Option(min=0, metavar="N", help="Leave out each student's N worst assignments.")
    ] = 0,
    slip_days: Annotated[
        int, Option(min=0, metavar="N", help="Days of lateness that each student is not charged.")
    ] = 0,
    roster: Annotated[Path | None, Option(help="The class, whose ids the table then uses.")] = None,
) -> None:
    """Add up several assignments, in one row for each student."""
    from ..instructor.term.table import Term

    _spare(out, [roster, *results, *(folder / "grades.csv" for folder in results)])
    table = Term(results, weights or (), drop_lowest, slip_days, roster)
    write_atomic(out, table.to_text())
    for warning in table.warnings():
        warn(warning)
    print_list([f"{r.student.id}: {r.doubts[0]}" for r in table.rows if r.doubts], "To review")
    absent = [f"{r.student.id}: {', '.join(r.absences)}" for r in table.rows if r.absences]
    print_list(absent, "Counted as 0 where they have no row; see that none is one student twice")
    print(f"Wrote {out}: {len(table.rows)} students, in {', '.join(table.names)}.")


def _spare(out: Path, others: Iterable[Path | None]) -> None:
    if out.resolve() in (path.resolve() for path in others if path):
        raise GradkitError(f"--out would overwrite {out}, which is needed. Give another name.")


def _print_groups(title: str, groups: Mapping[str, list[str]]) -> None:
    for reason, students in groups.items():
        print(printable(f"{title}, {reason} ({len(students)}): {', '.join(students)}"))
