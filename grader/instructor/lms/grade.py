"""One student's mark, as it goes to an LMS or into a term's total."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Grade:
    """A row of `grades.csv`.

    Attributes:
        alias: the id that the student gave in their manifest.
        ids, team, lms: as in `people.json`, where there is one.
    """

    student: str
    score: float
    max_score: float
    status: str
    alias: str = ""
    name: str = ""
    days_late: int = 0
    ids: tuple[str, ...] = ()
    team: str = ""
    lms: str = ""
