"""The comment in a task's code that says whose it is. It is a claim, and grading tests it."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

_TEXT = r'"(?:[^"\\\n]|\\.){1,1200}"'
_STAMP = re.compile(rf"# Made for ({_TEXT}(?:, {_TEXT}){{0,99}}) in ({_TEXT})")


class Stamp(NamedTuple):
    """`students` are a team, or one. The tasks follow from the first."""

    students: tuple[str, ...]
    assignment: str

    @staticmethod
    def of(students: Iterable[str], assignment: str) -> Stamp:
        """The same for a team, in whatever order it is named."""
        return Stamp(tuple(sorted(students, key=plain)), assignment)

    @staticmethod
    def find(*texts: str) -> Stamp | None:
        """The first in any of them."""
        for found in (found for text in texts for found in _STAMP.finditer(text)):
            with suppress(ValueError):
                students = tuple(json.loads(f"[{found[1]}]"))
                if all(student.strip() and student.isprintable() for student in students):
                    return Stamp(students, json.loads(found[2]))
        return None

    @property
    def owner(self) -> str:
        return self.students[0]

    @property
    def whose(self) -> str:
        return " and ".join(f"'{student}'" for student in self.students)

    @property
    def comment(self) -> str:
        names = ", ".join(map(json.dumps, self.students))
        return f"# Made for {names} in {json.dumps(self.assignment)}. Keep this line."

    def has_the_tasks_of(self, other: Stamp) -> bool:
        return (plain(self.owner), self.assignment) == (plain(other.owner), other.assignment)


def plain(id: str) -> str:
    """What tasks follow from. Case does not count, nor do the zeros that a spreadsheet drops."""
    text = unicodedata.normalize("NFKC", id).strip().casefold()
    return text.lstrip("0") if text.isdecimal() else text


def spellings(ids: Iterable[str]) -> list[str]:
    """An address also stands for its part before the @."""
    return list(dict.fromkeys(form for id in ids for form in (id, id.partition("@")[0]) if form))


def is_among(owner: str, ids: Iterable[str]) -> bool:
    return plain(owner) in map(plain, spellings(ids))
