"""Reports as they look in a terminal."""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from textwrap import fill, indent

from ..course import Syllabus
from ..judging.results import Report, Verdict
from ..running.checker import Watcher
from ..student import wording

_COLOURS = {"passed": "green", "todo": None, "blocked": "yellow"}
_ANSI = {"bold": "1", "red": "31", "green": "32", "yellow": "33", "blue": "34"}
_BAR = 16


def say(text: str = "", colour: str | None = None, bold: bool = False) -> None:
    """Print text that may hold a student's own output, without its control characters."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "?", text)
    codes = [_ANSI[style] for style in (colour, "bold" if bold else None) if style]
    print(f"\x1b[{';'.join(codes)}m{text}\x1b[0m" if codes and _has_colour() else text, flush=True)


def _has_colour() -> bool:
    """Windows' old console shows escape codes as text; its Terminal and VS Code do not."""
    modern = os.name != "nt" or "WT_SESSION" in os.environ or "TERM_PROGRAM" in os.environ
    return sys.stdout.isatty() and modern and not os.environ.get("NO_COLOR")


def wrapped(text: str, margin: str = "") -> str:
    """Fit paragraphs to a terminal. Indented lines, and text that is piped, stay as they are."""
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else 0
    width = min(columns, 100) - len(margin)
    lines = [
        fill(line, width, break_long_words=False, break_on_hyphens=False)
        if width > 20 and not line.startswith(" ")
        else line
        for line in text.split("\n")
    ]
    return indent("\n".join(lines), margin)


@contextmanager
def progress_line() -> Iterator[Watcher]:
    """For a slow check, on stderr. Unless that is a terminal, only a long wait gets a line."""
    is_live = sys.stderr.isatty()
    since, shown = dict[str, float](), ""

    def watch(done: int, total: int, name: str) -> None:
        nonlocal shown
        waited = time.monotonic() - since.setdefault("" if is_live else name, time.monotonic())
        line = f"Checking {name} ({done + 1} of {total})"
        if line != shown and waited > (1 if is_live else 4):
            text = f"\r{line:<{len(shown)}}" if is_live else f"{line}\n"
            print(text, end="", file=sys.stderr, flush=True)
            shown = line

    try:
        yield watch
    finally:
        if is_live and shown:
            print(f"\r{'':<{len(shown)}}\r", end="", file=sys.stderr, flush=True)


def print_verdict(verdict: Verdict, explain: bool = True) -> None:
    heading = f"{wording.MARKS[verdict.status]} {verdict.id}: {wording.outcome(verdict)}"
    say(heading, _COLOURS.get(verdict.status, "red"), bold=explain and not verdict.passed)
    if explain and not verdict.passed:
        say(wrapped(wording.explanation(verdict), "  ") + "\n")
    elif explain and verdict.message:
        say(wrapped(verdict.message, "  ") + "\n")


def print_found(verdict: Verdict) -> None:
    if verdict.found:
        say(f"A closer look at {verdict.id}:", bold=True)
        say(wrapped(verdict.found, "  ") + "\n")


def print_report(
    report: Report, syllabus: Syllabus, search: Callable[[Verdict], Verdict] | None = None
) -> None:
    """Every verdict, with the reason for each failure. Units not yet begun take one line.

    A `search` takes a moment, so it comes after the verdicts.
    """
    units = wording.progress_by_unit(report, syllabus)
    for progress in units:
        if len(units) > 1 and all(map(wording.is_waiting, progress.verdicts)):
            say(f"○ {progress.unit.name}: {len(progress.verdicts)} todo")
            continue
        for verdict in progress.verdicts:
            begun = verdict.status != "todo" or any(verdict.probes.values())
            print_verdict(verdict, explain=begun or len(report.exercises) == 1)
    for searched in map(search, report.exercises) if search else ():
        print_found(searched)
    print_notes(report)
    say(f"{wording.summary(report)}.", bold=True)


def print_status(report: Report, syllabus: Syllabus, next_step: str) -> None:
    units = wording.progress_by_unit(report, syllabus)
    width = max((len(progress.unit.name) for progress in units), default=0)
    for progress in units:
        total = len(progress.verdicts)
        filled = _BAR * progress.passed // total
        bar = "█" * filled + "·" * (_BAR - filled)
        trouble = [f"{v.id} ({v.status})" for v in progress.left if not wording.is_waiting(v)]
        line = f"{progress.unit.name:<{width}}  {bar} {progress.passed:>2}/{total:<2}"
        bearings = wording.bearings(progress, syllabus) if units[1:] else ""
        notes = filter(None, [", ".join(trouble), bearings and f"[{bearings}]"])
        say("  ".join([line, *notes]).rstrip(), None if progress.left else "green")
    say(f"{wording.summary(report)}. {next_step}", bold=True)


def print_notes(report: Report) -> None:
    for note in (*report.notes, *report.review):
        say(wrapped(f"Note: {note}"), "yellow")
