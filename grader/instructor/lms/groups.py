"""The teams that staff have formed: in a file of groups, or in a column of the roster."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from .people import Directory, Person, squashed
from .roster import is_roster, people_of
from .tables import Row, Table, label

GROUP = ("group", "group name", "team", "team name")

# Moodle lists under this name whoever is in no group.
_NO_GROUP = ("", "-", "default group")


class Groups:
    def __init__(self) -> None:
        self.of: dict[Person, str] = {}
        self.members: dict[str, list[Person]] = {}
        self._by_label: dict[str, str] = {}
        self._by_letters: dict[str, set[str]] = {}

    @staticmethod
    def in_column(table: Table, column: int | None, people: Mapping[Row, Person]) -> Groups:
        groups = Groups()
        for row, person in people.items():
            if label(row[column]) in _NO_GROUP:
                continue
            name = groups._by_label.setdefault(label(row[column]), row[column])
            if groups.of.get(person, name) != name:
                problem = f"{person} is in '{name}', and in '{groups.of[person]}' too. Keep one."
                raise table.error(row, problem)
            if person not in groups.of:
                groups.of[person] = name
                groups.members.setdefault(name, []).append(person)
                groups._by_letters.setdefault(squashed(name), set()).add(name)
        return groups

    def named(self, text: str) -> str | None:
        """An LMS drops from a group's name what a file's name cannot hold."""
        alike = self._by_letters.get(squashed(text), set()) if squashed(text) else set()
        return self._by_label.get(label(text)) or (min(alike) if len(alike) == 1 else None)


def read_groups(path: Path, directory: Directory) -> Groups:
    """Whoever is in the file and not in the directory is added to it."""

    def is_header(row: Row, following: Row | None) -> bool:
        return is_roster(row, following) and bool(set(GROUP) & set(row.labels))

    table = Table.read(path, is_header, "the columns student and group, or be Canvas's export")
    people = {}
    for listed in people_of(table):
        found = (person for person in map(directory.find, listed.ids) if person)
        person = next((p for p in found if directory.goes_by(listed.name, p)), None)
        person = person or directory.named(listed.name)
        if listed.row:
            people[listed.row] = person or directory.add(Person(listed.ids, listed.name))
    return Groups.in_column(table, table.column(*GROUP), people)


def roster_groups(table: Table, roster: Sequence[Person], filed_under: Iterable[str]) -> Groups:
    """In another language, the column is the one that has the names of the download's folders."""
    column = table.column(*GROUP)
    if column is None:
        names = set(map(squashed, filed_under)) - {"", *(squashed(p.name) for p in roster)}
        cells = ((i, cell) for row in table.rows if names for i, cell in enumerate(row.cells[:8]))
        hits = Counter(i for i, cell in cells if squashed(cell) in names)
        column = max(hits, key=hits.__getitem__, default=None)
    return Groups.in_column(table, column, {person.row: person for person in roster if person.row})
