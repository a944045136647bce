"""docs/your-own-syllabus.md from start to finish. Each person has their own environment."""

import json
import os
import re
import shutil
from functools import partial

import pytest

from grader import __version__
from tests.support.classroom import write
from tests.support.installs import (
    install,
    install_for_a_lecturer,
    make_environment,
    read_grades,
    run,
)
from tests.support.releases import type_into
from tests.support.syllabus import (
    EXERCISES,
    HALF_RIGHT_CUBE,
    LESSON,
    NEGATIVE,
    OPS,
    SOLUTIONS,
    UNIT,
    edit,
    lesson,
)

STRIDES_OF = SOLUTIONS[SOLUTIONS.index("def strides_of") :]
TO_GRADE = ["numpy", "scipy", "typer", "rich", "jinja2"]


@pytest.mark.slow
def test_a_new_unit_is_released_solved_amended_and_graded(repository, tmp_path):
    clone, mine = shutil.copytree(repository, tmp_path / "gradkit"), tmp_path / "my course"
    scripts = install_for_a_lecturer(tmp_path / "lecturer", clone)
    lecturer = partial(run, scripts / "gradkit", cwd=mine)
    lecturer("new", mine, cwd=clone)
    write(mine, {OPS: SOLUTIONS, UNIT: EXERCISES, LESSON: lesson("cube", "strides_of")})
    edit(mine / "syllabus.toml", '"03", "example"', '"03", "strides"')
    shutil.rmtree(mine / "units" / "example")
    (mine / "solutions/ops/example.py").unlink()
    assert "Warning" not in lecturer("build")
    assert "survived" not in lecturer("mutate", "strides_of", "--sample", 2)
    lecturer("release", "ps1", "--units", "strides", "--course", "../course")
    assert run("git", "status", "--porcelain", cwd=clone) == ""

    # The student runs the README's commands, and answers in the notebook. This is the one test
    # in which pip installs all of gradkit's dependencies.
    release = tmp_path / "course" / "release" / "ps1"
    work = shutil.copytree(release, tmp_path / "work")
    readme = (work / "README.md").read_text(encoding="utf-8")
    run(scripts / "python", re.search(r"python3 (\S+)", readme)[1], cwd=work)
    theirs = work / ".venv" / scripts.name
    student = partial(run, theirs / "gradkit", cwd=work)
    answers = {"answer_cube": HALF_RIGHT_CUBE, "answer_strides_of": STRIDES_OF}
    cells = {cell: f"%%exercise {cell[7:]}\n{code}" for cell, code in answers.items()}
    type_into(work / "strides.ipynb", **cells)
    run(theirs / "python", "-m", "nbconvert", "--execute", "--inplace", "strides.ipynb", cwd=work)
    assert "2 passed" in run(theirs / "pytest", cwd=work)
    student("submit", "--student", "s1", "--out", tmp_path / "in" / "s1.zip")
    assert "no lessons" not in student("init", ".") and student("init", "../new", code=2) == ""

    # An assistant has stock gradkit and the course folder, and nothing else.
    assistant = make_environment(tmp_path / "assistant", *TO_GRADE)
    install(assistant, "--no-deps", f"git+{repository.as_uri()}")

    def grade():
        terms = ["--course", "course", "--assignment", "ps1", "--out", "marks"]
        run(assistant / "gradkit", "grade", "in", *terms, cwd=tmp_path)
        return read_grades(tmp_path / "marks")["s1"]

    edit(mine / UNIT, "# more probes", NEGATIVE)
    lecturer("build")
    assert grade() == (2, "graded")
    lecturer("release", "ps1", "--amend", "--course", "../course")
    assert grade() == (1.5, "graded")
    student("update", release)
    assert json.loads(student("check", "--json", code=1))["score"] == 1.5

    # After a pull, the next revision needs a newer gradkit, and `update` says how to get it.
    edit(clone / "grader" / "__init__.py", __version__, "9.0.0")
    install(scripts, "--no-deps", "--no-build-isolation", clone)
    lecturer("release", "ps1", "--amend", "--course", "../course")
    said = run(theirs / "gradkit", "update", release, cwd=work, code=2, errors=True)
    assert os.system(re.search(r"(?m)^    (.*)", said)[1]) == 0
    assert "revision 3" in student("update", release)
    assert json.loads(student("check", "--json", code=1))["version"] == "9.0.0"
