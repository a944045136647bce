"""Who is in the class, from a plain list or from an LMS's export."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .tables import Row, Table, label

_CANVAS_IDS = ("id", "sis user id", "sis login id", "integration id")
_IDS = ("student id", "id number", "username", "login", "email address", "email")
_NAMES = ("name", "full name")
_SPLIT_NAMES = ("firstname", "first name", "lastname", "last name", "surname")
_PARTICIPANT = re.compile(r"\D*[^\W\d]\D*(\d+)")
_DECIMAL = re.compile(r"^(\d+)[.,]00?$")  # An id that was taken for a number.
_MANGLED = re.compile(r"\d([.,]\d+)?E\+\d+")


@dataclass(frozen=True)
class Person:
    """One row of a roster. The first of `ids` is the one that the LMS puts in file names."""

    ids: tuple[str, ...]
    name: str = ""
    row: Row | None = None


class Directory:
    """Finds people by id, then by name. What fits two people finds neither."""

    def __init__(self, people: Iterable[Person]) -> None:
        self.people = list(people)
        self._index: dict[tuple[object, str], list[Person]] = defaultdict(list)
        for person in self.people:
            keys: list[tuple[object, str]] = [("name", _name_key(person.name))]
            for rank, id in enumerate(person.ids):
                keys += [(min(rank, 1), id.casefold()), ("short", _short(id))]
            for key in dict.fromkeys(keys):
                self._index[key].append(person)

    def matches(self, text: str) -> list[Person]:
        keys = [(0, text.casefold()), (1, text.casefold()), ("short", _short(text))]
        tried = (self._index.get(key) for key in [*keys, ("name", _name_key(text))] if key[1])
        return next(filter(None, tried), [])

    def find(self, text: str | None) -> Person | None:
        found = self.matches(text or "")
        return found[0] if len(found) == 1 else None


def read_roster(path: Path) -> tuple[Table, list[Person]]:
    def is_header(row: Row, following: Row | None) -> bool:
        named = {"student", *_IDS} & set(row.labels)
        return bool(named) or is_canvas(row, following) or is_moodle(row, following)

    table = Table.read(path, is_header, "a `student` column, or be a Canvas or Moodle export")
    first = table.rows[0] if table.rows else None
    if is_canvas(table.header, first) and _has_canvas_marks(table):
        # Canvas lists the account behind its Student View as a member of the class.
        return table, [p for p in canvas_people(table) if _name_key(p.name) != "student test"]
    if not {"student", "student id"} & set(table.header.labels) and is_moodle(table.header, first):
        return table, moodle_people(table)
    return table, _people(table, table.rows, ("student", *_IDS, *_CANVAS_IDS), _NAMES)


def is_canvas(row: Row, following: Row | None) -> bool:
    labels = set(row.labels)
    return bool(labels & {"student", "lastname"}) and bool(labels & set(_CANVAS_IDS))


def is_moodle(row: Row, following: Row | None) -> bool:
    """The headings are in the site's language, but the first column always ends in an id."""
    if "identifier" in row.labels:
        return True
    starts_the_list = following is not None and _PARTICIPANT.fullmatch(following[0])
    return row.width >= 5 and bool(starts_the_list) and not re.search(r"\d", row[0])


def canvas_people(table: Table) -> list[Person]:
    ids = [table.column(name) for name in _CANVAS_IDS]
    rows = [row for row in table.rows if any(row[column] for column in ids)]
    return _people(table, rows, _CANVAS_IDS, ("student",))


def moodle_people(table: Table) -> list[Person]:
    table.check_widths()
    first = table.column("identifier") or 0
    name, others = table.column(*_NAMES) or first + 1, [table.column(name) for name in _IDS]
    people = []
    for row in table.rows:
        if found := re.search(r"\d+$", row[first]):
            emails = [cell for cell in row.cells[:5] if re.fullmatch(r"\S+@\S+", cell)]
            ids = (found[0], row[first], *(row[column] for column in others), *emails)
            people.append(Person(tuple(filter(None, ids)), row[name], row))
    return people


def _has_canvas_marks(table: Table) -> bool:
    """A plain roster can have the columns `student` and `id` too. Canvas's names have commas."""
    own = set(table.header.labels) & {*_CANVAS_IDS[1:], "section", "lastname"}
    return bool(own) or any(label(row[0]) == "points possible" for row in table.rows)


def _people(
    table: Table, rows: list[Row], id_labels: tuple[str, ...], name_labels: tuple[str, ...]
) -> list[Person]:
    table.check_widths()
    id_columns = [table.column(name) for name in id_labels]
    whole, parts = table.column(*name_labels), [table.column(name) for name in _SPLIT_NAMES]
    people = []
    for row in rows:
        ids = tuple(_DECIMAL.sub(r"\1", row[column]) for column in id_columns if row[column])
        if ids and _MANGLED.fullmatch(ids[0]):
            raise table.error(
                row, f"a spreadsheet has rounded the id '{ids[0]}'. Export the file again."
            )
        if ids:
            name = row[whole] or " ".join(filter(None, (row[column] for column in parts)))
            people.append(Person(ids, name, row))
    return people


def _short(id: str) -> str:
    """An id without what is often dropped from it: leading zeros, or an address's domain."""
    return id.casefold().partition("@")[0].lstrip("0")


def _name_key(name: str) -> str:
    return " ".join(sorted(re.findall(r"\w+", label(name))))
