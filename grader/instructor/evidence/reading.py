"""A record's pieces: what its author wrote, with all that was given taken out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, islice

import numpy as np

from ...course import Exercise
from ...judging.results import Verdict
from ...source.answers import additions
from ...source.statements import last_named, needed_by
from ..grading.records import Record
from .code import Step, code_prints, ingredients, pattern, steps_of
from .given import Given, Texts, given_definition, given_file
from .pieces import Keys, Label, Piece, Prints, among, code_of
from .words import comments_in, word_prints

# A result with any other diagnosis is one that unlike answers give: zeros, NaN, the wrong shape.
_TELLING = ("value", "scale", "not-linear")
_USUAL = frozenset(["0", "1", "2", "0.5", ".data", ".shape", ".ndim", ".size", ".T"])
_AT_THE_MARGIN = re.compile(r"(?m)^#.*(?:\n#.*)*")
# These bound the work on one hand-in, whatever it holds.
_LONGEST, _MOST_COMMENTS, _MOST_VERSIONS = 20_000, 200, 4


def pieces_of(record: Record, given: Given) -> Iterator[Piece]:
    """Always in the same order. A weight of 0 marks a run that was given."""
    verdicts = {verdict.id: verdict for verdict in record.checked.report.exercises}
    for file in given.files:
        texts, source = given.texts(file), (record.checked.sources or {}).get(file, "")
        for exercise in (e for e in given.exercises if e.file == file):
            answer = _answer(record, exercise, source, texts)
            yield from _of_answer(exercise, answer, _versions(record, exercise), texts, given)
            if exercise.id in verdicts and _is_telling(verdicts[exercise.id]):
                yield Piece(Label("result", exercise.id), _result(verdicts[exercise.id]))
        margin = "\npass\n".join(_AT_THE_MARGIN.findall(source))
        for comment in islice(_own_comments(margin, texts), _MOST_COMMENTS):
            yield Piece(Label("comment", file), comment_prints(comment, texts, given))
    for question, reply in sorted(record.replies.items()):
        if reply:
            yield Piece(Label("reply", question), word_prints(reply, "reply", given.vocabulary))


@lru_cache(maxsize=1024)
def own_code(code: str, symbol: str, texts: Texts) -> Prints:
    return _without(code_prints(code, _own_steps(code, symbol, texts)), given_file(texts).code)


def comment_prints(comment: str, texts: Texts, given: Given) -> Prints:
    prints = word_prints(comment[:_LONGEST], "comment", given.vocabulary)
    return _without(prints, given_file(texts).comments)


def makeup(record: Record, exercise: Exercise, given: Given) -> tuple[int, frozenset[str]]:
    """An answer's `pattern`, and the ingredients that neither its given code nor habit explains."""
    texts, code = given.texts(exercise.file), definition(record, exercise)
    steps = _own_steps(code, exercise.symbol, texts)
    brought = ingredients(steps) - given_definition(texts, exercise.symbol).ingredients
    return pattern(steps), brought - _USUAL


def definition(record: Record, exercise: Exercise) -> str:
    return record.checked.code.get(exercise.id, (0, ""))[1]


def _of_answer(
    exercise: Exercise, answer: str, versions: list[str], texts: Texts, given: Given
) -> Iterator[Piece]:
    """Of the earlier versions, every comment is read, and the code of the longest few."""
    numbers: dict[str, int] = {}
    for number, code in enumerate([answer, *versions]):
        numbers.setdefault(code, number)
    longest = sorted(list(numbers)[1:], key=len, reverse=True)[:_MOST_VERSIONS]
    comments: dict[str, int] = {}
    for code, number in numbers.items():
        if number == 0 or code in longest:
            yield Piece(Label("code", exercise.id, number), own_code(code, exercise.symbol, texts))
        for comment in _own_comments(code, texts):
            comments.setdefault(comment, number)
    for comment, number in islice(comments.items(), _MOST_COMMENTS):
        yield Piece(Label("comment", exercise.id, number), comment_prints(comment, texts, given))


def _answer(record: Record, exercise: Exercise, source: str, texts: Texts) -> str:
    """The definition, after the student's own helpers that it uses."""
    code = definition(record, exercise)
    if code and _may_have_helpers(source, texts) and (own := last_named(source, exercise.symbol)):
        added = [s for s in additions(source, texts[0]) if s.node and not s.is_import]
        lines = given_file(texts).lines
        helpers = [s.code for s in needed_by([own], added) if not _is_given(s.code, lines)]
        whole = "\n".join([*helpers, code])
        return whole if len(whole) <= _LONGEST else code
    return code


@lru_cache(maxsize=4)
def _may_have_helpers(source: str, texts: Texts) -> bool:
    """Most files have none, which is seen without parsing them."""
    lines = given_file(texts).lines
    return any(line.strip() not in lines for line in re.findall(r"(?m)^\w.*", source))


def _is_given(code: str, lines: frozenset[str]) -> bool:
    return all(line.strip() in lines for line in code.split("\n"))


def _versions(record: Record, exercise: Exercise) -> list[str]:
    return [version["code"] for version in (record.history or {}).get(exercise.id, ())]


@lru_cache(maxsize=1024)
def _own_steps(code: str, symbol: str, texts: Texts) -> list[Step]:
    shapes = given_definition(texts, symbol).shapes
    return [step for step in steps_of(code) if step.shape not in shapes]


def _own_comments(code: str, texts: Texts) -> Iterator[str]:
    lines = given_file(texts).lines
    for comment in comments_in(code):
        for is_given, own in groupby(comment.split("\n"), lines.__contains__):
            if not is_given:
                yield "\n".join(own)


def _without(prints: Prints, keys: Keys) -> Prints:
    return replace(prints, weights=prints.weights * ~among(prints.keys, keys))


def _is_telling(verdict: Verdict) -> bool:
    """A known mistake's id has a slash in it."""
    is_unknown = bool(verdict.mistake) and "/" not in str(verdict.mistake)
    return verdict.status == "failed" and verdict.diagnosis in _TELLING and is_unknown


def _result(verdict: Verdict) -> Prints:
    key = code_of(verdict.id) << 32 | code_of(str(verdict.mistake))
    return Prints(verdict.message, np.array([key], np.uint64), np.ones(1, np.float32))
