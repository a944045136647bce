"""Bringing a release into a workspace that already holds work."""

import shutil

import nbformat
import pytest

from grader import archives
from grader.course import find_exercise
from grader.course.assignment import FROZEN, MANIFEST, Assignment
from grader.course.freezing import freeze
from grader.errors import GradkitError
from grader.source.answers import find_definition
from grader.source.cells import text_id
from grader.student import history, saving
from grader.student.updating import update, update_from_stock
from tests.support import notebooks
from tests.support.answers import STOCK, skeleton
from tests.support.mul import MUL, RIGHT, WRONG, answering
from tests.support.releases import cells_of, type_into

LESSON = "01_arithmetic.ipynb"


def make_release(folder, revision=2, provided=(), edit=("", "")):
    sources = {file: text.replace(*edit) for file, text in skeleton(*provided).items()}
    release = notebooks.make_workspace(folder, sources)
    asked = {name: 1 for name in ("mul", "div") if name not in provided}
    manifest = Assignment(STOCK, "ps1", revision, asked, provided).to_text()
    (folder / MANIFEST).write_text(manifest, encoding="utf-8")
    given = {file: text.replace(*edit).encode() for file, text in skeleton().items()}
    (folder / FROZEN).write_bytes(archives.pack({**freeze(STOCK), **given}))
    return release


def cell_starting(notebook, start):
    return next(cell for cell in notebook.cells if cell.source.startswith(start))


def test_given_code_is_replaced_and_answers_and_helpers_are_kept(workspace, tmp_path, checker):
    helper = """import math
def back(g, x, y):
    return unbroadcast(g * y.data * math.cos(0), x.shape)
"""
    saving.save_cell(workspace, MUL, helper + answering("return back(g, a, b), back(g, b, a)"))
    release = make_release(tmp_path / "release", edit=("with broadcasting", "now clearer"))
    archive = shutil.make_archive(tmp_path / "ps1", "zip", tmp_path, "release")
    done = update(workspace, tmp_path / archive)
    assert MUL.file in done.changed and LESSON not in done.changed
    assert "with broadcasting" not in workspace.text(MUL.file)
    assert checker.check(workspace.work(), [MUL]).passed
    assert workspace.assignment.revision == 2
    assert update(workspace, release.root).changed == []


def test_an_answer_that_leans_on_its_own_forward_lines_is_kept_whole(workspace, tmp_path, checker):
    code = RIGHT.replace("    def backward", "    saved = b.data\n\n    def backward")
    saving.save_cell(workspace, MUL, code.replace("g * b.data", "g * saved"))
    update(workspace, make_release(tmp_path / "release").root)
    assert checker.check(workspace.work(), [MUL]).passed


@pytest.mark.slow
def test_an_answer_that_leans_on_old_given_code_holds_back_no_other(workspace, tmp_path, checker):
    update(workspace, make_release(tmp_path / "first", revision=1).root)
    div = find_exercise("div")
    saving.save_cell(workspace, MUL, RIGHT)
    saving.save_cell(workspace, div, find_definition(skeleton("div")[div.file], "div"))
    release = make_release(tmp_path / "second", edit=("Elementwise", "Amended")).root
    for path in (release / div.file, release / FROZEN):
        files = archives.unpack(path.read_bytes()) if path.name == FROZEN else {}
        text = files.get(div.file) or path.read_bytes()
        text = text.replace(b"y = a.data /", b"q = a.data /").replace(b"from_op(y,", b"from_op(q,")
        path.write_bytes(archives.pack(files | {div.file: text}) if files else text)
    done = update(workspace, release)
    assert "Amended product" in workspace.text(MUL.file) and "Amended sum" in workspace.text(
        MUL.file
    )
    assert checker.check(workspace.work(), [MUL, div]).passed
    assert [note.split()[:4] for note in done.notes] == [
        ["The", "given", "part", "of"],
        ["Your", "div", "relies", "on"],
    ]


def test_a_provided_solution_is_taken_back_when_it_is_asked_for_again(workspace, tmp_path):
    saving.save_cell(workspace, MUL, WRONG)
    before = workspace.text(MUL.file)
    for revision, provided in enumerate([("mul", "div"), ("mul", "div", "add"), ("add",)], 1):
        release = make_release(tmp_path / str(revision), revision, provided).root
        done = update(workspace, release)
        assert (WRONG in workspace.text(MUL.file)) == ("mul" not in provided)
    assert done.notes == ["No longer provided, and back as you had them: mul, div."]
    assert find_definition(workspace.text(MUL.file), "div") == find_definition(before, "div")
    assert [v.origin for v in history.versions(workspace, find_exercise("div"))] == [
        history.PROVIDED
    ]
    assert [version.code for version in history.own_versions(workspace, MUL)] == [WRONG]
    with pytest.raises(GradkitError, match="no earlier answer"):
        saving.restore(workspace, find_exercise("div"))
    saving.save_cell(workspace, MUL, RIGHT)
    assert update(workspace, release).notes == [] and RIGHT in workspace.text(MUL.file)


