import json
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest

from grader.course.sealed import Sealed
from grader.errors import GradkitError
from grader.instructor.bundling import gradescope
from grader.instructor.bundling.bundle import make_bundle
from grader.instructor.releasing.leaks import find_leaks
from grader.judging.codec import decode
from grader.running.sandbox import as_another_user, find_sandbox
from tests.releasing.classroom import EXERCISES, FULL, right
from tests.support.answers import CLONE, ROOT, with_answer, write_sources


@pytest.fixture
def root(released):
    """Open to all users, as /autograder is and pytest's own folders are not."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        shutil.unpack_archive(make_bundle(released, None, root), root / "source")
        (root / "submission").mkdir()
        yield root


def autograde(root, sources):
    write_sources(root / "submission", sources)
    gradescope.run(root / "source", root)
    return json.loads((root / "results" / "results.json").read_bytes())


def answering(name, code):
    return right() | {EXERCISES[0].file: with_answer(name, code)[EXERCISES[0].file]}


def test_the_zip_has_gradescopes_layout_and_no_solution(released, tmp_path):
    path = make_bundle(released, "ps1", tmp_path / "out.zip")
    with zipfile.ZipFile(path) as archive:
        for name in ("setup.sh", "run_autograder"):
            assert archive.getinfo(name).external_attr >> 16 & 0o111
        assert "numpy" in (requirements := archive.read("requirements.txt").decode())
        assert "jupyterlab" not in requirements and "nbgrader" not in requirements
    leaks = find_leaks({"z.zip": path.read_bytes()}, CLONE, Sealed.read(released, "ps1"))
    assert {leak.split()[0] for leak in leaks} == {"z.zip/keys/ps1/key.json"}
    assert not any("solution" in leak for leak in leaks)


def test_a_bundle_is_never_written_where_students_look(course):
    with pytest.raises(GradkitError, match="Students receive"):
        make_bundle(course, "ps1", course / "release" / "ps1")
    with pytest.raises(GradkitError, match="has no assignment"):
        make_bundle(course / "release", None, course)


def test_results_follow_gradescopes_format_and_quote_nothing_hidden(root):
    results = autograde(root, answering("unbroadcast", "raise ValueError(float(g.flat[0]))"))
    assert results["score"] == sum(test["score"] for test in results["tests"]) < FULL
    assert sum(test["max_score"] for test in results["tests"]) == FULL
    for test in results["tests"]:
        assert test.keys() >= {"name", "number", "output", "output_format", "visibility"}
        assert test["status"] in ("passed", "failed")
    hidden = decode(Sealed.read(root / "source", "ps1").key.entries["unbroadcast/plain"])[0]
    shown = next(test["output"] for test in results["tests"] if test["name"] == "unbroadcast")
    assert "ValueError" in shown and str(float(hidden.args[0].flat[0])) not in json.dumps(results)


def test_an_empty_submission_is_told_why_it_scores_nothing(root):
    results = autograde(root, {})
    assert results["score"] == 0 and "holds no files" in results["output"]


@pytest.mark.parametrize("confinement", ["bubblewrap", "another user"])
def test_student_code_can_neither_read_the_key_nor_write_the_results(
    root, confinement, monkeypatch
):
    works = {
        "bubblewrap": not find_sandbox("auto", (), ROOT).problem,
        "another user": as_another_user(ROOT),
    }
    if not works[confinement]:
        pytest.skip(f"{confinement} is not to be had here")
    if confinement == "another user":
        monkeypatch.setattr(gradescope, "find_sandbox", lambda _, *rest: find_sandbox("off", *rest))
    names = ("source/keys/ps1/key.json", "results", "source/README.md")
    key, results, readme = (str(root / name) for name in names)
    seen = f"os.access({key!r}, os.R_OK), os.access({results!r}, os.W_OK)"
    code = f"import os\nraise ValueError([{seen}, os.access({readme!r}, os.R_OK)])"
    outcome = autograde(root, answering("mul", code))
    assert outcome["extra_data"]["sandbox"] == confinement
    assert f"[False, False, {confinement == 'another user'}]" in json.dumps(outcome)
