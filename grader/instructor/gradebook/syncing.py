"""All that passes between a batch and the course folder: the sheets and nbgrader's gradebook."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ...course.assignment import Assignment
from ...errors import GradkitError
from ..grading.marks import ByHand, Marks
from ..grading.records import Record
from ..grading.store import file_stem
from ..written.marking import Marking
from ..written.questions import find_questions, read_lessons
from . import CONFIG
from .copies import write_copies
from .entries import Entry, Typed, make_entry

if TYPE_CHECKING:
    from .scores import Scores

# Students in one transaction. Formgrader cannot save while one is open.
_AT_ONCE = 50


class CourseSync:
    """Making one reads every mark that staff gave by hand, and writes nothing."""

    def __init__(self, course: Path, assignment: Assignment, warn: Callable[[str], None]) -> None:
        self.course, self.assignment, self.warn = course, assignment, warn
        self.name = str(assignment.name)
        self.has_gradebook = self._can_open_gradebook()
        needed = self.has_gradebook or assignment.question_points
        self.lessons = read_lessons(course / "source" / self.name) if needed else {}
        self.questions = list(find_questions(self.lessons))
        folder = course / "marking" / self.name
        self.marking = Marking(folder, self.questions, assignment.question_points)
        self.waiting = 0
        self._entries: list[Entry] = []
        self._typed: dict[str, Typed] = {}
        if self.has_gradebook:
            with self._scores() as scores:
                self._typed = scores.typed()

    def by_hand(self, record: Record) -> ByHand:
        typed = self._typed_for(record.student)
        replies = {q.id: "" for q in self.questions} if record.absent else record.replies
        written = self.marking.written(record.student, replies, typed.marks)
        return ByHand(list(typed.adjustments(self.assignment)), written)

    def add(self, marks: Marks) -> None:
        if marks.status == "missing":
            return
        self.marking.offer(marks.student, marks.written)
        self.waiting += sum(answer.score is None for answer in marks.written)
        if self.has_gradebook:
            write_copies(self.course, marks, self.lessons, self.questions)
            self._entries.append(make_entry(marks, self._typed_for(marks.student)))
        if len(self._entries) >= _AT_ONCE:
            self._flush()

    def finish(self) -> None:
        self._flush()
        self.marking.save()
        if self.waiting:
            self.warn(
                f"Written answers still to mark: {self.waiting}. Mark them in formgrader or in "
                f"the sheets in {self.marking.folder}, then run this again."
            )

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
