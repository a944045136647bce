"""Telling one submission from many, and whose each is."""

import pytest

from grader.course.assignment import Assignment
from grader.errors import GradkitError
from grader.instructor.intake import discover, unread
from tests.support.answers import STOCK
from tests.support.classroom import FILE, done, manifest, notebook, tarred, under, write, zipped

WORK = {FILE: done()[FILE]}
ZIP, BOOK = zipped(WORK), notebook()
OTHER_BOOK = {"cells": [{"cell_type": "code", "source": "%%exercise exp\n"}]}
CANVAS = {"leeann_11_901_ps1.zip": ZIP, "o_neilbo_LATE_12_902_ps1_2_3_x-1.ipynb": BOOK}
MOODLE = {
    "Ann Lee_11_assignsubmission_file_/ps1.zip": zipped(WORK | manifest("ann")),
    "Zoë Ødegård_12_assignsubmission_file/ps1.ipynb": BOOK,
    "Zoë Ødegård_12_assignsubmission_onlinetext/onlinetext.html": "Sorry",
    "Cy_13_assignsubmission_file_ps1.zip": ZIP,
}
PAIR = under("ann", WORK) | under("bo", WORK)

# The files, the path that is graded, and who is found.
LAYOUTS = {
    "a workspace": (under("ann", WORK | {"old.zip": ZIP, "mine.ipynb": BOOK}), "ann", "ann"),
    "a zip": ({"ann.zip": ZIP}, "ann.zip", "ann"),
    "a manifest": ({"x.zip": zipped(under("a/b", WORK | manifest("007")))}, "x.zip", "007"),
    "a notebook": ({"ann.ipynb": BOOK}, "ann.ipynb", "ann"),
    "a wrapped zip": ({"ann.zip": zipped(under("stuff", WORK))}, "ann.zip", "ann"),
    "a wrapped folder": (under("ann/ps1", WORK) | {"ann/plots/a.png": ""}, "ann", "ann"),
    "only the package": (under("ann", WORK), "ann/autograd", "ann"),
    "one's notebooks": (
        {"ann/01_arithmetic.ipynb": BOOK, "ann/03_x.ipynb": OTHER_BOOK},
        "ann",
        "ann",
    ),
    "one's renamed notebooks": (
        {"ann/sums.ipynb": BOOK, "ann/exps.ipynb": OTHER_BOOK},
        "ann",
        "ann",
    ),
    "one's copies": ({"ann/ps1.ipynb": BOOK, "ann/ps1 (1).ipynb": BOOK}, "ann", "ann"),
    "one's loose files": ({"ann/ops/arithmetic.py": WORK[FILE], "ann/engine.py": ""}, "ann", "ann"),
    "a class of one": (under("in/ann", WORK), "in", "ann"),
    "a zipped class of one": (
        {"submissions.zip": zipped({"ann.zip": ZIP})},
        "submissions.zip",
        "ann",
    ),
    "folders": (under("in", PAIR | {"README.md": "", "roster.csv": ""}), "in", "ann bo"),
    "numbered folders": (under("in/001", WORK) | under("in/002", WORK), "in", "001 002"),
    "a zip of folders": ({"all.zip": zipped(under("ps1", PAIR))}, "all.zip", "ann bo"),
    "notebooks": ({"in/ann.ipynb": BOOK, "in/bo.ipynb": BOOK}, "in", "ann bo"),
    "a cut notebook": ({"in/ann.ipynb": BOOK, "in/bo.ipynb": '{"cel'}, "in", "ann bo"),
    "named notebooks": (
        {"in/ann_01_arithmetic.ipynb": BOOK, "in/bo_01_arithmetic.ipynb": BOOK}
        | {"in/ann_03_elementwise.ipynb": OTHER_BOOK},
        "in",
        "ann bo",
    ),
    "a mixture": ({"in/ann.zip": ZIP, "in/bo.ipynb": BOOK, "in/cy.rar": "x"}, "in", "ann bo cy"),
    "a folder without work": (under("in/ann", WORK) | {"in/bo/a.txt": ""}, "in", "ann bo"),
    "dated names": ({"in/ann_2026_10_01_a.zip": ZIP}, "in", "ann_2026_10_01_a"),
    "like Canvas": ({"in/ann_1_2_a.zip": ZIP, "in/bo_1_2_a.zip": ZIP}, "in", "ann_1_2_a bo_1_2_a"),
    "Canvas": ({"submissions.zip": zipped(CANVAS)}, "submissions.zip", "11 12"),
    "Canvas, unpacked": (under("in", CANVAS), "in", "11 12"),
    "Canvas, anonymous": ({"in/LATE_anon_aB3x9_77_ps1.zip": ZIP}, "in", "aB3x9"),
    "Moodle": ({"ML-PS 1-42.zip": zipped(MOODLE)}, "ML-PS 1-42.zip", "11 12 13"),
    "sections": ({"in/am.zip": zipped(CANVAS)} | under("in/Section 2", PAIR), "in", "11 12 ann bo"),
    "a tar of a class": ({"all.tgz": tarred(PAIR)}, "all.tgz", "ann bo"),
    "known by content": (
        {"in/ann": ZIP, "in/bo.txt": WORK[FILE], "in/cy.tar.xz": tarred(WORK, "xz"), "in/di": BOOK},
        "in",
        "ann bo cy di",
    ),
    "Canvas's entries": ({"in/a_13_link.html": "", "in/b_LATE_14_text.html": ""}, "in", "13 14"),
    "one manifest, two names": (
        {"in/ann.zip": zipped(manifest("ann")), "in/bo.zip": zipped(manifest("ann"))},
        "in",
        "ann bo",
    ),
    "nbgrader": (under("submitted/ann/ps1", WORK | manifest("someone")), "submitted", "ann"),
    "an nbgrader course": (
        under("c/submitted/ann/ps1", WORK) | under("c/release/ps1", WORK),
        "c",
        "ann",
    ),
    "the exchange": (under("in/ann+ps1+2026-10-01 10:00:00.5 UTC+xY", WORK), "in", "ann"),
}


