"""Everyone who gets a row in `grades.csv`, and the hand-in that counts for each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from ...course.assignment import Assignment
from ..lms import MOODLE
from ..lms.deadlines import read_times
from ..lms.groups import Groups, read_groups, roster_groups
from ..lms.people import Directory, Person, Sender
from ..lms.roster import read_roster
from ..lms.tables import Table
from .teams import Attribution, Authors

SECTION = ("section", "sections")


@dataclass(eq=False)
class Seat:
    """One student's place in the class.

    Attributes:
        person: their first id is the row's, and the rest are the roster's.
        sender: that of the hand-in that counts for them; None if there is none.
        alias: what they call themself in their own hand-in's manifest.
        address: as in `Stamp`, if the LMS holds that hand-in as theirs or as their group's.
        team: its name, if they are in one. `mates` are all of its seats, this one too.
        details: their cells of the roster, by heading.
        time, due: when they handed in and until when they had, where the roster says.
        is_named_elsewhere: they have a hand-in of their own, and another names them too.
        is_listed: the LMS, the roster or the groups know of them, and not only a manifest.
        former: the hand-in that counted for them in an earlier run, if none does now.
    """

    person: Person
    sender: Sender | None = None
    alias: str = ""
    address: str = ""
    team: str = ""
    mates: list[Seat] = field(default_factory=list, repr=False)
    details: dict[str, str] = field(default_factory=dict)
    time: datetime | None = None
    due: datetime | None = None
    is_named_elsewhere: bool = False
    is_listed: bool = True
    former: str | None = None
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    @property
    def student(self) -> str:
        return self.person.ids[0]

    @property
    def section(self) -> str:
        return next((self.details[name] for name in SECTION if name in self.details), "")

    @property
    def team_ids(self) -> list[str]:
        """All that the LMS and the roster call them, their team and its other members.

        Beside an LMS's own ids, a partner whom only a manifest names could be any classmate.
        """
        is_from_lms = bool(self.sender and self.sender.lms)
        seats = (seat for seat in (self, *self.mates) if seat.is_listed or not is_from_lms)
        ids = (id for seat in seats for id in seat.person.ids)
        return list(dict.fromkeys([*ids, *filter(None, [self.team])]))

    @property
    def handins(self) -> list[str]:
        """The ids of what they and their team handed in."""
        return sorted({seat.sender.id for seat in self.mates if seat.sender})


class Classlist:
    """`strangers` are those of its seats that are not on the roster."""

    def __init__(
        self,
        senders: Sequence[Sender],
        assignment: Assignment,
        roster: Path | None = None,
        groups: Path | None = None,
    ) -> None:
        self.seats: dict[str, Seat] = {}
        self.strangers: list[str] = []
        self.warnings: list[str] = []
        self._taken: set[str] = set()
        self._table: Table | None
        self._table, listed = read_roster(roster) if roster else (None, [])
        self._times, self._dues = read_times(self._table) if self._table else ({}, {})
        self._directory = Directory({p.ids[0].casefold(): p for p in listed}.values())
        limit = assignment.team_size if assignment.name else None
        teams = read_groups(groups, self._directory) if groups else self._groups(senders, limit)
        found = Attribution(senders, self._directory, teams, limit, roster is not None)
        self._seat_everyone(found)
        if alone := [authors.sender.id for authors in found.handins if groups and not authors.team]:
            self.warnings.append(f"In no group of {groups}: {', '.join(alone[:20])}.")

    @property
    def missing(self) -> list[Seat]:
        return [seat for seat in self.seats.values() if seat.sender is None]

    @property
    def has_times(self) -> bool:
        return bool(self._times)

    def teams(self) -> Iterator[list[Seat]]:
        """The seats that have a hand-in, by team. Whoever works alone is a team of one."""
        return (s.mates for s in self.seats.values() if s.sender and s.mates[0] is s)

    def directory(self) -> Directory:
        return Directory(seat.person for seat in self.seats.values())

    def _groups(self, senders: Sequence[Sender], team_size: int | None) -> Groups:
        """A roster's groups may be tutorial groups, so they need some sign of teamwork."""
        if self._table is None:
            return Groups()
        folders = (sender.name for sender in senders if sender.lms == MOODLE)
        groups = roster_groups(self._table, self._directory.people, folders)
        names = (s.name or ("" if self._directory.find(s.id) else s.id) for s in senders)
        if team_size != 1 or not groups.of or any(map(groups.named, names)):
            return groups
        self.warnings.append(
            f"The groups in {self._table.path} were not used, since this assignment was released "
            "without --team-size. If they are its teams, give that file as --groups too."
        )
        return Groups()

    def _seat_everyone(self, found: Attribution) -> None:
        teams: dict[object, list[Authors]] = defaultdict(list)
        for authors in found.handins:
            is_team = len(authors.members) > 1 or authors.person is None
            teams[frozenset(authors.members) if is_team else authors].append(authors)
        seated = set(found.own)
        for handins in teams.values():
            others = [member for member in handins[0].members if member not in seated]
            seated.update(others)
            self._seat_team(handins, others, found)
        for person in self._directory.people:
            if person not in seated and (person.row or person in found.groups.of):
                seat = self._seat(person, person.ids[0], found)
                seat.mates = [seat]

    def _seat_team(self, handins: list[Authors], others: list[Person], found: Attribution) -> None:
        """A member with no hand-in of their own is marked on the last of the team's."""
        last, seats = handins[-1], []
        for authors in handins:
            if person := authors.person:
                is_theirs = self._directory.find(authors.sender.id) in (None, person)
                id = authors.sender.id if is_theirs else person.ids[0]
                seats.append(seat := self._seat(person, id, found))
                seat.sender, seat.alias = authors.sender, authors.alias
                seat.address = authors.sender.address
        for person in others:
            seats.append(seat := self._seat(person, person.ids[0], found))
            seat.sender, seat.address = last.sender, last.sender.address * last.is_shared
        unseated = {authors.sender.id for authors in handins} - {
            s.sender.id for s in seats if s.sender
        }
        for id in sorted(unseated):
            self._seat_a_spare(next(a for a in handins if a.sender.id == id), seats, found)
        seats.sort(key=lambda seat: seat.student.casefold())
        name = last.team or "+".join(seat.student for seat in seats) * (len(seats) > 1)
        for seat in seats:
            seat.team, seat.mates = name, seats
            seat.time = seat.time or next((mate.time for mate in seats if mate.time), None)

    def _seat_a_spare(self, authors: Authors, seats: list[Seat], found: Attribution) -> None:
        """A group's hand-in that counts for nobody still gets a row, so that it is seen."""
        name = f"{authors.team}_{authors.sender.id}"
        seat = self._seat(Person((name,), authors.team), name, found)
        seat.sender = authors.sender
        seat.doubts.append(f"Every member of '{authors.team}' is marked on another submission.")
        seats.append(seat)

    def _seat(self, person: Person, id: str, found: Attribution) -> Seat:
        while id.casefold() in self._taken:
            id += "+"
        self._taken.add(id.casefold())
        seat = self.seats[id] = Seat(Person(tuple(dict.fromkeys((id, *person.ids))), person.name))
        seat.notes, seat.doubts = [*found.notes.get(person, ())], [*found.doubts.get(person, ())]
        seat.is_named_elsewhere = person in found.notes
        seat.is_listed = bool(person.row or found.own.get(person)) or person in found.groups.of
        if self._table and person.row:
            seat.details = _details(self._table, person)
            seat.time, seat.due = self._times.get(person.row), self._dues.get(person.row)
        elif self._table:
            seat.notes.append("Not on the roster.")
            self.strangers.append(id)
            if person in found.groups.of:
                seat.doubts.append(f"'{id}' is in the file of groups, and not on the roster.")
        return seat


def _details(table: Table, person: Person) -> dict[str, str]:
    return dict(zip(table.header.labels, person.row.cells if person.row else (), strict=False))
