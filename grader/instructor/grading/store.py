"""The folder that a batch writes to, and resumes from."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from ... import archives
from ...course.assignment import FROZEN, MANIFEST, Assignment, Manifest
from ...course.freezing import NOTEBOOKS, freeze
from ...errors import GradkitError
from ...files import read_text, write_atomic
from ...stored import DamagedFile
from .records import Record

_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f/\\:*?"<>|%]|^\.|(?i:^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).)'
)
_LONGEST_NAME = 150


def file_stem(student: str) -> str:
    """The student's id, with %-escapes for whatever some system forbids in a file's name."""
    stem = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", student)
    if len(stem.encode()) > _LONGEST_NAME:
        return f"{stem[:30]}~{sha256(student.encode()).hexdigest()[:16]}"
    return stem


class Store:
    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise GradkitError(f"{folder} is a file. Give --out a folder for the results.")
        self.folder = folder
        self.grades = folder / "grades.csv"
        self.report = folder / "report.html"
        self.evidence = folder / "evidence.json"
        self.settings = folder / "settings.json"
        self.people = folder / "people.json"
        self.pictures = folder / "raw" / "pictures"
        self._terms = folder / "raw" / "assignment"

    def keep_assignment(self, assignment: Assignment) -> None:
        """So that the graded work can be run again from this folder alone."""
        files = freeze(assignment.syllabus)
        code = {name: files[name] for name in files if not name.startswith(f"{NOTEBOOKS}/")}
        update(self._terms / FROZEN, archives.pack(code))
        update(self._terms / MANIFEST, assignment.to_text())

    def assignment(self) -> Assignment | None:
        """What was graded, without its lessons. None if that was before gradkit 0.4."""
        if not (self._terms / MANIFEST).exists():
            return None
        advice = "Run `gradkit grade` again, which writes it."
        manifest = Manifest.read(self._terms / MANIFEST, advice)
        return manifest.of(manifest.find_syllabus(self._terms / FROZEN, (), advice))

    def result(self, student: str) -> Path:
        return self.folder / "results" / f"{file_stem(student)}.json"

    def feedback(self, student: str) -> Path:
        return self.folder / "feedback" / f"{file_stem(student)}.html"

    def record(self, student: str) -> Record | None:
        return _read_record(self.raw(student))

    def records(self) -> Iterator[tuple[Path, Record | None]]:
        """Each stored file, with its record unless it is damaged."""
        return ((path, _read_record(path)) for path in sorted(self.folder.glob("raw/*.json")))

    def keep(self, record: Record) -> None:
        update(self.raw(record.student), record.to_text())

    def published(self, student: str) -> dict[str, Any] | None:
        with suppress(OSError, ValueError, TypeError, RecursionError):
            return dict(json.loads(read_text(self.result(student))))
        return None

    def unpublish(self, student: str) -> None:
        self.result(student).unlink(missing_ok=True)
        self.feedback(student).unlink(missing_ok=True)

    def withdraw(self, record: Record) -> None:
        """Set aside the record of a submission that is no longer there."""
        raw = self.raw(record.student)
        write_atomic(raw.parent / "withdrawn" / raw.name, record.to_text())
        raw.unlink(missing_ok=True)

    def raw(self, student: str) -> Path:
        return self.folder / "raw" / f"{file_stem(student.casefold())}.json"


def update(path: Path, text: str | bytes) -> None:
    """Write a file unless it already holds `text`, so that its date says when it last changed."""
    content = text.encode("utf-8", "replace") if isinstance(text, str) else text
    with suppress(OSError):
        if path.read_bytes() == content:
            return
    write_atomic(path, content)


def _read_record(path: Path) -> Record | None:
    """None for a record that is missing or damaged: its submission is then checked again."""
    with suppress(DamagedFile):
        return Record.read(path)
    return None
