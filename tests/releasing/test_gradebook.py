import json
import re
import shutil
import sqlite3
from contextlib import closing

import nbformat
import pytest

from grader.errors import GradkitError
from grader.instructor.gradebook import syncing
from tests.releasing.classroom import EXERCISES, FULL, NOTEBOOK, grade, hand_in, read_csv, right
from tests.support.answers import with_answer
from tests.support.oracle import optional
from tests.support.releases import cells_of, gradebook

LESSON = NOTEBOOK.removesuffix(".ipynb")


def totals(course):
    """Each student's total as `nbgrader export` computes it."""
    with gradebook(course) as book:
        submissions = book.assignment_submissions("ps1")
        return {s.student.id: s.score - s.late_submission_penalty for s in submissions}


def assert_agree(course, rows):
    assert totals(course) == pytest.approx({s: float(row["score"]) for s, row in rows.items()})


def test_scores_and_diagnoses_reach_the_gradebook(graded_once):
    rows = {row["student"]: row for row in read_csv(graded_once / "out" / "grades.csv")}
    assert FULL - 1 < float(rows["bo"]["score"]) < float(rows["ann"]["score"]) == FULL
    assert_agree(graded_once, rows)
    with gradebook(graded_once) as book:
        assert "broadcast" in book.find_comment("answer-mul", LESSON, "ps1", "bo").comment
        assert book.find_submission("ps1", "bo").total_seconds_late == 12 * 3600
        assert book.find_submission("ps1", "ann").needs_manual_grade
        assert not book.find_submission("ps1", "bo").needs_manual_grade


def test_the_autograded_copy_is_valid_and_shows_answers_from_files(graded_once):
    path = graded_once / "autograded" / "ann" / "ps1" / NOTEBOOK
    nbformat.validate(optional("nbgrader.nbgraderformat").read(str(path), as_version=4))
    cells = cells_of(path)
    assert "g * b.data" in cells["answer-mul"].source
    assert cells["question-used-twice"].source == "=Add < b>them"


def test_what_staff_typed_in_formgrader_stays_and_joins_the_total(graded):
    with gradebook(graded) as book:
        book.find_grade("test-mul", LESSON, "ps1", "bo").manual_score = 1
        book.find_grade("test-sub", LESSON, "ps1", "bo").extra_credit = 0.5
        book.find_grade("question-used-twice", LESSON, "ps1", "ann").manual_score = 1.5
        book.find_grade("question-bias-gradient", LESSON, "ps1", "ann").manual_score = 2
        book.find_comment("question-used-twice", LESSON, "ps1", "ann").manual_comment = "Why?"
        book.db.commit()
    rows = grade(graded)
    assert (float(rows["ann"]["score"]), rows["ann"]["status"]) == (FULL + 3.5, "graded")
    assert float(rows["bo"]["score"]) == FULL + 0.5
    assert_agree(graded, rows)
    assert "Why?" in (graded / "out" / "feedback" / "ann.html").read_text(encoding="utf-8")
    with gradebook(graded) as book:
        mark = book.find_grade("test-mul", LESSON, "ps1", "bo")
        assert mark.auto_score < mark.manual_score == 1


def type_marks(course, student, score, *cells):
    with gradebook(course) as book:
        for cell in cells:
            book.find_grade(cell, LESSON, "ps1", student).manual_score = score
        book.db.commit()


def outdated(row):
    return re.findall(r"(\S+) was given \S+ for an earlier", row["reason"])


@pytest.mark.parametrize("is_read_first", [True, False])
def test_a_typed_mark_does_not_pass_silently_to_another_answer(graded, is_read_first):
    type_marks(graded, "bo", 0.5, "test-mul", "test-div", "question-used-twice")
    if is_read_first:
        assert grade(graded)["bo"]["status"] == "graded"
    hand_in(graded, "bo", right(), question_used_twice="They add up.")
    assert outdated(grade(graded)["bo"]) == ["01-used-twice", "mul"]
    shutil.rmtree(graded / "out")
    assert outdated(grade(graded)["bo"]) == ["01-used-twice", "mul"]
    type_marks(graded, "bo", 1, "test-mul")
    (rows := graded / "rows.csv").write_text("student,exercise,score\nbo,review,\n", "utf-8")
    assert grade(graded, adjustments=str(rows))["bo"]["status"] == "graded"
    hand_in(graded, "bo", right(), question_used_twice="They multiply.")
    assert outdated(grade(graded)["bo"]) == ["01-used-twice"]


