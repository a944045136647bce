"""Putting a student's personal tasks into their workspace. No earlier answer is lost."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..course import Syllabus
from ..course.freezing import NOTEBOOKS
from ..course.tasks import PERSONAL
from ..course.tasks.exercises import UNASSIGNED
from ..course.tasks.overlay import dealt_to
from ..course.tasks.owners import is_in
from ..course.tasks.pool import Pool
from ..course.tasks.stamps import Stamp, is_among
from ..course.tasks.task import file_of
from ..errors import GradkitError
from ..files import write_atomic
from ..source import answers
from ..source.upgrading import with_additions, with_comments
from . import history
from .servers import wait_for_saves
from .shelf import Shelf
from .task_notebook import NOTEBOOK, has_other_tasks, write_notebook
from .teams import team
from .workspace import Workspace

FILE = file_of(PERSONAL)

_LONGEST_ID = 100
_AN_OLD_COPY = (
    f"{FILE} had lost its tasks. It is now as it was when you last set them aside, without any "
    "later answer."
)


@dataclass(frozen=True)
class Dealt:
    """`notes` tell what became of other tasks that were here."""

    stamp: Stamp
    syllabus: Syllabus
    notes: list[str]

    @property
    def summary(self) -> str:
        return (
            f"`{FILE}` has the tasks of {self.stamp.whose} for {self.stamp.assignment}. They are "
            "marked only under the id that your course has for you, so check its spelling."
        )


def deal(
    workspace: Workspace, students: Sequence[str], tell: Callable[[str], None] | None = None
) -> Dealt:
    """With `tell`, the notebook is written too, once Jupyter has saved it."""
    released = _released(workspace)
    for student in (s for s in students if len(s) > _LONGEST_ID or {",", ";"} & set(s)):
        raise GradkitError(
            f"Nothing was written, because '{student[:50]}' is not one id. For a team, repeat "
            '--student, or in a notebook give a list: personal(["you", "them"]).'
        )
    stamp = Stamp.of(team(workspace, students, "Nothing was written"), _pool(released).assignment)
    syllabus, notebook = dealt_to(released, stamp.students), _notebook(workspace)
    if tell and notebook.exists() and wait_for_saves([notebook], tell):
        raise GradkitError(
            f"Nothing was written, because Jupyter may hold edits to {NOTEBOOK} that are not "
            "saved. Save and close it, and run this again."
        )
    path, shelf = workspace.root / FILE, Shelf(workspace, stamp)
    text, before, notes = workspace.personal_text(), workspace.last_stamp(), []
    if before is None and "from_op" in text and not any(is_in(t, text) for t in syllabus.tasks):
        raise GradkitError(
            f"Nothing was written. {FILE} holds other tasks than those of '{stamp.owner}', and has "
            "lost the comment that says whose. Give the id that they were made for, or move that "
            "file out of the workspace."
        )
    was_deleted = before and before.has_the_tasks_of(stamp) and "from_op" not in text
    if before and not before.has_the_tasks_of(stamp):
        is_theirs = bool(tell) and not has_other_tasks(notebook, before)
        notes.append(Shelf(workspace, before).put_away(path, notebook, is_theirs))
        text = ""
        if before.assignment == stamp.assignment and is_among(before.owner, stamp.students):
            notes.append(
                "A team may hand in the set of any one of its members. To go on with the earlier "
                f"set, run this again for {before.whose}, and name everyone when you submit."
            )
    given = answers.lines_of(released.skeleton.text(FILE))
    own = set() if Stamp.find(text) else answers.lines_of(text) - given
    if shelf.holds(path) and not (Stamp.find(text) or _is_begun(text, released)):
        notes.append(_AN_OLD_COPY if was_deleted else "These tasks are back as you left them.")
        text = shelf.text_of(path)
    text = _completed(text, syllabus, stamp)
    notes += [shelf.keep_file(path)] if own - answers.lines_of(text) else []
    write_atomic(path, text)
    workspace.remember(PERSONAL, "stamp", stamp.comment)
    shelf.take_out()
    notes += _answers_in_history(workspace, syllabus) if was_deleted else []
    if tell:
        notes += write_notebook(notebook, syllabus, shelf)
    elif shelf.notebooks():
        notes.append(
            f"The notebook that you had for these tasks is in `{shelf.place}`. To get its cells "
            "back, close this one and run `gradkit personal` in a terminal, with the same ids."
        )
    return Dealt(stamp, syllabus, notes)


def after_update(workspace: Workspace, before: Stamp, tell: Callable[[str], None]) -> list[str]:
    """A team may be another in the next assignment, so it is asked again."""
    released = _released(workspace)
    if before.assignment == _pool(released).assignment:
        return deal(workspace, before.students[: workspace.assignment.team_size], tell).notes
    if not before.students[1:]:
        dealt = deal(workspace, before.students, tell)
        return [*dealt.notes, dealt.summary]
    path, notebook = workspace.root / FILE, _notebook(workspace)
    note = Shelf(workspace, before).put_away(path, notebook, with_notebook=True)
    write_atomic(notebook, (released.root / NOTEBOOKS / NOTEBOOK).read_bytes())
    write_atomic(path, released.skeleton.text(FILE))
    workspace.remember(PERSONAL, "stamp", None)
    return [note, UNASSIGNED]


def before_handing_in(workspace: Workspace, students: Sequence[str]) -> Iterator[str]:
    stamp = workspace.stamp
    if stamp is None:
        yield f"You have not fetched your personal tasks. {UNASSIGNED}"
    elif not (is_among(stamp.owner, students) or any(is_among(s, [stamp.owner]) for s in students)):
        yield (
            f"Your personal tasks are those of '{stamp.owner}', whom you have not named. Unless "
            "your course knows you by that id too, they earn nothing. `gradkit personal --student "
            "YOUR_ID` gives you your own, and keeps these aside."
        )


def _released(workspace: Workspace) -> Syllabus:
    if not (syllabus := workspace.syllabus.origin).has_personal_tasks:
        what = workspace.assignment.name or "This workspace"
        raise GradkitError(
            f"{what} has no personal tasks: a course adds them with `gradkit release --personal`. "
            "For ungraded tasks of the same kind, run `gradkit practice`."
        )
    return syllabus


def _pool(syllabus: Syllabus) -> Pool:
    return Pool.of(syllabus.root)


def _notebook(workspace: Workspace) -> Path:
    """It may have been moved, as into `done/`."""
    found = [path for path in workspace.notebooks() if path.name == NOTEBOOK]
    return min(found, key=lambda path: len(path.parts), default=workspace.root / NOTEBOOK)


def _is_begun(text: str, syllabus: Syllabus) -> bool:
    return any(answers.is_answered(text, e) for e in syllabus.unit(PERSONAL).exercises)


def _answers_in_history(workspace: Workspace, syllabus: Syllabus) -> Iterator[str]:
    if kept := [e.id for e in syllabus.unit(PERSONAL).exercises if history.versions(workspace, e)]:
        yield (
            f"Your history has answers to {', '.join(kept)}. To bring one back, run "
            f"`gradkit restore {kept[0]}`."
        )


def _completed(text: str, syllabus: Syllabus, stamp: Stamp) -> str:
    """The student's text with the stamp, and with each task that it lacks."""
    given = syllabus.skeleton.text(FILE)
    if before := Stamp.find(text):
        text = text.replace(before.comment, stamp.comment)
    elif _is_begun(text, syllabus.origin):
        text = f"{stamp.comment}\n{text}"
    else:
        return with_comments(
            text, with_additions(text, given), [syllabus.origin.skeleton.text(FILE)]
        )
    for exercise in syllabus.unit(PERSONAL).exercises:
        own = answers.find_definition(text, exercise.id) or ""
        if "from_op" not in own and not answers.is_answered(text, exercise):
            code = answers.find_definition(given, exercise.id) or ""
            text = answers.write_answer(text, exercise, code)
    return text