def test_what_a_provided_solution_replaces_goes_to_history(workspace, tmp_path, checker):
    path = workspace.root / MUL.file
    path.write_text(workspace.text(MUL.file) + f"\n\n{WRONG}\n", encoding="utf-8")
    update(workspace, make_release(tmp_path / "release", provided=("mul",)).root)
    assert checker.check(workspace.work(), [MUL, find_exercise("unbroadcast")]).passed
    assert [version.code for version in history.versions(workspace, MUL)] == [WRONG]
    saving.restore(workspace, MUL)
    assert find_definition(workspace.text(MUL.file), "mul") == WRONG


def test_lesson_text_is_replaced_and_the_students_cells_are_kept(workspace, tmp_path):
    mine = notebooks.read(workspace, "01")
    cell_starting(mine, "%%exercise mul").source = f"%%exercise mul\n{WRONG}"
    cell_starting(mine, "YOUR ANSWER HERE").source = "It grows with n."
    mine.cells.insert(4, nbformat.v4.new_code_cell("my_notes = 1"))
    nbformat.write(mine, workspace.root / LESSON)
    release = make_release(tmp_path / "release")
    fresh = notebooks.read(release, "01")
    fresh.cells[0].update(source="# A better title", id=text_id("# A better title"))
    nbformat.write(fresh, release.root / LESSON)
    update(workspace, release.root)
    merged = notebooks.read(workspace, "01")
    nbformat.validate(merged)
    expected = ["# A better title", *(cell.source for cell in mine.cells[1:])]
    assert [cell.source for cell in merged.cells] == expected


def test_a_bad_or_older_release_changes_nothing(workspace, tmp_path):
    update(workspace, make_release(tmp_path / "second").root)
    before = workspace.work()
    cut = make_release(tmp_path / "cut", revision=3, edit=("broadcasting", "x"))
    (cut.root / LESSON).write_text('{"cells": [', encoding="utf-8")
    older = make_release(tmp_path / "first", revision=1)
    causes = {cut.root: "not a whole notebook", older.root: "already has", tmp_path / "no": "zip"}
    for release, cause in causes.items():
        with pytest.raises(GradkitError, match=cause):
            update(workspace, release)
    assert (workspace.work(), workspace.assignment.revision) == (before, 2)


def test_comments_between_and_below_the_functions_stay(workspace, tmp_path):
    text = workspace.text(MUL.file).replace("\n\ndef div(", "\n# On div.\n\n\ndef div(")
    (workspace.root / MUL.file).write_text(f"{text}\n# def old(g):\n#     return g\n", "utf-8")
    for revision in (2, 3):
        update(workspace, make_release(tmp_path / str(revision), revision).root)
        merged = workspace.text(MUL.file)
        assert merged.count("# On div.\n\n\ndef div(") == merged.count("# def old(g):\n#  ") == 1


def test_a_moved_lesson_is_updated_where_it_is(workspace, tmp_path):
    (workspace.root / "done").mkdir()
    moved = (workspace.root / LESSON).rename(workspace.root / "done" / LESSON)
    type_into(moved, question_used_twice="Mine.")
    release = make_release(tmp_path / "release").root
    type_into(release / LESSON, setup="# amended")
    update(workspace, release)
    assert {"Mine.", "# amended"} <= {cell.source for cell in cells_of(moved).values()}
    assert not (workspace.root / LESSON).exists()


def test_alone_a_student_gets_the_installed_given_code_and_keeps_their_own(workspace):
    file, new = "autograd/nn/dropout.py", skeleton()["autograd/nn/dropout.py"]
    old = new.replace("    def forward", "    def gone(self):\n        pass\n\n    def forward", 1)
    workspace.record_given(
        {name: text.encode() for name, text in (skeleton() | {file: old}).items()}
    )
    mine = old.replace("    def gone", "    def mine(self):\n        pass\n\n    def gone")
    (workspace.root / file).write_text(mine, encoding="utf-8")
    (workspace.root / "pytest.ini").write_text("[pytest]\n# mine\n", encoding="utf-8")
    (workspace.root / LESSON).unlink()
    done = update_from_stock(workspace)
    assert (done.added, done.changed) == ([LESSON], [file])
    assert "def mine" in workspace.text(file) and "def gone" not in workspace.text(file)
    assert archives.unpack(workspace.given_record.read_bytes())[file].decode() == new


def test_in_a_class_an_update_needs_its_release(workspace, tmp_path):
    update(workspace, make_release(tmp_path / "release").root)
    with pytest.raises(GradkitError, match="gradkit update RELEASE"):
        update_from_stock(workspace)
