"""What each of the staff's decisions was about, so that none passes silently to later work."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from ..intake.contents import meaning
from ..written.marking import Written
from .adjustments import ACCEPT, BONUS, EXTENSION, REVIEW, Adjustment
from .records import Record

# For the hash of each decision, the hashes of what it was first applied to.
Remembered = Mapping[str, Sequence[str]]


class TypedScore(NamedTuple):
    """One that is in formgrader. `name` is empty if its `cell` is no longer asked for."""

    cell: str
    score: float
    name: str = ""
    points: float = 0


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

    def outdated_in_formgrader(
        self, record: Record, scores: Iterable[TypedScore], waived: Sequence[str]
    ) -> Iterator[str]:
        """The same two doubts, for the marks that were typed there."""
        for cell, score, name, points in scores:
            counts = bool(points) and name not in waived
            work = ascii(record.replies[name]) if name in record.replies else code_of(record, name)
            given = f"In formgrader, {name} was given {score:g}"
            advice = "Change it, or keep it with a `review` row."
            if self._has_changed(("typed for", cell, score), counts and work):
                yield f"{given} for an earlier answer. {advice}"
            is_repriced = self._has_changed(("typed out of", cell, score), counts and f"{points:g}")
            if counts and score and (is_repriced or score > points):
                yield f"{given} out of other points than the present {points:g}. {advice}"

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


def _hash(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:12]
