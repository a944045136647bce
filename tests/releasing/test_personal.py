"""Personal tasks, from the release through a student's desk to every way of grading."""

import json
import re
import shutil

import nbformat
import pytest

from benchmarks.task_answers import right_definition
from grader.course.sealed import Sealed
from grader.course.tasks.task import module_text
from grader.errors import GradkitError
from grader.instructor.bundling import gradescope
from grader.instructor.personal import proving
from grader.instructor.personal.rules import read_rules
from grader.instructor.releasing.leaks import _texts
from grader.instructor.releasing.options import Options
from grader.instructor.viva.run import Viva
from grader.running.checker import Checker
from grader.student import history, saving, submitting, updating
from grader.student.cell_rule import CellRule
from grader.student.frontend import Origin
from grader.student.personal import deal
from grader.student.session import Session
from grader.student.workspace import Workspace
from tests.releasing.classroom import grade, read_csv
from tests.support.answers import ROOT, write_sources
from tests.support.classroom import write, zipped
from tests.support.notebooks import Kernel
from tests.support.releases import cells_of, gradebook, release, run, snapshot, type_into

pytestmark = pytest.mark.slow

FILE, NOTEBOOK = "autograd/personal.py", "personal.ipynb"
TEAM = {"format": 1, "student": "gus", "students": ["gus", "bo"], "assignment": "ps1"}
OPTIONS = {"units": "01", "personal": 2, "team_size": 2, "points": "01=0,personal_2=2"}


@pytest.fixture(scope="module", autouse=True)
def small_pools(released):
    (wheel,) = (released / "source" / "ps1").glob("*.whl")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(proving, "_MOST_FORMS", 3)
        patch.setattr(proving, "_FEWEST_FORMS", 3)
        built = (wheel.name, wheel.read_bytes())
        patch.setattr("grader.instructor.releasing.handout.build_wheel", lambda clone: built)
        yield


@pytest.fixture(scope="module")
def made(small_pools, tmp_path_factory):
    release(course := tmp_path_factory.mktemp("personal") / "course", **OPTIONS)
    return course


@pytest.fixture
def course(made, tmp_path):
    return shutil.copytree(made, tmp_path / "course")


def desk(course, folder, *students, solve=True):
    workspace = Workspace(shutil.copytree(course / "release" / "ps1", folder))
    if students:
        deal(workspace, students, print)
    for task in workspace.syllabus.tasks if solve else ():
        saving.save_cell(workspace, workspace.syllabus.exercise(task.name), right_definition(task))
    return workspace


def statuses(workspace):
    report = Checker(workspace.syllabus).check(workspace.work(), workspace.select(["personal"]))
    return [verdict.status for verdict in report.exercises]


def add_note(path, text):
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_markdown_cell(text))
    nbformat.write(notebook, path)


def tasks_of(course, student):
    return Sealed.read(course, "ps1").assignment.dealt_to(student).syllabus.tasks


def file_of(course, stamped, answered=None):
    answers = [right_definition(task) for task in tasks_of(course, answered or stamped)]
    return module_text("personal", answers, tasks_of(course, stamped)[0].stamp)


def test_a_release_holds_no_rule_and_its_tasks_fail_as_handed_out(course, tmp_path):
    files = {name: data for name, data in snapshot(course / "release").items() if data}
    rules = [rule for rule in read_rules(ROOT).values() if len(rule) > 30]
    everything = "\n".join(text for _, text in _texts(files))
    assert not any(rule in everything for rule in rules) and "to_mend" in everything
    assert "gradkit personal --student" in files["ps1/README.md"].decode()
    workspace = desk(course, tmp_path / "ann")
    assert statuses(workspace) == ["todo", "todo"]
    assert "not fetched" in " ".join(submitting.submit(workspace, "ann").warnings)
    deal(workspace, ["ann"], print)
    assert statuses(workspace) == ["todo", "failed"]
    assert "def personal_2" in cells_of(workspace.root / NOTEBOOK)["answer-personal_2"].source
    nbformat.validate(nbformat.read(workspace.root / NOTEBOOK, 4))


