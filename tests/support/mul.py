"""Answers to `mul`, the exercise that the tests of the student's loop work on."""

from grader.course import find_exercise
from grader.source.answers import find_definition
from tests.support.answers import skeleton_text

MUL = find_exercise("mul")
STUB = find_definition(skeleton_text(MUL.file), "mul")


def answering(rule):
    return STUB.replace('raise NotImplementedError("mul backward")', rule)


RIGHT = answering("return unbroadcast(g * b.data, a.shape), unbroadcast(g * a.data, b.shape)")
WRONG = answering("return g * b.data, g * a.data")
