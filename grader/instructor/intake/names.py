"""What a file's name says: whose it is, when it came, and whether it is a second copy."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import PurePosixPath

from ...course import Syllabus
from ...course.assignment import Assignment

_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_.+")
_CANVAS = re.compile(r"(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d+)_(?P<order>\d+)_.+")
_CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[^\W_]+)_(?:(?P<order>\d+)_)?.+")
_EXCHANGE = re.compile(r"(?P<id>[^+]+)\+(?P<assignment>[^+]+)\+(?P<time>\d{4}-\d\d-\d\d [^+]+).*")
_DATED = re.compile(r"_(20\d\d_[01]\d_[0-3]\d|20\d\d[01]\d[0-3]\d_[0-2]\d[0-5]\d([0-5]\d)?)(?!\d)")
_COPY = re.compile(r"(?i)(?: ?\((\d+)\)|-(\d{1,2})|[ _-]+copy ?(\d*))$")
_GENERIC = re.compile(
    r"(?i)(?:(?:ps|pset|hw|a|lab|unit|week|part|homework|assignment|problem|set|exercises?|my|"
    r"gradkit|workspace|work|submissions?|submit|handin|upload|archive|answers?|solutions?|code|"
    r"src|notebooks?|untitled|project|repo|main|master|final|new|old|backup|folder|files?|nested|"
    r"extra|inner|desktop|downloads?|documents|content|v)[\W\d_]*)*"
)


@dataclass(frozen=True)
class Stamp:
    """What the LMS or nbgrader's exchange recorded about an upload.

    Attributes:
        name: the student's name, as the LMS wrote it.
        order: greater for a later upload; None if that is not recorded.
        late: the LMS marked it late.
    """

    student: str
    name: str = ""
    order: float | None = None
    late: bool = False
    time: datetime | None = None
    assignment: str | None = None


def read_stamp(name: str) -> Stamp | None:
    if found := _MOODLE.fullmatch(name):
        return Stamp(found["id"], found["name"])
    if (found := _EXCHANGE.fullmatch(name)) and (time := read_time(found["time"])):
        return Stamp(found["id"], order=time.timestamp(), time=time, assignment=found["assignment"])
    if found := _CANVAS_ANONYMOUS.fullmatch(name):
        return Stamp(found["id"], "", int(found["order"] or 0), bool(found["late"]))
    if (found := _CANVAS.fullmatch(name)) and not _DATED.match(name, found.start("id") - 1):
        return Stamp(found["id"], found["name"], int(found["order"]), bool(found["late"]))
    return None


def read_time(text: str) -> datetime | None:
    """A time as nbgrader's exchange writes it. One without an offset is in UTC."""
    with suppress(ValueError):
        time = datetime.fromisoformat(re.sub(r"\s+[A-Z]{3,5}$", "", text.strip()))
        return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None


def stem(name: str) -> str:
    return re.sub(r"(?i)(\.(zip|ipynb|py|json|tar|gz|tgz|rar|7z|pdf|docx?|html|txt))+$", "", name)


def original(name: str) -> tuple[str, int]:
    """A stem without the mark of a second copy, and the copy's number: `ps1 (2)`, `ps1-2`."""
    found = _COPY.search(stem(name))
    if not found:
        return stem(name), 0
    return stem(name)[: found.start()], int(found[1] or found[2] or found[3] or 1)


def owner(name: str, assignment: Assignment) -> str:
    """The part of a name that could be a student's: "" for `ps1 (1).zip` or `arithmetic.py`."""
    for text in (stem(name), original(name)[0]):
        rest = re.sub(_course_names(assignment.syllabus), "", text).strip(" _-")
        if _GENERIC.fullmatch(rest) or rest.casefold() == (assignment.name or "").casefold():
            return ""
    return re.sub(_course_names(assignment.syllabus), "", stem(name)).strip(" _-")


@cache
def package_folders(syllabus: Syllabus) -> set[str]:
    return {part for file in syllabus.skeleton.sources for part in PurePosixPath(file).parts[:-1]}


@cache
def _course_names(syllabus: Syllabus) -> str:
    """Matches a notebook's name at the end of a stem, or the whole of a source file's."""
    names = (r"(?<![a-z])" * name[0].isalpha() + re.escape(name) for name in syllabus.outline.order)
    notebooks = "|".join(names)
    stems = {PurePosixPath(file).stem for file in syllabus.skeleton.sources}
    sources = "|".join(map(re.escape, stems | package_folders(syllabus)))
    return rf"(?i)(?:{notebooks})$|^\d\d_[a-z_]+$|^(?:{sources})$"
