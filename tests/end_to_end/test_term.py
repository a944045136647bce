"""Two assignments in a row, as docs/instructors.md runs them, in a fresh environment."""

import shutil
from functools import partial

import pytest

from grader.course import find_exercise, select
from grader.source.answers import find_definition, with_definitions
from grader.source.work import Work
from tests.support.answers import ROOT, solved, write_sources
from tests.support.cli import gradkit as gradkit_here
from tests.support.installs import install_for_a_lecturer, read_grades, run
from tests.support.mul import MUL, WRONG

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,ps1 (501),ps2 (502)\r
    Points Possible,,,,,60.00,20.00\r
"One, Student",101,0001,s1,A,{},{}\r
"Two, Student",102,0002,s2,A,{},{}\r
"Three, Student",103,0003,s3,A,,EX\r
"""


def answer(workspace, unit, **instead):
    right = {e: find_definition(solved()[e.file], e.id) for e in select([unit])}
    instead = {find_exercise(name): code for name, code in instead.items()}
    write_sources(workspace, with_definitions(Work.read(workspace).sources, right | instead))


@pytest.mark.slow
def test_two_assignments_with_an_amendment_a_regrade_and_a_canvas_export(repository, tmp_path):
    clone, course = shutil.copytree(repository, tmp_path / "gradkit"), tmp_path / "course"
    scripts = install_for_a_lecturer(tmp_path / "venv", clone)
    gradkit = partial(run, scripts / "gradkit", cwd=tmp_path)
    one, two = tmp_path / "one", tmp_path / "two"
    sheet = tmp_path / "canvas.csv"
    sheet.write_bytes(CANVAS.format("", "", "", "").encode())

    def hand_in(name):
        for workspace, upload in {one: "onestudent_101_9001", two: "twostudent_102_9002"}.items():
            out = tmp_path / f"{name}-download" / f"{upload}_{name}.zip"
            gradkit("submit", "--student", workspace.name, "--out", out, cwd=workspace)

    def grade(name, *options):
        terms = ["--course", course, "--assignment", name, "--roster", sheet]
        return gradkit("grade", f"{name}-download", *terms, "--out", f"{name}-graded", *options)

    # Week 1. Mid-week the given code changes, and only the first student updates.
    gradkit("release", "ps1", "--units", "01", "--course", course, cwd=clone)
    for workspace in (one, two):
        shutil.copytree(course / "release" / "ps1", workspace)
    answer(one, "01")
    answer(two, "01", mul=WRONG)
    source = clone / "solutions" / "ops" / "arithmetic.py"
    source.write_bytes(source.read_bytes().replace(b"Elementwise product", b"The product"))
    gradkit("build", cwd=clone)
    assert "revision 2" in gradkit("release", "ps1", "--amend", "--course", course, cwd=clone)
    gradkit("update", course / "release" / "ps1", cwd=one)
    assert "The product" in (one / MUL.file).read_text(encoding="utf-8")
    hand_in("ps1")
    grade("ps1")
    first = {"101": (6, "graded"), "102": (5.5, "review"), "103": (0, "missing")}
    assert read_grades(tmp_path / "ps1-graded") == first

    # The second student's `mul` fails and was amended, so it is reviewed. Later runs keep that.
    decisions = "student,exercise,score,reason\n102,mul,0.75,Met in office hours\n"
    (tmp_path / "adjustments.csv").write_text(decisions, encoding="utf-8")
    assert "mul" in grade("ps1", "--adjustments", "adjustments.csv", "--student", "102")
    grade("ps1")
    assert read_grades(tmp_path / "ps1-graded") == first | {"102": (5.75, "graded")}

    # Week 3. Unit 01 is provided, so the second student's `mul` holds nothing back.
    gradkit("release", "ps2", "--units", "03", "--provide", "01", "--course", course, cwd=clone)
    for workspace in (one, two):
        gradkit("update", course / "release" / "ps2", cwd=workspace)
        assert (workspace / "01_arithmetic.ipynb").exists()
    assert "return g * b.data, g * a.data" in gradkit("restore", "mul", "--list", cwd=two)
    gradkit("check", "mul", cwd=two)
    answer(one, "03")
    answer(two, "03", exp=find_definition(Work.read(two).sources[find_exercise("exp").file], "exp"))
    hand_in("ps2")
    grade("ps2")

    for name in ("ps1", "ps2"):
        options = ["--template", sheet, "--column", name, "--out", "filled.csv"]
        gradkit("export", f"{name}-graded", "--format", "canvas", *options)
        (tmp_path / "filled.csv").replace(sheet)
    assert sheet.read_bytes().decode() == CANVAS.format("60.00", "20.00", "57.50", "17.50")


@pytest.mark.slow
def test_one_command_grades_a_sample_class(tmp_path):
    options = ["--students", 8, "--no-browser", "--out", tmp_path]
    assert "6 graded, 1 to review, 1 missing" in gradkit_here("sample", *options, cwd=ROOT).stdout
    assert len({score for score, _ in read_grades(tmp_path / "graded").values()}) > 3
    assert "exists already" in gradkit_here("sample", *options, cwd=ROOT).stderr
