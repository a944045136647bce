"""One run of `gradkit grade`, from the paths that it is given to the files that it writes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from ...errors import GradkitError
from ...files import write_atomic
from ...running.sandbox import find_sandbox, unconfined_warning
from ..gradebook.sheets import Split
from ..gradebook.syncing import CourseSync
from ..grading.adjustments import BONUS, REVIEW
from ..grading.classlist import Seat
from ..grading.marks import Marks
from ..grading.memory import code_of
from ..grading.policy import ByHand
from ..grading.records import Checked, Record
from ..grading.store import Store
from ..intake import handed_out
from ..reports.publisher import Publisher
from .conditions import Conditions
from .planning import make_plan
from .pools import OwnProcess, Pool, Processes, usable_cores
from .recording import Recorder
from .settings import Settings


@dataclass(frozen=True)
class Request:
    """What to grade, and how.

    Attributes:
        only: the students to regrade; everyone if it is empty.
        forget: drop the settings that earlier runs left in `out`.
        scheduler: the address of a Dask cluster to run on.
        course: the folder with the assignment's gradebook and marking sheets, if it was released.
    """

    paths: Sequence[Path]
    out: Path
    conditions: Conditions
    settings: Settings
    only: Sequence[str] = ()
    forget: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    course: Path | None = None


class Batch:
    """Making one reads and validates every input. Only `run` writes anything."""

    def __init__(self, request: Request, warn: Callable[[str], None]) -> None:
        self.request, self.warn = request, warn
        self.assignment = request.conditions.sealed.assignment
        self.store = Store(request.out)
        self.settings = self._settings()
        split = Split(self.settings.markers or (), self.settings.sheets_by)
        self.sync = None
        if request.course:
            self.sync = CourseSync(
                request.course, self.assignment, split, self.store.pictures, warn
            )
        marking = self.sync.marking if self.sync else None
        questions = {q.id: pile.points for q, pile in marking.piles.items()} if marking else {}
        self.plan = make_plan(
            request.paths, self.assignment, questions, self.settings, self.store, request.only
        )
        self.classlist = self.plan.policy.classlist
        split.check(list(self.classlist.seats.values()))
        sheets = marking.folder if marking else None
        self.publisher = Publisher(self.store, self.assignment, request.course, sheets)
        self._teams = {id: team for team in self.classlist.teams() for id in team[0].handins}
        self._to_come = {handin.student for handin in self.plan.handins}
        self.reused = 0
        self._has_warned = False
        for warning in self.plan.warnings:
            warn(warning)

    def run(self) -> Iterator[str]:
        """Grade and publish. Each of the plan's hand-ins is yielded as it is done."""
        conditions = self._conditions()
        with closing(self._pool(conditions)) as pool:
            write_atomic(self.store.settings, self.settings.to_text())
            self.store.keep_assignment(self.assignment)
            forced = set(self._to_come) if self.request.only else set()
            questions = self.sync.questions if self.sync else ()
            teams = {id: team[0].handins for id, team in self._teams.items()}
            given = handed_out(self.request.course) if self.request.course else {}
            ids = {id: t[0].team_ids for id, t in self._teams.items() if self.assignment.personal}
            checks = Recorder(conditions, self.store, pool, forced, questions, teams, given, ids)
            for record in checks.run(self.plan.handins):
                self._warn_if_unconfined(record.checked.unconfined)
                self.store.keep(record)
                self._to_come.discard(record.student)
                if self._to_come.isdisjoint(teams[record.student]):
                    self._publish_team(self._teams[record.student], record)
                yield record.student
            self.reused = checks.reused
        self._publish_the_rest()
        self.publisher.finish(self.plan.unread)
        if self.sync:
            self.sync.finish()

    def _publish_team(self, team: list[Seat], at_hand: Record | None = None) -> None:
        """With --student, a hand-in that was never graded has no record, and gets no row."""
        records = {
            id: at_hand if at_hand and at_hand.student == id else self.store.record(id)
            for id in team[0].handins
        }
        known = {id: record for id, record in records.items() if record}
        if not (doubts := _differences(list(known.values()))):
            known = _as_early_as_the_first(known, team)
        seated = [(s, known[s.sender.id]) for s in team if s.sender and s.sender.id in known]
        self._publish([self._marks(seat, record, *doubts) for seat, record in seated])

    def _marks(self, seat: Seat, record: Record, *doubts: str) -> Marks:
        by_hand = self.sync.by_hand(seat, record) if self.sync else ByHand()
        marks = self.plan.policy.apply(seat, record, by_hand, *doubts)
        if marks.decision(REVIEW) and marks.unmarked and not marks.settled:
            self.warn(
                f"{seat.student}'s `review` row settles nothing: their mark waits for written "
                f"answers ({', '.join(marks.unmarked)}). Mark those, or give a `total` row."
            )
        rows = {row.exercise: row for row in self.plan.policy.adjustments.get(seat.student, ())}
        for typed in by_hand.adjustments:
            if typed.exercise != BONUS and rows.get(typed.exercise, typed).score != typed.score:
                self.warn(
                    f"{seat.student}'s `{typed.exercise}` row does not count, since formgrader has "
                    f"the mark {typed.score:g} for it. Clear that mark, or remove the row."
                )
        return marks

    def _publish(self, team: list[Marks]) -> None:
        for marks in team:
            self.publisher.add(marks, team)
            if self.sync:
                self.sync.add(marks)

    def _publish_the_rest(self) -> None:
        read = {handin.student for handin in self.plan.handins}
        for team in self.classlist.teams():
            if read.isdisjoint(team[0].handins):
                self._publish_team(team)
        nothing, revision = Checked.nothing(self.assignment), self.assignment.revision
        for seat in self.classlist.missing:
            record = Record(seat.student, nothing, revision=revision, absent=True)
            self._publish([self._marks(seat, record)])
        self._withdraw()

    def _withdraw(self) -> None:
        """Take back what earlier runs published for those who no longer have a submission."""
        had_marks = [entry.student for entry in self.plan.before.values() if entry.has_page]
        marked = {student.casefold() for student in self.publisher.with_pages}
        for student in had_marks or self.plan.gone:
            if student.casefold() not in marked:
                if student not in self.plan.gone:
                    self.warn(f"No submission counts for {student} now, so their page was removed.")
                self.store.unpublish(student)
                if self.sync:
                    self.sync.withdraw(student)
        for record in filter(None, map(self.store.record, self.plan.gone)):
            self.store.withdraw(record)
            self.warn(
                f"{record.student}'s submission is no longer there, so its result was removed."
            )

    def _settings(self) -> Settings:
        given = replace(self.request.settings, assignment=self.assignment.name)
        earlier = Settings.read(self.store.settings)
        if earlier.assignment and earlier.assignment != given.assignment:
            raise GradkitError(
                f"{self.store.folder} holds the results of '{earlier.assignment}'. "
                "Give each assignment an --out folder of its own."
            )
        settings, kept = given.after(Settings() if self.request.forget else earlier)
        if kept:
            self.warn(f"Kept from the last run (--forget drops them): {' '.join(kept)}")
        for path in earlier.files("adjustments") if not self.request.forget else ():
            if path.exists() and settings.adjustments and path not in settings.files("adjustments"):
                self.warn(
                    f"The rows of {path} no longer count. To keep them, repeat --adjustments."
                )
        return settings

    def _conditions(self) -> Conditions:
        request = self.request
        hidden = (*request.conditions.hidden, *request.paths, request.out, *self.settings.files())
        return replace(request.conditions, hidden=tuple(path.resolve() for path in hidden))

    def _pool(self, conditions: Conditions) -> Pool:
        if self.request.scheduler:
            from .cluster import Cluster

            return Cluster(conditions, self.request.scheduler)
        self._warn_if_unconfined(
            find_sandbox(conditions.sandbox, conditions.hidden, conditions.syllabus).problem
        )
        jobs = min(self.request.jobs or usable_cores(), len(self.plan.handins))
        return Processes(conditions, jobs) if jobs > 1 else OwnProcess(conditions)

    def _warn_if_unconfined(self, problem: str | None) -> None:
        if problem and not self._has_warned:
            self._has_warned = True
            for line in unconfined_warning(problem).split("\n"):
                self.warn(line)


def _differences(records: Sequence[Record]) -> list[str]:
    """A reason for review, if a team's members did not all hand in the same."""
    if len(records) < 2 or len(set(map(_substance, records))) < 2:
        return []
    names = " and ".join(record.student for record in records)
    return [
        f"{names} handed in different work for one team, and each is marked on their own. "
        "To mark the team on one, remove the others from the submissions, and their files in raw/."
    ]


def _substance(record: Record) -> str:
    scores = [verdict.score for verdict in record.checked.report.exercises]
    return ascii((code_of(record), scores, record.replies, record.pictures))


def _as_early_as_the_first(records: Mapping[str, Record], team: list[Seat]) -> dict[str, Record]:
    """A member's late copy of work that was already handed in makes nobody late."""
    first = min((seat.time for seat in team if seat.time), key=datetime.timestamp, default=None)
    for seat in team:
        seat.time = first
    times = [record.time for record in records.values() if record.time]
    time = min(times, key=lambda text: datetime.fromisoformat(text).timestamp(), default=None)
    late = all(record.late for record in records.values())
    return {id: replace(record, time=time, late=late) for id, record in records.items()}
