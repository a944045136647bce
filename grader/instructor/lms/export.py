"""Writing marks into the instructor's own copy of an LMS's gradebook file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...errors import GradkitError
from . import MOODLE
from .grade import Grade
from .gradebooks import Gradebook
from .groups import Groups, roster_groups
from .people import Directory, Person, Sender
from .tables import label

_DECIMAL_COMMA = re.compile(r"\d+,\d\d?")
_EXCUSED = ("ex", "exempt")
_NOT_THERE, _ANOTHER_NAME = "not in the template", "the template has another name for their id"


@dataclass
class Exported:
    """A filled gradebook.

    Attributes:
        filled: the student whose mark each person got.
        left: the students who were left alone, by the reason.
        stale: the headings of the other assignments that it carries.
    """

    content: bytes = b""
    filled: dict[Person, str] = field(default_factory=dict)
    left: dict[str, list[str]] = field(default_factory=dict)
    stale: list[str] = field(default_factory=list)

    @property
    def unmatched(self) -> list[str]:
        return [*self.left.get(_NOT_THERE, ()), *self.left.get(_ANOTHER_NAME, ())]


def fill(grades: Sequence[Grade], book: Gradebook, zeros: bool, only_column: bool) -> Exported:
    """Fill one column, scaled to its points. With `zeros`, whoever is `missing` gets 0."""
    outcome, values = Exported(), {}
    for grade, found in _pair(grades, book):
        reason = found if isinstance(found, str) else _reason_to_leave(grade, found, book, zeros)
        if reason:
            outcome.left.setdefault(reason, []).append(grade.student)
        elif isinstance(found, Person) and found.row:
            values[found.row] = _scaled(grade, book, found)
            outcome.filled[found] = grade.student
    outcome.content = book.table.edited(book.column, values, book.spare if only_column else ())
    outcome.stale = [] if only_column else [book.table.header[i] for i in sorted(book.others)]
    return outcome


def _pair(grades: Sequence[Grade], book: Gradebook) -> list[tuple[Grade, Person | str]]:
    """Each mark with the person who gets it, or with why nobody does."""
    directory = Directory(book.people)
    names = (grade.name for grade in grades)
    groups = roster_groups(book.table, book.people, names) if book.lms == MOODLE else Groups()
    pairs = [(g, found) for g in grades for found in _recipients(g, directory, groups, book)]
    taken: dict[Person, Grade] = {}
    for grade, person in pairs:
        if isinstance(person, Person) and grade.status != "missing":
            first = taken.setdefault(person, grade)
            if first != grade and not (
                first.team and first.team == grade.team and person in groups.of
            ):
                raise GradkitError(
                    f"'{first.student}' and '{grade.student}' are both {person.name or person} in "
                    f"{book.table.path}. Remove one of the two submissions, and grade again."
                )
    if grades and all(found == _NOT_THERE for _, found in pairs):
        raise GradkitError(
            f"No graded student, such as '{grades[0].student}', is in {book.table.path}. "
            "Export the file from the course and assignment that the submissions came from."
        )
    return [(g, p) for g, p in pairs if g.status != "missing" or p not in taken]


def _recipients(
    grade: Grade, directory: Directory, groups: Groups, book: Gradebook
) -> Iterator[Person | str]:
    """A Moodle group's work that was graded without the worksheet is still under its name."""
    claims = tuple(filter(None, (*grade.ids[1:], grade.alias)))
    person, misfit = directory.identify(Sender(grade.student, grade.name, book.lms, claims))
    may_be_a_group = misfit or person is None or (grade.lms == MOODLE and not grade.team)
    if may_be_a_group and (team := groups.named(grade.name)):
        yield from groups.members[team]
        return
    rows = [str(found.row.line) for found in directory.matches(grade.student) if found.row]
    if len(rows) > 1 and not (person and person in map(directory.find, claims)):
        raise GradkitError(
            f"'{grade.student}' fits lines {' and '.join(rows)} of {book.table.path}. "
            "Remove the line that is not theirs, or grade under an id that only they have."
        )
    # Only in Canvas's and Blackboard's own downloads is an id surer than the name beside it.
    is_sure = grade.lms in ("", book.lms) and book.lms != MOODLE
    is_doubtful = misfit and not is_sure and (grade.lms == MOODLE or person in (None, misfit))
    yield _ANOTHER_NAME if is_doubtful else person or _NOT_THERE


def _reason_to_leave(grade: Grade, person: Person, book: Gradebook, zeros: bool) -> str | None:
    if person.row and label(person.row[book.column]) in _EXCUSED:
        return "excused"
    if not grade.max_score:
        return "the assignment is worth no points"
    if grade.status == "missing":
        return None if zeros else "missing"
    return None if grade.status == "graded" else "waiting for review"


def _scaled(grade: Grade, book: Gradebook, person: Person) -> str:
    """Moodle skips a grade above the maximum."""
    table = book.table
    row, worth = book.points(person.row or table.header)
    if not worth or (points := table.to_number(row, worth, book.column)) <= 0:
        raise table.error(
            row, f"'{table.header[book.column]}' is worth no points. Set them in the LMS."
        )
    share = grade.score / grade.max_score
    text = f"{points * (min(share, 1) if book.lms == MOODLE else share):.2f}"
    commas = _DECIMAL_COMMA.fullmatch(worth) or (
        "." not in worth
        and any(_DECIMAL_COMMA.fullmatch(c) for r in table.rows[:20] for c in r.cells)
    )
    return text.replace(".", ",") if commas else text
