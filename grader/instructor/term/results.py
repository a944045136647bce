"""One assignment's results, as a term needs them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ... import stored
from ...errors import GradkitError
from ...judging.results import FORMAT
from ..batch.settings import Settings
from ..grading.adjustments import BONUS
from ..grading.store import Store
from ..lms.grade import Grade
from ..reports.grades import read_grades, results_folder

_ADVICE = "Run `gradkit grade` again, which writes it."


@dataclass(frozen=True)
class Results:
    """`rate` is the share of a score that each day of lateness cost."""

    name: str
    grades: list[Grade]
    store: Store | None
    rate: float

    @staticmethod
    def read(path: Path) -> Results:
        grades, folder = read_grades(path), results_folder(path)
        if not grades:
            raise GradkitError(f"{path} has no student's mark. Leave it out, or grade it first.")
        if folder is None:
            return Results(path.resolve().stem, grades, None, 0)
        settings = Settings.read((store := Store(folder)).settings)
        name = settings.assignment or folder.resolve().name
        return Results(name, grades, store, (settings.late_penalty or 0) / 100)

    @property
    def max_score(self) -> float:
        return max(grade.max_score for grade in self.grades)

    def scores(self, grade: Grade, budget: int) -> list[float]:
        """The score with no slip day, with one, and so on."""
        if (
            not (self.store and self.rate and budget and grade.days_late)
            or grade.status == "missing"
        ):
            return [grade.score]
        with stored.opened(self.store.result(grade.student), FORMAT, _ADVICE) as data:
            if abs(data["score"] - grade.score) > 1e-5:
                raise ValueError("its score is not the one in grades.csv")
            if not data["penalty"]:
                return [grade.score]
            earned = sum(entry["score"] or 0 for entry in (*data["exercises"], *data["written"]))
            bonus = sum(
                row["score"] or 0 for row in data["adjustments"] if row["exercise"] == BONUS
            )
        late = (grade.days_late - days for days in range(min(grade.days_late, budget) + 1))
        return [max(0, earned * (1 - min(1, self.rate * days)) + bonus) for days in late]
