"""What must hold for every exercise. `-k u03` runs one unit."""

import os
from itertools import zip_longest

import pytest

from grader.course import all_exercises, all_units, select, with_needs
from grader.course.key import AnswerKey
from grader.instructor.building.skeleton import make_skeleton
from grader.running.checker import Checker
from grader.source.skeleton import import_folder
from grader.source.work import Work
from tests.support.answers import (
    STOCK,
    Right,
    Swap,
    Wrong,
    catalogue,
    key_for,
    label,
    skeleton,
    solved,
    with_answer,
    work_of,
    write_sources,
)

each_unit = pytest.mark.parametrize("unit", all_units(), ids=lambda unit: f"u{unit.id}")


def coded(exercises):
    """The capstone is judged by a trained checkpoint, and has tests of its own."""
    return [exercise for exercise in exercises if not exercise.capstone]


def failures(report):
    return {verdict.id: verdict.message for verdict in report.exercises if not verdict.passed}


def exercise_of(entry):
    return [exercise for exercise in all_exercises() if exercise.id == entry.exercise]


@each_unit
def test_stubs_are_todo_and_earn_nothing(unit, checker, worker):
    report = checker.check(Work(skeleton()), unit.exercises, worker)
    assert {(verdict.status, verdict.score) for verdict in report.exercises} == {("todo", 0)}
    assert report.notes == []


@each_unit
def test_a_solution_passes_with_only_its_needs_solved(unit, checker, worker):
    solutions, stubs = solved(), skeleton()
    for exercise in coded(unit.exercises):
        needed = with_needs([exercise])
        sources = stubs | {
            file: make_skeleton(solutions[file], solved=[need.id for need in needed])
            for file in {need.file for need in needed}
        }
        report = checker.check(Work(sources), [exercise], worker)
        assert failures(report) == {}
        assert report.review == []


@pytest.mark.slow
@each_unit
def test_no_seed_draws_inputs_that_fail_a_solution(unit, worker):
    """Only the probes that keep no key entry test the solutions: they measure, or test a property.

    The others compare a solution with its own results, which shows no more than that it repeats
    them in a worker. `tests/framework/` compares those solutions with PyTorch.
    """
    exercises = coded(unit.exercises)
    for seed in range(1, 51):
        checker = Checker(STOCK, key_for(exercises, seed))
        assert failures(checker.check(Work(solved()), exercises, worker)) == {}, f"seed {seed}"


@pytest.mark.parametrize(
    ("name", "slip", "caught"),
    [("mul", Swap("g * b.data", "g * a.data"), True), ("Adam.step", Swap("g**2", "g**4"), False)],
)
def test_a_key_cannot_catch_the_wrong_solution_that_it_was_made_from(
    name, slip, caught, worker, tmp_path
):
    wrong, exercises = with_answer(name, slip), select([name])
    write_sources(tmp_path, wrong)
    key = AnswerKey.compute(STOCK, import_folder(tmp_path / "autograd"), exercises, 1)
    assert Checker(STOCK, key).check(Work(wrong), exercises, worker).passed != caught


@pytest.mark.parametrize("entry", catalogue(Wrong), ids=lambda entry: f"u{label(entry)}")
def test_a_real_mistake_fails_and_is_named(entry, checker, worker):
    (verdict,) = checker.check(work_of(entry), exercise_of(entry), worker).exercises
    assert verdict.status in ("failed", "error")
    assert verdict.score < verdict.max_score
    assert (verdict.diagnosis, verdict.probe) == (entry.diagnosis, entry.probe), verdict.message


@pytest.mark.parametrize("entry", catalogue(Right), ids=lambda entry: f"u{label(entry)}")
def test_an_unusual_right_answer_passes(entry, checker, worker):
    report = checker.check(work_of(entry), exercise_of(entry), worker)
    assert failures(report) == {}
    assert report.review == []


@pytest.mark.slow
@each_unit
def test_unusual_right_answers_pass_on_other_seeds(unit, worker):
    """GRADKIT_SEEDS says how many. One answer to each exercise is checked at a time."""
    rights = catalogue(Right)
    answers = [[entry for entry in rights if entry.exercise == e.id] for e in unit.exercises]
    rounds = []
    for entries in zip_longest(*answers):
        sources, entries = solved(), list(filter(None, entries))
        for entry in entries:
            sources = with_answer(entry.exercise, entry.code, sources)
        rounds.append((Work(sources), select(entry.exercise for entry in entries)))
    for seed in range(100, 100 + int(os.environ.get("GRADKIT_SEEDS", 2))):
        checker = Checker(STOCK, key_for(coded(unit.exercises), seed))
        for work, exercises in rounds:
            report = checker.check(work, exercises, worker)
            assert (failures(report), report.review) == ({}, []), f"seed {seed}"


@each_unit
def test_every_exercise_has_a_real_mistake_on_file(unit):
    covered = {entry.exercise for entry in catalogue(Wrong)}
    assert [e.id for e in coded(unit.exercises) if e.id not in covered] == []


def test_needs_come_earlier_and_nothing_required_needs_an_extra():
    earlier = {}
    for exercise in all_exercises():
        assert set(exercise.needs) <= earlier.keys(), exercise.id
        assert exercise.extra or not any(earlier[need].extra for need in exercise.needs)
        earlier[exercise.id] = exercise


def test_every_hint_is_written_for_its_exercise():
    hints = [hint for exercise in all_exercises() for hint in exercise.hints]
    assert len(set(hints)) == len(hints)
    assert [hint for hint in hints if len(hint) < 30] == []
