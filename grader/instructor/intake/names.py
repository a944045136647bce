"""What a file's name says: whose it is, and whether it is a second copy."""

from __future__ import annotations

import re
from functools import cache
from pathlib import PurePosixPath

from ...course import Syllabus
from ...course.assignment import Assignment

_SUFFIXES = re.compile(
    r"(?i)(\.(zip|ipynb|py|json|tar|t?gz|xz|bz2|rar|7z|pdf|docx?|html|txt|md))+$"
)
_COPY = re.compile(r"(?i)(?: ?\((\d+)\)|-(\d{1,2})|[ _-]+copy ?(\d*))$")
_GENERIC = re.compile(
    r"(?i)(?:(?:ps|pset|hw|a|lab|unit|week|part|homework|assignment|problem|set|exercises?|my|"
    r"gradkit|workspace|work|submissions?|submit|handin|upload|archive|answers?|solutions?|code|"
    r"src|notebooks?|untitled|project|repo|main|master|final|new|old|backup|folder|files?|nested|"
    r"extra|inner|desktop|downloads?|documents|content|v)[\W\d_]*)*"
)


def stem(name: str) -> str:
    return _SUFFIXES.sub("", name)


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


def mentions(name: str, student: str) -> bool:
    """Whether an id stands in a name, as `ann` does in `ps1-ann (1)`."""
    words = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", student)))
    return bool(words and re.search(rf"(?i)(?<![^\W_]){words}(?![^\W_])", name))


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
