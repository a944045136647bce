"""Grading one submission on Gradescope. The bundle's `run_autograder` runs this module."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...course.key import AnswerKey
from ...course.sealed import Sealed
from ...course.tasks import PERSONAL
from ...course.tasks.owners import only_for
from ...errors import GradkitError
from ...files import read_text, write_atomic
from ...judging.results import Report, Verdict
from ...running.accidents import OUT_OF_MEMORY, TOO_LARGE
from ...running.process import Limits
from ...running.sandbox import Sandbox, as_another_user, find_sandbox
from ...source.work import Work
from ..batch.conditions import Conditions
from ..batch.submission_checker import SubmissionChecker
from ..grading.records import Checked, open_doubts
from ..intake import one_handin, read_submission
from .budget import Budget
from .bundle import only_assignment

_ONLY_HIDDEN = (
    "This passes `gradkit check`, but not the same checks on other numbers. Look for something "
    "that holds only for the public inputs, and try `gradkit check {id} --seed 1`."
)
_NO_IDS = "submission_metadata.json, which says whose it is, is missing or has no user."
_NO_MESSAGE = "This does not pass, and no time was left to say why. Run `gradkit check {id}`."


def run(bundle: Path, root: Path) -> None:
    budget, results = Budget.from_environment(), root / "results" / "results.json"
    results.parent.mkdir(parents=True, exist_ok=True)
    results.unlink(missing_ok=True)
    sealed = Sealed.read(bundle, only_assignment(bundle))
    sandbox, confinement = _confine(
        sealed.assignment.syllabus.root, bundle / "keys", results.parent
    )
    ids = _ids(root / "submission_metadata.json")
    handin = one_handin(root / "submission", "student")
    submission = read_submission(handin, sealed.assignment, ids=ids)
    report, shown = Checked.nothing(sealed.assignment).report, {}
    if submission.work.sources:
        checker = SubmissionChecker(Conditions(sealed), sandbox, budget.for_marks)
        report = checker.check(submission.work).report
        shown = dict(
            _public_messages(report, submission.work, sealed, sandbox, budget.for_messages)
        )
        if (
            counted := only_for(ids, submission.work.owner, report, _NO_IDS * (not ids))
        ) is not report:
            shown = {
                v.id: shown[v.id] for v in report.exercises if v.id in shown and v.unit != PERSONAL
            }
            report = counted
    doubts = (submission.doubts[name] for _, name in open_doubts(report, submission.doubts))
    review = dict.fromkeys([*submission.review, *doubts, *report.review, *_short_of_memory(report)])
    lines = [*(f"To review: {reason}" for reason in review), *submission.notes, *report.notes]
    if sealed.assignment.has_written_points:
        lines.append("Written answers are marked by staff, and are not in this score.")
    units = _unit_numbers(report)
    data = {
        "score": report.score,
        "execution_time": round(time.monotonic() - budget.started),
        "output": "\n".join([f"{report.score:g} of {report.max_score:g} points.", *lines]),
        "output_format": "text",
        "stdout_visibility": "hidden",
        "extra_data": {"revision": sealed.assignment.revision, "sandbox": confinement},
        "tests": [
            _test(units[v.unit], n, v, shown.get(v.id, v.message))
            for n, v in enumerate(report.exercises, 1)
        ],
    }
    write_atomic(results, json.dumps(data, indent=1) + "\n")


def _ids(metadata: Path) -> list[str]:
    """The student ids and addresses that Gradescope has for whoever handed this in."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        users = json.loads(read_text(metadata))["users"]
        return [str(user[key]) for user in users for key in ("sid", "email") if user.get(key)]
    return []


def _confine(syllabus: Path, *private: Path) -> tuple[Sandbox, str]:
    """Bubblewrap seldom works in a container, but there this runs as root and can change user."""
    sandbox = find_sandbox("auto", tuple(path.resolve() for path in private), syllabus)
    if sandbox.problem is None:
        return sandbox, "bubblewrap"
    if stranger := as_another_user(syllabus):
        for path in private:
            path.chmod(0o700)
        return stranger, "another user"
    print(f"No sandbox: {sandbox.problem}. Student code can read the key.", file=sys.stderr)
    return sandbox, "none"


def _public_messages(
    report: Report, work: Work, sealed: Sealed, sandbox: Sandbox, limits: Limits
) -> Iterator[tuple[str, str]]:
    """A message can quote inputs and true values, so students get those of the public check.

    Otherwise they could read off the key, one resubmission at a time.
    """
    failed = {
        v.id: v.max_score for v in report.exercises if v.status in ("failed", "error", "blocked")
    }
    if not failed:
        return
    public = replace(sealed, assignment=replace(sealed.assignment, points=failed), key=AnswerKey())
    checker = SubmissionChecker(Conditions(public), sandbox, limits)
    for verdict in checker.check(work).report.exercises:
        if verdict.passed or verdict.unsettled:
            message = _ONLY_HIDDEN if verdict.passed else _NO_MESSAGE
            yield verdict.id, message.format(id=verdict.id)
        else:
            yield verdict.id, verdict.message


def _short_of_memory(report: Report) -> Iterator[str]:
    """`gradkit check` allows more memory, so such an answer may have passed there."""
    causes = (OUT_OF_MEMORY.lower(), TOO_LARGE.lower())
    for verdict in report.exercises:
        if any(cause in verdict.message.lower() for cause in causes):
            yield f"{verdict.id}: it needs more memory than the autograder has."


def _unit_numbers(report: Report) -> dict[str, int]:
    """Gradescope sorts by these. A unit keeps its own number where that keeps the order."""
    numbers, last = {}, -1
    for unit in dict.fromkeys(verdict.unit for verdict in report.exercises):
        numbers[unit] = last = max(int(unit) if unit.isdecimal() else 0, last)
    return numbers


def _test(unit: int, number: int, verdict: Verdict, message: str) -> dict[str, Any]:
    return {
        "name": verdict.id,
        "number": f"{unit}.{number}",
        "score": verdict.score,
        "max_score": verdict.max_score,
        "status": "passed" if verdict.passed else "failed",
        "output": message,
        "output_format": "text",
        "visibility": "visible",
    }


if __name__ == "__main__":
    try:
        run(*map(Path, sys.argv[1:]))
    except GradkitError as error:
        sys.exit(f"gradkit: {error}")
