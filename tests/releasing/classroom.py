"""Students of ps1, and grading them in this process."""

import base64
import csv
import shutil

from grader.course import select
from grader.course.sealed import Sealed
from grader.instructor.batch.conditions import Conditions
from grader.instructor.batch.run import Batch, Request
from grader.instructor.batch.settings import Settings
from grader.source.answers import find_definition
from tests.support.answers import skeleton, with_answer, write_sources
from tests.support.releases import type_into

NOTEBOOK = "01_arithmetic.ipynb"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M/wHwAEBgIApD5fRAAAAABJRU5ErkJggg=="
)
EXERCISES = select(["01"])
FULL = sum(exercise.points for exercise in EXERCISES)


def right():
    return skeleton(*(exercise.id for exercise in EXERCISES))


def unbroadcast_forgotten():
    """Right but for `mul`, which earns partial credit."""
    file = EXERCISES[0].file
    return right() | {file: with_answer("mul", "return g * b.data, g * a.data")[file]}


def hand_in(course, student, sources=None, **cells):
    """Put a submission in `submitted/`, with answers in its files and text in its cells."""
    folder = course / "submitted" / student / "ps1"
    bulky = shutil.ignore_patterns("*.whl", "*.npz")
    shutil.copytree(course / "release" / "ps1", folder, ignore=bulky, dirs_exist_ok=True)
    write_sources(folder, sources or {})
    type_into(folder / NOTEBOOK, **cells)
    return folder


def in_cells(sources, exercises=EXERCISES):
    return {
        f"answer_{e.id}": f"%%exercise {e.id}\n{find_definition(sources[e.file], e.symbol)}"
        for e in exercises
    }


def grade(course, **settings):
    """The rows of grades.csv, by student."""
    terms, out = Conditions(Sealed.read(course, "ps1"), sandbox="off"), course / "out"
    request = Request(
        [course / "submitted"], out, terms, Settings(**settings), jobs=1, course=course
    )
    list(Batch(request, print).run())
    return {row["student"]: row for row in read_csv(out / "grades.csv")}


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))
