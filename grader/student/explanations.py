"""Model answers, for whoever studies from a clone or was given them with a release."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ..course import Exercise, Unit
from ..course.freezing import NOTEBOOKS
from ..course.model_answers import model_answers
from ..course.outline import OUTLINE, Outline, guess
from ..errors import GradkitError
from ..files import read_text
from ..source.answers import find_definition
from ..source.cells import read_notebook
from ..source.questions import Question, find_questions, questions_named
from ..source.work import PACKAGE
from ..template import STOCK
from .session import Session
from .workspace import Workspace

_MARKER = re.compile(r"(?m)^[ \t]*#+ *(?:BEGIN|END) SOLUTION.*\n?")
_NO_CLONE = (
    "Those are in the folder that the lessons come from: a clone of gradkit, or a lecturer's "
    "syllabus. Work in a `workspace/` inside that folder."
)


@dataclass(frozen=True)
class Explanation:
    """Markdown, which a notebook renders with its formulas."""

    markdown: str

    def _repr_markdown_(self) -> str:
        return self.markdown

    def __repr__(self) -> str:
        return self.markdown


def explanation(session: Session, name: str) -> Explanation:
    """For a question, for all those of a unit, or for an exercise that passes."""
    workspace, syllabus = session.workspace, session.workspace.syllabus
    questions = {q.id: q for unit in syllabus.units() for q in questions_of(workspace, unit)}
    chosen = [questions[id] for id in questions_named(name, questions)]
    if not chosen and (exercise := syllabus.get(name)):
        return Explanation(_reference(session, exercise))
    with suppress(GradkitError):
        units = {unit.id for unit in syllabus.select_units([name])}
        chosen = chosen or [question for question in questions.values() if question.unit in units]
    if not chosen:
        names = [*(q.name for q in questions.values()), *(e.id for e in syllabus.exercises())]
        advice = guess(name, names) or guess(name.lower(), names)
        raise GradkitError(f"'{name}' names no question or exercise that you have.{advice}")
    return Explanation("\n\n---\n\n".join(_answered(workspace, chosen)))


def questions_of(workspace: Workspace, unit: Unit) -> list[Question]:
    """As they were handed out."""
    path = workspace.syllabus.root / NOTEBOOKS / unit.notebook
    lessons = {unit.name: read_notebook(path.read_bytes(), path.name)} if path.is_file() else {}
    return list(find_questions(lessons))


def _answered(workspace: Workspace, questions: list[Question]) -> Iterator[str]:
    sources = _sources(workspace)
    outline = sources or workspace.syllabus.outline
    answers = [model_answers(outline, q.notebook).get(q.name) for q in questions]
    if not any(answers) and workspace.assignment.name:
        raise GradkitError("Your course has not released a model answer to that.")
    if not (any(answers) or sources):
        raise GradkitError(f"There are no model answers here. {_NO_CLONE}")
    for question, answer in zip(questions, answers, strict=True):
        asked = "\n".join(f"> {line}" for line in question.prompt.split("\n"))
        text = answer.whole if answer else "Its author has written no model answer."
        yield f"## {question.name}\n\n{asked}\n\n{text}"


def _reference(session: Session, exercise: Exercise) -> str:
    if session.workspace.assignment.name:
        raise GradkitError("An assignment holds no solutions. Ask for a hint instead.")
    if not exercise.skeleton.is_on_disk:
        raise GradkitError("A generated task has no model answer. If yours passes, it is right.")
    if not (outline := _sources(session.workspace)):
        raise GradkitError(f"There are no solutions here. {_NO_CLONE}")
    if not session.check([exercise]).passed:
        raise GradkitError(
            f"The reference's answer is shown once your {exercise.id} passes. Until then, ask for "
            "a hint."
        )
    file = exercise.file.replace(PACKAGE, "solutions", 1)
    paths = (layer.root / file for layer in reversed(outline.layers))
    texts = (_MARKER.sub("", read_text(path)) for path in paths if path.is_file())
    if not (code := find_definition(next(texts, ""), exercise.symbol)):
        raise GradkitError(f"{outline.root / file} has no {exercise.id}. Run `git pull` there.")
    return f"Yours passes, so it is right too. This is the reference's:\n\n```python\n{code}\n```"


def _sources(workspace: Workspace) -> Outline | None:
    """Where the syllabus of someone who studies alone is written, if that is on this machine."""
    if workspace.assignment.name:
        return None
    folders = [workspace.root, *workspace.root.parents]
    if workspace.syllabus.outline.base is None and not workspace.syllabus.outline.frozen:
        folders += [STOCK, *_installed_from()]
    for folder in folders:
        if (folder / OUTLINE).is_file() and (folder / "solutions").is_dir():
            return Outline.read(folder)
    return None


def _installed_from() -> list[Path]:
    with suppress(metadata.PackageNotFoundError, ValueError, LookupError):
        record = json.loads(metadata.distribution("gradkit").read_text("direct_url.json") or "")
        if (address := urlsplit(record["url"])).scheme == "file":
            return [Path(url2pathname(address.path))]
    return []
