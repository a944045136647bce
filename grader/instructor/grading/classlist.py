"""Matching the students who handed something in with the roster."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from ..lms.roster import Directory, Person, read_roster
from ..lms.tables import Row, Table

_MOODLE_TIME = "%A, %d %B %Y, %I:%M %p"


@dataclass
class Classlist:
    """Everyone who gets a row in `grades.csv`.

    Attributes:
        people: by student. Each one's first id is the student, and the rest are the roster's.
        missing: those of the roster who handed in nothing.
        times: when each handed in, where the roster says.
        remarks: a note for whoever is not on the roster.
        doubts: a reason for review for those who are on it as one and the same person.
    """

    people: dict[str, Person]
    missing: list[str] = field(default_factory=list)
    times: dict[str, datetime] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def make(handed_in: Mapping[str, Person], roster: Path | None) -> Classlist:
        """A person in `handed_in` has the student's id, then the id that their manifest claims."""
        classlist = Classlist({s: Person((s,), person.name) for s, person in handed_in.items()})
        if roster is not None:
            classlist._enrol(handed_in, *read_roster(roster))
        return classlist

    def _enrol(self, handed_in: Mapping[str, Person], table: Table, roster: list[Person]) -> None:
        roster = list({person.ids[0].casefold(): person for person in roster}.values())
        directory = Directory(roster)
        seen: dict[Person, str] = {}
        for student, known in handed_in.items():
            person = next(filter(None, map(directory.find, (*known.ids, known.name))), None)
            if person is None:
                self.remarks[student] = "Not on the roster."
                continue
            if (twin := seen.setdefault(person, student)) != student:
                self.doubts[student] = self.doubts[twin] = (
                    f"Two submissions, '{twin}' and '{student}', are by one person on the roster. "
                    "Remove the one that should not count."
                )
            ids = tuple(dict.fromkeys((student, *person.ids)))
            self.people[student] = Person(ids, person.name or known.name)
            if person.row and (time := _time_handed_in(table, person.row)):
                self.times[student] = time
        for person in roster:
            if person not in seen and person.ids[0] not in self.people:
                self.people[person.ids[0]] = person
                self.missing.append(person.ids[0])


def _time_handed_in(table: Table, row: Row) -> datetime | None:
    """A time without an offset is later read in the due date's own."""
    with suppress(ValueError):
        return datetime.strptime(row[table.column("last modified (submission)")], _MOODLE_TIME)
    text = row[table.column("submitted at")]
    try:
        return datetime.fromisoformat(text) if text else None
    except ValueError:
        problem = f"'{text}' is not a time that can be read one way only. Write 2026-10-31 23:59."
        raise table.error(row, problem) from None
