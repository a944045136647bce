"""What users have stored keeps opening. Never change an archive here: add one for a new format.

`release-755e265.tar.xz` was made by that release's own commands: a workspace in which every
exercise is solved, a student's copy of ps1, and a course with two graded assignments. ps1 was
amended after two students had handed in, and ps2 asks for units 04-20. `release-0.2.0.tar.xz` has
the same layout, from a lecturer's own syllabus, with a team and marked sheets.
`release-0.3.0.tar.xz` has the keys and results of a release with known mistakes, and
`additions-0.3.0.zip` its model answers, a history that names cells, and a list of notebooks.
`release-0.3.0-alone.tar.xz` is the record of its given code that a workspace of no class keeps.
`additions-0.4.0.zip` has a pool of personal tasks, a workspace's answers to them, its practice, and
what `grade` and `viva` kept of its submission. It also has what a mark in formgrader was for.
"""

import json
import tarfile
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from grader.course import all_exercises, select
from grader.course.tasks.overlay import with_tasks
from grader.course.tasks.pool import Pool
from grader.course.tasks.stamps import Stamp
from grader.errors import GradkitError
from grader.instructor.gradebook.targets import Targets
from grader.instructor.grading.records import Record
from grader.instructor.intake.manifests import read_claim
from grader.instructor.intake.tree import DiskNode
from grader.instructor.releasing.record import Record as ReleaseRecord
from grader.instructor.viva.folder import Folder
from grader.instructor.written.guides import with_guides
from grader.judging.results import Report
from grader.running.checker import Checker
from grader.source.answers import find_definition, is_answered, with_definitions
from grader.source.questions import find_questions, read_lessons
from grader.source.skeleton import import_folder
from grader.student import history, saving
from grader.student.following import BEHIND, earlier_code
from grader.student.shelf import Shelf
from grader.student.troubles import troubles
from grader.student.workspace import Workspace
from solutions.models import SmallCNN
from solutions.robust import load_checkpoint
from tests.support.answers import NOTEBOOKS, STOCK, solved, write_sources
from tests.support.classroom import Graded, command
from tests.support.cli import gradkit
from tests.support.installs import read_grades
from tests.support.mul import MUL
from tests.support.releases import release

HERE = Path(__file__).parent


