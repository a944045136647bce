import io
import json
import shutil
import zipfile
from datetime import datetime

import pytest

from grader import archives
from grader.course import all_exercises, find_exercise, select
from grader.course.key import AnswerKey
from grader.course.sealed import Sealed
from grader.errors import GradkitError
from grader.instructor.releasing.leaks import find_leaks
from grader.instructor.releasing.options import spoiled
from grader.source.answers import find_definition, is_answered
from grader.source.work import Work
from tests.support.answers import CLONE, ROOT, skeleton, with_answer
from tests.support.oracle import optional
from tests.support.releases import cells_of, gradebook, release, run, snapshot

NOTEBOOK = "01_arithmetic.ipynb"
TEMPLATE = tuple(f"grader/template/{name}" for name in ("units", "autograd", "notebooks", "format"))


def test_the_students_copy_has_named_stubs_and_nothing_hidden(released):
    copy = released / "release" / "ps1"
    assert snapshot(copy) == snapshot(released / "source" / "ps1")
    assert [path.name for path in copy.glob("*.ipynb")] == [NOTEBOOK]
    answer = cells_of(copy / NOTEBOOK)["answer-mul"].source
    assert answer.startswith("%%exercise mul\n")
    assert 'NotImplementedError("mul backward")' in answer
    seed = str(Sealed.read(released, "ps1").key.seed).encode()
    assert not any(seed in content for content in snapshot(copy).values() if content)
    with zipfile.ZipFile(next(copy.glob("*.whl"))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {
            "grader",
            "gradkit",
        }
        assert not [name for name in wheel.namelist() if name.startswith(TEMPLATE)]
    frozen = archives.unpack((copy / "gradkit.syllabus").read_bytes())
    assert {name.split("/")[1] for name in frozen if name.startswith("units/")} == {"01_arithmetic"}
    for exercise in all_exercises():
        assert not is_answered(frozen[exercise.file].decode(), exercise)
        assert not is_answered((copy / exercise.file).read_text(encoding="utf-8"), exercise)


def test_the_gradebook_knows_the_points_and_the_due_date(released):
    with gradebook(released) as book:
        entry = book.find_assignment("ps1")
        assert entry.max_code_score == sum(exercise.points for exercise in select(["01"]))
        assert entry.max_written_score == 4
        assert entry.duedate == datetime(2099, 3, 1, 22)


def test_a_second_assignment_with_provided_and_skipped_exercises(course, prebuilt):
    first = snapshot(course / "release" / "ps1")
    release(course, "ps 2", units="01", skip="unbroadcast,div", provide="unbroadcast", points="10")
    assert snapshot(course / "release" / "ps1") == first
    copy, sealed = course / "release" / "ps 2", Sealed.read(course, "ps 2")
    assert sealed.key.seed != Sealed.read(course, "ps1").key.seed
    assert spoiled(course, sealed.assignment) == ["ps1"]
    work = Work.read(copy)
    assert [e.id for e in all_exercises() if is_answered(work.sources[e.file], e)] == [
        "unbroadcast"
    ]
    cells = cells_of(copy / NOTEBOOK)
    assert not {"answer-unbroadcast", "test-unbroadcast", "test-div"} & cells.keys()
    assert "nbgrader" not in cells["answer-div"].metadata
    with gradebook(course) as book:
        assert book.find_assignment("ps 2").max_score == pytest.approx(10)
    broken = Work(with_answer("unbroadcast", "return None"))
    file = find_exercise("unbroadcast").file
    assert sealed.prepare(broken).sources[file].count("return None") == 0


@pytest.mark.parametrize("name", ["ps1", "PS1"])
def test_an_existing_assignment_is_never_overwritten(course, name):
    before = snapshot(course)
    with pytest.raises(GradkitError, match="--amend"):
        release(course, name, units="01")
    assert snapshot(course) == before


def test_a_failure_while_writing_undoes_everything(course, prebuilt):
    (course / "gradebook.db").write_bytes(b"not a database" * 100)
    (course / "nbgrader_config.py").write_text("c = get_config()\n", encoding="utf-8")
    before = snapshot(course)
    with pytest.raises(GradkitError, match="gradebook"):
        release(course, amend=True, points="50")
    assert snapshot(course) == before


def test_leaks_are_found_in_files_notebooks_and_archives(released):
    sealed = Sealed.read(released, "ps1")
    code = find_definition(skeleton("div")[find_exercise("div").file], "div")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("notes.txt", code.replace("    ", "\t"))
    files = {
        "a.ipynb": json.dumps({"cells": [{"source": code.splitlines(keepends=True)}]}).encode(),
        "b.whl": archive.getvalue(),
        "c.txt": f"seed={sealed.key.seed}".encode(),
        "d.json": AnswerKey(1, sealed.key.entries).to_text().encode(),
        "public.json": (ROOT / "reference" / "01.json").read_bytes(),
    }
    assert set(find_leaks(files, CLONE, sealed)) == {
        "a.ipynb holds the solution of div",
        "b.whl/notes.txt holds the solution of div",
        "c.txt holds the secret seed",
        "d.json holds part of the answer key",
    }


def test_an_instructors_own_settings_stay_in_force(course):
    from traitlets.config import PyFileConfigLoader

    from grader.instructor.gradebook.connection import _scripts_on_path
    from grader.instructor.releasing.settings import config_text

    own = 'c = get_config()\nc.Execute.timeout = 7\nc.Autograde.exclude_overwriting = {"a": ["b"]}'
    for _ in range(2):
        path = course / "nbgrader_config.py"
        path.write_text(own, encoding="utf-8")
        path.write_text(own := config_text(course), encoding="utf-8")
    assert own.count("# BEGIN gradkit") == 1
    with _scripts_on_path():
        config = PyFileConfigLoader(str(path)).load_config()
    assert config.Execute.timeout == 7
    assert config.Autograde.exclude_overwriting["a"] == ["b"]
    assert len(config.Autograde.exclude_overwriting["ps1"]) == len(skeleton())


@pytest.mark.slow
def test_the_command_proves_the_capstone_and_leaves_the_clone_clean(tmp_path):
    optional("nbgrader")
    litter = sorted(path.name for path in ROOT.iterdir() if path.name[0] != ".")
    # With no PATH, as when the environment was not activated: nbgrader runs alembic by name.
    options = ("--units", "01-02,15", "--skip", "unbroadcast", "--course", tmp_path / "new")
    said = run("python", "-m", "grader", "release", "ps1", *options, cwd=ROOT, PATH="")
    assert "Needed and not provided: unbroadcast" in said
    assert "train_robust" in Sealed.read(tmp_path / "new", "ps1").assignment.points
    assert not list(tmp_path.rglob("checkpoint.npz"))
    assert len(list((tmp_path / "new" / "release" / "ps1").glob("*.ipynb"))) == 3
    assert sorted(path.name for path in ROOT.iterdir() if path.name[0] != ".") == litter


@pytest.mark.slow
def test_the_readmes_one_command_installs_the_wheel(released, tmp_path):
    """Its dependencies take a minute, and the tests of the installed package cover them."""
    copy = shutil.copytree(released / "release" / "ps1", tmp_path / "my work")
    assert "python3 install.py" in (copy / "README.md").read_text(encoding="utf-8")
    said = run("python", copy / "install.py", cwd=tmp_path, PYTHONPATH="", PIP_NO_DEPS="1")
    program = copy / said.split()[-2]
    assert list(program.parent.glob(f"{program.name}*"))
