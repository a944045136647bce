"""A message must not blame the wrong cause."""

import pytest

from grader.course import find_exercise
from tests.support.answers import Swap, Wrong, work_of


@pytest.fixture
def message(checker, worker):
    def of(name, code):
        work = work_of(Wrong(name, code, None))
        return checker.check(work, [find_exercise(name)], worker).exercises[0].message

    return of


def test_a_factor_is_named_after_the_axis_that_it_came_from(message):
    assert "axis 1 of logits" in message("cross_entropy", Swap("len(targets)", "exps.size"))
    assert "axis 0 of logits" in message("cross_entropy", Swap(" / len(targets)", ""))


def test_broadcasting_is_blamed_only_where_there_was_some(message):
    assert "b was broadcast along axis 0" in message("add", "return g, g")
    assert "broadcast" not in message("concat", "return np.array_split(g, len(parts), axis)")


def test_a_bias_has_no_inputs_per_output(message):
    assert "per output" not in message("conv2d", Swap("dy.sum", "dy.mean"))


def test_the_students_line_is_shown_however_deep_the_error(message):
    line = "return x @ self.weight.T + self.bias"
    assert line in message("Linear.forward", line)
