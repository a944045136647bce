"""What each of the staff's decisions was about, so that none passes silently to later work."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from ..intake.contents import meaning
from ..written.marking import Written
from .adjustments import ACCEPT, BONUS, EXTENSION, REVIEW, TOTAL, Adjustment
from .records import Record

# For the hash of each decision, the hashes of what it was first applied to.
Remembered = Mapping[str, Sequence[str]]


class OutOf(NamedTuple):
    """A score as staff typed it, and what the thing that it is for is worth now."""

    name: str
    score: float | None
    points: float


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

    def outdated(
        self, record: Record, rows: Iterable[Adjustment], written: Iterable[Written]
    ) -> Iterator[str]:
        """A reason for review for each mark that was given to something else."""
        for row in (row for row in rows if row.exercise not in (ACCEPT, BONUS, EXTENSION, REVIEW)):
            if self.unseen(row.to_json(), [code_of(record, row.exercise)]):
                yield (
                    f"The `{row.exercise}` row of the adjustments was written for an earlier "
                    f"submission{' or revision' * (row.exercise not in record.checked.code)}. "
                    "Remove it, or reword its reason to keep it."
                )
        for answer in (answer for answer in written if answer.in_sheet.is_by_name):
            if self.unseen((answer.question.id, answer.in_sheet.score), [answer.reply or ""]):
                yield (
                    f"{answer.question.id} was marked in a row without an id, and the reply has "
                    "changed since. Mark it in its own row."
                )

    def repriced(self, rows: Iterable[Adjustment], total: float) -> Iterator[str]:
        """A reason for review for each row whose score was out of other points at first."""
        for row in rows:
            points = total if row.exercise == TOTAL else row.out_of
            if points and self._is_repriced(OutOf(row.exercise, row.score, points), row.reason):
                yield (
                    f"The `{row.exercise}` row of the adjustments was written for other points "
                    f"than the present {points:g}. Mend its score, or reword its reason to keep it."
                )

    def repriced_in_formgrader(self, scores: Iterable[OutOf]) -> Iterator[str]:
        for typed in scores:
            if self._is_repriced(typed, None) or (typed.score or 0) > typed.points:
                yield (
                    f"In formgrader, {typed.name} was given {typed.score:g} out of other points "
                    f"than the present {typed.points:g}. Change it, or keep it with a `review` row."
                )

    def _is_repriced(self, typed: OutOf, reason: str | None) -> bool:
        """A score of 0 means the same out of any points."""
        decision = ("out of", typed.name, typed.score, reason)
        return bool(typed.score and self.unseen(decision, [f"{typed.points:g}"]))


def code_of(record: Record, exercise: str = "") -> str:
    """What the answer to one exercise does, or else the answers to all."""
    code = {name: meaning(text) for name, (_, text) in record.checked.code.items()}
    return code.get(exercise) or ascii(sorted(code.items()))


def _hash(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:12]
