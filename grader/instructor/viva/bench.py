"""Where students' code is run: a worker for each, in the sandbox that grading uses."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...course import Syllabus
from ...course.key import PUBLIC_SEED, AnswerKey
from ...errors import GradkitError
from ...running.forking import ForkServer
from ...running.probing import Prober
from ...running.process import Limits, Worker
from ...running.sandbox import find_sandbox
from ...running.truths import Truths
from ...source.work import Work

_MOST_PROCESSES = 16


class Bench:
    """For one syllabus. Its truths are the public ones, so a key gives no hidden input away."""

    def __init__(self, syllabus: Syllabus, mode: str, hidden: tuple[Path, ...]) -> None:
        self.truths = Truths(syllabus, AnswerKey(), PUBLIC_SEED)
        try:
            self.sandbox = find_sandbox(mode, hidden, syllabus.root)
        except GradkitError as error:
            raise GradkitError(str(error).replace("was graded", "was run")) from None
        forking = self.sandbox.forking
        self._server = ForkServer(forking, syllabus.root) if forking else None

    @contextmanager
    def prober(self, work: Work, syllabus: Syllabus) -> Iterator[Prober]:
        """`syllabus` is its own, with any personal tasks of this work."""
        fork = self._server.fork if self._server else None
        limits = Limits(processes=_MOST_PROCESSES, sandbox=self.sandbox.command, fork=fork)
        with Worker(limits) as worker:
            yield Prober(self.truths.with_tasks_of(syllabus), work, worker, {})

    def close(self) -> None:
        if self._server:
            self._server.close()
