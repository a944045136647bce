"""The student's commands, run as a student runs them."""

import json
import threading
import zipfile

import nbformat
import pytest

from grader.course import all_exercises, all_units
from grader.student import lab, saving, watching
from tests.support import notebooks
from tests.support.answers import skeleton, write_sources
from tests.support.cli import gradkit, python
from tests.support.mul import MUL, RIGHT, WRONG, answering


def test_init_makes_a_workspace_and_never_overwrites(tmp_path):
    assert gradkit("init", "ws", cwd=tmp_path).returncode == 0
    root = tmp_path / "ws"
    assert {path.name for path in root.glob("*.ipynb")} == {u.notebook for u in all_units()}
    assert (root / ".gitignore").exists()
    (root / MUL.file).write_text("mine", encoding="utf-8")
    (root / "01_arithmetic.ipynb").unlink()
    assert "1 files added" in gradkit("init", "ws", cwd=tmp_path).stdout
    assert (root / MUL.file).read_text(encoding="utf-8") == "mine"


def test_the_loop_from_wrong_to_right(workspace):
    inside = workspace.root / "autograd" / "ops"
    saving.save_cell(workspace, MUL, WRONG)
    wrong = gradkit("check", "mul", "--json", cwd=inside)
    (verdict,) = json.loads(wrong.stdout)["exercises"]
    assert wrong.returncode == 1
    assert (verdict["status"], verdict["diagnosis"]) == ("failed", "shape")
    assert "def backward" in workspace.text(verdict["file"]).split("\n")[verdict["line"] - 1]
    assert verdict["message"].split("\n")[0] in gradkit("check", "mul", cwd=inside).stdout
    tests = python("-m", "pytest", "-k", "[mul] or [unbroadcast] or [add]", cwd=workspace.root)
    assert "2 failed, 1 passed" in tests.stdout and verdict["message"] in tests.stdout
    saving.save_cell(workspace, MUL, RIGHT)
    assert gradkit("check", "mul", "--seed", 7, cwd=inside).returncode == 0
    assert "Next: square" in gradkit("status", "00-01", cwd=inside).stdout
    assert "Restored version 1" in gradkit("restore", "mul", cwd=inside).stdout


def test_hints_come_one_at_a_time(workspace):
    first, second = (gradkit("hint", "mul", cwd=workspace.root).stdout for _ in range(2))
    assert MUL.hints.nudge in first and MUL.hints.shapes not in first
    assert MUL.hints.shapes in second and MUL.hints.derivation not in second


def test_list_needs_no_workspace(tmp_path):
    listed = json.loads(gradkit("list", "--json", cwd=tmp_path).stdout)
    assert len(listed["exercises"]) == len(all_exercises())
    assert {
        "id": "mul",
        "unit": "01",
        "kind": "backward",
        "points": 1,
        "extra": False,
        "needs": ["unbroadcast"],
        "file": "autograd/ops/arithmetic.py",
        "symbol": "mul",
    } in listed["exercises"]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["check", "mull"], "Did you mean 'mul'?"),
        (["check", "01_aritmetic"], "Did you mean '01_arithmetic'?"),
        (["check", "--seed", "-1"], "seed"),
        (["check", "02-01"], "Did you mean 01-02?"),
        (["check", "--workspace", ".."], "gradkit init"),
        (["hint", "mul", "--level", "4"], "1, 2 and 3"),
        (["submit", "--student", "s1", "--out", "01_arithmetic.ipynb"], "is a zip"),
        (["init", "gradkit.json"], "is a file"),
    ],
)
def test_a_bad_call_says_what_to_do(workspace, arguments, advice):
    result = gradkit(*arguments, cwd=workspace.root)
    assert result.returncode == 2
    assert advice in result.stderr and "Traceback" not in result.stderr


def test_check_imports_nothing_heavy(workspace):
    imported = python("-X", "importtime", "-m", "grader", "check", "mul", cwd=workspace.root).stderr
    names = {line.rpartition("|")[2].strip() for line in imported.splitlines()}
    assert "numpy" in names
    assert not names & {"matplotlib", "scipy", "nbformat", "IPython", "jinja2", "rich", "typer"}


def test_submit_packs_the_work_and_warns_of_a_cell_never_run(workspace, tmp_path):
    saving.save_cell(workspace, MUL, WRONG)
    notebook = notebooks.read(workspace, "01")
    cell = next(cell for cell in notebook.cells if cell.source.startswith("%%exercise mul"))
    cell.source = f"%%exercise mul\n{RIGHT}"
    nbformat.write(notebook, workspace.root / "01_arithmetic.ipynb")
    (workspace.root / "autograd" / "mine.py").write_text("HELPER = 1", encoding="utf-8")
    arguments = ["--workspace", workspace.root, "--student", "007", "--out", "out.zip"]
    result = gradkit("submit", *arguments, cwd=tmp_path)
    assert (
        result.returncode == 0 and "The mul cell in 01_arithmetic.ipynb has edits" in result.stdout
    )
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert json.loads(archive.read("submission.json"))["student"] == "007"
        assert WRONG in archive.read(MUL.file).decode()
        assert {"autograd/mine.py", "01_arithmetic.ipynb"} <= set(archive.namelist())


def test_watch_checks_again_on_save(workspace):
    stop = threading.Event()
    reports = watching.watch(workspace, ["mul"], stop)
    assert next(reports).exercises[0].status == "todo"
    saving.save_cell(workspace, MUL, answering("return g, g"))
    assert next(reports).exercises[0].status == "failed"
    stop.set()
    assert next(reports, None) is None


def test_start_finds_the_first_unfinished_unit(workspace):
    assert lab.first_unfinished(workspace).id == "00"
    write_sources(workspace.root, skeleton("square", "numerical_gradient", "unbroadcast"))
    assert lab.first_unfinished(workspace).id == "01"
