"""All that passes between a batch and the course folder: the sheets and nbgrader's gradebook."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ...course.assignment import Assignment
from ...course.sealed import Sealed
from ...errors import GradkitError
from ...source.questions import find_questions, read_lessons
from ..grading.classlist import Seat
from ..grading.marks import Marks
from ..grading.memory import Doubt, work_of
from ..grading.policy import ByHand
from ..grading.records import Record
from ..grading.store import file_stem
from ..written.guides import with_guides
from ..written.marking import Marking, Written
from . import CONFIG
from .copies import Copies
from .entries import Entry, Typed, graded_cells, make_entry, withdrawn_entry
from .sheets import SheetSync, Split
from .targets import EXTRA, Targets

if TYPE_CHECKING:
    from .scores import Scores

# Students in one transaction. Formgrader cannot save while one is open.
_AT_ONCE = 50

_TO_SETTLE = "Change it, or keep it with a `review` row."


class CourseSync:
    """Making one reads every mark that staff gave by hand, and writes nothing.

    `pictures` is the folder in which the replies' pictures are stored.
    """

    def __init__(
        self,
        course: Path,
        assignment: Assignment,
        split: Split,
        pictures: Path,
        warn: Callable[[str], None],
    ) -> None:
        self.course, self.assignment, self.warn = course, assignment, warn
        self.name = str(assignment.name)
        self.has_gradebook = self._can_open_gradebook()
        needed = self.has_gradebook or assignment.has_written_points
        lessons = read_lessons(course / "source" / self.name) if needed else {}
        self.questions = with_guides(find_questions(lessons), Sealed.folder(course, self.name))
        self.marking = Marking(course / "marking" / self.name, self.questions, assignment)
        self._sheets = SheetSync(self.marking, split, pictures)
        self._copies = Copies(course, self.name, lessons, self.questions, pictures)
        self._entries: list[Entry] = []
        self._typed: dict[str, Typed] = {}
        self._marked: set[str] = set()
        self._targets = Targets(course, self.name)
        if self.has_gradebook:
            with self._scores() as scores:
                self._typed = scores.typed()
                self._targets.take_in(scores.typed_scores())

    def by_hand(self, seat: Seat, record: Record) -> ByHand:
        """What is typed for one member of a team holds for all, but for extra credit."""
        mates = (self._typed_for(mate.student) for mate in seat.mates if mate is not seat)
        typed, clashes = self._typed_for(seat.student).joined(mates)
        written, more = self._sheets.read(seat, record, typed.marks)
        adjustments, comments = typed.adjustments(self.assignment), typed.comments(self.assignment)
        doubts = list(self._doubts(seat, record, written)) if typed.marks else []
        return ByHand(list(adjustments), written, comments, clashes + more, doubts)

    def add(self, marks: Marks) -> None:
        if marks.status == "missing":
            return
        self._marked.add(file_stem(marks.student))
        self._sheets.offer(marks)
        self._sheets.look_for_pictures(marks)
        if self.has_gradebook:
            entry = make_entry(marks, self._typed_for(marks.student))
            self._copies.write(marks, sum(entry.deductions.values()))
            cells = graded_cells(self.assignment, marks.written)
            works = {cell: work_of(marks.record, name) for cell, (name, _) in cells.items()}
            self._targets.show(entry.student, works)
            self._enter(entry)

    def withdraw(self, student: str) -> None:
        """For a student who had a mark, and no longer has a submission."""
        if self.has_gradebook:
            self._copies.withdraw(student)
            self._targets.show(file_stem(student), {})
            self._enter(withdrawn_entry(student, self._typed_for(student)))

    def finish(self) -> None:
        self._flush()
        if self.has_gradebook:  # Staff may have gone on marking during the run.
            with suppress(GradkitError), self._scores() as scores:
                self._targets.take_in(scores.typed_scores())
        self._targets.save()
        for warning in self._sheets.finish():
            self.warn(warning)
        if self._typed and (replaced := self._targets.replaced):
            self.warn(
                f"Formgrader now has other work of {', '.join(replaced)}. Whoever has a page of "
                "theirs open should reload it before marking."
            )
        others = sorted(self._typed.keys() - self._marked)
        if strays := [id for id in others if self._typed[id].has_scores]:
            self.warn(
                f"Formgrader has marks for {', '.join(strays)}, who have no submission here. "
                "If any were meant for a team, or for a student under another id, type them there."
            )

    def _doubts(
        self, seat: Seat, record: Record, written: Sequence[Written]
    ) -> Iterator[tuple[str, Doubt]]:
        """About the team's typed scores, each with the id of its exercise or question."""
        for cell, (name, points) in graded_cells(self.assignment, written).items():
            work = work_of(record, name)
            typed: list[tuple[Seat, str, float | None]] = [(m, cell, points) for m in seat.mates]
            for mate, path, out_of in (*typed, (seat, cell + EXTRA, None)):
                if target := self._targets.of(file_stem(mate.student), path, work):
                    under = "" if mate is seat else f" under {mate.student}"
                    given = f"In formgrader{under}, {name} was given {target.score:g}"
                    given += " in extra credit" * (out_of is None)
                    for end in target.doubts(out_of, work):
                        doubt = Doubt(f"{given}{end}. {_TO_SETTLE}", subject=f"{cell} {work}")
                        yield name, doubt

    def _enter(self, entry: Entry) -> None:
        self._entries.append(entry)
        if len(self._entries) >= _AT_ONCE:
            self._flush()

    def _typed_for(self, student: str) -> Typed:
        return self._typed.get(file_stem(student), Typed())

    def _can_open_gradebook(self) -> bool:
        if not (self.course / CONFIG).exists():
            return False
        if find_spec("nbgrader") is None:
            self.warn(
                "nbgrader is not installed, so its gradebook is neither read nor written. To use "
                'it, run this in your clone of gradkit: python -m pip install ".[instructor]"'
            )
            return False
        return True

    @contextmanager
    def _scores(self) -> Iterator[Scores]:
        from .connection import open_gradebook
        from .scores import Scores

        with open_gradebook(self.course) as gradebook:
            yield Scores(gradebook, self.name)

    def _flush(self) -> None:
        """A gradebook that is busy must not cost the rest of the batch."""
        entries, self._entries = self._entries, []
        if not entries:
            return
        try:
            with self._scores() as scores:
                for entry in entries:
                    scores.write(entry)
        except GradkitError as error:
            self.has_gradebook = False
            self.warn(f"Some scores are not in the gradebook yet. {error}")
