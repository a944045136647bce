"""What a student would want to know before handing in, and what to do next."""

import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from ..course import Exercise
from ..judging.results import Report, Verdict
from ..running.checker import Checker
from ..running.process import Limits, Worker
from ..source import answers
from ..source.cells import Notebook, attempts, differs
from ..source.questions import ELSEWHERE, Question
from ..source.work import Work
from . import history, wording
from .explanations import questions_of
from .packing import Papers, read_notebooks
from .saving import other_tasks, was_written
from .workspace import Workspace

_PROSE = re.compile(r"(?i)(?!readme\.md|requirements).*\.(md|txt|tex|pdf|docx?)")
# For the search of the history: the seconds for one answer, and for all.
_BRIEF, _PATIENCE = 2, 30


def next_step(workspace: Workspace, report: Report) -> str:
    """The next exercise; or else a question that is still blank, or the next lesson."""
    left, checked = wording.next_up(report), {verdict.unit for verdict in report.exercises}
    if left and not left.extra:
        return wording.next_step(report, workspace.syllabus)
    steps = [wording.next_step(report, workspace.syllabus)] if left else []
    questions = [q for q in _marked_questions(workspace) if q.unit in checked]
    if blank := questions and _blank(questions, read_notebooks(workspace)):
        steps.append(f"Still blank, as last saved: the {_named(blank)}.")
    steps, units = steps or ["All done."], workspace.units()
    last = max((n for n, unit in enumerate(units) if unit.id in checked), default=len(units))
    steps += [f"The next lesson is {unit.notebook}." for unit in units[last + 1 : last + 2]]
    return " ".join(steps)


def before_handing_in(workspace: Workspace, papers: Papers) -> Iterator[str]:
    yield from papers.problems
    yield from _cells_never_saved(workspace, papers.notebooks)
    questions = _marked_questions(workspace)
    if blank := _blank(questions, papers):
        worth = sum(workspace.assignment.question_worth(question.id) for question in blank)
        yield f"You have not answered the {_named(blank)}. Points at stake: {worth:g}."
    yield from _rival_replies(questions, papers.notebooks)
    yield from _answers_left_behind(workspace, papers)


def better_answers(workspace: Workspace, report: Report) -> Iterator[str]:
    """The exercises for which the history holds an answer that earns more than the file's."""
    failing = [v for v in report.exercises if not (v.passed or v.blocked_by)]
    search = _HistorySearch(workspace, len(failing))
    for verdict in failing:
        if best := search.best(verdict):
            number, score = best
            earlier, now = (wording.points(s, verdict.max_score) for s in (score, verdict.score))
            yield (
                f"An earlier answer to {verdict.id} earns {earlier}, and the one in the zip {now}. "
                f"To hand in the earlier, run `gradkit restore {verdict.id} --version {number}` "
                "in a terminal, and submit again."
            )


class _HistorySearch:
    def __init__(self, workspace: Workspace, exercises: int) -> None:
        self.workspace, self.work = workspace, workspace.work()
        self.checker = Checker(workspace.syllabus, limits=Limits(_BRIEF), evidence=False)
        self.left, self.deadline = exercises, time.monotonic() + _PATIENCE

    def best(self, verdict: Verdict) -> tuple[int, float] | None:
        """The number and score of the best version, if it is better. The newest are tried first."""
        (exercise,) = self.workspace.select([verdict.id])
        now, best = time.monotonic(), (0, verdict.score)
        deadline = now + max((self.deadline - now) / self.left, 2 * _BRIEF)
        self.left -= 1
        for number, work in self._versions(exercise):
            if best[1] == verdict.max_score or time.monotonic() > deadline:
                break
            with Worker(self.checker.limits) as worker:
                score = self.checker.check(work, [exercise], worker).score
            best = (number, score) if score > best[1] else best
        return best if best[0] else None

    def _versions(self, exercise: Exercise) -> Iterator[tuple[int, Work]]:
        tried = {self.work.sources.get(exercise.file)}
        for version in reversed(history.own_versions(self.workspace, exercise)):
            sources = answers.with_definitions(self.work.sources, {exercise: version.code})
            if sources[exercise.file] not in tried:
                tried.add(sources[exercise.file])
                yield version.number, replace(self.work, sources=sources)


def _marked_questions(workspace: Workspace) -> list[Question]:
    """Those that carry points."""
    assignment = workspace.assignment
    if not assignment.has_written_points:
        return []
    questions = (
        question for unit in workspace.units() for question in questions_of(workspace, unit)
    )
    return [question for question in questions if assignment.question_worth(question.id)]


def _blank(questions: list[Question], papers: Papers) -> list[Question]:
    """A note elsewhere in the lesson is shown to the marker, but may not be meant as a reply."""
    unread = {PurePosixPath(name).stem for name in papers.damaged}
    known = (question for question in questions if question.notebook not in unread)
    return [question for question in known if not _reply(question, *papers.notebooks.values())]


def _reply(question: Question, *notebooks: Notebook) -> str:
    reply = question.reply_in(notebooks) or ""
    return "" if reply.startswith(ELSEWHERE) else reply


def _named(questions: list[Question]) -> str:
    names = ", ".join(f"{q.name} in {q.notebook}.ipynb" for q in questions)
    return f"question{'s' * (len(questions) > 1)} {names}"


def _rival_replies(questions: list[Question], notebooks: Mapping[str, Notebook]) -> Iterator[str]:
    for question in questions:
        replies = {_reply(question, notebook): name for name, notebook in notebooks.items()}
        counted = replies.get(_reply(question, *notebooks.values()))
        if rivals := [name for reply, name in replies.items() if reply and name != counted]:
            yield (
                f"The reply to {question.name} in {counted} counts, and not the "
                f"other one in {', '.join(rivals)}."
            )


def _answers_left_behind(workspace: Workspace, papers: Papers) -> Iterator[str]:
    names = sorted(p.name for p in workspace.root.iterdir() if _PROSE.fullmatch(p.name))
    names = [name for name in names if name not in papers.files]
    if names and workspace.assignment.has_written_points:
        yield (
            f"Not packed: {', '.join(names)}. Written answers are read from the notebooks, so put "
            "any that you wrote there under its question, and submit again."
        )


def _cells_never_saved(workspace: Workspace, notebooks: Mapping[str, Notebook]) -> Iterator[str]:
    exercises = workspace.syllabus.exercises()
    for name, notebook in notebooks.items():
        for exercise, code in attempts(notebook, exercises).items():
            text = workspace.text(exercise.file)
            if not differs(text, exercise, code):
                continue
            if theirs := other_tasks(workspace, code):
                yield (
                    f"The {exercise.id} cell in {name} is a task of '{theirs.owner}' for "
                    f"{theirs.assignment}. `gradkit personal` sets it aside and writes yours."
                )
                continue
            if not (answers.is_answered(text, exercise) and was_written(workspace, exercise, code)):
                yield (
                    f"The {exercise.id} cell in {name} has edits that were never run, or not "
                    f"saved when they were, so {exercise.file} lacks them. If you want them, run "
                    "the cell and submit again."
                )
