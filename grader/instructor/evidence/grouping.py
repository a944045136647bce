"""Joining the pairs that share one and the same thing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from .pieces import among, union
from .weighing import Match, weight


class Group(NamedTuple):
    """`weight` is that of its strongest pair."""

    members: list[int]
    weight: float
    matches: list[Match]


def groups_of(pairs: Mapping[tuple[int, int], list[Match]]) -> Iterator[Group]:
    """The strongest first. Each member is in a listed pair with another."""
    waiting = dict(pairs)
    for pair in sorted(pairs, key=lambda pair: (-weight(pairs[pair]), pair)):
        if pair not in waiting:
            continue
        rings = (
            sorted({*pair, *(h for h in match.holders if _is_listed_with(h, pair, waiting))})
            for match in pairs[pair]
        )
        members = max(rings, key=len)
        matches = [match for two in combinations(members, 2) for match in waiting.pop(two, ())]
        yield Group(members, weight(pairs[pair]), _merged(matches))


def _is_listed_with(
    holder: int, pair: tuple[int, int], pairs: Mapping[tuple[int, int], object]
) -> bool:
    return any((min(holder, one), max(holder, one)) in pairs for one in pair)


def _merged(matches: list[Match]) -> list[Match]:
    """One for each thing, with every member who holds it."""
    found: dict[tuple[str, str], list[Match]] = defaultdict(list)
    for match in sorted(matches, key=lambda match: -match.weight):
        alike = found[match.kind, match.place]
        for i, known in enumerate(alike):
            if among(match.keys, known.keys).any():
                keys, pieces = union([known.keys, match.keys]), match.pieces | known.pieces
                holders = known.holders | match.holders
                alike[i] = replace(known, keys=keys, pieces=pieces, holders=holders)
                break
        else:
            alike.append(match)
    return sorted((m for alike in found.values() for m in alike), key=lambda m: -m.weight)
