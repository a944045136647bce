"""One run of `gradkit viva`, from graded results to printed pages."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ...errors import GradkitError
from ...running.sandbox import unconfined_warning
from ...source.work import Work
from ..grading.records import Record
from ..grading.register import Entry
from . import marks
from .bench import Bench
from .folder import Folder
from .graded import Graded, work_of
from .questions import Offer, Sheet
from .setting import Setter, answers_of


class Viva:
    """Making one validates every input. Only `run` writes anything.

    Attributes:
        made: the sheets that this run set, by student.
        without: for each student who gets no sheet, why.
        replaced: the students whose sheet from an earlier run had other questions.
        removed: those whose earlier sheet is gone, since it was not about their graded work.
    """

    def __init__(
        self,
        results: Path,
        out: Path,
        only: Sequence[str],
        seed: int,
        sandbox: str,
        warn: Callable[[str], None],
    ) -> None:
        self.graded = Graded(results)
        self.students = self.graded.select(only)
        self.assignment = self.graded.assignment.name or ""
        self.folder = Folder(out, self.graded.store.folder, self.assignment)
        self.seed, self.sandbox, self.warn = seed, sandbox, warn
        self.made: dict[str, Sheet] = {}
        self.without: dict[str, str] = {}
        self.replaced: list[str] = []
        self.removed: list[str] = []
        self._bench: Bench | None = None

    @property
    def adjustments(self) -> list[Path]:
        """The files that `grade` last used, and this viva's own."""
        used = self.graded.settings.files("adjustments")
        return list(dict.fromkeys([*used, self.folder.marks.resolve()]))

    def run(self) -> Iterator[str]:
        """Each student is yielded once done. The folder changes only at the end."""
        self.folder.make()  # The sandbox can hide only what is there.
        try:
            for team in self.graded.teams():
                yield from self._set_team(team)
        finally:
            if self._bench:
                self._bench.close()
        self._publish()

    def _set_team(self, team: list[Entry]) -> Iterator[str]:
        """A member's questions avoid those of the members before, whether or not they are asked."""
        taken: list[Offer] = []
        while team and team[-1].student not in self.students:
            team = team[:-1]
        for entry in team:
            record = self.graded.record(entry)
            offers = self._offers(entry, record, taken) if record else []
            taken += offers
            if entry.student not in self.students:
                continue
            if offers:
                self.made[entry.student] = Sheet(
                    student=entry.student,
                    name=self.graded.names.get(entry.student, ""),
                    assignment=self.assignment,
                    seed=self.seed,
                    work=work_of(record),
                    questions=[offer.question for offer in offers],
                    keys=[offer.key for offer in offers],
                )
            else:
                self.without[entry.student] = _why_not(entry, record)
            yield entry.student

    def _offers(self, entry: Entry, record: Record, taken: Sequence[Offer]) -> list[Offer]:
        if not record.checked.sources:
            return []
        assignment = self.graded.assignment_for(record)
        self._bench = self._bench or self._new_bench()
        with self._bench.prober(Work(record.checked.sources), assignment.syllabus) as prober:
            answers = answers_of(prober, assignment.exercises(), record.checked.report.exercises)
            return Setter(answers, self.graded.seed_for(entry.student, self.seed), taken).choose()

    def _new_bench(self) -> Bench:
        hidden = tuple(path.resolve() for path in (*self.graded.private, self.folder.path))
        bench = Bench(self.graded.assignment.syllabus, self.sandbox, hidden)
        if bench.sandbox.problem:
            for line in unconfined_warning(bench.sandbox.problem).split("\n"):
                self.warn(line)
        return bench

    def _publish(self) -> None:
        before = self.folder.sheets
        kept = {s: old for s, old in before.items() if s not in self.students and self._holds(old)}
        sheets = kept | self.made
        self.removed = sorted(before.keys() - sheets.keys())
        both = sorted(before.keys() & self.made.keys())
        self.replaced = [s for s in both if before[s].stamp != self.made[s].stamp]
        self.folder.write(sheets)
        if not self.folder.marks.exists():
            marks.write_template(self.folder.marks, sorted(sheets), self.assignment)
        elif new := sorted(sheets.keys() - before.keys()):
            try:
                marks.add_rows(self.folder.marks, new, self.assignment)
            except GradkitError as error:
                self.warn(f"{error} It is left as it is, so add rows for: {', '.join(new)}.")

    def _holds(self, sheet: Sheet) -> bool:
        entry = self.graded.people.get(sheet.student)
        return entry is not None and work_of(self.graded.record(entry)) == sheet.work


def _why_not(entry: Entry, record: Record | None) -> str:
    if entry.handin is None or (record and record.absent):
        return "nothing was handed in"
    if record is None:
        return "the record of their work is missing or damaged: run `gradkit grade` again"
    if record.checked.sources is None:
        if record.checked.code:
            return "an older gradkit graded it, and kept no code: run `gradkit grade` again"
        return "their submission could not be checked: see report.html"
    if all(verdict.status == "todo" for verdict in record.checked.report.exercises):
        return "they answered no exercise"
    return "none of their answers runs far enough to ask about: see their feedback page"
