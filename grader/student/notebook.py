"""The functions that a student calls from a notebook. They print in a plain script too."""

import os
import sys
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from ..course import Exercise
from ..errors import GradkitError
from ..judging.results import Report, Verdict
from . import display, hints, reminders, submitting
from .explanations import explanation
from .frontend import shell, show
from .live import LivePackage
from .replaying import Example, Replay, students_frames
from .screen import save_screen
from .session import Session, under_nbgrader
from .waiting import interruptible, progress_bar
from .wording import in_trouble
from .workspace import Workspace

Item = TypeVar("Item")

_DRIVE = Path("/content/drive")
_MOST_PICTURES = 3

_session: Session | None = None
_package: LivePackage | None = None


def use_workspace(folder: str | os.PathLike[str] | None = None) -> Path:
    """Work in `folder`, making a workspace there if it is not one, and import its `autograd`.

    With no folder this is the workspace around the notebook, or on Colab one in Google Drive.
    """
    global _session, _package
    if folder is None and "google.colab" in sys.modules and not Workspace.around(Path.cwd()):
        import_module("google.colab.drive").mount(str(_DRIVE))
        folder = _DRIVE / "MyDrive" / "gradkit"
    if folder is None:
        workspace = Workspace.find()
    else:
        workspace, _ = Workspace.create(Path(folder).expanduser())
        os.chdir(workspace.root)
    if _session is None or _session.workspace != workspace:
        _session = Session(workspace)
        _package = LivePackage(workspace.root, _session.workspace.syllabus.skeleton)
    return workspace.root


def current() -> Session:
    if _session is None:
        use_workspace()
    assert _session is not None
    return _session


def refresh() -> None:
    """Make whatever is in the files live in this kernel."""
    if _package is not None:
        with suppress(GradkitError):  # Whatever needs the syllabus says what is wrong with it.
            _package.refresh(current().workspace.syllabus.skeleton)


@interruptible
def check(*targets: str | int) -> None:
    """Check exercises, units ("03") or ranges ("01-03"); by default, the whole assignment."""
    report = _check(targets)
    if len(report.exercises) == 1:
        show_report(report)
    else:
        show_report(Report(report.seed, in_trouble(report), report.notes, report.review))
        show(_status_card(report))


@interruptible
def status(*targets: str | int) -> None:
    """Show what passes and what is next."""
    show(_status_card(_check(targets)))


def hint(exercise: str, level: int | None = None) -> None:
    """Show the next hint, or all up to `level`: 1 a nudge, 2 the shapes, 3 the derivation."""
    workspace = current().workspace
    show(display.hints_card(hints.reveal(workspace, workspace.syllabus.exercise(exercise), level)))


@interruptible
def explain(name: str) -> None:
    """Show the model answers to a question or a unit ("01"), or to an exercise that you pass."""
    show(explanation(current(), str(name)))


def debug(exercise: str) -> Example:
    """Run the case that an exercise fails, here, so that `print` and debuggers work.

    Gives that case's inputs, `g` and the true result. After an error, `%debug` looks into it.
    """
    verdict = current().last_verdict(exercise) or interruptible(_verdict)(exercise)
    refresh()
    replay = Replay(current().checker, current().workspace.syllabus.exercise(exercise), verdict)
    show(display.notice(replay.heading))
    try:
        if objection := replay.run():
            show(display.notice(objection, warning=True))
    except (Exception, KeyboardInterrupt) as error:
        if not (ipython := shell()):
            raise
        ipython.showtraceback((type(error), error, students_frames(error)), tb_offset=0)
        show(display.notice("To look around at that line, run `%debug`."))
    return replay.example


