"""Checking one student after another under the same conditions."""

from dataclasses import replace

from ...course.tasks.owners import with_strangers_noted
from ...running.checker import Checker
from ...running.forking import ForkServer
from ...running.process import Limits
from ...running.sandbox import Sandbox, find_sandbox
from ...running.upgrading import check_any_revision
from ...source.answers import find_definition
from ...source.work import Work
from ..grading.records import Checked
from .conditions import Conditions

_MOST_PROCESSES = 16
_LONGEST_LISTING = 20_000


class SubmissionChecker:
    """Keeps one checker, whose truths are reused. Each student gets a fresh worker.

    `limits` gives those that the conditions and the sandbox leave open. Unless a `sandbox` is
    given, which is for a single submission, workers come from a fork server where they can.
    """

    def __init__(
        self, conditions: Conditions, sandbox: Sandbox | None = None, limits: Limits | None = None
    ) -> None:
        self.conditions = conditions
        self.sandbox = sandbox or find_sandbox(
            conditions.sandbox, conditions.hidden, conditions.syllabus
        )
        self._server = None
        if self.sandbox.forking and not sandbox:
            self._server = ForkServer(self.sandbox.forking, conditions.syllabus)
        limits = replace(
            limits or Limits(),
            seconds=conditions.seconds,
            processes=_MOST_PROCESSES,
            sandbox=self.sandbox.command,
            fork=self._server.fork if self._server else None,
        )
        self.checker = Checker(
            conditions.sealed.assignment.syllabus,
            conditions.sealed.key,
            limits=limits,
            evidence=False,
        )

    def check(self, work: Work) -> Checked:
        sealed = self.conditions.sealed
        work, assignment = sealed.prepare(work), sealed.assignment.dealt_to(work.owner)
        checker, exercises = self.checker.with_tasks_of(assignment.syllabus), assignment.exercises()
        report = check_any_revision(checker, work, exercises, sealed.given)
        report = with_strangers_noted(report, work, assignment.syllabus.tasks)
        code = {}
        for exercise in exercises:
            text = work.sources.get(exercise.file, "")
            if definition := find_definition(text, exercise.symbol):
                code[exercise.id] = (_line_of(definition, text), definition[:_LONGEST_LISTING])
        sources = self.checker.syllabus.skeleton.changed_among(work.sources)
        return Checked(replace(report, seed=0), code, self.sandbox.problem, sources, work.owner)

    def close(self) -> None:
        if self._server:
            self._server.close()


def _line_of(definition: str, text: str) -> int:
    """Where the last copy of a definition starts. A method's is indented in the file."""
    wanted = [line.strip() for line in definition.rstrip().split("\n")]
    lines = [line.strip() for line in text.split("\n")]
    starts = (i for i in reversed(range(len(lines))) if lines[i] == wanted[0])
    return next((i + 1 for i in starts if lines[i : i + len(wanted)] == wanted), 1)