@pytest.mark.parametrize(("files", "path", "students"), LAYOUTS.values(), ids=LAYOUTS)
def test_students_are_found(files, path, students, tmp_path):
    found = discover([write(tmp_path, files) / path], Assignment(STOCK, "ps1"))
    assert [handin.student for handin in found] == students.split()


def test_several_paths_are_several_students(tmp_path):
    files = under("ann/stuff", WORK) | {"bo.ipynb": BOOK, "cy/01_arithmetic.ipynb": BOOK}
    paths = [
        write(tmp_path, files) / name for name in ("ann", "bo.ipynb", "cy/01_arithmetic.ipynb")
    ]
    assert [handin.student for handin in discover(paths * 2, Assignment(STOCK))] == [
        "ann",
        "bo",
        "cy",
    ]


def test_no_submissions_is_an_error(tmp_path):
    with pytest.raises(GradkitError, match="does not exist"):
        discover([tmp_path / "typo"], Assignment(STOCK))
    with pytest.raises(GradkitError, match="is empty"):
        discover([tmp_path], Assignment(STOCK))


def test_every_file_belongs_to_a_hand_in_or_is_listed(tmp_path):
    files = {"all.zip": zipped(under("ps1", PAIR | {"cy.bin": b"\0"}) | {"index.html": ""})}
    files |= under("submitted/di", under("ps1", WORK) | under("ps2", WORK) | {"late.txt": ""})
    paths, ps1 = (
        [write(tmp_path, files) / "all.zip", tmp_path / "submitted"],
        Assignment(STOCK, "ps1"),
    )
    left = unread(paths, discover(paths, ps1), ps1, None)
    assert [path.rpartition("/")[2] for path in left] == ["index.html", "cy.bin", "late.txt"]
