"""From hand-ins to raw records, checking only the work that is new or has changed."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

from ...errors import GradkitError
from ..grading.records import Checked, Record
from ..grading.store import Store
from ..intake import Handin, Submission, read_submission
from ..written.questions import Question
from .conditions import Conditions
from .pools import Pool


@dataclass
class Recorder:
    """One pass over a class.

    Attributes:
        forced: students to check again even though nothing has changed.
        questions: those whose replies are kept.
        reused: how many results came from an earlier run.
    """

    conditions: Conditions
    store: Store
    pool: Pool
    forced: Collection[str] = ()
    questions: Sequence[Question] = ()
    reused: int = 0

    def run(self, handins: Iterable[Handin]) -> Iterator[Record]:
        """Each student's record, as it is finished."""
        assignment = self.conditions.sealed.assignment
        pending: dict[Future[Checked], Submission] = {}
        for handin in handins:
            submission = read_submission(handin, assignment)
            if not submission.work.sources:
                yield self._record(submission, Checked.nothing(assignment))
            elif checked := self._earlier(submission):
                self.reused += 1
                yield self._record(submission, checked, self._fingerprint(submission))
            else:
                pending[self.pool.submit(submission.work)] = submission
            while pending and (
                len(pending) >= self.pool.capacity or any(map(Future.done, pending))
            ):
                yield from self._finished(pending)
        while pending:
            yield from self._finished(pending)

    def _finished(self, pending: dict[Future[Checked], Submission]) -> Iterator[Record]:
        for future in wait(pending, return_when=FIRST_COMPLETED).done:
            yield self._outcome(pending.pop(future), future)

    def _outcome(self, submission: Submission, future: Future[Checked]) -> Record:
        """A check that is lost with its process gets one more try."""
        if future.exception() and not isinstance(future.exception(), GradkitError):
            future = self.pool.submit(submission.work)
        try:
            return self._record(submission, future.result(), self._fingerprint(submission))
        except GradkitError:
            raise  # The installation is at fault, and every student would fail alike.
        except Exception as error:
            reason = f"The grader failed on it ({type(error).__name__}: {error}). Grade it again."
            return self._record(
                submission, Checked.nothing(self.conditions.sealed.assignment, reason)
            )

    def _earlier(self, submission: Submission) -> Checked | None:
        record = (
            None if submission.student in self.forced else self.store.record(submission.student)
        )
        if record is None or record.fingerprint != self._fingerprint(submission):
            return None
        insists = self.conditions.sandbox == "require"
        return None if insists and record.checked.unconfined else record.checked

    def _fingerprint(self, submission: Submission) -> str:
        return f"{self.conditions.fingerprint[:32]}-{submission.work.fingerprint()[:32]}"

    def _record(self, submission: Submission, checked: Checked, fingerprint: str = "") -> Record:
        return Record(
            student=submission.student,
            checked=checked,
            fingerprint=fingerprint,
            revision=self.conditions.sealed.assignment.revision,
            name=submission.name,
            alias=submission.claim.student or "",
            time=submission.time.isoformat() if submission.time else None,
            late=submission.late,
            order=submission.order,
            origins=submission.origins,
            notes=submission.notes,
            review=submission.review,
            absent=submission.absent,
            replies={q.id: q.reply_in(submission.notebooks.values()) for q in self.questions},
        )
