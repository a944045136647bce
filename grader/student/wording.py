"""Verdicts and progress in plain text: the words that the terminal, pytest and notebooks share."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from textwrap import indent

from ..course import Syllabus, Unit
from ..course.tasks import NOT_MENDED
from ..judging.results import Report, Verdict

MARKS = {"passed": "✓", "failed": "✗", "error": "✗", "timeout": "✗", "blocked": "…", "todo": "○"}


def points(score: float, most: float) -> str:
    return f"{round(score, 2):g}/{round(most, 2):g}"


def outcome(verdict: Verdict) -> str:
    """Such as "failed (shape), 2 of 6 probes"."""
    status = verdict.status
    if status == "todo":
        return "todo"
    if status == "blocked":
        return f"blocked by {', '.join(verdict.blocked_by)}"
    total, passed = verdict.probe_count, sum(verdict.probes.values())
    probes = f", {passed} of {total} probes" if verdict.score else ""
    return status + (f" ({verdict.diagnosis})" if verdict.diagnosis else "") + probes


def is_waiting(verdict: Verdict) -> bool:
    """Whether it is a stub, or a rule to mend that behaves as it did at first."""
    return verdict.status == "todo" or verdict.mistake == f"{verdict.id}/{NOT_MENDED}"


def in_trouble(report: Report) -> list[Verdict]:
    return [v for v in report.exercises if not (v.passed or is_waiting(v))]


def place(verdict: Verdict) -> str:
    return f"{verdict.file}:{verdict.line}" if verdict.line else verdict.file


def explanation(verdict: Verdict) -> str:
    """The message, what the code printed, where it is, and the hint to ask for."""
    parts = [verdict.message]
    if verdict.output.strip():
        parts.append("Your code printed:\n" + indent(printed(verdict), "    "))
    hint = f"; for a hint, run: gradkit hint {verdict.id} --level {verdict.hint}"
    parts.append(f"See {place(verdict)}{hint if verdict.hint else ''}")
    debug = f"\nTo run this case with print or breakpoint(): gradkit debug {verdict.id}"
    return "\n\n".join(parts) + debug * can_debug(verdict)


def can_debug(verdict: Verdict) -> bool:
    return verdict.focus is not None and verdict.status != "todo"


def printed(verdict: Verdict, most: int = 12) -> str:
    lines = verdict.output.rstrip().split("\n")
    return "\n".join(lines[:most] + ["…"] * (len(lines) > most))


def summary(report: Report) -> str:
    passed = sum(verdict.passed for verdict in report.exercises)
    total = len(report.exercises)
    return f"{passed} of {total} passed, {points(report.score, report.max_score)} points"


@dataclass(frozen=True)
class Progress:
    """How far one unit has got."""

    unit: Unit
    verdicts: list[Verdict]

    @property
    def passed(self) -> int:
        return sum(verdict.passed for verdict in self.verdicts)

    @property
    def left(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if not verdict.passed]


def progress_by_unit(report: Report, syllabus: Syllabus) -> list[Progress]:
    grouped = groupby(report.exercises, key=lambda verdict: verdict.unit)
    return [Progress(syllabus.unit(unit), list(verdicts)) for unit, verdicts in grouped]


def bearings(progress: Progress, syllabus: Syllabus) -> str:
    """A unit's tracks and, until it is done, the units that it needs: "ops, needs 01-03, 07"."""
    spans = syllabus.spans(syllabus.needed_by(progress.unit)) if progress.left else ""
    return ", ".join([*syllabus.tracks_of(progress.unit), *[f"needs {spans}"] * bool(spans)])


def next_up(report: Report) -> Verdict | None:
    """The first exercise that does not pass. Extras come after all the others."""
    left = [verdict for verdict in report.exercises if not verdict.passed]
    return min(left, key=lambda verdict: verdict.extra, default=None)


def next_step(report: Report, syllabus: Syllabus) -> str:
    verdict = next_up(report)
    if verdict is None:
        return "All done."
    extra = " (an extra)" if verdict.extra else ""
    unit = syllabus.unit(verdict.unit)
    place = unit.notebook if unit.name in syllabus.origin.outline.order else verdict.file
    return f"Next: {verdict.id}{extra}, in {place}."


def listed(names: Sequence[str], most: int = 8) -> str:
    """Such as "`add`, `mul`, and 3 more"."""
    more = f", and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f"`{name}`" for name in names[:most]) + more
