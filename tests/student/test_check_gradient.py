import numpy as np
import pytest

import solutions as ag
from grader import GradkitError, check_gradient, find_bug

X = np.array([[0.3, -1.2, 2.0], [1.1, 0.7, -0.4]])


def shares(rule):
    """exp(x) over its sum along each row, with the given rule."""

    def normalise(x, power=1):
        y = np.exp(power * x.data)
        y /= y.sum(1, keepdims=True)
        return ag.Tensor.from_op(y, (x,), lambda g: rule(g, y))

    return normalise


def right(g, y):
    return y * (g - (g * y).sum(1, keepdims=True))


@pytest.mark.parametrize(
    ("rule", "diagnosis"),
    [
        (lambda g, y: (g, g), "arity"),
        (lambda g, y: np.multiply(g, y, out=g), "mutates-input"),
        (lambda g, y: right(g, y).sum(0), "shape"),
        (lambda g, y: g * np.nan, "non-finite"),
        (lambda g, y: 0 * g, "zero"),
        (lambda g, y: y * (1 - y), "upstream-ignored"),
        (lambda g, y: right(np.abs(g), y), "not-linear"),
        (lambda g, y: -right(g, y), "sign"),
        (lambda g, y: 2 * right(g, y), "scale"),
        (lambda g, y: g * y * (1 - y), "diagonal-only"),
        (lambda g, y: g * y, "value"),
    ],
)
def test_each_kind_of_mistake_gets_the_checker_s_name(rule, diagnosis):
    found = check_gradient(shares(rule), X)
    assert (found.passed, found.op, found.diagnosis) == (False, "normalise", diagnosis)


def test_a_setting_reaches_the_op_and_the_diagnosis():
    assert check_gradient(shares(right), X).passed
    assert "argument power" in check_gradient(shares(right), X, power=5).message


@pytest.mark.parametrize(
    ("op", "inputs"),
    [
        (ag.mul, (X.astype(np.float32), [1.0, 2, 3])),
        (ag.concat, ([X, ag.Tensor(X)], 1)),
        (ag.embedding, (X, np.array([0, 0, 1]))),
        (ag.dropout, (X, 0.5, True, np.random.default_rng(0))),
        (ag.maximum, (X, X)),
        (ag.log, ([1e-200, 1e200],)),
        (lambda x: x**3, ([0.0, 0.0],)),
        (lambda x, unused: ag.abs(x).mean(), ([0.0, 1.0, -2.0], X)),
        (lambda x: ag.tanh(x) * 1e-9 + 1e6, (X,)),
    ],
)
def test_a_right_op_passes(op, inputs):
    found = check_gradient(op, *inputs)
    assert found.passed, found.message


def test_right_rules_in_a_wrong_whole_are_caught():
    found = check_gradient(lambda x: x * x.data, X)
    assert (found.diagnosis, ".data" in found.message) == ("scale", True)


def test_an_op_that_hands_its_rule_to_a_helper_is_measured():
    def unary(x, y, slope):
        return ag.Tensor.from_op(y, (x,), lambda g: g * slope)

    assert check_gradient(lambda x: unary(x, np.sin(x.data), np.cos(x.data)), X).passed
    assert check_gradient(lambda x: unary(x, np.cos(x.data), np.sin(x.data)), X).diagnosis == "sign"


def test_nodes_made_in_a_loop_are_left_to_check_gradient():
    def rows(x):
        made = []
        for i in range(len(x)):
            made.append(ag.Tensor.from_op(x.data[i], [x], lambda g: np.eye(2)[:, [i]] * g))  # noqa: B023
        return made

    found = find_bug(rows(ag.Tensor(X, requires_grad=True))[0].sum())
    assert found.unchecked == ["rows makes its nodes in a loop"]
    assert not check_gradient(lambda x: rows(x)[0], X).passed


def test_the_caller_s_tensor_is_left_alone():
    x = ag.Tensor(X.copy(), requires_grad=True)

    def careless(x):
        x.data *= 2
        return ag.Tensor.from_op(x.data, (x,), lambda g: 2 * g)

    check_gradient(careless, x)
    assert (x.data.tolist(), x.grad) == (X.tolist(), None)


@pytest.mark.parametrize(
    ("op", "inputs", "words"),
    [
        (ag.exp(X), (X,), "Pass the op"),
        (ag.exp, ([1, 2],), "array of floats"),
        (lambda x: ag.clip(x, -1, 1).sum(), (np.linspace(-1, 1, 5),), "not smooth"),
        (lambda x: x.data, (X,), "returned ndarray"),
        (lambda x: x * np.random.default_rng().random(), (X,), "another value each time"),
    ],
)
def test_a_call_that_cannot_be_checked_says_why(op, inputs, words):
    with pytest.raises(GradkitError, match=words):
        check_gradient(op, *inputs)
