"""What users have stored keeps opening. Never change an archive here: add one for a new format."""

import json
import zipfile
from pathlib import Path

import pytest

from grader.errors import GradkitError
from grader.judging.results import Report
from grader.student import saving
from grader.student.workspace import Workspace
from solutions.robust import load_checkpoint
from tests.support.cli import gradkit
from tests.support.installs import read_grades
from tests.support.mul import MUL


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def stored(request, tmp_path):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def test_a_workspace_with_its_history_and_checkpoint(stored, checker, worker):
    workspace = Workspace.find(stored / "workspace")
    assert (workspace.assignment.name, workspace.recall("hints")) == ("ps1", {"mul": 1})
    assert checker.check(workspace.work(), workspace.select(["mul"]), worker).score == 2
    assert "return g * b.data, g * a.data" in saving.restore(workspace, MUL).code
    assert len(load_checkpoint(stored / "workspace" / "checkpoint.npz").state_dict()) > 0


def test_a_course_a_submission_and_their_results(stored):
    result = json.loads((stored / "graded" / "results" / "s1.json").read_text(encoding="utf-8"))
    assert Report.from_json(result).score == 3
    (stored / "s1.zip").rename(stored / "again.zip")
    terms = ["--course", "course", "--assignment", "ps1", "--out", "graded"]
    assert "--waive power" in gradkit("grade", "again.zip", *terms, cwd=stored).stderr
    assert read_grades(stored / "graded") == {"s1": (3, "graded")}


def test_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "gradkit.json").write_text('{"format": 99}', encoding="utf-8")
    with pytest.raises(GradkitError, match=r"format 99.*Upgrade gradkit"):
        Workspace(tmp_path).select()
