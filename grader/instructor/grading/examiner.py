"""Checking one student after another under the same terms."""

from dataclasses import replace

from ...checking.answers import find_definition
from ...checking.checker import Checker
from ...checking.process import Limits
from ...checking.revisions import check_any_revision
from ...checking.work import Work
from .records import Checked
from .sandbox import Sandbox, find_sandbox
from .terms import Terms

_MOST_PROCESSES = 16
_LONGEST_LISTING = 20_000


class Examiner:
    """Keeps one checker, whose truths are reused. Each student gets a fresh worker."""

    def __init__(self, terms: Terms, sandbox: Sandbox | None = None) -> None:
        self.terms = terms
        self.sandbox = sandbox or find_sandbox(terms.sandbox, terms.hidden)
        limits = Limits(terms.seconds, processes=_MOST_PROCESSES, sandbox=self.sandbox.command)
        self.checker = Checker(terms.sealed.key, limits=limits)
        self.exercises = terms.sealed.assignment.exercises()

    def examine(self, work: Work) -> Checked:
        work = self.terms.sealed.prepare(work)
        report = check_any_revision(self.checker, work, self.exercises, self.terms.sealed.given)
        verdicts = [replace(verdict, evidence=None) for verdict in report.exercises]
        code = {}
        for exercise in self.exercises:
            text = work.sources.get(exercise.file, "")
            if definition := find_definition(text, exercise.symbol):
                code[exercise.id] = (_line_of(definition, text), definition[:_LONGEST_LISTING])
        return Checked(replace(report, seed=0, exercises=verdicts), code, self.sandbox.problem)


def _line_of(definition: str, text: str) -> int:
    """Where the last copy of a definition starts. A method's is indented in the file."""
    wanted = [line.strip() for line in definition.rstrip().split("\n")]
    lines = [line.strip() for line in text.split("\n")]
    starts = (i for i in reversed(range(len(lines))) if lines[i] == wanted[0])
    return next((i + 1 for i in starts if lines[i : i + len(wanted)] == wanted), 1)