def test_a_mistyped_id_and_a_lost_stamp_lose_nothing(course, tmp_path):
    workspace = desk(course, tmp_path / "ann", "anm")
    type_into(workspace.root / NOTEBOOK, answer_personal_1="%%exercise personal_1\n# A draft.")
    first = {name: (workspace.root / name).read_bytes() for name in (FILE, NOTEBOOK)}
    assert "whom you have not named" in " ".join(submitting.submit(workspace, "ann").warnings)
    old = right_definition(workspace.syllabus.tasks[0])

    assert "are kept in" in deal(workspace, ["ann"], print).notes[0]
    exercise = workspace.syllabus.exercise("personal_1")
    assert statuses(workspace) == ["todo", "failed"] and not history.versions(workspace, exercise)
    assert not submitting.submit(workspace, "ann").warnings
    with pytest.raises(GradkitError, match="holds a task of 'anm'"):
        saving.save_cell(workspace, exercise, old)

    for _ in range(2):
        deal(workspace, ["anm"], print)
        assert {name: (workspace.root / name).read_bytes() for name in first} == first
    assert history.versions(workspace, exercise)
    bare = {FILE: re.sub(r".*# Made for.*\n", "", first[FILE].decode())}
    write_sources(workspace.root, bare)
    assert statuses(workspace) == ["passed", "passed"]
    deal(workspace, ["ann", "bo"], print)
    deal(workspace, ["anm"], print)
    assert statuses(workspace) == ["passed", "passed"]

    write_sources(workspace.root, bare)
    shutil.rmtree(workspace.root / ".gradkit" / "personal")
    (workspace.root / ".gradkit" / "personal.json").unlink()
    for typed, problem in [("ann", "has lost the comment"), ("anm,bo", "is not one id")]:
        with pytest.raises(GradkitError, match=problem):
            deal(workspace, [typed], print)
    deal(workspace, ["anm"], print)
    assert statuses(workspace) == ["passed", "passed"]


def test_tasks_survive_amendments_and_the_next_assignment(course, tmp_path):
    workspace, before = desk(course, tmp_path / "ann", "ann"), tasks_of(course, "ann")
    release(course, amend=True, personal=3, units="01,03")
    assert tasks_of(course, "ann")[:2] == before
    updating.update(workspace, course / "release" / "ps1")
    assert statuses(workspace) == ["passed", "passed", "todo"]
    assert "from_op" in cells_of(workspace.root / NOTEBOOK)["answer-personal_3"].source

    release(course, "ps2", units="03", personal=2)
    assert "are kept in" in " ".join(updating.update(workspace, course / "release" / "ps2").notes)
    assert statuses(workspace) == ["todo", "failed"] and workspace.stamp.assignment == "ps2"
    updating.update(workspace, course / "release" / "ps1")
    assert statuses(workspace) == ["passed", "passed", "todo"]


def test_a_team_is_asked_again_and_gets_its_answers_back(course, tmp_path):
    workspace = desk(course, tmp_path / "ann", "ann", "bo")
    answered, notebook = (workspace.root / FILE).read_bytes(), workspace.root / NOTEBOOK
    add_note(notebook, "Ours.")
    type_into(notebook, answer_personal_2=(draft := "%%exercise personal_2\n# Not run yet."))
    release(course, "ps2", units="03", personal=2, team_size=2)
    notes = " ".join(updating.update(workspace, course / "release" / "ps2").notes)
    assert "are kept in" in notes and statuses(workspace) == ["todo", "todo"]
    deal(workspace, ["ann", "cy"], print)
    assert statuses(workspace) == ["todo", "failed"]
    updating.update(workspace, course / "release" / "ps1")
    add_note(notebook, "Later.")
    assert "The notebook that you had" in deal(workspace, ["bo", "ann"]).notes[-1]
    for _ in range(2):
        deal(workspace, ["bo", "ann"], print)
        texts = [cell.source for cell in nbformat.read(notebook, 4).cells]
        assert [texts.count(text) for text in ("Ours.", "Later.", draft)] == [1, 1, 1]
    assert (workspace.root / FILE).read_bytes() == answered
    assert statuses(workspace) == ["passed", "passed"]
    assert "any one of its members" in " ".join(deal(workspace, ["al", "ann"], print).notes)


def test_an_old_tab_that_is_saved_over_the_notebook_goes_to_its_own_shelf(course, tmp_path):
    workspace = desk(course, tmp_path / "ann", "anm")
    tab = (notebook := workspace.root / NOTEBOOK).read_bytes()
    add_note(notebook, "Of the first set.")
    deal(workspace, ["ann"], print)
    right = notebook.read_bytes()
    notebook.write_bytes(tab)
    add_note(notebook, "Typed in the old tab.")
    assert "is a task of 'anm'" in " ".join(submitting.submit(workspace, "ann").warnings)
    assert "had cells for the tasks of 'anm'" in deal(workspace, ["ann"], print).notes[0]
    assert notebook.read_bytes() == right
    deal(workspace, ["anm"], print)
    assert all(note in notebook.read_bytes() for note in (b"in the old tab", b"Of the first set"))
    (workspace.root / FILE).unlink()
    old, kept = deal(workspace, ["anm"], print).notes
    assert "without any later answer" in old and "gradkit restore personal_1" in kept
    assert not deal(workspace, ["anm"], print).notes