@pytest.fixture
def small(tmp_path):
    with zipfile.ZipFile(HERE / "format-1.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path


def unpack(name, folder):
    with tarfile.open(HERE / f"release-{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def marks(results):
    """Each student's total and status, and how each of their exercises and probes came out."""
    graded, fields = Graded(results), ("id", "status", "score", "probes")
    return {
        student: (
            graded.mark(student),
            [[v[f] for f in fields] for v in graded.result(student)["exercises"]],
        )
        for student in graded.rows
    }


def regrade(folder, name):
    terms = ["--course", "course", "--assignment", name, "--out", "again"]
    done = gradkit("grade", f"submissions/{name}", *terms, "--jobs", 1, cwd=folder)
    assert done.returncode == 0, done.stderr
    return marks(folder / "again")


def test_a_workspace_with_its_history(small):
    workspace = Workspace.find(small / "workspace")
    assert (workspace.assignment.name, workspace.recall("hints")) == ("ps1", {"mul": 1})
    assert json.loads(gradkit("check", "mul", "--json", cwd=workspace.root).stdout)["score"] == 2
    assert "return g * b.data, g * a.data" in saving.restore(workspace, MUL).code


def test_a_checkpoints_weights_are_loaded(small):
    path = small / "workspace" / "checkpoint.npz"
    loaded, untrained = load_checkpoint(path).state_dict(), SmallCNN(2).state_dict()
    with np.load(path) as file:
        assert loaded.keys() == set(file) - {"format"}
        for name, array in loaded.items():
            np.testing.assert_array_equal(array, file[name])
            assert not np.array_equal(array, untrained[name])


def test_a_course_a_submission_and_their_results(small):
    result = json.loads((small / "graded" / "results" / "s1.json").read_text(encoding="utf-8"))
    assert Report.from_json(result).score == 3
    (small / "s1.zip").rename(small / "again.zip")
    terms = ["--course", "course", "--assignment", "ps1", "--out", "graded"]
    assert "--waive power" in gradkit("grade", "again.zip", *terms, cwd=small).stderr
    assert read_grades(small / "graded") == {"s1": (3, "graded")}


@pytest.mark.parametrize(
    ("made_by", "name", "wheels"),
    [
        ("755e265", "ps1", True),
        pytest.param("755e265", "ps1", False, marks=pytest.mark.slow),
        pytest.param("755e265", "ps2", True, marks=pytest.mark.slow),
        pytest.param("0.2.0", "ps1", False, marks=pytest.mark.slow),
    ],
)
def test_a_graded_course_regrades_to_the_same_marks(made_by, name, wheels, tmp_path):
    stored = marks(unpack(made_by, tmp_path) / "graded" / name)
    assert len({total for total, _ in stored.values()}) > 1
    for wheel in [] if wheels else list(tmp_path.rglob("*.whl")):
        wheel.unlink()
    assert regrade(tmp_path, name) == stored


@pytest.mark.slow
def test_stored_known_mistakes_are_still_recognised(tmp_path):
    stored = marks(unpack("0.3.0", tmp_path) / "graded" / "ps1")
    assert regrade(tmp_path, "ps1") == stored
    named = [Graded(tmp_path / "again").result(s)["exercises"][3]["mistake"] for s in stored]
    assert named == [None, "mul/operands-swapped", "mul/broadcast-not-undone"]


@pytest.mark.slow
def test_a_format_1_course_is_graded_by_the_probes_in_its_own_wheel(tmp_path):
    """As if it had been released from a fork in which `mul` has one probe fewer."""
    stored = marks(unpack("755e265", tmp_path) / "graded" / "ps1")
    (wheel,) = tmp_path.glob("course/source/ps1/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    unit = "grader/course/units/u01_arithmetic.py"
    files[unit] = files[unit].replace(b'"zeros",', b'"forked",')
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    assert "forked" not in str(stored) and "forked" in str(regrade(tmp_path, "ps1"))


@pytest.mark.parametrize("made_by", ["755e265", "0.2.0"])
def test_stored_results_add_up_to_a_term_without_grading_again(made_by, tmp_path):
    graded = unpack(made_by, tmp_path) / "graded" / "ps1"
    command("term", graded, "--out", tmp_path / "grades.csv")
    assert read_grades(tmp_path) == read_grades(graded)


def test_a_stored_reason_for_review_still_belongs_to_its_exercise(tmp_path):
    report = Record.read(unpack("755e265", tmp_path) / "graded/ps1/raw/s3.json").checked.report
    assert report.about == {report.review[0]: "mul"}


@pytest.mark.slow
def test_a_solved_workspace_is_still_solved(tmp_path):
    workspace = Workspace(unpack("755e265", tmp_path) / "workspace")
    then = json.loads((tmp_path / "workspace.json").read_text(encoding="utf-8"))
    names = [verdict["id"] for verdict in then["exercises"]]
    now = json.loads(gradkit("check", *names, "--json", cwd=workspace.root).stdout)
    assert (now["score"], now["notes"], now["review"]) == (then["max_score"], [], [])
    assert len(history.versions(workspace, MUL)) == 2


@pytest.mark.slow
def test_a_workspace_of_no_class_is_told_of_new_units_and_brings_them_in(tmp_path):
    workspace = Workspace(unpack("755e265", tmp_path) / "workspace")
    root, asked = workspace.root, ["mul", "Conv2d.forward", "MultiheadAttention.forward", "24"]
    (root / MUL.file).write_bytes((root / MUL.file).read_bytes() + b"\n\nMINE = 1\n")

    def check():
        report = json.loads(gradkit("check", *asked, "--json", cwd=root).stdout)
        return [verdict["status"] for verdict in report["exercises"]], report["notes"]

    untouched = ["passed"] * 3 + ["todo"] * 7
    assert check() == (untouched, [BEHIND])
    assert "gradkit update" in gradkit("init", ".", cwd=root).stdout
    assert "updated: autograd/engine.py" in gradkit("update", cwd=root).stdout
    assert check() == (untouched, [])
    sources = workspace.work().sources
    assert "MINE = 1" in sources[MUL.file]
    assert sources["autograd/engine.py"].count("def ") == solved()["autograd/engine.py"].count(
        "def "
    )
    answers = {e: find_definition(solved()[e.file], e.symbol) for e in select(["24"])}
    write_sources(root, with_definitions(sources, answers))
    assert check() == (["passed"] * 10, [])
    assert "updated:" not in gradkit("update", cwd=root).stdout


def test_a_workspaces_record_of_its_given_code_is_read(tmp_path):
    workspace = Workspace(unpack("0.3.0-alone", tmp_path) / "workspace")
    assert workspace.follows_stock
    assert "def einsum(" in earlier_code(workspace)["autograd/ops/contraction.py"]
    workspace.given_record.write_bytes(b"damaged")
    first = earlier_code(workspace)
    assert MUL.file in first and "autograd/ops/contraction.py" not in first


def test_an_answer_can_still_use_every_name_that_its_file_had(tmp_path):
    then = import_folder(unpack("755e265", tmp_path) / "workspace" / "autograd")
    files = {e.file for e in all_exercises() if (tmp_path / "workspace" / e.file).exists()}
    assert len(files) > 30
    for file in files:
        module = file.removeprefix("autograd").removesuffix(".py").replace("/", ".")
        old, new = (vars(import_module(module, name)) for name in (then.__name__, "solutions"))
        assert old.keys() - new.keys() <= {"__annotations__"}, file


@pytest.mark.slow
def test_a_format_1_course_is_amended_and_its_student_follows(tmp_path):
    stored = marks(unpack("755e265", tmp_path) / "graded" / "ps1")
    student = Workspace(tmp_path / "student")
    assert gradkit("check", cwd=student.root).returncode == 0
    release(tmp_path / "course", amend=True, units="01", points="mul=2")
    assert gradkit("update", tmp_path / "course/release/ps1", cwd=student.root).returncode == 0
    assert student.assignment.revision == 3 and len(list(student.root.glob("*.whl"))) == 1
    assert gradkit("check", "00-03", cwd=student.root).returncode == 0
    assert "The two shares" in (student.root / "01_arithmetic.ipynb").read_text(encoding="utf-8")
    assert regrade(tmp_path, "ps1")["s1"][0] == (7.5, "graded") != stored["s1"][0]


def test_a_students_copy_of_format_2(tmp_path):
    student = Workspace(unpack("0.2.0", tmp_path) / "student")
    assert gradkit("check", cwd=student.root).returncode == 0
    assert len(history.versions(student, student.syllabus.exercise("lorentzian"))) == 1


def test_model_answers_the_cells_in_a_history_and_a_submissions_notebooks(tmp_path):
    with zipfile.ZipFile(HERE / "additions-0.3.0.zip") as archive:
        archive.extractall(tmp_path)
    questions = find_questions({"01_arithmetic": read_lessons(NOTEBOOKS)["01_arithmetic"]})
    assert all("### Marking" in q.guide for q in with_guides(questions, tmp_path / "keys"))
    assert ReleaseRecord.read(tmp_path / "keys" / "release.json").options.answers is False
    assert history.versions(Workspace(tmp_path), MUL)[-1].cell == "01_arithmetic.ipynb#answer-mul"
    claim = read_claim(DiskNode(str(tmp_path / "submission.json")))
    assert claim.notebooks == ("done/01_arithmetic.ipynb", "01_arithmetic.ipynb")


def test_personal_tasks_practice_history_and_a_viva(tmp_path, worker):
    with zipfile.ZipFile(HERE / "additions-0.4.0.zip") as archive:
        archive.extractall(tmp_path)
    pool, workspace = Pool.read(tmp_path / "keys" / "tasks.json"), Workspace(tmp_path / "s1042")
    work = workspace.work()
    stamp = Stamp.find(work.sources["autograd/personal.py"])
    syllabus = with_tasks(STOCK, (*pool.deal(stamp.students, 4), *workspace.practice_tasks()))
    report = Checker(syllabus).check(work, syllabus.select(["personal", "practice"]), worker)
    assert [verdict.status for verdict in report.exercises] == ["passed"] * 4 + ["failed"]
    assert list(troubles(workspace)) == ["practice_1"]

    untouched = Shelf(workspace, Stamp(("s1024",), "ps1")).text_of(Path("personal.py"))
    theirs = with_tasks(STOCK, pool.deal(("s1024",), 4)).select(["personal"])
    assert not any(is_answered(untouched, exercise) for exercise in theirs)

    record = Record.read(tmp_path / "raw" / "s1042.json")
    assert record.checked.owner == "s1042" and "autograd/personal.py" in record.checked.sources
    assert record.history == read_claim(DiskNode(str(tmp_path / "submission.json"))).history
    assert record.history["personal_1"][-1]["origin"] == "written by a cell"
    sheet = Folder(tmp_path / "viva", tmp_path / "results", "ps1").sheets["s1042"]
    assert len(sheet.questions) == len(sheet.keys) == 3


def test_what_a_mark_in_formgrader_was_for(tmp_path):
    with zipfile.ZipFile(HERE / "additions-0.4.0.zip") as archive:
        archive.extractall(tmp_path)
    targets, cell = Targets(tmp_path, "ps1"), "01_arithmetic/test-mul"
    targets.take_in({"ann": {cell: (0.5, 4)}})
    typed_earlier = targets.of("ann", cell, "unknown")
    targets.take_in({"ann": {cell: (1, 4)}})
    typed_now = targets.of("ann", cell, "unknown")
    assert (typed_earlier.points, typed_now.points) == (1, 4)
    assert len({typed_earlier.work, typed_now.work, "unknown"}) == 3


def test_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "gradkit.json").write_text('{"format": 99}', encoding="utf-8")
    with pytest.raises(GradkitError, match=r"format 99.*Upgrade gradkit"):
        Workspace(tmp_path).select()
