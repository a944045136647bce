"""The commands that put an assignment in front of students."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import require
from .app import INSTRUCTORS, app

if TYPE_CHECKING:
    from ..course.assignment import Assignment

Course = Annotated[Path, typer.Option(metavar="DIR", help="The nbgrader course folder.")]
Several = list[str] | None


@app.command(rich_help_panel=INSTRUCTORS)
def release(
    name: Annotated[str, typer.Argument(help="The assignment's name, such as ps1.")],
    course: Course,
    units: Annotated[Several, typer.Option(help="What it covers: 01-03, or 01,04.")] = None,
    skip: Annotated[Several, typer.Option(help="Exercises not to grade, or 'extras'.")] = None,
    provide: Annotated[Several, typer.Option(help="Earlier units to ship solved.")] = None,
    points: Annotated[
        Several, typer.Option(help="A total (100), or the worth of some exercises (mul=2,03=0.5).")
    ] = None,
    question_points: Annotated[
        Several, typer.Option(help="What written answers are worth: 2, or 2,used-twice=3.")
    ] = None,
    team_size: Annotated[
        int | None, typer.Option(min=1, max=100, help="How many students may hand in together.")
    ] = None,
    personal: Annotated[
        int | None,
        typer.Option(min=0, max=20, metavar="N", help="Give each student N tasks of their own."),
    ] = None,
    due: Annotated[
        str | None, typer.Option(help="2027-03-01, '2027-03-01 17:00' or 2027-03-01T17:00-05:00.")
    ] = None,
    answers: Annotated[
        bool | None,
        typer.Option(
            "--answers/--no-answers", help="Let students `explain` the written questions."
        ),
    ] = None,
    history: Annotated[
        bool | None,
        typer.Option(
            "--history/--no-history", help="Have `submit` pack the answers' earlier versions too."
        ),
    ] = None,
    amend: Annotated[
        bool, typer.Option("--amend", help="Make a new revision. Options not given are kept.")
    ] = False,
) -> None:
    """Make an assignment in an nbgrader course folder. Run this in a clone or a syllabus folder."""
    from ..instructor.building.sources import Sources
    from ..instructor.releasing.options import Options

    sources = Sources.find()
    require("nbgrader", "instructor")
    from ..instructor.releasing.changes import changes
    from ..instructor.releasing.release import release

    targets = _joined(units), _joined(skip), _joined(provide)
    marks = _joined(points), due, _joined(question_points)
    options = Options(*targets, *marks, team_size, answers, history, personal)
    done = release(sources, course, name, options, amend, print)
    terms = done.assignment
    print(
        f"Released {name}, revision {terms.revision}: {len(terms.exercises())} exercises, "
        f"{done.total:g} points{f', due {terms.due}' if terms.due else ''}.\n"
        f"Hand out {course / 'release' / name}. Keep {course / 'keys'} from students."
    )
    for line in (*changes(done.before, terms), *_cautions(course, terms)):
        print(line)
    if done.before:
        print("Students run `gradkit update` on the new copy. Make any Gradescope bundle again.")


@app.command(rich_help_panel=INSTRUCTORS)
def bundle(
    course: Course = Path(),
    assignment: Annotated[
        str | None, typer.Option(metavar="NAME", help="Needed if the course has several.")
    ] = None,
    out: Annotated[
        Path, typer.Option(help="The zip to write, or a folder for NAME-autograder.zip.")
    ] = Path(),
) -> None:
    """Make a Gradescope autograder, which also holds a CI job for staff."""
    from ..instructor.bundling.bundle import make_bundle

    written = make_bundle(course, assignment, out)
    print(f"Wrote {written}. It holds the answer key, so keep it from students.")
    print("Upload it to Gradescope, or unpack it in a private repository to grade in CI.")


@app.command(rich_help_panel=INSTRUCTORS)
def answers(
    paths: Annotated[
        list[Path], typer.Argument(help="Submissions, as for `grade`.", metavar="PATH...")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
    units: Annotated[Several, typer.Option(help="These units, in place of an assignment.")] = None,
    course: Annotated[Path | None, typer.Option(help="The folder that `release` wrote.")] = None,
    assignment: Annotated[str | None, typer.Option(help="The released assignment.")] = None,
) -> None:
    """Export each student's answers as one file, for MOSS or JPlag."""
    from ..instructor.batch.conditions import choose_assignment
    from ..instructor.intake import discover
    from ..instructor.similarity import export_answers
    from ..source.questions import find_questions, read_lessons

    terms = choose_assignment(units or [], course, assignment).assignment
    stock = terms.syllabus.root / "notebooks"
    lessons = read_lessons((course or Path()) / "source" / assignment if assignment else stock)
    covered = {exercise.unit for exercise in terms.exercises()}
    questions = [q for q in find_questions(lessons) if assignment or q.unit in covered]
    handins = discover(paths, terms, out)
    for submission in export_answers(handins, terms, questions, out):
        if submission.review:
            print(f"{submission.student!r} may be incomplete: {submission.review[0]!r}")
    print(f"Read {len(handins)} submissions. Compare {out / 'code'}, less {out / 'given'}.")


def _joined(repeated: Several) -> str | None:
    return None if repeated is None else ",".join(repeated)


def _cautions(course: Path, terms: Assignment) -> Iterator[str]:
    from ..instructor.dates import is_past
    from ..instructor.releasing.options import listing, spoiled, unprovided_needs

    if needed := unprovided_needs(terms):
        yield (
            f"Needed and not provided: {listing(needed)}.\n"
            "Students must bring their own answers to these. To ship them solved, add them to "
            "--provide and release again with --amend."
        )
    for other in spoiled(course, terms):
        yield f"This provides answers to {other}, which is not due yet. Hand it out after that."
    if terms.due and is_past(terms.due):
        yield "The due date is in the past, so all work handed in from now on is late."
