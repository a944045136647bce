"""Who is in the class, from a plain list or from an LMS's export."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from .people import Person, name_key, plain_id
from .tables import Row, Table, label

_CANVAS_IDS = ("id", "sis user id", "sis login id", "integration id")
_GROUP_EXPORT_IDS = ("canvas user id", "user id", "login id")
_BRIGHTSPACE_IDS = ("orgdefinedid", "org defined id", "username", "email")
_BLACKBOARD_IDS = ("username", "student id")
_IDS = ("student id", "id number", "username", "login", "email address", "email", "e-mail")
_ANY_ID = ("student", *_GROUP_EXPORT_IDS, *_BRIGHTSPACE_IDS[:2], *_IDS)
_NAMES = ("name", "full name", "student name")
_SPLIT_NAMES = ("firstname", "first name", "lastname", "last name", "surname")
_PARTICIPANT = re.compile(r"\D*[^\W\d]\D*(\d+)")
_MANGLED = re.compile(r"(?i)\d([.,]\d+)?E\+\d+")


def read_roster(path: Path) -> tuple[Table, list[Person]]:
    table = Table.read(path, is_roster, "a `student` column, or be an LMS's export")
    return table, people_of(table)


def people_of(table: Table) -> list[Person]:
    header, first = table.header, table.rows[0] if table.rows else None
    if is_canvas(header, first) and _has_canvas_marks(table):
        # Canvas lists the account behind its Student View as a member of the class.
        return [p for p in canvas_people(table) if name_key(p.name) != "student test"]
    if is_brightspace(header, first):
        return _people(table, table.rows, _BRIGHTSPACE_IDS, _NAMES)
    if is_blackboard(header, first):
        return _people(table, table.rows, _BLACKBOARD_IDS, _NAMES)
    if not {"student", "student id"} & set(header.labels) and is_moodle(header, first):
        return moodle_people(table)
    return _people(table, table.rows, (*_ANY_ID, *_CANVAS_IDS), _NAMES)


def is_roster(row: Row, following: Row | None) -> bool:
    named = set(_ANY_ID) & set(row.labels)
    return bool(named) or is_canvas(row, following) or is_moodle(row, following)


def is_canvas(row: Row, following: Row | None) -> bool:
    labels = set(row.labels)
    return bool(labels & {"student", "lastname"}) and bool(labels & set(_CANVAS_IDS))


def is_moodle(row: Row, following: Row | None) -> bool:
    """The headings are in the site's language, but the first column always ends in an id."""
    if "identifier" in row.labels:
        return True
    starts_the_list = following is not None and _PARTICIPANT.fullmatch(following[0])
    is_known = label(row[0]) in _ANY_ID or re.search(r"\d", row[0])
    return row.width >= 5 and bool(starts_the_list) and not is_known


def is_blackboard(row: Row, following: Row | None) -> bool:
    labels = row.labels
    return "username" in labels and ("last access" in labels or any("[total" in t for t in labels))


def is_brightspace(row: Row, following: Row | None) -> bool:
    return "end-of-line indicator" in row.labels or "orgdefinedid" in row.labels


def canvas_people(table: Table) -> list[Person]:
    ids = [table.column(name) for name in _CANVAS_IDS]
    rows = [row for row in table.rows if any(row[column] for column in ids)]
    return _people(table, rows, _CANVAS_IDS, ("student",))


def moodle_people(table: Table) -> list[Person]:
    table.check_widths()
    first = table.column("identifier") or 0
    name, others = table.column(*_NAMES), [table.column(name) for name in _IDS]
    if name is None and first + 1 != table.column("status"):  # Blind marking has no names.
        name = first + 1
    people = []
    for row in table.rows:
        if found := re.search(r"\d+$", row[first]):
            emails = [cell for cell in row.cells[:5] if re.fullmatch(r"\S+@\S+", cell)]
            ids = (found[0], row[first], *(row[column] for column in others), *emails)
            people.append(Person(tuple(dict.fromkeys(filter(None, ids))), row[name], row))
    return people


def _has_canvas_marks(table: Table) -> bool:
    """A plain roster can have the columns `student` and `id` too. Canvas's names have commas."""
    own = set(table.header.labels) & {*_CANVAS_IDS[1:], "section", "lastname"}
    return bool(own) or any(label(row[0]) == "points possible" for row in table.rows)


def _people(
    table: Table, rows: list[Row], id_labels: Sequence[str], name_labels: Sequence[str]
) -> list[Person]:
    table.check_widths()
    id_columns = [table.column(name) for name in id_labels]
    whole, parts = table.column(*name_labels), [table.column(name) for name in _SPLIT_NAMES]
    people = []
    for row in rows:
        cells = (row[column].removeprefix("#") for column in id_columns)  # Brightspace adds it.
        ids = tuple(plain_id(cell) for cell in cells if cell)
        if ids and _MANGLED.fullmatch(ids[0]):
            raise table.error(
                row, f"a spreadsheet has rounded the id '{ids[0]}'. Export the file again."
            )
        if ids:
            name = row[whole] or " ".join(filter(None, (row[column] for column in parts)))
            people.append(Person(ids, name, row))
    return people
