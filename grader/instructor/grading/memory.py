"""What each of the staff's decisions was about, so that none passes silently to later work."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256

from ..intake.contents import meaning
from ..written.marking import Written
from .adjustments import BONUS, EXTENSION, REVIEW, Adjustment
from .records import Record

# For the hash of each decision, the hashes of what it was first applied to.
Remembered = Mapping[str, Sequence[str]]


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
        for row in (row for row in rows if row.exercise not in (BONUS, EXTENSION, REVIEW)):
            if self.unseen(row.to_json(), [code_of(record, row.exercise)]):
                yield (
                    f"The `{row.exercise}` row of the adjustments was written for an earlier "
                    "submission. Remove it, or reword its reason to keep it."
                )
        for answer in (answer for answer in written if answer.in_sheet.is_by_name):
            if self.unseen((answer.question.id, answer.in_sheet.score), [answer.reply or ""]):
                yield (
                    f"{answer.question.id} was marked in a row without an id, and the reply has "
                    "changed since. Mark it in its own row."
                )


def code_of(record: Record, exercise: str = "") -> str:
    """What the answer to one exercise does, or else the answers to all."""
    code = {name: meaning(text) for name, (_, text) in record.checked.code.items()}
    return code.get(exercise) or ascii(sorted(code.items()))


def _hash(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:12]
