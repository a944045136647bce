import re

import nbformat
import pytest

from grader.course.sealed import Sealed
from grader.errors import GradkitError
from grader.running.upgrading import check_any_revision
from grader.source.upgrading import patch
from grader.source.work import Work
from tests.releasing.classroom import FULL, NOTEBOOK, grade, right, unbroadcast_forgotten
from tests.support.answers import skeleton_text
from tests.support.mul import MUL
from tests.support.oracle import optional
from tests.support.releases import cells_of, gradebook, release, snapshot

FORWARD = "from_op(a.data * b.data,"


@pytest.mark.slow
def test_an_amendment_keeps_the_seed_the_options_the_grades_and_added_files(graded, prebuilt):
    before, handed_out = Sealed.read(graded, "ps1"), snapshot(graded / "release" / "ps1")
    with gradebook(graded) as book:
        book.find_grade("question-used-twice", "01_arithmetic", "ps1", "ann").manual_score = 2
        book.db.commit()
    (graded / "source" / "ps1" / "handout.txt").write_text("Read this.", encoding="utf-8")
    (graded / "release" / "ps1" / ".git").mkdir()

    release(graded, amend=True, units="00-01", skip="sub", points="div=3")

    after = Sealed.read(graded, "ps1")
    assert (after.key.seed, after.assignment.revision) == (before.key.seed, 2)
    assert before.key.entries.items() <= after.key.entries.items()
    assert (after.assignment.due, after.assignment.question_points) == (before.assignment.due, 2)
    assert {"handout.txt", ".git"} <= snapshot(graded / "release" / "ps1").keys()
    assert snapshot(graded / "keys" / "ps1" / "revisions" / "1" / "release") == handed_out
    with gradebook(graded) as book:
        ann = book.find_submission("ps1", "ann")
        assert (ann.code_score, ann.written_score) == (FULL - 1 + 2, 2)
        assert ann.max_code_score == sum(after.assignment.points.values())
        assert len(ann.notebooks) == 2 and all(notebook.grades for notebook in ann.notebooks)
    assert float(grade(graded)["ann"]["score"]) == FULL - 1 + 2 + 2


@pytest.mark.slow
def test_marks_typed_for_other_points_are_named_and_wait(graded, prebuilt):
    def type_in(**scores):
        with gradebook(graded) as book:
            for cell, score in scores.items():
                name = cell.replace("_", "-")
                book.find_grade(name, "01_arithmetic", "ps1", "bo").manual_score = score
            book.db.commit()

    type_in(test_mul=1, test_div=0, test_sub=1, question_used_twice=2)
    assert grade(graded)["bo"]["status"] == "graded"
    type_in(test_add=0.25)
    said = []
    release(graded, amend=True, say=said.append, points="mul=3,div=3,add=0.5", question_points="4")
    warned = [line.split()[1] for line in said if "typed for it" in line]
    assert sorted(warned) == ["question-used-twice", "test-add", "test-mul"]
    shown = cells_of(graded / "autograded/bo/ps1/01_arithmetic.ipynb")
    cells = ("test-sub", "test-div", "question-used-twice")
    assert [shown[cell].metadata.nbgrader.points for cell in cells] == [1, 3, 4]
    assert any("reload" in line for line in said)
    type_in(test_div=2)
    reason = grade(graded)["bo"]["reason"]
    assert re.findall(r"formgrader, (\S+) was", reason) == ["01-used-twice", "add", "mul"]
    type_in(test_mul=3, test_add=0.5, question_used_twice=4)
    assert grade(graded)["bo"]["status"] == "graded"

    release(graded, amend=True, skip="mul", points="div=3,add=0.5")
    assert grade(graded)["bo"]["status"] == "graded"
    release(graded, amend=True, skip="", points="mul=5,div=3,add=0.5")
    assert "mul was given 3 out of other points" in grade(graded)["bo"]["reason"]


def test_nbgrader_accepts_an_earlier_revisions_notebook(course, prebuilt):
    old = nbformat.read(course / "release" / "ps1" / NOTEBOOK, as_version=4)
    release(course, amend=True, skip="sub", points="div=3")
    url = f"sqlite:///{course / 'gradebook.db'}"
    place = {"nbgrader": {"notebook": "01_arithmetic", "assignment": "ps1", "db_url": url}}
    steps = optional("nbgrader.preprocessors")
    for step in (steps.OverwriteCells(), steps.CheckCellMetadata()):
        step.preprocess(old, place)
    roles = {cell.id: cell.metadata.get("nbgrader") for cell in old.cells}
    assert [roles[f"test-{name}"].points for name in ("sub", "mul", "div")] == [0, 1, 3]


def test_only_a_released_assignment_can_be_amended(course):
    with pytest.raises(GradkitError, match="It has: ps1"):
        release(course, "ps9", amend=True)


def earlier(sources, old, new):
    """Work and given code as they would be had an earlier revision read `new` for `old`."""
    assert old in skeleton_text(MUL.file)
    work = Work(sources | {MUL.file: sources[MUL.file].replace(old, new)})
    return work, {MUL.file: [skeleton_text(MUL.file).replace(old, new), skeleton_text(MUL.file)]}


def test_an_answer_keeps_its_marks_when_its_given_forward_is_mended(checker):
    work, given = earlier(right(), FORWARD, "from_op(a.data * b.data + 1,")
    report = check_any_revision(checker, work, [MUL], given)
    assert report.passed and not report.review
    edited_by_the_student = check_any_revision(checker, work, [MUL], {})
    assert edited_by_the_student.exercises[0].diagnosis == "forward-changed"


def test_a_failure_that_an_amendment_may_have_caused_goes_to_review(checker):
    work, given = earlier(unbroadcast_forgotten(), FORWARD, "from_op(b.data * a.data,")
    report = check_any_revision(checker, work, [MUL], given)
    assert 0 < report.score < 1 and report.review[0].startswith("mul: ")


@pytest.mark.parametrize(
    ("mine", "new", "expected"),
    [
        ("a ANSWER c", "A stub c", "A ANSWER c"),
        ("a ANSWER c", "a b stub c", "a b ANSWER c"),
        ("a b ANSWER c", "a b stub c", "a b ANSWER c"),
        ("mine ANSWER c", "A stub", "mine ANSWER"),
    ],
)
def test_patching_spares_the_students_lines(mine, new, expected):
    texts = (words.replace(" ", "\n") for words in (mine, "a stub c", new))
    assert patch(*texts).split() == expected.split()
