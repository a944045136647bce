"""An assignment: what students are asked for, and the syllabus that it comes from."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .. import archives, stored, versions
from .model import Exercise
from .syllabus import Syllabus
from .tasks import PERSONAL

# Format 2 has its syllabus beside it, frozen. Format 1 relies on a wheel's.
FORMAT = 2

# The file that marks a workspace and holds its `Assignment`.
MANIFEST = "gradkit.json"

# The frozen syllabus, as a zip.
FROZEN = "gradkit.syllabus"

# Says whose a `submit` zip is: {format, version, student, students, assignment, revision}.
SUBMISSION = "submission.json"


@dataclass(frozen=True)
class Assignment:
    """`Assignment(syllabus)` is the whole of it, studied alone.

    Attributes:
        points: what each exercise is worth, in order. None means all, at their usual worth.
        provided: the exercises that ship solved.
        due: an ISO 8601 time with its offset.
        question_points: what a written answer is worth, unless `questions` has its id.
        team_size: the most students who may hand in together.
        history: `submit` packs the earlier versions of the answers too.
        personal: how many tasks of their own each student gets. `points` lists them too.
    """

    syllabus: Syllabus = field(compare=False, repr=False)
    name: str | None = None
    revision: int = 0
    points: dict[str, float] | None = None
    provided: tuple[str, ...] = ()
    due: str | None = None
    question_points: float = 0
    questions: dict[str, float] = field(default_factory=dict)
    team_size: int = 1
    history: bool = False
    personal: int = 0

    @property
    def has_written_points(self) -> bool:
        return any([self.question_points, *self.questions.values()])

    def question_worth(self, question: str) -> float:
        return self.questions.get(question, self.question_points)

    def exercises(self) -> list[Exercise]:
        if self.points is None:
            return self.syllabus.exercises()
        return [self.priced(self.syllabus.exercise(name)) for name in self.points]

    def shared_exercises(self) -> list[Exercise]:
        """Those that are the same for everyone."""
        return [e for e in self.exercises() if not (self.personal and e.unit == PERSONAL)]

    def dealt_to(self, *students: str) -> Assignment:
        """With the personal tasks of the first of them, if it has any and anyone is named."""
        if not (any(students) and self.syllabus.has_personal_tasks):
            return self
        from .tasks.overlay import dealt_to

        return replace(self, syllabus=dealt_to(self.syllabus, students))

    def priced(self, exercise: Exercise) -> Exercise:
        """The exercise with the points that it has here."""
        return replace(exercise, points=(self.points or {}).get(exercise.id, exercise.points))

    @property
    def terms(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "syllabus"}

    def to_text(self, number: int = FORMAT) -> str:
        return json.dumps({"format": number} | self.terms, indent=2, ensure_ascii=False) + "\n"


@dataclass(frozen=True)
class Manifest:
    """An assignment as it is stored, before its syllabus is found."""

    format: int
    terms: dict[str, Any]

    @staticmethod
    def read(source: Path | bytes, advice: str, name: str = "") -> Manifest:
        with stored.opened(source, FORMAT, advice, name) as data:
            points = data.get("points")
            terms = {
                "name": data.get("name"),
                "revision": int(data.get("revision", 0)),
                "points": None if points is None else {k: float(v) for k, v in points.items()},
                "provided": tuple(data.get("provided", ())),
                "due": data.get("due"),
                "question_points": float(data.get("question_points", 0)),
                "questions": {k: float(v) for k, v in data.get("questions", {}).items()},
                "team_size": int(data.get("team_size", 1)),
                "history": bool(data.get("history", False)),
                "personal": int(data.get("personal", 0)),
            }
            return Manifest(data["format"], terms)

    def of(self, syllabus: Syllabus) -> Assignment:
        return Assignment(syllabus, **self.terms)

    def find_syllabus(
        self,
        frozen: Path,
        wheels: Iterable[Path],
        advice: str,
        given: Mapping[str, str] | None = None,
        home: Path | None = None,
    ) -> Syllabus:
        """`wheels` came with the release. `given` and `home` are as in `format1.syllabus_of`."""
        if self.format == 1 and self.terms["name"] is None:
            return Syllabus.stock()
        if self.format == 1:
            from .format1 import syllabus_of

            return syllabus_of(wheels, given or {}, home)
        try:
            return thaw(frozen.read_bytes(), home)
        except versions.TooOld as error:
            what = self.terms["name"] or "This workspace"
            raise versions.TooOld(what, error.version, versions.newest(wheels)) from None
        except (OSError, ValueError) as error:
            raise stored.DamagedFile(f"{frozen} is missing or damaged. {advice}") from error


def thaw(frozen: bytes, home: Path | None = None) -> Syllabus:
    """Raises ValueError for bytes that are no whole archive."""
    return Syllabus.load(archives.cached_folder(frozen, archives.unpack, home))
