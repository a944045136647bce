"""A message names the right cause. Each word that must be absent is also seen where it belongs."""

import re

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
    split = message("concat", "return np.array_split(g, len(parts), axis)")
    assert re.search(r"Your gradient for \S+ has shape \(.*\), but \S+ has shape", split)
    assert "broadcast" not in split


def test_a_bias_has_no_inputs_per_output(message):
    bias = message("conv2d", Swap("dy.sum", "dy.mean"))
    assert re.search(r"Your gradient for bias is 0\.\d+ times the true one", bias)
    assert "per output" not in bias
    pooled = message("global_avg_pool", "return np.broadcast_to(g[:, :, None, None], x.shape)")
    assert "the number of inputs per output" in pooled


def test_the_students_line_is_shown_however_deep_the_error(message):
    line = "return x @ self.weight.T + self.bias"
    assert line in message("Linear.forward", line)
