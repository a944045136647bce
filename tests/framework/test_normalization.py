import numpy as np
import pytest

import solutions as ag
from tests.support.oracle import assert_keeps_float32, assert_matches_torch, optional


@pytest.fixture
def F():
    return optional("torch").nn.functional


def inputs(shape, axis, scale=1.0):
    rng = np.random.default_rng(0)
    return scale * rng.normal(1, 2, shape), *rng.normal(size=(2, shape[axis]))


each_scale = pytest.mark.parametrize("scale", [1, 1000, 0])


@each_scale
@pytest.mark.parametrize("shape", [(5,), (3, 5), (2, 3, 4), (3, 1)])
def test_layernorm_and_rms_norm(F, shape, scale):
    x, gamma, beta = inputs(shape, -1, scale)
    assert_matches_torch(
        ag.layernorm, lambda x, g, b: F.layer_norm(x, shape[-1:], g, b), x, gamma, beta, atol=1e-9
    )
    assert_matches_torch(ag.rms_norm, lambda x, g: F.rms_norm(x, shape[-1:], g, 1e-6), x, gamma)


@each_scale
@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(("op", "shape"), [(ag.batchnorm, (5, 3)), (ag.batchnorm2d, (2, 3, 4, 5))])
def test_batch_norms_and_their_running_statistics(F, op, shape, training, scale):
    ours = np.array([[0.5, -1, 2], [0.3, 2, 1.5]])
    theirs = optional("torch").tensor(ours)
    assert_matches_torch(
        lambda x, g, b: op(x, g, b, *ours, training, 0.3, 0.01),
        lambda x, g, b: F.batch_norm(x, *theirs, g, b, training, 0.3, 0.01),
        *inputs(shape, 1, scale),
    )
    np.testing.assert_allclose(ours, theirs.numpy())


@each_scale
@pytest.mark.parametrize("groups", [1, 2, 6])
def test_groupnorm2d(F, groups, scale):
    assert_matches_torch(
        lambda x, g, b: ag.groupnorm2d(x, g, b, groups),
        lambda x, g, b: F.group_norm(x, groups, g, b),
        *inputs((2, 6, 3, 4), 1, scale),
    )


def test_float32_stays_float32():
    rows, images = inputs((4, 3), 1), inputs((2, 4, 3, 3), 1)
    assert_keeps_float32(lambda *a: ag.layernorm(*a, eps=np.float64(1e-5)), *rows)
    assert_keeps_float32(ag.rms_norm, *rows[:2])
    assert_keeps_float32(ag.batchnorm, *rows)
    assert_keeps_float32(lambda *a: ag.batchnorm(*a, np.zeros(3), np.ones(3), False), *rows)
    assert_keeps_float32(ag.batchnorm2d, *images)
    assert_keeps_float32(lambda *a: ag.groupnorm2d(*a, 2), *images)


X, IMAGES, V = np.ones((4, 3)), np.ones((2, 3, 2, 2)), np.ones(3)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: ag.layernorm(X, V, np.ones(4)), r"beta must be \(3,\)"),
        (lambda: ag.layernorm(X, V, V, eps=-1), "eps"),
        (lambda: ag.rms_norm(X, V, eps=None), "eps"),
        (lambda: ag.rms_norm(1.0, V), "scalar"),
        (lambda: ag.batchnorm(IMAGES, V, V), r"\(N, C\)"),
        (lambda: ag.batchnorm2d(X, V, V), r"\(N, C, H, W\)"),
        (lambda: ag.batchnorm(X[:1], V, V), "two or more"),
        (lambda: ag.batchnorm(X, V, V, training=False), "running_mean"),
        (lambda: ag.batchnorm(X, V, V, np.ones(3), np.ones(3, int)), "running_var"),
        (lambda: ag.batchnorm(X, V, V, np.ones(2), np.ones(3)), r"running_mean must be \(3,\)"),
        (lambda: ag.batchnorm(X, V, V, momentum=2), "momentum"),
        (lambda: ag.groupnorm2d(IMAGES, V, V, 2), "num_groups=2"),
    ],
)
def test_bad_arguments_are_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
