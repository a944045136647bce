"""Whose each hand-in is, from the LMS's record, the roster, the groups and the manifest."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from ..lms import CANVAS, MOODLE
from ..lms.groups import Groups
from ..lms.people import Directory, Person, Sender, squashed


@dataclass(eq=False)
class Authors:
    """Whom one hand-in is for.

    Attributes:
        person: who handed it in; None if it is filed under a group's name.
        members: everyone whom it is for, `person` too.
        team: the name that staff or the LMS gave them.
        alias: what `person` calls themself in the manifest.
        misfit: whom its id points at, if the name beside that id is not theirs.
        is_shared: the LMS holds it as the work of a group.
    """

    sender: Sender
    person: Person | None = None
    members: list[Person] = field(default_factory=list)
    team: str = ""
    alias: str = ""
    misfit: Person | None = None
    is_shared: bool = False


class Attribution:
    """Wherever two records point at different people, each of those gets a reason for review.

    `directory` gains whoever it lacks. `team_size` limits the teams that students form.
    """

    def __init__(
        self,
        senders: Sequence[Sender],
        directory: Directory,
        groups: Groups,
        team_size: int | None,
        has_roster: bool,
    ) -> None:
        self.directory, self.groups, self.has_roster = directory, groups, has_roster
        self.doubts: dict[Person, list[str]] = defaultdict(list)
        self.notes: dict[Person, list[str]] = defaultdict(list)
        self.handins = [self._identify(sender) for sender in senders]
        self.own: dict[Person, list[Authors]] = defaultdict(list)
        self._aliases: dict[str, list[Authors]] = defaultdict(list)
        for authors in self.handins:
            self._enrol(authors)
        for authors in self.handins:
            self._take_alias(authors)
        for authors in self.handins:
            self._form_team(authors, team_size)
        for authors in self.handins:
            self._leave_out_those_with_other_work(authors)
        self._compare()
        self._look_for_the_missing()

    def _identify(self, sender: Sender) -> Authors:
        person, misfit = self.directory.identify(sender)
        person = self._on_the_label(sender) or person
        names = (sender.name, sender.label, "" if sender.lms == MOODLE else sender.id)
        team = next(filter(None, map(self.groups.named, names)), None)
        if team is None or (person and not misfit and sender.lms != MOODLE):
            return Authors(sender, person, misfit=misfit)
        if sender.lms != CANVAS:
            return Authors(sender, team=team, is_shared=bool(sender.lms))
        is_member = person in self.groups.members[team]
        return Authors(
            sender, person, team=team, misfit=None if is_member else misfit, is_shared=True
        )

    def _on_the_label(self, sender: Sender) -> Person | None:
        """Staff name a file after its student, as an LMS does. A small number names nobody."""
        words = re.findall(r"[^\W_]+", sender.label)
        texts = [sender.label, *(w for w in words if len(w) > (3 if w.isdigit() else 1))]
        return next(filter(None, map(self.directory.find, texts)), None)

    def _enrol(self, authors: Authors) -> None:
        sender = authors.sender
        if authors.person is None and not authors.team:
            is_own = any(squashed(claim) in squashed(sender.name) for claim in sender.claims)
            if sender.lms == MOODLE and len(sender.claims) > 1 and (authors.misfit or not is_own):
                authors.team, authors.is_shared = sender.name, True
                return
            id = f"{sender.name}_{sender.id}" if authors.misfit else sender.id
            authors.person = self.directory.add(Person((id,), sender.name))
        if authors.person:
            self.own[authors.person].append(authors)

    def _take_alias(self, authors: Authors) -> None:
        """A manifest may call its sender by an id that no list has."""
        claims, person = authors.sender.claims, authors.person
        if person is None:
            return
        if known := [claim for claim in claims if person in self.directory.matches(claim)]:
            authors.alias = known[0]
            return
        name = squashed(person.name)
        unknown = [claim for claim in claims if not self.directory.matches(claim)]
        unknown.sort(key=lambda c: (squashed(c) not in name, c.casefold() in self._aliases))
        if unknown:
            authors.alias = unknown[0]
            self._aliases[unknown[0].casefold()].append(authors)

    def _named(self, claim: str) -> Person:
        if person := self.directory.find(claim):
            return person
        senders = (authors.person for authors in self._aliases.get(claim.casefold(), ()))
        return next(filter(None, senders), None) or self.directory.add(Person((claim,)))

    def _form_team(self, authors: Authors, team_size: int | None) -> None:
        person, claims = authors.person, authors.sender.claims
        named = [person if person and c == authors.alias else self._named(c) for c in claims]
        authors.team = authors.team or (self.groups.of.get(person, "") if person else "")
        group = self.groups.members.get(authors.team)
        own = [person] if person else []
        is_anothers = bool(own and named and person not in named)
        members = [*own, *(group or (() if is_anothers and len(named) == 1 else named))]
        authors.members = list(dict.fromkeys(members))
        for other in named:
            if group and other not in authors.members and not is_anothers:
                reason = (
                    f"The submission of {_title(authors)} names {other}, who is not in its group."
                )
                self._doubt([*authors.members, other], f"{reason} See whose it is.")
            elif other not in authors.members or (is_anothers and not group):
                reason = f"The submission of {_title(authors)} says that it is {other}'s."
                self._doubt([*authors.members, other], f"{reason} See whose it is.")
            elif self.has_roster and other.row is None and other != person:
                reason = f"It names '{other.ids[0]}', who is not on the roster. See who is meant, "
                reason += "and list the team in --groups."
                self._doubt(authors.members, reason)
        if not group and team_size and len(authors.members) > team_size:
            reason = f"It is for {len(authors.members)} students, and the limit is {team_size}."
            self._doubt(authors.members, reason)
        self._check_the_name(authors)

    def _check_the_name(self, authors: Authors) -> None:
        sender, misfit = authors.sender, authors.misfit
        if misfit is None:
            return
        if len(authors.members) > 1 and not self.directory.namesakes(sender.name):
            authors.is_shared = True
            return
        self._doubt(
            authors.members,
            f"It is filed under '{sender.name}' with the id {sender.id}, which on the roster is "
            f"{misfit.name}'s. For a group's work, give --groups. Otherwise check the roster.",
        )

    def _leave_out_those_with_other_work(self, authors: Authors) -> None:
        """Naming somebody never replaces their own submission."""
        team = set(authors.members)
        for other in list(authors.members):
            theirs = self.own.get(other, []) if other != authors.person else []
            if theirs and all(set(handin.members) != team for handin in theirs):
                authors.members.remove(other)
                self.notes[other].append(
                    f"The submission of {_title(authors)} names {other} too. Their own counts."
                )
                self._doubt(
                    authors.members,
                    f"It names {other}, who handed in work of their own and is marked on that.",
                )

    def _compare(self) -> None:
        for person, handins in self.own.items():
            if len(handins) > 1:
                names = " and ".join(f"'{authors.sender.id}'" for authors in handins[:2])
                reason = f"Two submissions, {names}, are by one person on the roster."
                self._doubt([person], f"{reason} Remove the one that should not count.")
        for handins in self._aliases.values():
            if len(handins) > 1:
                names = ", ".join(map(_title, handins[:3]))
                reason = f"The submissions of {names} all say that they are {handins[0].alias}'s."
                self._doubt(
                    [p for a in handins for p in a.members], f"{reason} See whose they are."
                )
        first: dict[Person, Authors] = {}
        for authors in self.handins:
            for member in authors.members:
                rival = first.setdefault(member, authors)
                if member not in self.own and set(rival.members) != set(authors.members):
                    reason = f"{member} is named by both {_title(rival)} and {_title(authors)}."
                    self._doubt([*rival.members, *authors.members], f"{reason} See which is true.")

    def _look_for_the_missing(self) -> None:
        """Whoever seems to have handed in nothing, and may be behind an id that nobody has."""
        members = {member for authors in self.handins for member in authors.members}
        missing = {p for p in self.directory.people if p.row and p not in members}
        ids = {id.casefold(): person for person in missing for id in person.ids}
        for authors in self.handins:
            claims, title = authors.sender.claims, _title(authors)
            for stranger in (member for member in authors.members if member.row is None):
                alike = missing.intersection(self.directory.namesakes(stranger.name))
                if stranger.ids[0] in claims:
                    close = get_close_matches(stranger.ids[0].casefold(), sorted(ids), n=2)
                    alike |= {ids[id] for id in close}
                for person in sorted(alike, key=str):
                    reason = f"{stranger} is not on the roster, and may be {person}."
                    self._doubt([stranger, person], f"{reason} See whose the submission is.")
            for person in filter(None, map(self.directory.find, authors.sender.dropped)):
                if person not in members:
                    reason = f"An earlier upload of {title} names {person}, and the last does not."
                    self._doubt([*authors.members, person], reason)

    def _doubt(self, people: Sequence[Person], reason: str) -> None:
        for person in people:
            self.doubts[person].append(reason)


def _title(authors: Authors) -> str:
    return str(authors.person or authors.team)
