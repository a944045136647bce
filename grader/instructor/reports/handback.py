"""Packing the feedback pages under the names that an LMS's bulk upload looks for."""

from __future__ import annotations

import io
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from ...errors import GradkitError
from ..grading.register import Entry, read_register
from ..grading.store import Store
from ..lms import CANVAS, MOODLE
from ..lms.export import Exported
from ..lms.gradebooks import Gradebook
from ..lms.groups import GROUP
from ..lms.people import Person
from .grades import results_folder

_PAGE = "feedback.html"


@dataclass
class Handback:
    """`left` has the students who need their page handed back in some other way, by the reason."""

    content: bytes = b""
    pages: int = 0
    left: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def pack_feedback(results: Path, book: Gradebook, exported: Exported) -> Handback:
    """The pages of those who get a mark. What goes to a group is seen by all of its members."""
    store, register = _open(results, book.lms)
    handback, readers = Handback(), defaultdict(list)
    for student, person in {s: p for p, s in exported.filled.items()}.items():
        if (entry := register.get(student)) and store.feedback(student).is_file():
            if address := _address(entry, person, book):
                readers[address].append(entry)
            else:
                handback.left["the LMS has no upload of theirs to attach it to"].append(student)
    pages, sharers = {}, Counter(entry.address for entry in register.values())
    for address, entries in readers.items():
        own = [entry.student for entry in entries if entry.is_personal and sharers[address] > 1]
        if own:
            handback.left["their page has something that their team should not see"] += own
        if common := [entry for entry in entries if entry.student not in own]:
            pages[address + _PAGE] = store.feedback(common[0].student)
    handback.content, handback.pages = _zipped(pages), len(pages)
    return handback


def check_destination(path: Path) -> None:
    """The download of submissions is a zip too, and must not be written over."""
    with suppress(OSError, BadZipFile), ZipFile(path) as archive:
        if all(name.endswith(_PAGE) for name in archive.namelist()):
            return
    if path.exists():
        raise GradkitError(f"{path} exists, and is no zip of feedback. Give --feedback a new name.")


def _open(results: Path, lms: str) -> tuple[Store, dict[str, Entry]]:
    if lms not in (CANVAS, MOODLE):
        raise GradkitError(
            "--feedback packs for Canvas and Moodle only. Hand back the pages in feedback/ "
            "yourself, and leave the option out."
        )
    folder = results_folder(results)
    if folder is None or not Store(folder).people.is_file():
        raise GradkitError(
            f"--feedback needs the --out folder of a `gradkit grade` that has finished, and "
            f"{results} has no people.json. Run that `gradkit grade` again."
        )
    return Store(folder), read_register(Store(folder).people)


def _address(entry: Entry, person: Person, book: Gradebook) -> str:
    """Moodle takes feedback for a participant who handed in nothing, unless it expects groups."""
    if entry.address and entry.lms == book.lms:
        return entry.address
    if book.lms == MOODLE and book.table.column(*GROUP) is None:
        name = " ".join(person.name.translate(str.maketrans("_/\\", "   ")).split())
        return f"{name or 'Participant'}_{person.ids[0]}_assignsubmission_file/"
    return ""


def _zipped(pages: Mapping[str, Path]) -> bytes:
    stream = io.BytesIO()
    with ZipFile(stream, "w", ZIP_DEFLATED) as archive:
        for name, path in sorted(pages.items()):
            archive.writestr(name, path.read_bytes())
    return stream.getvalue()
