"""Everything but the work itself that decides the outcome of a check."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path

from ... import __version__, archives, template
from ...course import Syllabus
from ...course.assignment import Assignment, thaw
from ...course.freezing import freeze
from ...course.key import AnswerKey
from ...course.sealed import Sealed
from ...errors import GradkitError
from ...files import read_text


@dataclass(frozen=True)
class Conditions:
    """Plain values, so that they can be sent to another machine.

    Attributes:
        seconds: the time limit for one exercise.
        sandbox: "auto" uses one where it works, "require" insists, and "off" does without.
        hidden: files and folders that student code must not see, wherever they lie.
    """

    sealed: Sealed
    seconds: float = 10
    sandbox: str = "auto"
    hidden: tuple[Path, ...] = ()

    @property
    def syllabus(self) -> Path:
        """The frozen syllabus's folder, which is named after all that it holds."""
        return self.sealed.assignment.syllabus.root

    @cached_property
    def fingerprint(self) -> str:
        sealed = self.sealed
        parts = (
            sealed.assignment.points,
            sealed.key.to_text(),
            sealed.provided,
            sealed.given,
            self.syllabus.name,
        )
        return sha256(ascii((parts, self.seconds, kit_fingerprint())).encode()).hexdigest()


def choose_assignment(units: Sequence[str], folder: Path | None, name: str | None) -> Sealed:
    """A released assignment, or else some units with the public key."""
    if name is None and folder is not None:
        raise GradkitError("--course needs --assignment NAME, to say which assignment to grade.")
    if name is None:
        syllabus = Syllabus.around(Path.cwd())
        points = {exercise.id: exercise.points for exercise in syllabus.select(units)}
        frozen = thaw(archives.pack(freeze(syllabus)))
        return Sealed(Assignment(frozen, points=points), AnswerKey())
    if units:
        raise GradkitError("Give --units or --assignment, not both: an assignment has its units.")
    return Sealed.read(folder or Path(), name)


def kit_fingerprint() -> str:
    """A hash of the checker's code, which can be edited in a clone."""
    return _code_fingerprint("source", "judging", "course", "running")


def intake_fingerprint() -> str:
    """A hash of the code that reads a submission."""
    return _code_fingerprint("instructor/intake", "instructor/written", "instructor/batch")


@cache
def _code_fingerprint(*packages: str) -> str:
    digest = sha256(__version__.encode())
    for package in packages:
        for path in sorted((template.HERE.parent / package).rglob("*.py"), key=Path.as_posix):
            digest.update(read_text(path).encode())
    return digest.hexdigest()