@pytest.mark.slow
def test_extra_credit_does_not_pass_silently_to_another_answer(graded, capsys):
    with gradebook(graded) as book:
        for cell in ("test-mul", "test-div"):
            book.find_grade(cell, LESSON, "ps1", "bo").extra_credit = 2
        book.db.commit()
    assert grade(graded)["bo"]["status"] == "graded"
    assert "reload" not in capsys.readouterr().out
    hand_in(graded, "bo", right())
    reason = grade(graded)["bo"]["reason"]
    assert re.findall(r"(\S+) was given 2 in extra credit for an earlier", reason) == ["mul"]
    assert "other work of bo." in capsys.readouterr().out


@pytest.mark.slow
def test_a_row_that_loses_to_a_typed_mark_is_named(graded, capsys):
    type_marks(graded, "bo", 0.5, "test-mul", "test-div")
    (rows := graded / "rows.csv").write_text("student,exercise,score\nbo,mul,1\nbo,div,0.5\n")
    assert float(grade(graded, adjustments=str(rows))["bo"]["score"]) == FULL - 1
    assert re.findall(r"`(\w+)` row does not count", capsys.readouterr().out) == ["mul"]


@pytest.mark.slow
def test_a_mended_helper_reopens_the_marks_of_the_answers_that_use_it(graded):
    def submit(factor):
        sources = with_answer("mul", "return k() * unbroadcast(g * b.data, a.shape), 0 * b.data")
        text = sources[EXERCISES[0].file].replace("0 * b.data", "unbroadcast(g * a.data, b.shape)")
        for student in ("ann", "bo"):
            helper = f"\n\ndef k():\n    return {factor}\n"
            hand_in(graded, student, right() | {EXERCISES[0].file: text + helper})
        return grade(graded, adjustments=str(rows))

    (rows := graded / "rows.csv").write_text("student,exercise,score\n", "utf-8")
    submit(2)
    type_marks(graded, "bo", 0.5, "test-mul")
    rows.write_text("student,exercise,score\nann,mul,0.5\n", "utf-8")
    assert not any("earlier" in row["reason"] for row in submit(3).values())
    assert all("earlier" in row["reason"] for row in submit(1).values())
    assert not any("earlier" in row["reason"] for row in grade(graded, waive=["mul"]).values())


@pytest.mark.parametrize("typed, counted", [(-1, 0), (7, 1)])
def test_a_typed_mark_out_of_range_goes_to_review(graded, typed, counted):
    type_marks(graded, "ann", typed, "test-mul")
    row = grade(graded)["ann"]
    assert float(row["score"]) == FULL - 1 + counted
    assert f"mul was given {typed}, which is not from 0 to 1" in row["reason"]


def test_damage_to_the_record_of_typed_marks_stops_the_run(graded):
    (path := graded / "marking/ps1/formgrader.json").write_text('{"format": 1}', "utf-8")
    with pytest.raises(GradkitError, match=r"formgrader.json is damaged.*Or delete it"):
        grade(graded)
    path.unlink()
    assert grade(graded)["bo"]["status"] == "graded"


def test_adjustments_and_penalties_give_the_same_total_in_both(graded):
    path = graded / "adjustments.csv"
    path.write_text("student,exercise,score,reason\nann,div,0.25,x\nann,bonus,3,y\n", "utf-8")
    rows = grade(graded, adjustments=str(path), late_penalty=10)
    assert float(rows["ann"]["score"]) == FULL + 2.25
    assert float(rows["bo"]["penalty"]) > 0
    assert_agree(graded, rows)
    with gradebook(graded) as book:
        shown = book.find_submission("ps1", "bo").score
    preface = cells_of(graded / "autograded/bo/ps1" / NOTEBOOK)["gradkit"].source
    assert f"The total is {rows['bo']['score']} of 10. Formgrader shows {shown:g}," in preface
    assert "1 day late (-0.55)" in preface


