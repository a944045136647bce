"""The folder that `viva` writes to, and what an earlier run left there."""

import json
from collections.abc import Mapping
from pathlib import Path

from ... import stored
from ...course.assignment import MANIFEST
from ...course.sealed import Sealed
from ...errors import GradkitError
from ..grading.store import file_stem, update
from .pages import keys_page, sheets_page
from .questions import Sheet

FORMAT = 1


class Folder:
    """Making one checks that the place is fit for keys, and writes nothing.

    Attributes:
        sheets: those of earlier runs, by student.
    """

    def __init__(self, path: Path, results: Path, assignment: str) -> None:
        self.path, self.assignment = path, assignment
        self.marks = path / "marks.csv"
        self.all_sheets = path / "print" / "sheets.html"
        self.all_keys = path / "keys" / "print" / "keys.html"
        self._index = path / "keys" / "viva.json"
        if problem := _unfit(path.resolve(), results.resolve()):
            raise GradkitError(f"{path} {problem}. Give --out a new folder that only staff see.")
        self.sheets = self._read()

    def sheet(self, student: str) -> Path:
        return self.path / f"{file_stem(student)}.html"

    def key(self, student: str) -> Path:
        return self.path / "keys" / f"{file_stem(student)}.html"

    def make(self) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise GradkitError(f"Could not make {self.path}: {error.strerror}.") from error

    def write(self, sheets: Mapping[str, Sheet]) -> None:
        """Afterwards these are all the sheets that gradkit has in the folder."""
        for student in self.sheets.keys() - sheets.keys():
            self.sheet(student).unlink(missing_ok=True)
            self.key(student).unlink(missing_ok=True)
        ordered = [sheets[student] for student in sorted(sheets)]
        data = {"assignment": self.assignment, "sheets": [sheet.to_json() for sheet in ordered]}
        update(self._index, json.dumps({"format": FORMAT} | data) + "\n")
        for sheet in ordered:
            update(self.key(sheet.student), keys_page([sheet]))
            update(self.sheet(sheet.student), sheets_page([sheet]))
        update(self.all_keys, keys_page(ordered))
        update(self.all_sheets, sheets_page(ordered))
        self.sheets = dict(sheets)

    def strays(self) -> list[Path]:
        """Pages that could be taken for sheets or keys, and that are none."""
        own = {page(student) for student in self.sheets for page in (self.sheet, self.key)}
        return sorted({*self.path.glob("*.html"), *self.path.glob("keys/*.html")} - own)

    def _read(self) -> dict[str, Sheet]:
        if not self._index.exists():
            others = (p for p in self.path.glob("*") if p != self.marks and p.name[0] != ".")
            if other := min(others, default=None):
                raise GradkitError(
                    f"{self.path} holds other files, such as {other.name}. Give --out a new folder."
                )
            return {}
        with stored.opened(self._index, FORMAT, "Give --out a new folder.") as data:
            earlier, sheets = data["assignment"], list(map(Sheet.from_json, data["sheets"]))
        if earlier != self.assignment:
            raise GradkitError(
                f"{self.path} holds the viva of another assignment. Give each a folder of its own."
            )
        return {sheet.student: sheet for sheet in sheets}


def _unfit(path: Path, results: Path) -> str | None:
    if path.exists() and not path.is_dir():
        return "is a file"
    if results.is_relative_to(path):
        return "holds the results"
    for place in (path, *path.parents):
        if place.name in ("feedback", "results", "raw") and (place.parent / "people.json").exists():
            return "is among the files that `grade` writes"
        is_handed_out = place.name in ("release", "feedback") and Sealed.names(place.parent)
        if is_handed_out or (place / MANIFEST).exists():
            return "is in a folder that students receive"
    return None