@interruptible
def score(exercise: str) -> float:
    """The points that an exercise earns, which nbgrader takes as a test cell's credit."""
    verdict = _verdict(exercise)
    if under_nbgrader():
        show(display.verdict_card(verdict))
    if autograding := current().autograding:
        for reason in autograding.review.get(verdict.id, ()):
            # The course's nbgrader_config.py looks for this key.
            show(display.notice(f"To review: {reason}", warning=True), gradkit_review=reason)
    # nbgrader's Validate calls any number below the maximum "Partial credit", even 0.
    if (
        os.environ.get("NBGRADER_EXECUTION") == "validate"
        and verdict.max_score
        and not verdict.score
    ):
        raise GradkitError(f"{exercise} is not passed. {verdict.message}")
    return float(verdict.score)


@interruptible
def submit(student: str | Sequence[str], out: str | os.PathLike[str] | None = None) -> None:
    """Check the assignment, then pack it into a zip to hand in.

    For a team, give a list of ids with your own first: `submit(["s1042", "s1077"])`.
    """
    session = current()
    students = list(map(str, student if isinstance(student, list | tuple) else [student]))
    path = submitting.destination(session.workspace, students, Path(out) if out else None)
    saved, report = save_screen(session.workspace), _check(())
    packed = submitting.submit(session.workspace, students, path, saved.notebook)
    show(_status_card(report))
    better = reminders.better_answers(session.workspace, report)
    for warning in (*packed.warnings, *better, *report.review):
        show(display.notice(warning, warning=True))
    for note in packed.notes:
        show(display.notice(note))
    unsaved = list(dict.fromkeys([*saved.unsaved, *packed.damaged]))
    closing = submitting.advice(f"`{path}`", unsaved)
    if not (saved.notebook or unsaved):
        closing = f"Packed `{path}`. {submitting.AS_LAST_SAVED}"
    folder = saved.notebook.parent if saved.notebook else Path.cwd()
    if unsaved or not path.resolve().is_relative_to(session.workspace.root):
        show(display.notice(closing, warning=bool(unsaved)))
    else:
        show(display.download_card(closing, Path(os.path.relpath(path, folder)).as_posix()))


def progress(items: Collection[Item], label: str = "") -> Iterator[Item]:
    """Go through `items` under a progress bar."""
    handle = show(display.progress_card(label, 0, len(items)), updatable=True)
    shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if handle and (done == len(items) or time.monotonic() - shown > 0.2):
            handle.update(display.progress_card(label, done, len(items)))
            shown = time.monotonic()


def checked(exercises: Sequence[Exercise]) -> Report:
    if under_nbgrader():
        return current().check(exercises)
    with progress_bar() as watcher:
        return current().check(exercises, watcher)


def show_report(report: Report) -> None:
    """The verdicts at once, and then whatever a search adds to them."""
    failed = [verdict for verdict in report.exercises if verdict.status == "failed"]
    drawn = failed[:_MOST_PICTURES] if shell() else []
    handles = [
        show(display.verdict_card(verdict, picture=verdict in drawn), updatable=verdict.is_open)
        for verdict in report.exercises
    ]
    for note in (*report.notes, *report.review):
        show(display.notice(note, warning=True))
    for verdict, handle in zip(report.exercises, handles, strict=True):
        if (searched := current().search(verdict)).found and searched is not verdict:
            if handle:
                handle.update(display.verdict_card(searched, picture=verdict in drawn))
            else:
                show(display.notice(f"A closer look at {verdict.id}: {searched.found}"))


def _status_card(report: Report) -> display.Card:
    workspace = current().workspace
    return display.status_card(report, workspace.syllabus, reminders.next_step(workspace, report))


def _verdict(exercise: str) -> Verdict:
    if not isinstance(exercise, str):
        raise GradkitError('Give the name in quotes, as in debug("mul") or score("mul").')
    current().workspace.syllabus.exercise(exercise)
    return _check([exercise]).exercises[0]


def _check(targets: Collection[str | int]) -> Report:
    if not all(isinstance(target, str | int) for target in targets):
        raise GradkitError('Give the name in quotes, as in check("mul") or check("01").')
    return checked(current().workspace.select([str(target) for target in targets]))