def test_the_notebook_that_an_old_tab_replaced_comes_back(course, tmp_path):
    workspace = desk(course, tmp_path / "ann", "ann", solve=False)
    add_note(notebook := workspace.root / NOTEBOOK, "Mine.")
    deal(workspace, ["anm"], print)
    tab = notebook.read_bytes()
    deal(workspace, ["ann"], print)
    for _ in range(2):
        notebook.write_bytes(tab)
        assert "without any later edit" in deal(workspace, ["ann"], print).notes[-1]
        assert b"Mine." in notebook.read_bytes() and b"Mine." not in tab


def test_notes_from_before_the_first_fetch_are_kept(course, tmp_path):
    workspace = desk(course, tmp_path / "ann", solve=False)
    text = workspace.text(FILE).replace("    raise Not", "    # Inside.\n    raise Not", 1)
    write_sources(workspace.root, {FILE: f"{text}\n# At the end.\n"})
    (note,) = deal(workspace, ["ann"], print).notes
    assert "# At the end." in workspace.text(FILE)
    assert "# Inside." in (workspace.root / note.split("`")[1]).read_text("utf-8")
    assert not deal(workspace, ["ann"], print).notes
    assert not deal(desk(course, tmp_path / "bo", solve=False), ["bo"], print).notes


def test_an_answered_cell_names_the_present_team(course, tmp_path):
    workspace = desk(course, tmp_path / "ann", "ann", "ed", solve=False)
    source = cells_of(notebook := workspace.root / NOTEBOOK)["answer-personal_1"].source
    type_into(notebook, answer_personal_1=f"{source}\n# A draft.")
    deal(workspace, ["ann"], print)
    after = cells_of(notebook)["answer-personal_1"].source
    assert '"ed"' in source and '"ed"' not in after and "# A draft." in after


def test_a_partners_mark_for_other_work_sends_the_whole_team_to_review(course):
    def hand_in(student, text):
        write_sources(course / "submitted" / student / "ps1", {FILE: text})

    hand_in("gus", file_of(course, "gus"))
    hand_in("bo", file_of(course, "bo"))
    grade(course)
    with gradebook(course) as book:
        book.find_grade("test-personal_1", "personal", "ps1", "bo").manual_score = 0.5
        book.db.commit()
    assert {row["status"] for row in grade(course).values()} == {"graded"}
    shutil.rmtree(course / "submitted" / "bo")
    write(course / "submitted/gus/ps1", {"submission.json": json.dumps(TEAM)})
    rows = grade(course)
    assert "under bo, personal_1 was given 0.5 for an earlier" in rows["gus"]["reason"]
    assert {row["status"] for row in rows.values()} == {"review"}


def test_a_notebook_stays_with_the_tasks_that_its_cells_hold(course, tmp_path):
    workspace = desk(course, tmp_path / "ann", "ann")
    add_note(notebook := workspace.root / NOTEBOOK, "Mine.")
    mine = notebook.read_bytes()
    deal(workspace, ["bo"])  # As from a cell, which leaves the notebook as it is.
    deal(workspace, ["ann"], print)
    assert notebook.read_bytes() == mine


def test_taking_tasks_out_takes_their_prices_too():
    options = Options(points="20,personal_2=2,personal=3,mul=2", personal=2)
    assert options.amended_by(Options(personal=1)).points == "20,personal=3,mul=2"
    assert options.amended_by(Options(personal=0)).points == "20,mul=2"


