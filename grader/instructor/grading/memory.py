"""What each of the staff's decisions was about, so that none passes silently to later work."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from ...course.tasks.stamps import plain
from ..intake.contents import meaning
from ..written.marking import Written
from .adjustments import ACCEPT, BONUS, EXTENSION, LATE, REVIEW, TOTAL, Adjustment
from .records import Record

# For the hash of each decision, the hashes of what it was first applied to.
Remembered = Mapping[str, Sequence[str]]

# In place of a decision's hash, for all that a run put before the staff.
_SHOWN = "shown"


class Doubt(NamedTuple):
    """A reason for review.

    Attributes:
        about: the exercise whose score or waiver settles it, if there is one.
        subject: what it has to be looked at again for, though its text stays the same.
    """

    text: str
    about: str | None = None
    subject: str = ""


class Memory:
    """One student's. `kept` is what the next run has to remember."""

    def __init__(self, before: Remembered) -> None:
        self._before = before
        self.kept: dict[str, Sequence[str]] = {}

    def unseen(self, decision: object, subjects: Iterable[str]) -> list[str]:
        """Those of the subjects that were not there when the decision was first applied."""
        key, hashes = _hash(decision), {subject: _hash(subject) for subject in subjects}
        first = self.kept[key] = self._before.get(key, sorted(hashes.values()))
        return [subject for subject, known in hashes.items() if known not in first]

    def show(self, record: Record, doubts: Iterable[Doubt]) -> None:
        """What the decisions that are written after this run will be about."""
        if not record.absent:
            names = (TOTAL, *(verdict.id for verdict in record.checked.report.exercises))
            subjects = [work_of(record, name) for name in names]
            subjects += [reply or "" for reply in record.replies.values()]
            subjects += ["", plain(record.checked.owner or "")]  # A reply may be missing.
            subjects += [part for doubt in doubts for part in (doubt.text, doubt.subject)]
            self.kept[_SHOWN] = sorted(set(map(_hash, subjects)))

    def uncovered(self, decision: object, subjects: Iterable[str]) -> list[str]:
        """Like `unseen`, but a new decision does not cover what arrives in the same run."""
        subjects, key = list(subjects), _hash(decision)
        if key not in self._before and _SHOWN in self._before:
            covered = set(map(_hash, subjects)).intersection(self._before[_SHOWN])
            self._before = {**self._before, key: sorted(covered)}
        return self.unseen(decision, subjects)

    def unsettled(self, review: Adjustment, doubts: Sequence[Doubt]) -> list[Doubt]:
        """A `review` row settles what was there to see when it was written."""
        texts = self.uncovered(review.reason, (doubt.text for doubt in doubts))
        about = (doubt.subject for doubt in doubts if doubt.subject)
        subjects = self.uncovered(("for", review.reason), about)
        return [doubt for doubt in doubts if doubt.text in texts or doubt.subject in subjects]

    def outdated(
        self,
        record: Record,
        rows: Iterable[Adjustment],
        written: Iterable[Written],
        idle: Container[str],
    ) -> Iterator[str]:
        """A reason for review for each mark that was given to something else, unless it is idle."""
        for row in (row for row in rows if row.exercise not in (ACCEPT, BONUS, EXTENSION, REVIEW)):
            # Results from gradkit 0.3 remember the first of these alone.
            other = self.unseen(row.to_json(), [code_of(record, row.exercise)])
            # Late work and its `late` row come together.
            judge = self.unseen if row.exercise == LATE else self.uncovered
            other += judge(("for", row.to_json()), [work_of(record, row.exercise)])
            if other and row.exercise not in idle:
                yield (
                    f"The `{row.exercise}` row of the adjustments was written for an earlier "
                    "submission or revision. Remove it, or reword its reason to keep it."
                )
        for answer in (answer for answer in written if answer.in_sheet.is_by_name):
            if self.uncovered((answer.question.id, answer.in_sheet.score), [answer.reply or ""]):
                yield (
                    f"{answer.question.id} was marked in a row without an id, and the reply has "
                    "changed since. Mark it in its own row."
                )

    def repriced(self, rows: Iterable[Adjustment], points: Mapping[str, float]) -> Iterator[str]:
        """A reason for review for each row whose score was out of other points at first.

        `points` has those of the rows that count now. A score of 0 means the same out of any.
        """
        for row in (row for row in rows if row.score):
            now = points.get(row.exercise)
            if self._has_changed(("out of", row.to_json()), now and f"{now:g}"):
                yield (
                    f"The `{row.exercise}` row of the adjustments was written for other points "
                    f"than the present {now:g}. Mend its score, or reword its reason to keep it."
                )

    def _has_changed(self, decision: object, subject: object) -> bool:
        """Without a subject the decision does not count now, and is remembered as it was."""
        if subject:
            return bool(self.unseen(decision, [str(subject)]))
        if (key := _hash(decision)) in self._before:
            self.kept[key] = self._before[key]
        return False


def code_of(record: Record, exercise: str = "") -> str:
    """What the answer to one exercise does, or else the answers to all."""
    code = {name: meaning(text) for name, (_, text) in record.checked.code.items()}
    return code.get(exercise) or ascii(sorted(code.items()))


def work_of(record: Record, name: str) -> str:
    """A hash of what a mark for an exercise or a question is for. Any other name stands for all.

    An answer's verdict is part of it, since a mended helper changes that and not the answer.
    """
    if name in record.replies:
        return _hash((record.replies[name], sorted(record.pictures.get(name, {}).values())))
    passed = {verdict.id: verdict.passed for verdict in record.checked.report.exercises}
    if name in passed:
        return _hash((meaning(record.checked.code.get(name, (0, ""))[1]), passed[name]))
    return _hash([work_of(record, part) for part in sorted({*passed, *record.replies})])


def _hash(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:12]
