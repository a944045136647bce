"""One run of `gradkit grade`, from the paths that it is given to the files that it writes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from ...errors import GradkitError
from ...files import write_atomic
from ...running.sandbox import find_sandbox
from ..gradebook.syncing import CourseSync
from ..grading.records import Checked, Record
from ..grading.store import Store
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
        self.plan = make_plan(
            request.paths, self.assignment, self.settings, self.store, request.only
        )
        self.sync = CourseSync(request.course, self.assignment, warn) if request.course else None
        self.publisher = Publisher(self.store, self.assignment)
        self.reused = 0
        self._has_warned = False
        for warning in self.plan.warnings:
            warn(warning)

    def run(self) -> Iterator[str]:
        """Grade and publish. Each of the plan's hand-ins is yielded as it is done."""
        conditions = self._conditions()
        with closing(self._pool(conditions)) as pool:
            write_atomic(self.store.settings, self.settings.to_text())
            forced = [handin.student for handin in self.plan.handins if self.request.only]
            checks = Recorder(
                conditions, self.store, pool, forced, self.sync.questions if self.sync else ()
            )
            for record in checks.run(self.plan.handins):
                self._warn_if_unconfined(record.checked.unconfined)
                self.store.keep(record)
                self._publish(record)
                yield record.student
            self.reused = checks.reused
        self._publish_the_rest()
        self.publisher.finish()
        if self.sync:
            self.sync.finish()

    def _publish(self, record: Record) -> None:
        marks = self.plan.policy.apply(record, self.sync.by_hand(record) if self.sync else None)
        self.publisher.add(marks)
        if self.sync:
            self.sync.add(marks)

    def _publish_the_rest(self) -> None:
        for record in filter(None, map(self.store.record, self.plan.gone)):
            self.store.withdraw(record)
            self.warn(
                f"{record.student}'s submission is no longer there, so its result was removed."
            )
        for record in filter(None, map(self.store.record, self.plan.kept)):
            self._publish(record)
        nothing = Checked.nothing(self.assignment)
        for student in self.plan.policy.classlist.missing:
            self._publish(Record(student, nothing, revision=self.assignment.revision, absent=True))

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
        return settings

    def _conditions(self) -> Conditions:
        request = self.request
        lists = map(Path, filter(None, (self.settings.roster, self.settings.adjustments)))
        hidden = (*request.conditions.hidden, *request.paths, request.out, *lists)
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
            self.warn(
                f"No sandbox: {problem}. Student code runs with limits on time and memory, "
                "but it can use the network and read and write your files."
            )
