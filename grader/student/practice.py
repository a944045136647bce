"""Fresh tasks that carry no marks, on what the student has done so far."""

import random
import re
from dataclasses import dataclass

from ..course.tasks import PRACTICE
from ..course.tasks.leaning import all_ideas, choose
from ..course.tasks.task import Task, file_of, module_text
from ..errors import GradkitError
from ..files import read_text, write_atomic
from ..source.answers import find_definition, is_answered
from .session import Session
from .troubles import troubles
from .workspace import Workspace, is_clone

FILE = file_of(PRACTICE)


@dataclass(frozen=True)
class Practice:
    """`note` says why it is this one, if there is something to say."""

    task: Task
    note: str


def next_task(session: Session, seed: int | None = None) -> Practice:
    """A seed that was used before gives its task again, with the answer as it stands."""
    workspace, path = session.workspace, session.workspace.root / FILE
    _require_room(workspace)
    text = read_text(path) if path.exists() else module_text(PRACTICE, [])
    practice = _earlier(workspace, seed) or _fresh(session, _next_name(workspace, text), seed)
    task = practice.task
    workspace.remember(PRACTICE, task.name, task.to_json() | {"seed": seed})
    if find_definition(text, task.name) is None:
        write_atomic(path, f"{text.rstrip()}\n\n\n{task.definition}\n")
    return practice


def _earlier(workspace: Workspace, seed: int | None) -> Practice | None:
    records = workspace.recall(PRACTICE)
    for task in workspace.practice_tasks() if seed is not None else ():
        if records[task.name].get("seed") == seed:
            return Practice(task, f"The seed {seed} gave you this task before.")
    return None


def _fresh(session: Session, name: str, seed: int | None) -> Practice:
    done = _passed(session)
    task, trouble = choose(name, done, troubles(session.workspace), random.Random(seed))
    if trouble:
        note = f"After a mistake in your `{trouble.exercise}`, this one has {trouble.words}."
        return Practice(task, note)
    return Practice(task, "" if done else "This uses the arithmetic of unit 01, so do that first.")


def _passed(session: Session) -> set[str]:
    """Those of the exercises that tasks can build on."""
    workspace = session.workspace
    known = filter(None, map(workspace.syllabus.get, sorted(all_ideas())))
    sources = workspace.work().sources
    begun = [e for e in known if is_answered(sources.get(e.file, ""), e)]
    return {verdict.id for verdict in session.check(begun).exercises if verdict.passed}


def _next_name(workspace: Workspace, text: str) -> str:
    names = " ".join([text, *workspace.recall(PRACTICE)])
    numbers = re.findall(rf"\b{PRACTICE}_(\d{{1,9}})\b", names)
    return f"{PRACTICE}_{max(map(int, numbers), default=0) + 1}"


def _require_room(workspace: Workspace) -> None:
    course = workspace.syllabus.origin
    if is_clone(workspace.root):
        raise GradkitError("Practice needs a workspace. Make one with `gradkit init workspace`.")
    if PRACTICE in course.outline.folders or course.skeleton.text(FILE):
        raise GradkitError(
            f"Your course uses the name '{PRACTICE}' itself, so there is no room for these tasks."
        )
