"""Submissions to unit 01, and grading them."""

import csv
import io
import json
import tarfile
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from typer.testing import CliRunner

import grader.cli.grading  # noqa: F401 (registers the commands)
from grader.cli.app import app
from grader.course import find_unit
from grader.course.sealed import Sealed
from grader.files import write_files
from grader.source.answers import find_definition
from grader.source.cells import answer_in
from tests.support.answers import NOTEBOOKS, STOCK, skeleton, solved, with_answer

UNIT = find_unit("01")
FILE = "autograd/ops/arithmetic.py"
FULL = len(UNIT.exercises)


@cache
def _done():
    return skeleton(*(exercise.id for exercise in UNIT.exercises))


def done(**answers):
    """The package with unit 01 solved, but for the given answers."""
    sources = solved()
    for name, code in answers.items():
        sources = with_answer(name, code, sources)
    return _done() | ({FILE: sources[FILE]} if answers else {})


def ending_with(text):
    return done() | {FILE: f"{done()[FILE]}\n{text}\n"}


def notebook(sources=None, unit=UNIT):
    """The lesson with each exercise cell as it is in `sources`."""
    sources = sources or done()
    book = json.loads((NOTEBOOKS / unit.notebook).read_text(encoding="utf-8"))
    for cell in book["cells"]:
        if found := answer_in(cell):
            code = find_definition(sources[STOCK.exercise(found[0]).file], found[0])
            cell["source"] = f"%%exercise {found[0]}\n{code}"
    return book


def manifest(student, assignment=None):
    return {"submission.json": {"format": 1, "student": student, "assignment": assignment}}


def team(*students):
    return {"submission.json": {"format": 1, "student": students[0], "students": list(students)}}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def as_bytes(content):
    content = json.dumps(content) if isinstance(content, dict) else content
    return content.encode() if isinstance(content, str) else content


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def tarred(files, compression="gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(as_bytes(content))
            archive.addfile(member, io.BytesIO(as_bytes(content)))
    return buffer.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def command(*arguments):
    """What `gradkit` prints. It runs in this process, so a `GradkitError` comes through."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@dataclass
class Graded:
    out: Path
    printed: str = ""

    @property
    def rows(self):
        with open(self.out / "grades.csv", encoding="utf-8", newline="") as sheet:
            return {row["student"]: row for row in csv.DictReader(sheet)}

    def mark(self, student):
        return float(self.rows[student]["score"]), self.rows[student]["status"]

    def result(self, student):
        return json.loads((self.out / "results" / f"{student}.json").read_text(encoding="utf-8"))

    def lost(self, student):
        verdicts = self.result(student)["exercises"]
        return {v["id"]: v["status"] for v in verdicts if v["status"] != "passed"}

    def page(self, student):
        return (self.out / "feedback" / f"{student}.html").read_text(encoding="utf-8")


def grade(path, out, *options):
    scope = () if {"--assignment", "--units"} & set(options) else ("--units", "01")
    return Graded(out, command("grade", path, "--out", out, "--jobs", 1, *scope, *options))


def seal(course, assignment, key, provided=None):
    """The part of a release that grading needs, without the time that `release` takes."""
    write_files(
        Sealed.folder(course, assignment.name), Sealed(assignment, key, provided or {}).files()
    )
