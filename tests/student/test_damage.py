"""A workspace that has been damaged says how to mend it, and the advice works."""

import json
import os

import pytest

from grader.files import write_atomic
from grader.student.updating import update
from tests.student.test_update import make_release
from tests.support.answers import solved, write_sources
from tests.support.cli import gradkit


@pytest.mark.parametrize("text", ["", '{"points": {}}'])
def test_a_damaged_manifest_says_where_a_fresh_one_comes_from(workspace, text):
    manifest = workspace.root / "gradkit.json"
    manifest.write_text(text, encoding="utf-8")
    assert "gradkit init ." in gradkit("check", cwd=workspace.root).stderr
    manifest.unlink()
    gradkit("init", ".", cwd=workspace.root)
    assert gradkit("check", "unbroadcast", cwd=workspace.root).returncode == 0


def test_a_deleted_import_is_spelled_out(workspace):
    file, line = "autograd/ops/basics.py", "import numpy as np"
    write_sources(workspace.root, {file: solved()[file].replace(line, "")})
    told = gradkit("check", "square", cwd=workspace.root).stdout
    assert f"Put `{line}` back at the top of {file}" in " ".join(told.split())


def test_an_update_keeps_the_outputs_that_grading_does_not_read(workspace, tmp_path):
    path = next(path for path in workspace.notebooks() if path.name.startswith("01"))
    book = json.loads(path.read_bytes())
    output = {"output_type": "stream", "name": "stdout", "text": "an hour of training"}
    mine = {"cell_type": "code", "id": "mine", "metadata": {}, "source": "1", "outputs": [output]}
    path.write_text(json.dumps(book | {"cells": [mine]}), encoding="utf-8")
    update(workspace, make_release(tmp_path / "release").root)
    cells = json.loads(path.read_bytes())["cells"]
    assert len(cells) > 1 and mine in cells


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX's")
def test_a_private_file_stays_private_when_it_is_saved(tmp_path):
    path = tmp_path / "answer.py"
    path.write_text("old", encoding="utf-8")
    path.chmod(0o600)
    write_atomic(path, "new")
    assert (path.read_text(encoding="utf-8"), path.stat().st_mode & 0o777) == ("new", 0o600)
