"""From hand-ins to raw records, checking only the work that is new or has changed."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from zlib import crc32

from ...errors import GradkitError
from ...source.questions import Question
from ...source.work import Work
from ..grading.records import Checked, Record
from ..grading.store import Store, update
from ..intake import HandedOut, Handin, Submission, read_submission
from ..written.pictures import in_folder, name_for
from ..written.replies import read_reply
from .conditions import Conditions, intake_fingerprint
from .pools import Pool


@dataclass
class Check:
    """Some work that is being checked, and the records that wait for the result."""

    work: Work
    records: list[Record]


@dataclass
class Recorder:
    """One pass over a class. Whoever takes a record keeps it before asking for the next.

    Attributes:
        forced: hand-ins to check again even though nothing has changed.
        questions: those whose replies are kept.
        teams: for a hand-in, all of its team's. The same work is checked once for them all.
        given: the files that students were handed, which are no work of theirs.
        ids: for a hand-in, all the ids of its authors, if it matters whose personal tasks it has.
        reused: how many results came from an earlier run.
    """

    conditions: Conditions
    store: Store
    pool: Pool
    forced: Collection[str] = ()
    questions: Sequence[Question] = ()
    teams: Mapping[str, Sequence[str]] = field(default_factory=dict)
    given: HandedOut = field(default_factory=dict)
    ids: Mapping[str, Sequence[str]] = field(default_factory=dict)
    reused: int = 0
    _pending: dict[Future[Checked], Check] = field(default_factory=dict)

    def run(self, handins: Iterable[Handin]) -> Iterator[Record]:
        """Each hand-in's record, as it is finished."""
        for handin in handins:
            if record := self._start(handin):
                yield record
            while self._pending and (
                len(self._pending) >= self.pool.capacity or any(map(Future.done, self._pending))
            ):
                yield from self._finished()
        while self._pending:
            yield from self._finished()

    def _start(self, handin: Handin) -> Record | None:
        """The record, unless its work has to be checked first."""
        earlier, digest = self._stored(handin.student), self._digest(handin)
        if earlier and digest and earlier.digest == digest and self._has_its_pictures(earlier):
            self.reused += bool(earlier.fingerprint)
            return earlier
        assignment, ids = self.conditions.sealed.assignment, self.ids.get(handin.student, ())
        submission = read_submission(handin, assignment, self.given, ids)
        record = self._unchecked(handin, submission, digest)
        if not submission.work.sources:
            return record
        team = self.teams.get(handin.student, [handin.student])
        for known in filter(None, map(self._stored, team)):
            if known.fingerprint == record.fingerprint:
                self.reused += known.student == record.student
                return replace(record, checked=known.checked)
        for check in self._pending.values():
            if check.records[0].student in team and check.work == submission.work:
                check.records.append(record)
                return None
        self._pending[self.pool.submit(submission.work)] = Check(submission.work, [record])
        return None

    def _finished(self) -> Iterator[Record]:
        for future in wait(self._pending, return_when=FIRST_COMPLETED).done:
            yield from self._outcome(self._pending.pop(future), future)

    def _outcome(self, check: Check, future: Future[Checked]) -> list[Record]:
        """A check that is lost with its process gets one more try, and is never reused."""
        if future.exception() and not isinstance(future.exception(), GradkitError):
            future = self.pool.submit(check.work)
        try:
            return [_with_result(record, future.result()) for record in check.records]
        except GradkitError:
            raise  # The installation is at fault, and every student would fail alike.
        except Exception as error:
            reason = f"The grader failed on it ({type(error).__name__}: {error}). Grade it again."
            nothing = Checked.nothing(self.conditions.sealed.assignment, reason)
            return [replace(r, checked=nothing, fingerprint="", digest="") for r in check.records]

    def _stored(self, student: str) -> Record | None:
        record = None if student in self.forced else self.store.record(student)
        insists = self.conditions.sandbox == "require"
        return None if record and insists and record.checked.unconfined else record

    def _has_its_pictures(self, record: Record) -> bool:
        names = (name for shown in record.pictures.values() for name in shown.values())
        return all(name == name_for(in_folder(self.store.pictures, name) or b"") for name in names)

    @cached_property
    def _terms(self) -> str:
        asked = [(q.id, q.prompt, sorted(q.lesson)) for q in self.questions]
        terms = self.conditions.sealed.assignment.terms
        parts = self.conditions.fingerprint, intake_fingerprint(), terms, asked, self.given
        return sha256(ascii(parts).encode()).hexdigest()[:32]

    def _digest(self, handin: Handin) -> str:
        uploads = handin.digest()
        ids = "".join(f"-{crc32(ascii(id).encode()):x}" for id in self.ids.get(handin.student, ()))
        return f"{self._terms}-{uploads}{ids}" if uploads else ""

    def _unchecked(self, handin: Handin, submission: Submission, digest: str) -> Record:
        assignment, sender, work = self.conditions.sealed.assignment, handin.sender, submission.work
        fingerprint = f"{self.conditions.fingerprint[:32]}-{work.fingerprint()[:32]}"
        record = Record(
            student=sender.id,
            checked=Checked.nothing(assignment),
            fingerprint=fingerprint if work.sources else "",
            digest=digest,
            revision=assignment.revision,
            name=sender.name,
            lms=sender.lms,
            claims=list(sender.claims),
            alias=next(iter(sender.claims), ""),
            label=sender.label,
            address=sender.address,
            dropped=list(sender.dropped),
            time=submission.time.isoformat() if submission.time else None,
            late=submission.late,
            order=submission.order,
            origins=submission.origins,
            notes=submission.notes,
            review=submission.review,
            doubts=submission.doubts,
            documents=submission.documents,
            absent=submission.absent,
            history=submission.claim.history if assignment.history else None,
        )
        for question in self.questions:
            self._add_reply(record, question, submission)
        return record

    def _add_reply(self, record: Record, question: Question, submission: Submission) -> None:
        """An empty reply counts as one only if no other file could hold it."""
        reply = read_reply(question, submission.notebooks.values(), submission.pictures)
        is_found = reply is not None and (reply.text or not submission.documents)
        record.replies[question.id] = reply.text if reply and is_found else None
        for reference, content in reply.pictures.items() if reply else ():
            update(self.store.pictures / name_for(content), content)
            record.pictures.setdefault(question.id, {})[reference] = name_for(content)


def _with_result(record: Record, checked: Checked) -> Record:
    """A result that the machine may be to blame for is not reused."""
    if checked.report.unsettled:
        record = replace(record, fingerprint=f"{record.fingerprint}-unsettled", digest="")
    return replace(record, checked=checked)
