"""What the test cells score under `nbgrader autograde`: the same as `gradkit grade` would."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..course import Exercise
from ..course.assignment import Assignment
from ..course.sealed import COURSE_VARIABLE, Sealed
from ..course.tasks import PERSONAL
from ..course.tasks.owners import find_owner, only_for, with_strangers_noted
from ..course.tasks.stamps import Stamp, is_among
from ..course.tasks.task import file_of
from ..errors import GradkitError
from ..files import read_text, write_atomic
from ..judging.results import Verdict
from ..running.checker import Checker
from ..running.upgrading import check_any_revision
from ..source.cells import Notebook, fill_stubs, read_notebook, source_of
from ..source.work import Work
from .workspace import Workspace


class Autograding:
    """The work is read once, before any of the student's cells has run.

    Attributes:
        review: for each exercise that has been checked, why a person should look at it.
    """

    def __init__(self, workspace: Workspace, sealed: Sealed) -> None:
        work, notebooks = workspace.work(), list(_notebooks(workspace))
        self.ids, self.owner = _ownership(workspace, sealed.assignment, work, notebooks)
        self.assignment = sealed.assignment.dealt_to(self.owner)
        syllabus = self.assignment.syllabus
        self.sealed, self.checker = sealed, Checker(syllabus, sealed.key)
        files = {**syllabus.skeleton.sources, **work.sources}
        sources, _ = fill_stubs(files, notebooks, syllabus.skeleton.slots)
        self.work = sealed.prepare(replace(work, sources=sources, owner=self.owner))
        for file, text in self.work.sources.items():
            if text != work.sources.get(file):
                write_atomic(workspace.root / file, text)  # This is nbgrader's own copy.
        self._verdicts: dict[str, Verdict] = {}
        self.review: dict[str, list[str]] = {}

    @staticmethod
    def of(workspace: Workspace) -> Autograding | None:
        course, name = os.environ.get(COURSE_VARIABLE), workspace.manifest.terms["name"]
        if os.environ.get("NBGRADER_EXECUTION") == "autograde" and course and name:
            return Autograding(workspace, Sealed.read(Path(course), name))
        return None

    def verdict(self, exercise: Exercise) -> Verdict:
        """A unit is checked all at once, in one worker."""
        asked = self.assignment.exercises()
        if exercise not in asked:
            message = "This is not graded in this assignment."
            return Verdict(exercise.id, exercise.unit, "todo", 0, 0, message=message)
        if exercise.id not in self._verdicts:
            unit = [other for other in asked if other.unit == exercise.unit]
            report = check_any_revision(self.checker, self.work, unit, self.sealed.given)
            report = with_strangers_noted(report, self.work, self.assignment.syllabus.tasks)
            report = only_for(self.ids, self.owner, report)
            self._verdicts |= {verdict.id: verdict for verdict in report.exercises}
            for reason in report.review:
                about = report.about.get(reason)
                for name in [about] if about in self._verdicts else [other.id for other in unit]:
                    self.review.setdefault(name, []).append(reason)
        return self._verdicts[exercise.id]


def _ownership(
    workspace: Workspace, assignment: Assignment, work: Work, notebooks: list[Notebook]
) -> tuple[list[str], str]:
    """The ids whose personal tasks count here, and the one that the work's follow from.

    nbgrader names the folder above after the student. It knows no teams, so the stamp is believed
    unless another submission contradicts it.
    """
    ids = [workspace.root.parent.name]
    if not assignment.personal:
        return ids, ""
    cells = (source_of(cell) for notebook in notebooks for cell in notebook["cells"])
    texts = [work.sources.get(file_of(PERSONAL), ""), *cells]
    team = stamp.students if (stamp := Stamp.find(*texts)) else ()
    if len(team) <= assignment.team_size and any(is_among(member, ids) for member in team):
        ids += [mate for mate in team if _is_a_partner(mate, ids[0], assignment)]
    return ids, find_owner(assignment, texts, ids)


def _is_a_partner(mate: str, student: str, assignment: Assignment) -> bool:
    """Their own submission names `student` too. If they have none, all that name them do."""
    teams = {}
    for folder in Path(os.environ[COURSE_VARIABLE], "submitted").glob(f"*/{assignment.name}"):
        path = folder / file_of(PERSONAL)
        stamp = Stamp.find(read_text(path)) if path.is_file() else None
        teams[folder.parent.name] = stamp.students if stamp else ()
    own = [team for id, team in teams.items() if is_among(mate, [id])]
    naming = own or [team for team in teams.values() if is_among(mate, team)]
    return all(any(is_among(member, [student]) for member in team) for team in naming)


def _notebooks(workspace: Workspace) -> Iterator[Notebook]:
    for path in workspace.notebooks():
        with suppress(GradkitError):
            yield read_notebook(path.read_bytes(), path.name)
