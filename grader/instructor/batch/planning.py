"""Deciding, before anything is run or written, who is graded and under which decisions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

from ...course.assignment import Assignment
from ...errors import GradkitError
from ...stored import DamagedFile
from ..dates import parse_due
from ..grading.adjustments import read_adjustments
from ..grading.classlist import Classlist
from ..grading.policy import Policy
from ..grading.records import Record
from ..grading.register import Entry, read_register
from ..grading.sections import Sections
from ..grading.store import Store
from ..intake import Handin, discover, unread
from ..intake.names import mentions
from ..lms.people import Sender
from .settings import Settings


@dataclass
class Plan:
    """What a run will do.

    Attributes:
        handins: the submissions to read.
        kept: hand-ins of earlier runs, whose records stand.
        gone: hand-ins of earlier runs that have since been removed.
        before: the rows of the last run that finished.
        unread: the files under the paths that belong to no row.
    """

    policy: Policy
    handins: list[Handin]
    kept: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    before: dict[str, Entry] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def make_plan(
    paths: Sequence[Path],
    assignment: Assignment,
    questions: Mapping[str, float],
    settings: Settings,
    store: Store,
    only: Sequence[str] = (),
) -> Plan:
    """`only` names the students to regrade, and leaves the others' records as they are."""
    found = discover(paths, assignment, store.folder)
    handins = {handin.student.casefold(): handin for handin in found}
    stored, gone, damaged = _earlier(store, handins, [path.resolve() for path in paths], bool(only))
    senders = stored | {handin.student: handin.sender for handin in handins.values()}
    files = (Path(path) if path else None for path in (settings.roster, settings.groups))
    classlist = Classlist([senders[id] for id in sorted(senders)], assignment, *files)
    before: dict[str, Entry] = {}
    with suppress(DamagedFile):  # It is written again.
        before = read_register(store.people)
    policy, warnings = _policy(assignment, questions, settings, classlist)
    policy = replace(policy, memories={student: e.memory for student, e in before.items()})
    plan = Plan(policy, _chosen(only, list(handins.values()), classlist), gone=gone, before=before)
    plan.kept = sorted(stored.keys() - {handin.student for handin in plan.handins})
    for path in sorted(damaged - {store.raw(handin.student) for handin in plan.handins}):
        raise GradkitError(
            f"{path} is damaged, and {unquote(path.stem)}'s submission is not among those to "
            "grade. Add it, which mends the file, or delete the file to drop that mark."
        )
    own = set(map(str, settings.files()))
    plan.unread = [
        path for path in unread(paths, found, assignment, store.folder) if path not in own
    ]
    plan.warnings = [*classlist.warnings, *warnings, *_lost(plan, store)]
    _doubt_the_missing(plan)
    return plan


def _earlier(
    store: Store, handins: dict[str, Handin], roots: list[Path], keep_all: bool
) -> tuple[dict[str, Sender], list[str], set[Path]]:
    """The records that stand, are gone and are damaged. A later record displaces its hand-in."""
    stored, gone, damaged = {}, [], set()
    for path, record in store.records():
        if record is None:
            damaged.add(path)
            continue
        handin = handins.get(record.student.casefold())
        is_from_here = any(Path(o).is_relative_to(root) for o in record.origins for root in roots)
        if handin and not is_from_here and _is_later(record, handin):
            del handins[record.student.casefold()]
            handin = None
        if handin is None and is_from_here and not keep_all:
            gone.append(record.student)
        elif handin is None or handin.student == record.student:
            stored[record.student] = record.sender
    return stored, gone, damaged


def _is_later(record: Record, handin: Handin) -> bool:
    order = handin.uploads[-1].order
    return record.order is not None and order is not None and record.order > order


def _lost(plan: Plan, store: Store) -> list[str]:
    known = {
        name.casefold() for name in (*(h.student for h in plan.handins), *plan.kept, *plan.gone)
    }
    earlier = dict.fromkeys(entry.handin for entry in plan.before.values())
    return [
        f"{store.raw(name)} is gone, so {name} has no mark. To bring it back, grade that again."
        for name in earlier
        if name and name.casefold() not in known
    ]


def _doubt_the_missing(plan: Plan) -> None:
    """A mark goes without a word only when its submission is taken away."""
    names = [Path(path).name for path in plan.unread]
    earlier = {id: entry for entry in plan.before.values() for id in entry.ids}
    for seat in plan.policy.classlist.missing:
        entry = earlier.get(seat.student)
        if entry and (former := entry.handin or entry.former) and former not in plan.gone:
            seat.former = former
            seat.doubts.append(f"They had a mark for the submission '{former}', and now have none.")
        ids = [id for id in (*seat.person.ids, seat.person.name) if len(id) > 3 or id.isalpha()]
        if own := [name for name in names if any(mentions(name, id) for id in ids)]:
            seat.doubts.append(f"{own[0]} may be theirs, and could not be read as a submission.")


def _chosen(only: Sequence[str], handins: list[Handin], classlist: Classlist) -> list[Handin]:
    directory, given = classlist.directory(), {handin.student for handin in handins}
    wanted: set[str] = set()
    for name in only:
        person = directory.find(name)
        seats = [s for s in classlist.seats.values() if s.person == person or s.team == name]
        if not (own := given.intersection(id for seat in seats for id in seat.handins)):
            examples = ", ".join(handin.student for handin in handins[:3])
            raise GradkitError(
                f"No one submission is by '{name}'. Give --student an id such as: {examples}."
            )
        wanted |= own
    return [handin for handin in handins if not only or handin.student in wanted]


def _policy(
    assignment: Assignment, questions: Mapping[str, float], settings: Settings, classlist: Classlist
) -> tuple[Policy, list[str]]:
    points = {exercise.id: exercise.points for exercise in assignment.exercises()} | dict(questions)
    sections = Sections(settings.section_points or (), assignment, points, classlist.seats.values())
    adjustments, warnings = read_adjustments(settings.files("adjustments"), classlist, sections)
    waived = [
        name
        for target in filter(None, settings.waive or ())
        for name in _waived(target, assignment)
    ]
    due, rate = _due(settings.due or assignment.due), settings.late_penalty or 0
    if rate and due is None:
        warnings.append("There is no due time, so only what the LMS marks late is. Give --due.")
    return Policy(assignment, classlist, sections, adjustments, waived, rate, due), warnings


def _waived(target: str, assignment: Assignment) -> list[str]:
    asked = assignment.exercises()
    names = [e.id for e in assignment.syllabus.select([target]) if e in asked]
    if not names or not target.strip(" ,"):
        raise GradkitError(f"--waive '{target}' names nothing that this assignment asks for.")
    return names


def _due(text: str | None) -> datetime | None:
    due = parse_due(text)
    return datetime.fromisoformat(due) if due else None
