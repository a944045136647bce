"""An assignment: its public terms, and the sealed part that only graders hold."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import DamagedFile, GradkitError, check_format
from ..files import read_text, write_atomic
from . import Exercise, all_exercises, find_exercise

if TYPE_CHECKING:
    from ..source.work import Work
    from .key import AnswerKey

FORMAT = 1

# The file that marks a workspace and holds its `Assignment`.
MANIFEST = "gradkit.json"

# Says whose a `submit` zip is: {format, version, student, assignment, revision}.
SUBMISSION = "submission.json"

# Under `nbgrader autograde`, this variable names the course folder.
COURSE_VARIABLE = "GRADKIT_COURSE"


@dataclass(frozen=True)
class Assignment:
    """What students are asked for. `Assignment()` is the whole course, studied alone.

    Attributes:
        points: what each exercise is worth, in course order. None means all, at their usual worth.
        provided: the exercises that ship solved.
        due: an ISO 8601 time with its offset.
        question_points: what each written answer is worth.
    """

    name: str | None = None
    revision: int = 0
    points: dict[str, float] | None = None
    provided: tuple[str, ...] = ()
    due: str | None = None
    question_points: float = 0

    def exercises(self) -> list[Exercise]:
        if self.points is None:
            return all_exercises()
        return [self.priced(find_exercise(name)) for name in self.points]

    def priced(self, exercise: Exercise) -> Exercise:
        """The exercise with the points that it has here."""
        return replace(exercise, points=(self.points or {}).get(exercise.id, exercise.points))

    def to_text(self) -> str:
        return json.dumps({"format": FORMAT} | vars(self), indent=2, ensure_ascii=False) + "\n"

    @staticmethod
    def from_text(text: str, source: str) -> Assignment:
        try:
            data = json.loads(text)
            check_format(data.get("format"), FORMAT, source)
            points = data.get("points")
            return Assignment(
                name=data.get("name"),
                revision=int(data.get("revision", 0)),
                points=None if points is None else {k: float(v) for k, v in points.items()},
                provided=tuple(data.get("provided", ())),
                due=data.get("due"),
                question_points=float(data.get("question_points", 0)),
            )
        except (ValueError, TypeError, AttributeError) as error:
            raise DamagedFile(f"{source} is damaged ({error}). Get a fresh copy of it.") from error


@dataclass(frozen=True)
class Sealed:
    """All that grading an assignment takes. It is kept in `COURSE/keys/NAME/`.

    Attributes:
        provided: for each provided exercise, the source of its solved definition.
        given: for each file of the skeleton, every text that a revision has had.
    """

    assignment: Assignment
    key: AnswerKey
    provided: dict[str, str] = field(default_factory=dict, repr=False)
    given: dict[str, list[str]] = field(default_factory=dict, repr=False)

    @staticmethod
    def folder(course: Path, name: str) -> Path:
        return course / "keys" / name

    @staticmethod
    def read(course: Path, name: str) -> Sealed:
        from .key import AnswerKey

        folder = Sealed.folder(course, name)
        if not (folder / MANIFEST).is_file():
            known = ", ".join(
                sorted(path.parent.name for path in course.glob(f"keys/*/{MANIFEST}"))
            )
            raise GradkitError(
                f"{course} has no assignment called '{name}'. "
                + (f"It has: {known}." if known else "Make one with `gradkit release`.")
            )
        assignment = Assignment.from_text(read_text(folder / MANIFEST), str(folder / MANIFEST))
        provided = _read_part(folder / "provided.json", "definitions")
        given = _read_part(folder / "given.json", "files")
        return Sealed(assignment, AnswerKey.read(folder / "key.json"), provided, given)

    def write(self, course: Path) -> None:
        assert self.assignment.name is not None
        folder = Sealed.folder(course, self.assignment.name)
        write_atomic(folder / "key.json", self.key.to_text())
        _write_part(folder / "provided.json", "definitions", self.provided)
        _write_part(folder / "given.json", "files", self.given)
        write_atomic(folder / MANIFEST, self.assignment.to_text())

    def prepare(self, work: Work) -> Work:
        """The work as it is graded: the provided definitions replace the student's own."""
        from ..source.answers import with_definitions

        return replace(work, sources=with_definitions(work.sources, self.provided))


def _write_part(path: Path, name: str, part: dict[str, Any]) -> None:
    write_atomic(path, json.dumps({"format": FORMAT, name: part}, indent=2) + "\n")


def _read_part(path: Path, name: str) -> dict[str, Any]:
    try:
        data: dict[str, Any] = json.loads(read_text(path))
        check_format(data.get("format"), FORMAT, str(path))
        return dict(data[name])
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise GradkitError(f"{path} could not be read ({error}). Restore a backup.") from error
