"""Fingerprinting each hand-in as its marks come, and comparing the class at the end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from ..grading.records import Record
from .findings import Entry, Evidence, Shared
from .given import Given
from .grouping import Group, groups_of
from .index import Traces
from .pieces import Piece
from .quoting import excerpt
from .reading import makeup, pieces_of
from .weighing import Makeup, Scales

Read = Callable[[str], Record | None]


@dataclass
class _Party:
    """A student or a team. A team's members may each have handed in something."""

    students: list[str]
    traces: dict[str, Traces] = field(default_factory=dict)
    makeups: dict[str, dict[str, Makeup]] = field(default_factory=dict)

    @property
    def handins(self) -> list[str]:
        return sorted(self.traces)


class Collector:
    """Keeps fingerprints, and no text. The order in which hand-ins are added does not matter."""

    def __init__(self, given: Given) -> None:
        self.given = given
        self._parties: dict[tuple[str, ...], _Party] = {}
        self._brought: Counter[tuple[str, str]] = Counter()

    def add(self, record: Record, team: list[str]) -> None:
        """`team` has its author, and all who may rightly share their work."""
        if not (record.checked.code or any(record.replies.values())):
            return
        students = sorted(team, key=str.casefold)
        party = self._parties.setdefault(tuple(students), _Party(students))
        if record.student in party.traces:
            return
        traces = party.traces[record.student] = Traces.of(pieces_of(record, self.given))
        makeups = {e.id: Makeup(*makeup(record, e, self.given)) for e in self.given.exercises}
        self._brought.update((name, one) for name, own in makeups.items() for one in own.brought)
        wrong = (label.place for label in traces.labels if label.kind == "result")
        party.makeups[record.student] = {name: makeups[name] for name in wrong}

    def finish(self, read: Read) -> Evidence:
        """`read` gives a hand-in's record again. Only those that are listed are asked for."""
        parties = [self._parties[students] for students in sorted(self._parties)]
        traces = [Traces.joined([party.traces[id] for id in party.handins]) for party in parties]
        makeups = [
            {place: m for id in party.handins for place, m in party.makeups[id].items()}
            for party in parties
        ]
        pairs = dict(Scales(traces, makeups, self._brought, self.given.background).pairs())
        return Evidence(len(parties), [self._entry(g, parties, read) for g in groups_of(pairs)])

    def _entry(self, group: Group, parties: list[_Party], read: Read) -> Entry:
        @cache
        def pieces(holder: int) -> list[tuple[Record, Piece]]:
            records = filter(None, map(read, parties[holder].handins))
            return [(r, piece) for r in records for piece in pieces_of(r, self.given)]

        shared = []
        for match in group.matches:
            sides = [(h, *pieces(h)[i]) for h, i in sorted(match.pieces.items()) if pieces(h)[i:]]
            excerpts = [
                excerpt(parties[holder].students, record, piece, match.keys, self.given)
                for holder, record, piece in sides
            ]
            message = sides[0][2].prints.text if sides and match.kind == "result" else ""
            about = match.kind, match.place, round(match.weight, 2), len(match.holders)
            shared.append(Shared(*about, message, excerpts))
        students = [parties[member].students for member in group.members]
        return Entry(students, round(group.weight, 2), shared)
