"""Deciding, before anything is run or written, who is graded and under which decisions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from ...course.assignment import Assignment
from ...errors import GradkitError
from ..dates import parse_due
from ..grading.adjustments import read_adjustments
from ..grading.classlist import Classlist
from ..grading.marks import Policy
from ..grading.records import Record
from ..grading.store import Store
from ..intake import Handin, discover
from ..intake.manifests import claimed_student
from ..lms.roster import Directory, Person
from .settings import Settings


@dataclass
class Plan:
    """What a run will do.

    Attributes:
        handins: the submissions to read.
        kept: students of earlier runs, whose records stand.
        gone: students of earlier runs, whose submissions have since been removed.
    """

    policy: Policy
    handins: list[Handin]
    kept: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def make_plan(
    paths: Sequence[Path],
    assignment: Assignment,
    settings: Settings,
    store: Store,
    only: Sequence[str] = (),
) -> Plan:
    """`only` names the students to regrade, and leaves the others' records as they are."""
    handins = {h.student.casefold(): h for h in discover(paths, assignment, store.folder)}
    people = {h.student: _person(h, claims=bool(settings.roster)) for h in handins.values()}
    roots = [path.resolve() for path in paths]
    stored, gone = [], []
    for record in store.records():
        handin = handins.get(record.student.casefold())
        is_from_here = any(Path(o).is_relative_to(root) for o in record.origins for root in roots)
        if handin and not is_from_here and _is_later(record, handin):
            del handins[record.student.casefold()]
        if handin is None and is_from_here and not only:
            gone.append(record.student)
        elif handin is None or handin.student == record.student:
            stored.append(record.student)
            people.setdefault(record.student, Person((record.student, record.alias), record.name))
    classlist = Classlist.make(people, Path(settings.roster) if settings.roster else None)
    policy, warnings = _policy(assignment, settings, classlist)
    chosen = _chosen(only, list(handins.values()), classlist)
    kept = sorted(set(stored) - {handin.student for handin in chosen})
    return Plan(policy, chosen, kept, gone, warnings)


def _person(handin: Handin, claims: bool) -> Person:
    last = handin.uploads[-1]
    alias = claimed_student(last.node) if claims and last.stamp else None
    return Person((handin.student, alias or ""), last.stamp.name if last.stamp else "")


def _is_later(record: Record, handin: Handin) -> bool:
    order = handin.uploads[-1].order
    return record.order is not None and order is not None and record.order > order


def _chosen(only: Sequence[str], handins: list[Handin], classlist: Classlist) -> list[Handin]:
    directory = Directory(classlist.people[handin.student] for handin in handins)
    students = set()
    for name in only:
        if (person := directory.find(name)) is None:
            examples = ", ".join(handin.student for handin in handins[:3])
            raise GradkitError(
                f"No one submission is by '{name}'. Give --student an id such as: {examples}."
            )
        students.add(person.ids[0])
    return [handin for handin in handins if not only or handin.student in students]


def _policy(
    assignment: Assignment, settings: Settings, classlist: Classlist
) -> tuple[Policy, list[str]]:
    points = {exercise.id: exercise.points for exercise in assignment.exercises()}
    adjustments, warnings = (
        read_adjustments(
            Path(settings.adjustments),
            points,
            Directory(classlist.people.values()),
            assignment.name,
        )
        if settings.adjustments
        else ({}, [])
    )
    waived = [name for target in settings.waive or () for name in _waived(target, assignment)]
    due = _due(settings.due or assignment.due)
    if settings.late_penalty and due is None:
        warnings.append("There is no due time, so only what the LMS marks late is. Give --due.")
    policy = Policy(assignment, classlist, adjustments, waived, settings.late_penalty or 0, due)
    return policy, warnings


def _waived(target: str, assignment: Assignment) -> list[str]:
    asked = assignment.exercises()
    names = [e.id for e in assignment.syllabus.select([target]) if e in asked]
    if not names or not target.strip(" ,"):
        raise GradkitError(f"--waive '{target}' names nothing that this assignment asks for.")
    return names


def _due(text: str | None) -> datetime | None:
    due = parse_due(text)
    return datetime.fromisoformat(due) if due else None
