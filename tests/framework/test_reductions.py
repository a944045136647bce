from functools import partial

import numpy as np
import pytest

import solutions as ag
from tests.support.oracle import assert_keeps_float32, assert_matches_torch, optional

rng = np.random.default_rng(0)
NAMES = ["sum", "mean", "max", "min", "logsumexp", "var", "std"]


def twin(name, axis, keepdims=False, ddof=0):
    function = getattr(optional("torch"), {"max": "amax", "min": "amin"}.get(name, name))
    extra = {"correction": ddof} if name in ("var", "std") else {}
    return lambda x: function(
        x, tuple(range(x.ndim)) if axis is None else axis, keepdim=keepdims, **extra
    )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("axis", [None, 0, -1, np.int64(1), (0, 2), (-1, 1)])
def test_reductions_match_torch(name, axis):
    x = rng.normal(size=(2, 3, 4))
    for keepdims in False, True:
        ours = partial(getattr(ag, name), axis=axis, keepdims=keepdims)
        assert_matches_torch(ours, twin(name, axis, keepdims), x)
        assert_keeps_float32(ours, x)


@pytest.mark.parametrize("name", NAMES)
def test_ties_constants_and_large_values_match_torch(name):
    x = [[2, 2, 2], [1000, -1000, 1000], [-1000, -999, -1000]]
    assert_matches_torch(partial(getattr(ag, name), axis=1), twin(name, 1), x)


@pytest.mark.parametrize("name", ["var", "std"])
def test_ddof_matches_torch(name):
    ours = partial(getattr(ag, name), axis=(0, 1), ddof=np.int64(2))
    assert_matches_torch(ours, twin(name, (0, 1), ddof=2), rng.normal(size=(2, 3, 4)))
    assert_keeps_float32(ours, rng.normal(size=(2, 3, 4)))


def test_std_is_flat_on_a_constant_whose_mean_rounds():
    x = ag.Tensor([0.1, 0.1, 0.1], requires_grad=True)
    assert np.std(x.data) > 0
    (y := x.std()).backward()
    assert (y.item(), x.grad.tolist()) == (0, [0, 0, 0])


def test_logsumexp_ignores_minus_infinity():
    assert_matches_torch(ag.logsumexp, twin("logsumexp", None), [0.5, -np.inf, 2])


@pytest.mark.parametrize("axis", [None, 0, -1, np.int64(1)])
def test_cumsum_matches_torch(axis):
    def theirs(x):
        return x.flatten().cumsum(0) if axis is None else x.cumsum(axis)

    x = rng.normal(size=(2, 3, 4))
    assert_matches_torch(partial(ag.cumsum, axis=axis), theirs, x)
    assert_keeps_float32(partial(ag.cumsum, axis=axis), x)


@pytest.mark.parametrize("axis", [2, -3, (0, 0), (1, -1)])
def test_a_bad_axis_is_named(axis):
    with pytest.raises(ValueError, match=r"axis=.*shape \(2, 3\)"):
        ag.sum(np.ones((2, 3)), axis)


@pytest.mark.parametrize("ddof", [-1, 3])
def test_a_bad_ddof_is_named(ddof):
    with pytest.raises(ValueError, match=f"ddof={ddof}.*3 elements"):
        ag.var(np.ones((2, 3)), axis=1, ddof=ddof)
