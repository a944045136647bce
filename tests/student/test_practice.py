import json

import pytest

from benchmarks.task_answers import right_definition
from grader.course import select
from grader.student import saving
from grader.student.practice import next_task
from grader.student.session import Session
from grader.student.troubles import troubles
from tests.support.answers import skeleton, with_answer, write_sources
from tests.support.cli import gradkit
from tests.support.notebooks import make_workspace

pytestmark = pytest.mark.slow


def test_the_command_gives_a_task_that_is_checked_and_carries_no_marks(tmp_path):
    workspace = make_workspace(tmp_path)
    listed = gradkit("list", cwd=tmp_path).stdout
    assert "practice_1: " in (first := gradkit("practice", "--seed", 3, cwd=tmp_path).stdout)
    (task,) = workspace.practice_tasks()
    saving.save_cell(workspace, workspace.syllabus.exercise(task.name), right_definition(task))
    assert gradkit("practice", "--seed", 3, cwd=tmp_path).stdout[:400] == first[:400]
    assert "practice_2: " in gradkit("practice", cwd=tmp_path).stdout
    report = json.loads(gradkit("check", "practice", "--json", cwd=tmp_path).stdout)
    assert [entry["status"] for entry in report["exercises"]] == ["passed", "todo"]
    assert gradkit("list", cwd=tmp_path).stdout == listed

    (tmp_path / ".gradkit" / "practice.json").write_text("{", encoding="utf-8")
    assert "practice_3: " in gradkit("practice", cwd=tmp_path).stdout
    assert right_definition(task) in workspace.text("autograd/practice.py")


def test_a_mistake_is_remembered_once_it_is_mended_and_steers_practice(tmp_path):
    right = skeleton(*(exercise.id for exercise in select(["01", "exp"])))
    file = "autograd/ops/elementwise.py"
    workspace = make_workspace(tmp_path, right | {file: with_answer("exp", "return g")[file]})
    assert gradkit("check", "exp", cwd=tmp_path).returncode == 1
    assert troubles(workspace) == {"exp": ["g-unchanged"]}
    write_sources(tmp_path, right)
    session = Session(workspace)
    tasks = [next_task(session, seed) for seed in range(8)]
    steered = [p.task for p in tasks if "mistake in your `exp`" in p.note]
    assert len(steered) > 4 and all("np.exp" in task.definition for task in steered)
    assert not any("np.log" in p.task.definition for p in tasks)
