"""The losses against PyTorch's autograd, and the bookkeeping against worked numbers."""

import numpy as np
import pytest

import solutions as ag
from solutions import robust
from tests.support.oracle import assert_keeps_float32, assert_matches_torch, optional

rng = np.random.default_rng(0)
Y, GROUPS = np.array([0, 1, 2, 0, 1]), np.array([3, 0, 3, 3, 0])
W, PER_CLASS, PER_GROUP = rng.random(5), rng.random(3), rng.random(4)
ORDINARY = 2 * rng.normal(size=(5, 3))
HUGE = ORDINARY + 1000 * np.array([[1, -1, 0], [1, -1, 0], [1, 1, 1], [-1, -1, -1], [0, 0, 0]])


def ce(z):
    return optional("torch").nn.functional.cross_entropy(z, z.new(Y).long(), reduction="none")


def by_group(z):
    return optional("torch").stack([ce(z)[k == GROUPS].mean() for k in (0, 3)])


def irm(z):
    """As its paper defines it: the squared slope of the risk in a dummy multiplier."""
    dial = z.new_ones((), requires_grad=True)
    return optional("torch").autograd.grad(ce(z * dial).mean(), dial, create_graph=True)[0] ** 2


LOSSES = {
    "reweighted_ce": ((Y, W), lambda z: ce(z) @ z.new(W) / W.sum()),
    "logit_adjusted_ce": ((Y, PER_CLASS, 0.5), lambda z: ce(z + z.new(PER_CLASS) / 2).mean()),
    "ldam_loss": ((Y, PER_CLASS), lambda z: ce(30 * (z - z.new(np.diag(PER_CLASS)[Y]))).mean()),
    "gce_loss": ((Y,), lambda z: ((1 - (-0.7 * ce(z)).exp()) / 0.7).mean()),
    "focal_loss": ((Y,), lambda z: ((1 - (-ce(z)).exp()) ** 2 * ce(z)).mean()),
    "group_weighted_ce": ((Y, GROUPS, PER_GROUP), lambda z: by_group(z) @ z.new(PER_GROUP[[0, 3]])),
    "group_dro_loss": ((Y, GROUPS), lambda z: by_group(z).amax()),
    "irm_penalty": ((Y,), irm),
    "spectral_decoupling": ((0.3,), lambda z: 0.15 * (z.norm(dim=1) ** 2).mean()),
}


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("z", [ORDINARY, HUGE], ids=["ordinary", "huge"])
def test_a_loss_matches_torch(name, z):
    arguments, theirs = LOSSES[name]
    assert getattr(ag, name) is getattr(robust, name)
    assert_matches_torch(lambda z: getattr(ag, name)(z, *arguments), theirs, z)
    assert_keeps_float32(lambda z: getattr(ag, name)(z, *arguments), z)


@pytest.mark.parametrize("risks", [[0.3, 2.0, 1.1], [0.5]])
def test_vrex_matches_torch(risks):
    assert_matches_torch(ag.vrex_penalty, lambda r: r.var(correction=0), risks)
    assert_keeps_float32(ag.vrex_penalty, risks)


def test_focal_loss_below_gamma_1_is_finite_where_the_model_is_certain():
    """PyTorch gives NaN for the first row, whose true loss and gradient are 0."""
    assert_matches_torch(
        lambda z: ag.focal_loss(z, Y, gamma=0.5),
        lambda z: ((1 - (-ce(z)[1:]).exp()) ** 0.5 * ce(z)[1:]).sum() / 5,
        HUGE,
    )
    assert_matches_torch(lambda z: ag.focal_loss(z, Y, gamma=0), lambda z: ce(z).mean(), HUGE)


def test_tied_groups_share_the_gradient_as_in_torch():
    z = np.zeros((5, 3))
    assert_matches_torch(lambda z: ag.group_dro_loss(z, Y, GROUPS), LOSSES["group_dro_loss"][1], z)


