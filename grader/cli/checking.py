"""`gradkit check`, which students run all day, and so must not wait for typer to load."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from ..running.process import Worker

if TYPE_CHECKING:
    from ..course import Syllabus
    from ..judging.results import Report
    from ..running.checker import Checker
    from ..source.work import Work


class _Unusual(Exception):
    """A call that is left to typer, which prints the help and explains mistakes."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _Unusual


def check_quickly(arguments: Sequence[str]) -> int | None:
    """The exit code of a well-formed `check`, or None for any other call."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("command", choices=["check"])
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--workspace", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    try:
        given = parser.parse_intermixed_args(arguments)
    except _Unusual:
        return None
    if given.seed < 0 or arguments[0] != "check":
        return None
    return check_and_print(given.workspace, given.targets, given.seed, given.json)


def check_and_print(
    workspace: Path | None, targets: list[str] | None, seed: int, as_json: bool
) -> int:
    with Worker() as worker:  # It loads NumPy while this process does.
        report, checker, work = _check(workspace, targets, seed, worker, hasty=not as_json)
        if as_json:
            searched = [checker.search(work, verdict, worker) for verdict in report.exercises]
            print(json.dumps(replace(report, exercises=searched).to_json(), indent=2))
        else:
            from .terminal import print_report

            print_report(report, checker.syllabus, lambda v: checker.search(work, v, worker))
    return 0 if report.passed else 1


def run_check(
    workspace: Path | None, targets: list[str] | None, seed: int = 0, hasty: bool = False
) -> tuple["Report", "Syllabus"]:
    with Worker() as worker:
        report, checker, _ = _check(workspace, targets, seed, worker, hasty)
    return report, checker.syllabus


def _check(
    workspace: Path | None, targets: list[str] | None, seed: int, worker: Worker, hasty: bool
) -> tuple["Report", "Checker", "Work"]:
    from ..running.checker import Checker
    from ..student.workspace import Workspace
    from .terminal import progress_line

    found = Workspace.find(workspace)
    checker, work = Checker(found.syllabus, seed=seed, hasty=hasty), found.work()
    with progress_line() as watcher:
        report = checker.check(work, found.select(targets or []), worker, watcher)
    if not report.passed:
        from ..student.following import explained
        from ..student.troubles import note_troubles

        report = explained(report, found, work)
        note_troubles(found, report)
    report.notes[:0] = found.notes()
    return report, checker, work
