"""What a viva needs from the folder that `grade` wrote."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from ...course.assignment import Assignment
from ...errors import GradkitError
from ...files import read_text, write_atomic
from ..batch.settings import Settings
from ..grading.records import Record
from ..grading.register import Entry, read_register
from ..grading.store import Store
from ..lms.tables import label
from ..reports.grades import read_grades, results_folder


class Graded:
    def __init__(self, results: Path) -> None:
        if (folder := results_folder(results)) is None:
            raise GradkitError(
                f"{results} holds no results. Give the --out folder of `gradkit grade`."
            )
        self.store = Store(folder)
        self.names = {grade.student: grade.name for grade in read_grades(folder)}
        self.people = read_register(self.store.people)
        self.settings = Settings.read(self.store.settings)
        if (assignment := self.store.assignment()) is None:
            raise GradkitError(
                f"The results in {folder} are from a gradkit that did not keep the students' "
                "code. Run `gradkit grade` again, into the same folder."
            )
        self.assignment = assignment

    def assignment_for(self, record: Record) -> Assignment:
        """The exercises and the syllabus that this hand-in was graded on."""
        return self.assignment.dealt_to(record.checked.owner)

    @property
    def private(self) -> list[Path]:
        """What student code must not see."""
        return [self.store.folder, *self.settings.files()]

    def record(self, entry: Entry) -> Record | None:
        return self.store.record(entry.handin) if entry.handin else None

    def teams(self) -> list[list[Entry]]:
        """Whoever works alone is a team of one."""
        teams: dict[tuple[str, str], list[Entry]] = {}
        for entry in sorted(self.people.values(), key=lambda entry: entry.student):
            alone = "" if entry.team else entry.handin or entry.student
            teams.setdefault((entry.team, alone), []).append(entry)
        return list(teams.values())

    def select(self, names: Sequence[str]) -> set[str]:
        """The students who have these ids, or everyone if there are none."""
        known = {label(id): entry.student for entry in self.people.values() for id in entry.ids}
        known |= {label(student): student for student in self.people}
        for name in (name for name in names if label(name) not in known):
            close = get_close_matches(label(name), known, n=1)
            advice = f"Did you mean '{known[close[0]]}'?" if close else "Use an id of grades.csv."
            raise GradkitError(f"{self.store.folder} has no student called '{name}'. {advice}")
        return {n if n in self.people else known[label(n)] for n in names} or set(self.people)

    def seed_for(self, student: str, seed: int) -> int:
        return int(sha256(ascii((self._secret, student, seed)).encode()).hexdigest(), 16)

    @cached_property
    def _secret(self) -> str:
        """Students have gradkit too, and without this they could print their own sheets."""
        path = self.store.folder / "raw" / "viva.secret"
        if not path.exists():
            write_atomic(path, secrets.token_hex(16) + "\n")
        return read_text(path).strip()


def work_of(record: Record | None) -> str:
    """A hash of the code that was graded."""
    sources = record.checked.sources if record else None
    return sha256(ascii(sorted((sources or {}).items())).encode()).hexdigest()[:16]
