import shutil

import pytest

from tests.releasing import classroom
from tests.support.releases import release


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A course with ps1: unit 01, with written answers worth 2 each. Do not change it."""
    course = tmp_path_factory.mktemp("released") / "Deep Learning 101"
    release(course, units="01", question_points=2, due="2099-03-01T17:00-05:00")
    return course


@pytest.fixture
def course(released, tmp_path):
    return shutil.copytree(released, tmp_path / "course")


@pytest.fixture(scope="session")
def graded_once(released, tmp_path_factory):
    """The course after grading ann, who is right, and bo, who is not and replied to nothing."""
    course = shutil.copytree(released, tmp_path_factory.mktemp("graded") / "course")
    replies = {"question_bias_gradient": "It grows as $n$.", "question_used_twice": "=Add <b>them"}
    classroom.hand_in(course, "ann", classroom.right(), **replies)
    folder = classroom.hand_in(
        course, "bo", **classroom.in_cells(classroom.unbroadcast_forgotten())
    )
    (folder / "timestamp.txt").write_text("2099-03-02 10:00:00.000000 UTC", encoding="utf-8")
    classroom.grade(course)
    return course


@pytest.fixture
def graded(graded_once, tmp_path):
    return shutil.copytree(graded_once, tmp_path / "course")


@pytest.fixture
def prebuilt(released, monkeypatch):
    """Further releases reuse the first one's wheel, which saves seconds."""
    (wheel,) = (released / "source" / "ps1").glob("*.whl")
    built = (wheel.name, wheel.read_bytes())
    monkeypatch.setattr("grader.instructor.releasing.handout.build_wheel", lambda clone: built)
