"""The part of a release that only graders hold."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from .. import archives, stored
from ..errors import GradkitError
from ..files import decode
from ..source.answers import with_definitions
from ..source.work import Work
from ..versions import WHEEL
from .assignment import FROZEN, MANIFEST, Assignment, Manifest, thaw
from .freezing import freeze
from .key import AnswerKey

FORMAT = 1

# Under `nbgrader autograde`, this variable names the course folder.
COURSE_VARIABLE = "GRADKIT_COURSE"

_ADVICE = "Restore it from a backup."
_CHECKSUMS = "checksums.json"


@dataclass(frozen=True)
class Sealed:
    """All that grading an assignment takes. It is kept in `COURSE/keys/NAME/`.

    Attributes:
        assignment: its syllabus is a frozen one.
        provided: for each provided or dropped exercise, the source of its solved definition.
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
    def unfinished(course: Path, name: str) -> Path:
        """Where a revision waits until all of it is in place."""
        return course / "keys" / f".{name}.unfinished"

    @staticmethod
    def names(course: Path) -> list[str]:
        return sorted(path.parent.name for path in course.glob(f"keys/*/{MANIFEST}"))

    @staticmethod
    def read(course: Path, name: str, verify: bool = True) -> Sealed:
        folder = Sealed.folder(course, name)
        if Sealed.unfinished(course, name).exists():
            raise GradkitError(
                f"The release of '{name}' was interrupted. Run that `gradkit release` again."
            )
        if not (folder / MANIFEST).is_file():
            known = ", ".join(Sealed.names(course))
            raise GradkitError(
                f"{course} has no assignment called '{name}'. "
                + (f"It has: {known}." if known else "Make one with `gradkit release`.")
            )
        manifest = Manifest.read(folder / MANIFEST, _ADVICE)
        if verify and (manifest.format > 1 or (folder / _CHECKSUMS).exists()):
            _verify(folder, name)
        with stored.opened(folder / "provided.json", FORMAT) as data:
            provided = dict(data["definitions"])
        with stored.opened(folder / "given.json", FORMAT) as data:
            given = dict(data["files"])
            latest = {file: texts[-1] for file, texts in given.items()}
        places = (course / "source" / name, course / "release" / name, course)
        wheels = (wheel for place in places for wheel in place.glob(WHEEL))
        syllabus = manifest.find_syllabus(folder / FROZEN, wheels, _ADVICE, latest)
        return Sealed(manifest.of(syllabus), AnswerKey.read(folder / "key.json"), provided, given)

    def files(self) -> dict[str, bytes]:
        """What its folder holds."""
        texts = {
            "key.json": self.key.to_text(),
            "provided.json": _part("definitions", self.provided),
            "given.json": _part("files", self.given),
            MANIFEST: self.assignment.to_text(),
        }
        files = {FROZEN: self._frozen()} | {name: text.encode() for name, text in texts.items()}
        sums = {name: _checksum(name, content) for name, content in files.items()}
        return files | {_CHECKSUMS: _part("sha256", sums).encode()}

    def prepare(self, work: Work) -> Work:
        """The work as it is graded: the provided definitions replace the student's own.

        A personal task that its file lacks, as after an amendment, is as it was handed out.
        """
        slot = self.assignment.syllabus.slot
        definitions = {slot(name): code for name, code in self.provided.items()}
        dealt = self.assignment.dealt_to(work.owner).syllabus
        for task in dealt.tasks:
            text = work.sources.get((exercise := dealt.exercise(task.name)).file)
            if text and not re.search(rf"\bdef\s+{task.name}\b", text):
                definitions[exercise] = task.definition
        return replace(work, sources=with_definitions(work.sources, definitions))

    def __reduce__(self) -> tuple[Any, ...]:
        """The syllabus travels as its archive, so another machine needs none of this disk."""
        terms = self.assignment.terms
        return _unpickle, (self._frozen(), terms, self.key, self.provided, self.given)

    def _frozen(self) -> bytes:
        return archives.pack(freeze(self.assignment.syllabus))


def _verify(folder: Path, assignment: str) -> None:
    advice = f"Restore it from a backup, or run `gradkit release {assignment} --amend`."
    with stored.opened(folder / _CHECKSUMS, FORMAT, advice) as data:
        sums = {name: str(checksum) for name, checksum in data["sha256"].items()}
    for path in (folder / name for name in sums):
        if not path.is_file() or _checksum(path.name, path.read_bytes()) != sums[path.name]:
            raise stored.DamagedFile(
                f"{path} is missing or damaged: it is not as it was released, by {_CHECKSUMS}. "
                + advice
            )


def _checksum(name: str, content: bytes) -> str:
    """Git may change the line ends of a text."""
    return sha256(content if name == FROZEN else decode(content).encode()).hexdigest()


def _unpickle(frozen: bytes, terms: dict[str, Any], *rest: Any) -> Sealed:
    return Sealed(Assignment(thaw(frozen), **terms), *rest)


def _part(name: str, part: dict[str, Any]) -> str:
    return json.dumps({"format": FORMAT, name: part}, indent=2) + "\n"
