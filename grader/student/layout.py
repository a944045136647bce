"""Placing a graph's nodes in columns, so that every edge runs from left to right."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

Point = tuple[float, float]
Links = Mapping[Hashable, Sequence[Hashable]]

_BEND_HEIGHT = 0.3  # The room that a passing edge takes in a column, where a node takes 1.


@dataclass(frozen=True)
class Layout:
    """Each node's (column, row), and each edge as the points from a parent to its user."""

    places: dict[Hashable, Point]
    edges: list[list[Point]]


def lay_out(parents: Links) -> Layout:
    column = _columns(parents)
    routes = [
        _route(parent, node, column) for node in parents for parent in dict.fromkeys(parents[node])
    ]
    heights = {stop: 1 if stop in parents else _BEND_HEIGHT for stop in column}
    row = _rows(column, [step for route in routes for step in pairwise(route)], heights)
    return Layout(
        {node: (column[node], row[node]) for node in parents},
        [[(column[stop], row[stop]) for stop in route] for route in routes],
    )


def _columns(parents: Links) -> dict[Hashable, int]:
    """Each node stands just to the left of its earliest user."""
    column = dict.fromkeys(parents, 0)
    for node in reversed(list(TopologicalSorter(parents).static_order())):
        for parent in parents[node]:
            column[parent] = min(column[parent], column[node] - 1)
    return column


def _route(start: Hashable, end: Hashable, column: dict[Hashable, int]) -> list[Hashable]:
    """An edge gets a bend of its own in each column that it crosses, to keep it clear of nodes."""
    bends = {object(): between for between in range(column[start] + 1, column[end])}
    column.update(bends.items())
    return [start, *bends, end]


def _rows(
    column: Mapping[Hashable, int],
    steps: list[tuple[Hashable, Hashable]],
    heights: Mapping[Hashable, float],
) -> dict[Hashable, float]:
    """Sweep to and fro, moving each stop toward its neighbours in the previous column."""
    left, right, stacks = defaultdict(list), defaultdict(list), defaultdict(list)
    for start, end in steps:
        right[start].append(end)
        left[end].append(start)
    for stop in dict.fromkeys([*(start for start, _ in steps), *column]):
        stacks[column[stop]].append(stop)
    row = dict.fromkeys(column, 0.0)
    for neighbours in (right, left, right, left, right):
        for x in sorted(stacks, reverse=neighbours is right):
            wish = {s: fmean(row[n] for n in neighbours[s] or [s]) for s in stacks[x]}
            stacks[x].sort(key=wish.__getitem__)
            row |= _spread(stacks[x], wish, heights)
    return row


def _spread(
    stack: list[Hashable], wish: Mapping[Hashable, float], heights: Mapping[Hashable, float]
) -> dict[Hashable, float]:
    """Rows that keep the stack's order without overlap, and are on average where they wish."""
    row = {stack[0]: wish[stack[0]]}
    for above, stop in pairwise(stack):
        row[stop] = max(wish[stop], row[above] + (heights[above] + heights[stop]) / 2)
    drift = fmean(row[stop] - wish[stop] for stop in stack)
    return {stop: y - drift for stop, y in row.items()}
