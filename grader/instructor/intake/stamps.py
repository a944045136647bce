"""What an LMS, or nbgrader's exchange, records in the name of an upload."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from ..lms import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE
from ..lms.times import read_one

_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[^\W_]+_?(?P<file>.*)")
_CANVAS = re.compile(
    r"(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d+)_"
    r"(?:(?P<order>\d+)_(?=.)|(?=(?:text|link)\.html$))(?P<file>.*)"
)
_CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?anon_(?P<id>[^\W_]+)_(?:(?P<order>\d+)_)?(?P<file>.+)"
)
_BLACKBOARD = re.compile(
    r"(?P<head>.+?_.+?)_[^\W\d_]+_(?P<time>20\d\d(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<time>(?:(?! - ).)*?\b20\d\d\b.*?)(?: - (?P<file>.+))?"
)
_EXCHANGE = re.compile(r"(?P<id>[^+]+)\+(?P<assignment>[^+]+)\+(?P<time>\d{4}-\d\d-\d\d [^+]+).*")
_DATED = re.compile(r"_(20\d\d_[01]\d_[0-3]\d|20\d\d[01]\d[0-3]\d_[0-2]\d[0-5]\d([0-5]\d)?)(?!\d)")


@dataclass(frozen=True)
class Stamp:
    """One upload's record.

    Attributes:
        student: the id. Moodle's and Brightspace's may be a group's.
        name: the student's or the group's name, as the LMS wrote it.
        order: greater for a later upload; None if that is not recorded.
        late: the LMS marked it late.
        time: without an offset where the LMS gives none.
        address: how the name of a file must begin for the LMS to hand it back.
        file: the name that the student gave it; "" for a folder or a receipt of the LMS's own.
    """

    student: str
    name: str = ""
    order: float | None = None
    late: bool = False
    time: datetime | None = None
    assignment: str | None = None
    lms: str = ""
    address: str = ""
    file: str = ""


def read_stamp(name: str) -> Stamp | None:
    readers = (_moodle, _exchange, _blackboard, _brightspace, _canvas)
    return next(filter(None, (read(name) for read in readers)), None)


def own_name(name: str) -> str:
    """A file's name without what the LMS added."""
    stamp = read_stamp(name)
    return stamp.file if stamp and stamp.file else name


def read_time(text: str) -> datetime | None:
    """A time as nbgrader's exchange writes it. One without an offset is in UTC."""
    with suppress(ValueError):
        time = datetime.fromisoformat(re.sub(r"\s+[A-Z]{3,5}$", "", text.strip()))
        return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None


def _moodle(name: str) -> Stamp | None:
    if not (found := _MOODLE.fullmatch(name)):
        return None
    address = f"{name.partition('_assignsubmission_')[0]}_assignsubmission_file/"
    address = f"{name}/" if re.search(r"_assignsubmission_file_?$", name) else address
    student = found["id"] or found["name"]
    return Stamp(student, found["name"], lms=MOODLE, address=address, file=found["file"])


def _exchange(name: str) -> Stamp | None:
    if (found := _EXCHANGE.fullmatch(name)) and (time := read_time(found["time"])):
        return Stamp(found["id"], order=time.timestamp(), time=time, assignment=found["assignment"])
    return None


def _blackboard(name: str) -> Stamp | None:
    """Its `student` still begins with the assignment's title: both may hold underscores."""
    with suppress(ValueError):
        if found := _BLACKBOARD.fullmatch(name):
            time = datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S")
            file = found["file"] or ""
            return Stamp(found["head"], order=_order(time), time=time, lms=BLACKBOARD, file=file)
    return None


def _brightspace(name: str) -> Stamp | None:
    if not (found := _BRIGHTSPACE.fullmatch(name)):
        return None
    time, file = read_one(re.sub(r"\(\d+\)$", "", found["time"])), found["file"] or ""
    order = _order(time) if time else None
    return Stamp(found["id"], found["name"], order, time=time, lms=BRIGHTSPACE, file=file)


def _canvas(name: str) -> Stamp | None:
    found = _CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS.fullmatch(name)
    if not found or _DATED.match(name, found.start("id") - 1):
        return None
    who, order, late = found.groupdict().get("name", ""), found["order"], bool(found["late"])
    address = name[: found.start("file")] if order else ""
    return Stamp(
        found["id"], who, int(order or 0), late, lms=CANVAS, address=address, file=found["file"]
    )


def _order(time: datetime) -> float:
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