def test_a_withdrawn_submission_keeps_no_mark(graded, capsys):
    with gradebook(graded) as book:
        book.find_grade("test-mul", LESSON, "ps1", "bo").manual_score = 1
        book.db.commit()
    grade(graded)
    assert "Formgrader has marks for" not in capsys.readouterr().out
    shutil.move(graded / "submitted/bo", graded / "aside")
    grade(graded)
    assert "Formgrader has marks for bo," in capsys.readouterr().out
    assert totals(graded) == {"ann": FULL, "bo": 0}
    assert "withdrawn" in cells_of(graded / "autograded/bo/ps1" / NOTEBOOK)["gradkit"].source
    shutil.move(graded / "aside", graded / "submitted/bo")
    assert float(grade(graded)["bo"]["score"]) == totals(graded)["bo"] == FULL


def test_a_comment_with_no_score_is_shown_beside_its_exercise(graded):
    with gradebook(graded) as book:
        book.find_comment("answer-div", LESSON, "ps1", "bo").manual_comment = "Neat."
        book.db.commit()
    grade(graded)
    page = (graded / "out/feedback/bo.html").read_text(encoding="utf-8")
    assert "Neat." in page.partition('<details id="div" open>')[2].partition("</details>")[0]


@pytest.mark.parametrize(
    "reply",
    [
        "[x](javascript:alert(5))",
        "[x][1]\n\n[1]: javascript:alert(5)",
        "<javascript:alert(5)>",
        "![x](https://example.org/a.png)",
    ],
)
def test_a_link_in_a_reply_stays_text_in_nbgraders_pages(reply, course):
    render = optional("nbconvert.filters").markdown2html
    hand_in(course, "ann", question_used_twice=reply)
    grade(course)
    shown = cells_of(course / "autograded/ann/ps1" / NOTEBOOK)["question-used-twice"].source
    active = re.compile(r'<img|href="(javascript|#harmful)')
    assert active.search(render(reply)) and not active.search(render(shown))


def test_an_unreadable_submission_is_flagged_and_never_a_plain_zero(graded):
    (graded / "submitted" / "cy" / "ps1").mkdir(parents=True)
    (graded / "submitted" / "cy" / "ps1" / NOTEBOOK).write_text('{"cells": [', encoding="utf-8")
    grade(graded)
    with gradebook(graded) as book:
        notebook = book.find_submission_notebook(LESSON, "ps1", "cy")
        assert notebook.flagged and notebook.needs_manual_grade


def test_without_nbgrader_grading_goes_on_and_says_so(graded, monkeypatch, capsys):
    monkeypatch.setattr(syncing, "find_spec", lambda name: None)
    assert grade(graded)["bo"]["status"] == "graded"
    assert "nbgrader is not installed" in capsys.readouterr().out


def test_a_gradebook_that_refuses_a_write_costs_no_marks(graded, capsys):
    with closing(sqlite3.connect(graded / "gradebook.db")) as db:
        db.execute("CREATE TRIGGER t BEFORE UPDATE ON grade BEGIN SELECT RAISE(ABORT, 'no'); END")
    (graded / "out" / "grades.csv").unlink()
    assert grade(graded).keys() == {"ann", "bo"}
    assert "not in the gradebook yet" in capsys.readouterr().out


def test_a_damaged_gradebook_stops_the_run_since_marks_would_be_missed(graded):
    before = json.loads((graded / "out" / "results" / "bo.json").read_bytes())
    (graded / "gradebook.db").write_bytes(b"junk" * 1000)
    with pytest.raises(GradkitError, match="gradebook"):
        grade(graded, late_penalty=50)
    assert json.loads((graded / "out" / "results" / "bo.json").read_bytes()) == before
