from functools import partial

import numpy as np
import pytest

import solutions as ag
from tests.support.oracle import assert_keeps_float32, assert_matches_torch, optional

torch = optional("torch")
F = torch.nn.functional

rng = np.random.default_rng(0)
LOGITS = rng.normal(size=(4, 3))
HUGE = np.array([[1000, -1000, 0], [-1000, -1000, -999], [1000, 1000, 999], [-1000, 3, 1000]])
SHARES = rng.dirichlet(np.ones(3), size=4)
BATCH = rng.normal(size=(2, 3, 4))


def agree(ours, theirs, *arrays):
    assert_matches_torch(ours, theirs, *arrays)
    assert_keeps_float32(ours, *arrays)


@pytest.mark.parametrize("x", [BATCH, HUGE])
@pytest.mark.parametrize("axis", [-1, 0, -2])
def test_softmax_and_its_log_match_torch(x, axis):
    agree(partial(ag.softmax, axis=axis), partial(F.softmax, dim=axis), x)
    agree(lambda x: ag.softmax(x, axis, np.float64(2.5)), lambda x: F.softmax(x / 2.5, axis), x)
    agree(partial(ag.log_softmax, axis=axis), partial(F.log_softmax, dim=axis), x)


def test_a_masked_logit_gets_no_probability_and_no_gradient():
    x = [[0.5, -np.inf, 2]]
    agree(ag.softmax, partial(F.softmax, dim=-1), x)
    agree(lambda x: ag.cross_entropy(x, [0]), lambda x: F.cross_entropy(x, torch.tensor([0])), x)


@pytest.mark.parametrize("x", [LOGITS, HUGE])
def test_cross_entropy_matches_torch(x):
    y = np.array([1, 2, 1, 0], np.uint8)
    agree(lambda x: ag.cross_entropy(x, y), lambda x: F.cross_entropy(x, torch.tensor(y)), x)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (ag.mse_loss, F.mse_loss),
        (ag.bce_with_logits, F.binary_cross_entropy_with_logits),
        (ag.huber_loss, F.huber_loss),
        (partial(ag.huber_loss, delta=np.float64(0.3)), partial(F.huber_loss, delta=0.3)),
    ],
)
@pytest.mark.parametrize("pair", [(LOGITS, SHARES), (HUGE, SHARES > 0.3), (1.5, 0.5)])
def test_elementwise_losses_match_torch_for_both_parents(ours, theirs, pair):
    agree(ours, theirs, *pair)


@pytest.mark.parametrize("log_q", [LOGITS, -np.abs(HUGE)])
def test_kl_div_matches_torch(log_q):
    agree(ag.kl_div, partial(F.kl_div, reduction="batchmean"), log_q, SHARES)


def test_kl_div_ignores_what_has_no_probability():
    log_q = ag.Tensor([[-np.inf, -0.5]], requires_grad=True)
    p = ag.Tensor([[0, 1]], requires_grad=True)
    loss = ag.kl_div(log_q, p)
    loss.backward()
    assert (loss.item(), log_q.grad.tolist(), p.grad.tolist()) == (0.5, [[0, -1]], [[0, 1.5]])


def test_integer_labels_keep_float32():
    assert_keeps_float32(lambda z: ag.bce_with_logits(z, np.array([0, 1])), [0.3, -2])


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (lambda x: ag.softmax(x, temperature=0), "temperature must be positive"),
        (lambda x: ag.mse_loss(x[:, :1], x[:, 0]), r"\(2, 1\) and \(2,\)"),
        (lambda x: ag.mse_loss(x[:0], x[:0]), "nothing to average"),
        (lambda x: ag.huber_loss(x, x, -1), "delta must be positive"),
        (lambda x: ag.cross_entropy(x[0], 0), r"\(N, C\).*\(3,\)"),
        (lambda x: ag.cross_entropy(x, [[0], [1]]), r"shape \(2,\).*not \(2, 1\)"),
        (lambda x: ag.cross_entropy(x, [0, 3]), "from 0 to 2, but one is 3"),
        (lambda x: ag.cross_entropy(x, [0.0, 1.0]), "integers, not float64"),
        (lambda x: ag.kl_div(x, -x), "not their logs"),
    ],
)
def test_bad_arguments_are_named(bad, message):
    with pytest.raises(ValueError, match=message):
        bad(np.ones((2, 3)))
