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

# In place of a decision's hash: all that a run put before the staff, and its `NAME=POINTS`.
_SHOWN, _POINTS = "shown", "points"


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
    """One student's. `kept` is for the next run, and outlasts a decision that a run leaves out."""

    def __init__(self, before: Remembered, team: Iterable[str]) -> None:
        self._before, self._team = dict(before), ascii(sorted(team))
        self.kept = dict(before)

    def unseen(self, decision: object, subjects: Iterable[str]) -> list[str]:
        """Those of the subjects that were not there when the decision was first applied."""
        key, hashes = _hash(decision), {subject: _hash(subject) for subject in subjects}
        first = self.kept[key] = self._before.get(key, sorted(hashes.values()))
        return [subject for subject, known in hashes.items() if known not in first]

    def show(self, record: Record, doubts: Iterable[Doubt], points: Mapping[str, float]) -> None:
        """What the decisions that are written after this run will be about."""
        names = (TOTAL, *(verdict.id for verdict in record.checked.report.exercises))
        subjects = [self._team, *(work_of(record, name) for name in names)]
        subjects += [reply or "" for reply in record.replies.values()]
        subjects += ["", plain(record.checked.owner or "")]  # A reply may be missing.
        subjects += [part for doubt in doubts for part in (doubt.text, doubt.subject)]
        self.kept[_SHOWN] = sorted(set(map(_hash, subjects)))
        self.kept[_POINTS] = [f"{name}={worth:g}" for name, worth in points.items()]

    def uncovered(self, decision: object, subjects: Iterable[str]) -> list[str]:
        """Like `unseen`, but a new decision does not cover what arrives in the same run."""
        subjects, key = list(subjects), _hash(decision)
        if key not in self._before and _SHOWN in self._before:
            covered = set(map(_hash, subjects)).intersection(self._before[_SHOWN])
            self._before[key] = sorted(covered)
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
            work = ("for", row.to_json()), [work_of(record, row.exercise)]
            if row.exercise == LATE:  # Late work and its row come together.
                other += self.unseen(*work)
            else:
                other += self.uncovered(*work)
                other += self.uncovered(("team", row.to_json()), [self._team])
            if other and row.exercise not in idle:
                yield (
                    f"The `{row.exercise}` row of the adjustments was written for an earlier "
                    "submission, revision or team. Remove it, or reword its reason to keep it."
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
            now, decision = points.get(row.exercise), ("out of", row.to_json())
            if now and self._fits_the_last_points(row):
                self._before.setdefault(_hash(decision), [])
            if now and self.unseen(decision, [f"{now:g}"]):
                yield (
                    f"The `{row.exercise}` row of the adjustments was written for other points "
                    f"than the present {now:g}. Mend its score, or reword its reason to keep it."
                )

    def _fits_the_last_points(self, row: Adjustment) -> bool:
        """Whether its points are new in this run, and its score could be out of the old ones."""
        then, now = (
            dict(item.rsplit("=", 1) for item in run.get(_POINTS, ())).get(row.exercise)
            for run in (self._before, self.kept)
        )
        return then is not None and then != now and (row.score or 0) <= float(then)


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
