import operator

import numpy as np
import pytest

import solutions as ag
from tests.support.oracle import assert_keeps_float32, assert_matches_torch

rng = np.random.default_rng(0)
OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv]


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("shapes", [((3, 4), (3, 4)), ((3, 1), (2, 1, 4)), ((), (2,)), ((), ())])
def test_binary_ops_match_torch(op, shapes):
    assert_matches_torch(op, op, *(rng.normal(size=shape) for shape in shapes))


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("other", [2, 0.5, np.float64(3), np.array([True, True])])
def test_a_number_or_mask_keeps_float32(op, other):
    assert_keeps_float32(lambda x: op(x, other), [1, 2])
    assert_keeps_float32(lambda x: op(other, x), [1, 2])


def test_div_survives_tiny_operands():
    assert_matches_torch(ag.div, operator.truediv, [3e-170, -1e-170], [2e-170, 5e-170])


@pytest.mark.parametrize(
    ("x", "p"), [([0, -2, 3], 0), ([0, -2, 3], 1), ([0, -2, 3], 3), ([-2, 3], -2), ([2, 3], 0.3)]
)
def test_power_matches_torch(x, p):
    assert_matches_torch(lambda x: x**p, lambda x: x**p, x)
    assert_keeps_float32(lambda x: x**p, x)


def test_power_refuses_a_tensor_exponent():
    with pytest.raises(TypeError, match="exponent p"):
        ag.power([1.0], ag.Tensor(2.0))
