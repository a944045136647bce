from functools import partial

import numpy as np
import pytest

import solutions as ag
from tests.support.oracle import assert_keeps_float32, assert_matches_torch, optional

torch = optional("torch")
F = torch.nn.functional

# Every corner of every activation is here, so PyTorch's choice of slope is compared too.
POINTS = [-1000, -30, -3, -2.5, -1, -0.3, 0, 1e-9, 0.7, 1, 2, 2.5, 3, 6, 30, 1000]


def both(name, theirs, *args):
    ours = getattr(ag, name)
    return pytest.param(lambda x: ours(x, *args), theirs, id=f"{name}{args}")


PAIRS = [
    both("relu", F.relu),
    both("leaky_relu", F.leaky_relu),
    both("leaky_relu", lambda x: F.leaky_relu(x, -0.3), np.float64(-0.3)),
    both("sigmoid", torch.sigmoid),
    both("tanh", torch.tanh),
    both("softplus", partial(F.softplus, threshold=100)),
    both("softplus", partial(F.softplus, beta=2.5, threshold=100), np.float64(2.5)),
    both("silu", F.silu),
    both("elu", F.elu),
    both("elu", partial(F.elu, alpha=0.4), np.float64(0.4)),
    both("gelu", F.gelu),
    both("mish", F.mish),
    both("hardtanh", F.hardtanh),
    both("hardtanh", lambda x: F.hardtanh(x, -2.5, 0.7), np.float64(-2.5), 0.7),
    both("clipped_linear", lambda x: F.hardtanh(x, 0, 1)),
    both("clipped_linear", lambda x: F.hardtanh(1 - 2 * x, -3, 6), np.float64(-2), 1, -3, 6),
    both("relu_k", F.relu6),
    both("relu_k", lambda x: F.hardtanh(x, 0, 2), 2),
    both("hard_sigmoid", lambda x: F.hardtanh(0.2 * x + 0.5, 0, 1)),
    both("gelu_approx", partial(F.gelu, approximate="tanh")),
    both("hard_swish", lambda x: x * F.hardtanh(0.2 * x + 0.5, 0, 1)),
    both("hard_swish_mobilenet", F.hardswish),
    both("dish", lambda x: x * (1 + x / torch.sqrt(1 + x * x)) / 2),
]


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
@pytest.mark.parametrize("x", [POINTS, -0.4], ids=["array", "scalar"])
@pytest.mark.filterwarnings("error")
def test_activations_match_torch(ours, theirs, x):
    assert_matches_torch(ours, theirs, x)
    assert_keeps_float32(ours, x)


def test_maxout_shares_a_tie_as_torch_does():
    x = [[[1, 3, 2], [5, 5, -1]], [[-2, -2, -2], [-1000, 0, 1000]]]
    assert_matches_torch(ag.maxout, lambda x: x.amax(-1), x)
    assert_keeps_float32(ag.maxout, x)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (partial(ag.softplus, beta=0), "beta must be positive"),
        (partial(ag.hardtanh, lo=2), "lo=2.*hi=1"),
        (partial(ag.clipped_linear, hi=-1), "lo=0.*hi=-1"),
        (ag.maxout, r"\(batch, outputs, pieces\), not \(2, 3\)"),
    ],
)
def test_bad_arguments_are_named(bad, message):
    with pytest.raises(ValueError, match=message):
        bad(np.ones((2, 3)))
