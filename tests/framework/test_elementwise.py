import numpy as np
import pytest

import solutions as ag
from tests.support.oracle import assert_keeps_float32, assert_matches_torch, optional

rng = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("neg", [-2, 0, 3]),
        ("square", [-1000, 0, 0.5, 1000]),
        ("exp", [-1000, -1, 0, 2, 80]),
        ("log", [1e-30, 0.5, 1000]),
        ("sqrt", [1e-30, 0.5, 1000]),
        ("abs", [-1000, -1e-30, 0, 2]),
    ],
)
def test_unary_ops_match_torch(name, x):
    for values in x, x[-1]:
        assert_matches_torch(getattr(ag, name), getattr(optional("torch"), name), values, atol=0)
    assert_keeps_float32(getattr(ag, name), x)


@pytest.mark.parametrize("name", ["maximum", "minimum"])
@pytest.mark.parametrize("shapes", [((3, 4), (3, 4)), ((3, 1), (2, 1, 4)), ((), (5,)), ((), ())])
def test_switches_match_torch_at_ties_too(name, shapes):
    a, b = (rng.integers(3, size=shape) for shape in shapes)
    assert_matches_torch(getattr(ag, name), getattr(optional("torch"), name), a, b)
    assert_keeps_float32(lambda a: getattr(ag, name)(a, 1), a)


def test_where_matches_torch():
    torch, mask = optional("torch"), rng.random((2, 1, 4)) < 0.5
    assert_matches_torch(
        lambda a, b: ag.where(mask, a, b),
        lambda a, b: torch.where(torch.tensor(mask), a, b),
        rng.normal(size=(3, 1)),
        rng.normal(size=4),
    )
    assert_keeps_float32(lambda x: ag.where(x > 0, x, -np.inf), [-1, 2])


@pytest.mark.parametrize("bounds", [(-1, 2), (0, np.inf), (-np.inf, np.float64(2))])
def test_clip_matches_torch_on_its_bounds_too(bounds):
    x = [-1000, -1, 0, 0.5, 2, 1000]
    assert_matches_torch(lambda x: ag.clip(x, *bounds), lambda x: x.clamp(*bounds), x)
    assert_keeps_float32(lambda x: ag.clip(x, *bounds), x)


@pytest.mark.parametrize(
    ("bounds", "words"),
    [
        ((2, 1), "lo=2"),
        ((0, None), "hi must"),
        ((ag.Tensor(0), 1), "lo must"),
        ((0, np.nan), "nan"),
    ],
)
def test_clip_refuses_bad_bounds(bounds, words):
    with pytest.raises((TypeError, ValueError), match=words):
        ag.clip([1.0], *bounds)


def test_numerical_gradient_matches_torch_and_leaves_x_alone():
    x = np.arange(1, 7).reshape(2, 3).T
    twin = optional("torch").tensor(x, dtype=float, requires_grad=True)
    twin.sin().prod().backward()
    measured = ag.numerical_gradient(lambda v: np.sin(v).prod(), x)
    np.testing.assert_allclose(measured, twin.grad.numpy(), rtol=1e-8, strict=True)
    assert x.tolist() == [[1, 4], [2, 5], [3, 6]]
