"""A release that asks for the history of the answers, from its README to the class report."""

import json
import shutil
import zipfile

import pytest

from grader.student import history
from grader.student.submitting import WITH_HISTORY, submit
from grader.student.workspace import Workspace
from tests.releasing.classroom import grade, right
from tests.support.answers import STOCK, write_sources
from tests.support.releases import release

EARLIER = "def mul(a, b):\n    # my cat walked over the keyboard at midnight and somehow it passed"


def hand_in(course, student, folder):
    """What `submit` said, and the manifest that it packed."""
    workspace = Workspace(shutil.copytree(course / "release" / "ps1", folder / student))
    write_sources(workspace.root, right())
    for name in ("mul", "exp"):
        history.keep(workspace, STOCK.exercise(name), EARLIER, "<b>a cell")
    packed = submit(workspace, student)
    with zipfile.ZipFile(packed.path) as archive:
        archive.extractall(course / "submitted" / student / "ps1")
        return packed.notes, json.loads(archive.read("submission.json"))


def readme(course):
    return (course / "release" / "ps1" / "README.md").read_text(encoding="utf-8")


def test_no_history_is_packed_unless_it_is_asked_for(course, tmp_path):
    notes, manifest = hand_in(course, "ann", tmp_path)
    assert not notes and "history" not in manifest
    assert "history of your answers" not in readme(course)


@pytest.mark.slow
def test_students_are_told_and_staff_see_when_shared_text_appeared(course, prebuilt, tmp_path):
    release(course, amend=True, history=True)
    assert "history of your answers" in readme(course)
    for student in ("ann", "bo"):
        notes, manifest = hand_in(course, student, tmp_path)
        assert notes == [WITH_HISTORY] and "exp" not in manifest["history"]
        assert [version["code"] for version in manifest["history"]["mul"]] == [EARLIER]
    grade(course)
    page = (course / "out" / "report.html").read_text(encoding="utf-8")
    assert page.count("First in their history at version 1 of 1") == 2
    assert manifest["history"]["mul"][0]["time"] in page and "&lt;b&gt;a cell" in page
    assert "Students can edit their history" in page