def test_only_a_students_own_tasks_earn_marks(course, tmp_path):
    def hand_in(student, text=None, **cells):
        folder = course / "submitted" / student / "ps1"
        write_sources(folder, {FILE: text} if text else {})
        if cells:
            folder.mkdir(parents=True, exist_ok=True)
            type_into(shutil.copy(course / "release" / "ps1" / NOTEBOOK, folder), **cells)

    def in_cells(student):
        tasks = tasks_of(course, student)
        return {f"answer_{t.name}": f"%%exercise {t.name}\n{right_definition(t)}" for t in tasks}

    def without_stamps(text):
        return re.sub(r".*# Made for.*\n", "", text)

    untouched = Sealed.read(course, "ps1").assignment.dealt_to("unrun").syllabus.skeleton.text(FILE)
    hand_in("ann", file_of(course, "ann"))
    hand_in("4711", without_stamps(file_of(course, "bo")))
    hand_in("cells", **in_cells("cells"))
    hand_in("unrun", untouched, **in_cells("unrun"))
    hand_in("mate1", file_of(course, "mate2"))
    hand_in("whole", file_of(course, "ann"))
    hand_in("ops", file_of(course, "ops", "ann"))
    hand_in("bare", without_stamps(file_of(course, "ann")))
    mine, theirs = (
        right_definition(tasks_of(course, id)[0]).split("def backward") for id in ("rule", "ann")
    )
    hand_in("rule", module_text("personal", [f"{mine[0]}def backward{theirs[1]}"]))
    hand_in("typo", file_of(course, "tpyo"))
    hand_in("idle", answer_personal_1="%%exercise personal_1 --load\npass")
    ids = [path.name for path in (course / "submitted").iterdir()]
    rows = "".join(f"{id},{'bo@example.edu' * (id == '4711')}\n" for id in [*ids, "mate2"])
    tables = {"roster": f"student,email\n{rows}", "groups": "student,group\nmate1,g\nmate2,g\n"}
    write_sources(tmp_path, tables)

    rows = grade(course, **{name: str(tmp_path / name) for name in tables})
    marks = {student: (float(row["score"]), row["status"]) for student, row in rows.items()}
    assert marks == (
        dict.fromkeys(["ann", "4711", "cells", "unrun", "mate1", "mate2"], (3, "graded"))
        | dict.fromkeys(["whole", "ops", "bare", "rule", "typo"], (0, "review"))
        | {"idle": (0, marks["idle"][1])}
    )
    assert ["classmate's" in rows[id]["reason"] for id in ("whole", "typo")] == [True, False]
    assert "2 would pass" in rows["typo"]["reason"] and "made for 'ann'" in rows["ops"]["reason"]
    with gradebook(course) as book:
        assert [book.find_submission("ps1", id).score for id in ("ann", "whole")] == [3, 0]

    viva = Viva(course / "out", tmp_path / "viva", ["ann"], 0, "off", print)
    assert list(viva.run()) == ["ann"] and len(viva.made["ann"].questions) == 3
    assert {question.exercise for question in viva.made["ann"].questions} == {
        "personal_1",
        "personal_2",
    }

    files = {"one": "typo,accept,,A slip\nwhole,review,,Copied", "two": "typo,bonus,1,Viva"}
    write_sources(tmp_path, {k: f"student,exercise,score,reason\n{v}\n" for k, v in files.items()})
    release(course, amend=True, points="01=0,personal=5")
    rows = grade(course, adjustments=[str(tmp_path / name) for name in files])
    assert [(rows[s]["score"], rows[s]["status"]) for s in ("ann", "typo", "whole")] == [
        ("10", "graded"), ("11", "graded"), ("0", "graded"),
    ]  # fmt: skip

    release(course, amend=True, personal=3)
    assert (grade(course)["typo"]["score"], grade(course)["typo"]["status"]) == ("11", "graded")
    results = json.loads((course / "out" / "results" / "ann.json").read_bytes())
    assert results["exercises"][-1]["status"] == "todo"
    hand_in("typo", file_of(course, "ann"))
    row = grade(course)["typo"]
    assert (row["score"], row["status"]) == ("1", "review") and "for another id" in row["reason"]
    write_sources(tmp_path, {"two": "student,exercise,score\nann,personal_4,1\n"})
    with pytest.raises(GradkitError, match="If an amendment took it out"):
        grade(course)


def test_a_partner_whom_only_a_manifest_names_lends_no_tasks(course, tmp_path):
    upload = zipped({FILE: file_of(course, "bo"), "submission.json": json.dumps(TEAM)})
    write(course / "submitted", {"gus_17_900_ps1.zip": upload})
    assert (grade(course)["17"]["score"], grade(course)["17"]["status"]) == ("0", "review")
    write(tmp_path, {"roster": "student,email\n17,gus@example.edu\n12,bo@example.edu\n"})
    rows = grade(course, roster=str(tmp_path / "roster"))
    assert [(row["score"], row["status"]) for row in rows.values()] == [("3", "graded")] * 2


