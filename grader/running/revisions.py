"""Grading work that was begun on an earlier revision of the given code."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from ..course import Exercise
from ..judging.results import Report, Verdict
from ..source.statements import last_named
from ..source.work import Work, skeleton_text
from .checker import Checker

# For each file, every text that it was handed out with.
Given = Mapping[str, Sequence[str]]


def check_any_revision(
    checker: Checker, work: Work, exercises: Sequence[Exercise], given: Given
) -> Report:
    """What fails is tried again with the given code brought up to date, and the better counts."""
    report = checker.check(work, exercises)
    failing = {v.id for v in report.exercises if v.status not in ("passed", "todo")}
    if not failing or (updated := bring_up_to_date(work, given)) == work:
        return report
    again = checker.check(updated, [exercise for exercise in exercises if exercise.id in failing])
    second = {verdict.id: verdict for verdict in again.exercises}
    best = [max(v, second.get(v.id, v), key=lambda v: v.score) for v in report.exercises]
    review = [*report.review, *again.review, *_doubts(best, work, updated)]
    return replace(report, exercises=best, review=list(dict.fromkeys(review)))


def bring_up_to_date(work: Work, given: Given) -> Work:
    sources = dict(work.sources)
    for file in sources.keys() & given.keys():
        for old in given[file]:
            if old != (new := skeleton_text(file)):
                sources[file] = patch(sources[file], old, new)
    return replace(work, sources=sources)


def patch(text: str, old: str, new: str) -> str:
    """Make in `text` each change from `old` to `new` whose lines the student left as they were."""
    mine, before, after = (version.split("\n") for version in (text, old, new))
    blocks = SequenceMatcher(None, before, mine, autojunk=False).get_matching_blocks()
    changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    for kind, start, stop, first, last in reversed(changes):
        shifts = [b - a for a, b, size in blocks if size and a <= start and stop <= a + size]
        if kind == "equal" or not shifts:
            continue
        at, lines = start + shifts[0], after[first:last]
        already = lines in (mine[at : at + len(lines)], mine[max(at - len(lines), 0) : at])
        if not (kind == "insert" and already):
            mine[at : at + stop - start] = lines
    return "\n".join(mine)


def _doubts(verdicts: list[Verdict], work: Work, updated: Work) -> Iterator[str]:
    """An answer that was right for the exercise as it used to be must not fail in silence."""
    for verdict in verdicts:
        if verdict.status in ("failed", "error") and verdict.file in work.sources:
            was, now = (last_named(w.sources[verdict.file], verdict.id) for w in (work, updated))
            if was and now and was.meaning != now.meaning:
                yield (
                    f"{verdict.id}: it fails, and was written before an amendment changed this "
                    "exercise. See whether the change is the cause."
                )
