import ast
import copy
import csv

import pytest

from grader.errors import GradkitError
from grader.instructor.written.questions import find_questions, read_lessons
from grader.instructor.written.sheets import Mark, Sheet
from grader.source.cells import source_of
from tests.releasing.classroom import EXERCISES, FULL, grade, hand_in, read_csv, right
from tests.support.answers import NOTEBOOKS
from tests.support.cli import gradkit
from tests.support.releases import gradebook

LESSON = read_lessons(NOTEBOOKS)["01_arithmetic"]
FIRST, SECOND = find_questions({"01_arithmetic": LESSON})


def fill(course, question, score, comment="", **dialect):
    """Mark every row, and save as a spreadsheet might."""
    path = course / "marking" / "ps1" / f"{question.id}.csv"
    rows = [row | {"score": score, "comment": comment} for row in read_csv(path)]
    with path.open("w", encoding="cp1252", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_unmarked_replies_hold_a_total_back_and_empty_ones_do_not(graded_once):
    ann, bo = read_csv(graded_once / "out" / "grades.csv")
    assert (ann["status"], bo["status"]) == ("review", "graded")
    assert "not marked yet" in ann["reason"] and float(ann["max_score"]) == FULL + 4
    (row,) = read_csv(graded_once / "marking" / "ps1" / f"{SECOND.id}.csv")
    assert (row["student"], row["answer"]) == ("ann", "'=Add <b>them")
    page = (graded_once / "out" / "feedback" / "ann.html").read_text(encoding="utf-8")
    assert "=Add &lt;b&gt;them" in page


def test_marks_in_the_sheets_join_both_totals(graded):
    fill(graded, FIRST, "1,5", "Très bien", delimiter=";")
    fill(graded, SECOND, "2")
    ann = grade(graded)["ann"]
    assert (float(ann["score"]), ann["status"]) == (FULL + 3.5, "graded")
    with gradebook(graded) as book:
        assert book.find_submission("ps1", "ann").written_score == 3.5
        assert "Très bien" in book.find_comment(FIRST.cell, FIRST.notebook, "ps1", "ann").comment
        book.find_grade(SECOND.cell, SECOND.notebook, "ps1", "ann").manual_score = 1
        book.db.commit()
    assert "another in formgrader" in grade(graded)["ann"]["reason"]


def test_a_changed_reply_is_marked_afresh_and_the_old_mark_is_kept(graded):
    path = fill(graded, FIRST, "2")
    hand_in(graded, "ann", right(), question_bias_gradient="It shrinks.")
    assert FIRST.id in grade(graded)["ann"]["reason"]
    rows = [(row["score"], row["answer"]) for row in read_csv(path)]
    assert rows == [("2", "It grows as $n$."), ("", "It shrinks.")]


@pytest.mark.parametrize(("score", "cause"), [("3", "from 0 to 2"), ("good", "not a number")])
def test_a_bad_score_names_its_line(graded, score, cause):
    fill(graded, FIRST, score)
    with pytest.raises(GradkitError, match=f"line 2: .*{cause}"):
        grade(graded)


def test_a_sheet_keeps_what_was_typed_during_a_run_and_ids_that_lost_their_zeros(tmp_path):
    path = tmp_path / "sheet.csv"
    sheet = Sheet(path, 2)
    sheet.offer("007", 'a "long",\nreply')
    sheet.save()
    sheet = Sheet(path, 2)
    sheet.offer("008", "another")
    typed = path.read_bytes().replace(b"007,,", b"7,1,").replace(b",id", b",id,marker")
    path.write_bytes(typed.rstrip() + b",Lee\r\n")
    sheet.save()
    assert Sheet(path, 2).mark("007", 'a "long",\nreply') == Mark(1)
    assert [row["marker"] for row in read_csv(path)] == ["Lee", ""]


def test_a_reply_is_found_in_added_cells_and_without_metadata():
    notebook = copy.deepcopy(LESSON)
    cells = notebook["cells"]
    at = next(i for i, cell in enumerate(cells) if cell["id"] == FIRST.cell)
    assert (FIRST.reply_in([notebook]), FIRST.reply_in([{"cells": []}])) == ("", None)
    cells[at]["source"] = "One."
    cells[at + 1]["source"] = source_of(cells[at + 1]) + " As an earlier revision put it."
    cells[at + 1]["id"] = "reworded"
    cells.insert(at + 1, {"cell_type": "markdown", "source": "Two."})
    assert (FIRST.reply_in([notebook]), SECOND.reply_in([notebook])) == ("One.\n\nTwo.", "")
    cells[at + 2]["source"] = SECOND.prompt
    bare = {"cells": [{"cell_type": c["cell_type"], "source": c["source"]} for c in cells]}
    assert (FIRST.reply_in([bare]), SECOND.reply_in([bare])) == ("One.\n\nTwo.", "")


def test_answers_export_as_one_file_for_each_student(graded_once, tmp_path):
    command = ("answers", "submitted", "--assignment", "ps1", "--out", tmp_path / "moss")
    assert gradkit(*command, cwd=graded_once).returncode == 0
    files = {p.relative_to(tmp_path / "moss").as_posix(): p for p in tmp_path.rglob("*.*")}
    assert files.keys() == {"code/ann.py", "code/bo.py", "written/ann.txt", "given/given.py"}
    code = files["code/bo.py"].read_text(encoding="utf-8")
    assert "return g * b.data, g * a.data" in code
    assert [node.name for node in ast.parse(code).body] == [e.id for e in EXERCISES]
    assert "is in use" in gradkit(*command, cwd=graded_once).stderr
