import numpy as np
import pytest

import solutions as ag
from solutions.ops.windows import Windows
from tests.support.oracle import assert_keeps_float32, assert_matches_torch, optional

RNG = np.random.default_rng(0)
X, WEIGHT, BIAS = RNG.normal(size=(2, 3, 7, 9)), RNG.normal(size=(4, 3, 2, 3)), RNG.normal(size=4)


@pytest.fixture
def F():
    return optional("torch").nn.functional


@pytest.mark.parametrize("arrays", [(X, WEIGHT, BIAS), (1000 * X, WEIGHT[:, :, :1, :1])])
@pytest.mark.parametrize(("stride", "padding"), [(1, 0), (2, 1), (4, 0), ((1, 3), (3, 0))])
def test_conv2d(F, arrays, stride, padding):
    assert_matches_torch(
        lambda *a: ag.conv2d(*a, stride=stride, padding=padding),
        lambda *a: F.conv2d(*a, stride=stride, padding=padding),
        *arrays,
    )


@pytest.mark.parametrize("size", [1, 2, np.int64(3), (2, 4), (7, 9)])
def test_tiled_pools(F, size):
    assert_matches_torch(lambda x: ag.avgpool2d(x, size), lambda x: F.avg_pool2d(x, size), X)
    assert_matches_torch(lambda x: ag.maxpool2d(x, size), lambda x: F.max_pool2d(x, size), X)


@pytest.mark.parametrize("sizes", [(3, 1, 0), (2, 3, 1), (3, 2, 1), ((2, 4), (1, 3), (0, 2))])
def test_maxpool2d_stride(F, sizes):
    assert_matches_torch(
        lambda x: ag.maxpool2d_stride(x, *sizes), lambda x: F.max_pool2d(x, *sizes), X - 1000
    )


def test_ties_share_the_gradient_as_amax_does():
    def by_amax(stride):
        return lambda x: x.unfold(2, 2, stride).unfold(3, 2, stride).amax((4, 5))

    assert_matches_torch(lambda x: ag.maxpool2d(x, 2), by_amax(2), X.round())
    assert_matches_torch(lambda x: ag.maxpool2d_stride(x, 2, 1), by_amax(1), X.round())


def test_global_avg_pool():
    assert_matches_torch(ag.global_avg_pool, lambda x: x.mean((2, 3)), X)


def test_float32_stays_float32():
    assert_keeps_float32(ag.conv2d, X, WEIGHT, BIAS)
    assert_keeps_float32(ag.global_avg_pool, X)
    assert_keeps_float32(lambda x: ag.avgpool2d(x, 2), X)
    assert_keeps_float32(lambda x: ag.maxpool2d(x, 2), X)
    assert_keeps_float32(lambda x: ag.maxpool2d_stride(x, 3, 2, 1), X)


def test_the_batch_axis_stays_last_in_memory_through_a_stage():
    h = ag.batchnorm2d(ag.conv2d(X, ag.Tensor(WEIGHT, True), BIAS), BIAS, BIAS)
    pooled = ag.maxpool2d(ag.relu(h), 2)
    (gradient,) = pooled.grad_fn(np.ones_like(pooled.data))
    assert [a.strides[0] for a in (h.data, pooled.data, gradient)] == [X.itemsize] * 3


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: ag.conv2d(X[0], WEIGHT), r"\(N, C, H, W\)"),
        (lambda: ag.conv2d(X[:, :2], WEIGHT), r"weight must be \(O, 2, KH, KW\)"),
        (lambda: ag.conv2d(X, WEIGHT, BIAS[:3]), r"bias must be \(4,\)"),
        (lambda: ag.conv2d(X, WEIGHT, stride=0), "stride"),
        (lambda: ag.conv2d(X, WEIGHT, padding="same"), "padding"),
        (lambda: ag.avgpool2d(X, 8), "does not fit"),
        (lambda: ag.maxpool2d(X, 1.5), "kernel_size"),
        (lambda: ag.maxpool2d_stride(X, 2, 1, 2), "more than half"),
        (lambda: ag.global_avg_pool(X[0]), r"\(N, C, H, W\)"),
        (lambda: Windows(X.shape, 2, 1, 0).fold(np.ones((96, 12))), r"\(12, 96\), not \(96, 12\)"),
    ],
)
def test_bad_arguments_are_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