def test_the_constants_from_class_counts():
    y = np.repeat([0, 2], [16, 1])
    close = np.testing.assert_allclose
    close(np.exp(robust.log_class_prior(y, 3, eps=1e-5)), [16 / 17, 1e-5, 1 / 17])
    close(robust.ldam_margins(y, 3), [0.25, 0, 0.5])
    close(robust.effective_number_weights(y, 3, beta=0), [1, 0, 1])
    close(robust.effective_number_weights(y, 3, beta=1), [2 / 17, 0, 32 / 17])
    close(robust.effective_number_weights([0, 0, 1], 2, beta=0.5), [0.8, 1.2])
    close(robust.class_balanced_weights([0, 1, 0], 2, beta=1), [0.75, 1.5, 0.75])


def test_the_bookkeeping_of_groups():
    assert robust.group_ids([0, 1, 1, 2], [2, 0, 1, 0], 3).tolist() == [2, 3, 4, 6]
    assert robust.balanced_group_weights(GROUPS, 5).tolist() == [0.5, 0, 0, 0.5, 0]
    assert robust.worst_group_acc([0, 1, 2, 1, 0], Y, GROUPS) == (0.5, 0.6, {0: 0.5, 3: 2 / 3})


def test_the_adversary_multiplies_and_never_forgets_a_group():
    state = robust.GroupDROState(3, eta=0.5)
    np.testing.assert_allclose(state.update(np.log([4, 4, 9]), [0, 0, 2]), np.array([2, 1, 3]) / 6)
    assert state.update([5000], [0]).tolist() == [1, 0, 0]
    np.testing.assert_allclose(state.update([5000, 5000], [1, 2]), np.array([2, 1, 3]) / 6)


def test_the_moving_average_starts_at_the_first_loss_and_skips_absent_groups():
    ema = robust.EMAGroupLoss(3, decay=0.75)
    ema.update([1, 3], [2, 2])
    ema.update([8], [1])
    ema.update([6], [2])
    np.testing.assert_allclose(ema.averages, [np.nan, 8, 3])
    assert ema.worst_group() == 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ag.reweighted_ce(ORDINARY, Y, PER_CLASS), r"one per sample.*\(5,\)"),
        (lambda: ag.reweighted_ce(ORDINARY, Y, 0 * W), "nor all be 0"),
        (lambda: ag.logit_adjusted_ce(ORDINARY, Y, [0, 0, -np.inf]), "log_prior must be finite"),
        (lambda: ag.ldam_loss(ORDINARY, Y, W), "one per class"),
        (lambda: ag.focal_loss(ORDINARY, Y, gamma=-1), "gamma"),
        (lambda: ag.gce_loss(ORDINARY, Y, q=0), "q must be positive"),
        (lambda: ag.irm_penalty(ORDINARY, Y + 1), "irm_penalty: targets"),
        (lambda: ag.group_weighted_ce(ORDINARY, Y, GROUPS, PER_CLASS), "from 0 to 2"),
        (lambda: ag.group_dro_loss(ORDINARY, Y, GROUPS[1:]), "lengths"),
        (lambda: ag.vrex_penalty(ORDINARY), r"\(E,\)"),
        (lambda: ag.spectral_decoupling(W, 1), r"\(N, C\)"),
        (lambda: robust.log_class_prior([], 2), "not be empty"),
        (lambda: robust.effective_number_weights(Y, 3, beta=2), "beta"),
        (lambda: robust.group_ids(Y, Y, 2), "g must be from 0 to 1"),
        (lambda: list(robust.iterate(W, Y, Y[1:], 2, rng)), "lengths"),
        (lambda: list(robust.iterate(W, Y, Y, 0, rng)), "batch_size"),
        (lambda: robust.stratified_group_split(Y, 20, rng), "frac"),
        (lambda: robust.GroupDROState(4).update([np.nan], [0]), "finite"),
        (lambda: robust.EMAGroupLoss(4).worst_group(), "no group has been seen"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
