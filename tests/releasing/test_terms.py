from datetime import datetime

import pytest

from grader.course import select
from grader.errors import GradkitError
from grader.instructor.dates import parse_due
from grader.instructor.releasing.options import Options, check_name, unprovided_needs
from tests.support.answers import STOCK


def terms(questions=0, **options):
    return Options(**options).assignment(STOCK, "ps1", 1, [f"01-q{i}" for i in range(questions)])


def test_skip_takes_exercises_units_and_extras():
    asked = terms(units="01,05-06", skip="mul, 05,extras").exercises()
    assert asked == [e for e in select(["01,06"]) if e.id != "mul" and not e.extra]


def test_points_by_exercise_and_unit_with_the_later_winning():
    points = terms(units="01,05", points="01=0.5,mul=3").points
    assert (points["mul"], points["sub"]) == (3, 0.5)
    assert points["matmul"] == select(["matmul"])[0].points


def test_points_may_name_an_exercise_that_a_later_amendment_skips():
    assert "mul" not in terms(units="01", points="mul=3", skip="mul").points


def test_a_total_covers_the_written_answers_and_keeps_proportions():
    points = terms(6, units="01-03", points="100,mul=4,sub=1", question_points=1.5).points
    assert sum(points.values()) == pytest.approx(91, abs=1e-9)
    assert points["mul"] / points["sub"] == pytest.approx(4, rel=0.01)


def test_needs_that_are_neither_asked_nor_provided_are_listed():
    assert "unbroadcast" in [e.id for e in unprovided_needs(terms(units="01", skip="unbroadcast"))]
    assert not unprovided_needs(terms(units="01", skip="unbroadcast", provide="unbroadcast"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"units": " , "}, "leaves no exercise|--units"),
        ({"units": "01", "skip": "01"}, "leaves no exercise"),
        ({"units": "01", "skip": "matmul"}, "not in the assignment"),
        ({"units": "01", "skip": "mull"}, "Did you mean 'mul'"),
        ({"units": "01-02", "provide": "01"}, "would hand out answers"),
        ({"units": "01", "points": "nan"}, "needs a number"),
        ({"units": "01", "points": "mul=-1"}, "needs a number"),
        ({"units": "01", "points": "12,5"}, "more than one total"),
        ({"units": "01", "points": "01=0,5"}, "every exercise worth 0"),
        ({"units": "01", "points": "3", "question_points": 2}, "less than the 4"),
        ({"units": "01", "due": "next Friday"}, "not a time"),
        ({"units": "01", "due": "2027-02-30"}, "not a time"),
    ],
)
def test_bad_options_name_the_cause(options, cause):
    with pytest.raises(GradkitError, match=cause):
        terms(2, **options)


def test_a_due_date_gets_an_offset_and_a_bare_date_means_its_end():
    assert parse_due("2027-03-01T17:00-05:00") == "2027-03-01T17:00:00-05:00"
    assert parse_due("2027-03-01 17:00:00 UTC") == "2027-03-01T17:00:00+00:00"
    local = datetime(2027, 3, 1, 23, 59, 59).astimezone()
    assert datetime.fromisoformat(parse_due("2027-03-01")) == local


@pytest.mark.parametrize("name", ["", "..", "../ps1", "a/b", "a+b", "ps*", "-x", "feedback"])
def test_a_name_that_cannot_be_a_folder_is_refused(name):
    with pytest.raises(GradkitError, match="cannot be an assignment's name"):
        check_name(name)
