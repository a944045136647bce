"""One test per exercise, with the verdicts and messages of `gradkit check`. Run `pytest`."""

from grader import exercise_tests

test_exercise = exercise_tests(__file__)