@pytest.mark.parametrize(
    ("users", "score"),
    [([{"email": "ann@example.edu"}], 3), ([{"sid": "9"}, {"sid": "ann"}], 3), ([{"sid": "9"}], 0)],
)
def test_gradescope_goes_by_its_own_record(course, tmp_path, monkeypatch, users, score):
    monkeypatch.setattr(gradescope, "as_another_user", lambda syllabus: None)
    files = {"submission_metadata.json": json.dumps({"users": users})}
    write_sources(tmp_path, files | {f"submission/{FILE}": file_of(course, "ann")})
    gradescope.run(course, tmp_path)
    results = json.loads((tmp_path / "results" / "results.json").read_bytes())
    assert results["score"] == score and ("To review" in results["output"]) == (not score)


def test_both_graders_believe_a_team_unless_its_members_differ(course):
    """The copier names ann as a partner, which gives them her tasks. cy hands in nothing."""
    teams = {"ann": ["ann"], "copier": ["copier", "ann"], "di": ["di", "cy"]}
    for student, team in teams.items():
        desk(course, course / "submitted" / student / "ps1", *team)
    run("python", "-m", "nbgrader", "autograde", "ps1", "--notebook=personal", cwd=course)
    run("python", "-m", "nbgrader", "export", cwd=course)
    scores = {row["student_id"]: float(row["score"]) for row in read_csv(course / "grades.csv")}
    assert scores == {"ann": 3, "copier": 0, "di": 3}
    with gradebook(course) as book:
        found = [book.find_submission_notebook("personal", "ps1", id) for id in teams]
        assert [n.flagged for n in found] == [n.needs_manual_grade for n in found] == [0, 1, 0]
    marks = {id: (row["score"], row["status"]) for id, row in grade(course).items()}
    assert marks == dict.fromkeys(["ann", "cy", "di"], ("3", "graded")) | {
        "copier": ("0", "review")
    }


def test_a_notebook_alone_gets_solves_and_practises(course, tmp_path):
    workspace = desk(course, tmp_path / "ann")
    cells, tasks = cells_of(workspace.root / NOTEBOOK), tasks_of(course, "ann")
    with Kernel(workspace.root) as kernel:
        kernel.run(cells["setup"].source)
        assert "follow from your student id" in kernel.run('debug("personal_1")')
        assert "is a unit" in kernel.run('hint("personal")')
        assert "between the brackets" in kernel.run("personal()")
        assert "follow from your student id" in kernel.run(cells["answer-personal_2"].source)
        assert "has the tasks of 'ann'" in kernel.run('personal("ann")')
        assert r"\begin{aligned}" in kernel.run('show_task("personal_2")')
        kernel.run(cells["answer-personal_2"].source)
        loaded = kernel.reply["payload"][0]["text"]
        assert "still has the mistake" in kernel.run(loaded)
        assert "✓" in kernel.run(f"%%exercise personal_2\n{right_definition(tasks[1])}")
        assert "Your answer is in" in kernel.run(loaded)  # An old copy of the cell undoes nothing.
        assert kernel.run('score("personal_2")') == "2.0"
        assert "'ann' and 'bo'" in kernel.run('personal("bo", "ann")')
        assert "keep your team's" in kernel.run('personal("bo")')
        assert "true" in kernel.run('debug("personal_2")')

        assert "practice_1" in kernel.run("practice(5)")
        assert "Not written yet" in kernel.run(kernel.reply["payload"][0]["text"])
        (task,) = workspace.practice_tasks()
        assert "✓" in kernel.run(f"%%exercise practice_1\n{right_definition(task)}")
    assert "practice_1" not in [exercise.id for exercise in workspace.select()]


def test_units_with_no_arithmetic_are_refused(tmp_path):
    with pytest.raises(GradkitError, match="rules of arithmetic"):
        release(tmp_path / "course", units="00", personal=1)
    assert not (tmp_path / "course").exists()


def test_a_load_keeps_a_cell_with_the_tasks_that_it_was_for(course, tmp_path):
    def load(cell):
        workspace = Workspace(tmp_path / "desk")
        exercise = workspace.syllabus.exercise("personal_1")
        code = CellRule(Session(workspace)).load(exercise, cell, Origin(NOTEBOOK, "", ""))
        return code, [version.code for version in history.versions(workspace, exercise)]

    desk(course, tmp_path / "desk", "anm", solve=False)
    stub, _ = load("")
    deal(Workspace(tmp_path / "desk"), ["ann"], print)
    assert load(stub)[1] == load(noted := f"{stub}\n# The slope is 1 / s.")[1] == []
    deal(Workspace(tmp_path / "desk"), ["anm"], print)
    assert load(stub) == (stub, [noted])
