"""Finding the text behind a match, and where a student's history first has it."""

from __future__ import annotations

import numpy as np

from ...course import Exercise
from ..grading.records import Record
from .findings import Excerpt, FirstSeen
from .given import Given
from .pieces import RUN, Keys, Kind, Piece, Prints, Span, among, union
from .reading import definition, own_code
from .words import comments_in, word_keys

_LONGEST, _LEAD, _LONGEST_CLAIM = 3000, 200, 60


def excerpt(students: list[str], record: Record, piece: Piece, keys: Keys, given: Given) -> Excerpt:
    (kind, place, version), prints = piece
    exercise = next((e for e in given.exercises if e.id == place), None)
    if kind == "result" and exercise:
        texts = given.texts(exercise.file)
        text = own_code(definition(record, exercise), exercise.symbol, texts).text
        return Excerpt(students, place, text[:_LONGEST], [], None, False, None)
    text, marked = _window(prints.text, _marked(prints, keys, RUN[kind]))
    has_history = record.history is not None and exercise is not None
    first = _first_seen(record, exercise, kind, keys, given) if exercise else None
    return Excerpt(students, place, text, marked, version or None, has_history, first)


def _marked(prints: Prints, keys: Keys, length: int) -> list[Span]:
    found: list[Span] = []
    for i in np.flatnonzero(among(prints.keys, keys)).tolist():
        start, stop = prints.spans[i][0], prints.spans[i + length - 1][1]
        if found and start <= found[-1][1] + 1:
            start, stop = found[-1][0], max(stop, found.pop()[1])
        found.append((start, stop))
    return found


def _window(text: str, marked: list[Span]) -> tuple[str, list[Span]]:
    """Of a long text, the part where the marks begin."""
    start = max(marked[0][0] - _LEAD, 0) if marked and len(text) > _LONGEST else 0
    inside = [(a - start, min(b - start, _LONGEST)) for a, b in marked if a - start < _LONGEST]
    return text[start : start + _LONGEST], inside


def _first_seen(
    record: Record, exercise: Exercise, kind: Kind, keys: Keys, given: Given
) -> FirstSeen | None:
    """The first version with at least half of what is shared."""
    versions = (record.history or {}).get(exercise.id, [])
    texts = given.texts(exercise.file)
    for number, version in enumerate(versions, 1):
        if kind == "code":
            held = union([own_code(version["code"], exercise.symbol, texts).keys])
        else:
            held = union(word_keys(comment, kind) for comment in comments_in(version["code"]))
        if among(keys, held).mean() >= 0.5:
            time, origin = (version[part][:_LONGEST_CLAIM] for part in ("time", "origin"))
            return FirstSeen(number, len(versions), time, origin)
    return None
