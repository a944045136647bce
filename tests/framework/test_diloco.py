import numpy as np
import pytest

import solutions as ag
from solutions.diloco import DiLoCo, outer_gradient, split_fragments, weighted_mean
from tests.support.oracle import optional

rng = np.random.default_rng(0)


def tiny(seed=0):
    return ag.models.GPTNeoX(ag.models.GPTNeoXConfig(11, 16, 1, 2, 8), rng=seed).to(np.float64)


def flat(model):
    return np.concatenate([p.data.ravel() for p in model.parameters()])


def wander(model):
    for p in model.parameters():
        p.data += rng.normal(size=p.shape)


@pytest.mark.parametrize("n_fragments", [1, 3])
def test_one_worker_at_rate_one_without_momentum_is_plain_training(n_fragments):
    plain, worker = tiny(), tiny()
    diloco = DiLoCo([worker], lr=1, momentum=0, n_fragments=n_fragments)
    optimizers = {model: ag.optim.AdamW(model.parameters(), 0.01) for model in (plain, worker)}
    for step in range(1, 13):
        batch = tuple(rng.integers(11, size=(2, 3, 5)))
        for model, optimizer in optimizers.items():
            ag.recipe.accumulate_gradients(model, [batch])
            optimizer.step()
        if step % 3 == 0:
            diloco.outer_step({0: 45})
    assert np.abs(flat(plain) - flat(tiny())).max() > 0.05
    np.testing.assert_allclose(flat(worker), flat(plain), atol=1e-9)


def test_rounds_are_torchs_nesterov_steps_on_the_quorums_mean():
    torch = optional("torch")
    workers = [tiny(seed) for seed in range(4)]
    diloco = DiLoCo(workers, quorum=3)
    shared = torch.tensor(flat(tiny()))
    optimizer = torch.optim.SGD([shared], lr=0.7, momentum=0.9, nesterov=True)
    for _ in range(3):
        for worker in workers:
            wander(worker)
        ends = np.average([flat(workers[i]) for i in (2, 0, 3)], axis=0, weights=[5, 1, 2])
        shared.grad = shared - torch.tensor(ends)
        optimizer.step()
        diloco.outer_step({2: 500, 0: 100, 3: 200, 1: 900})
        for worker in workers:
            np.testing.assert_allclose(flat(worker), shared, atol=1e-12)


def test_fragments_take_turns_and_wait_for_a_quorum():
    workers = [tiny(), tiny()]
    diloco = DiLoCo(workers, n_fragments=2)
    for turn in (0, 1, 0):
        wander(workers[0])
        before = workers[1].state_dict()
        assert diloco.outer_step({0: 1}) == []
        names = diloco.outer_step({0: 1, 1: 1})
        moved = {k for k, v in workers[1].state_dict().items() if (v != before[k]).any()}
        assert moved == set(names) == set(diloco.fragments[turn])


@pytest.mark.parametrize("n", [1, 2, 5, 16])
def test_fragments_are_a_balanced_partition(n):
    state = tiny().state_dict()
    fragments = split_fragments(state, n)
    sizes = [sum(state[name].size for name in names) for names in fragments]
    assert sorted(name for names in fragments for name in names) == sorted(state)
    assert len(fragments) == n and min(sizes) > 0
    assert max(sizes) - min(sizes) <= max(array.size for array in state.values())


def test_float32_survives():
    state = {"w": np.ones(2, np.float32)}
    mean = weighted_mean([state, outer_gradient(state, state)], np.array([1, 3]))
    np.testing.assert_array_equal(mean["w"], np.float32([0.25, 0.25]), strict=True)


ONE = {"w": np.ones(2)}


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: outer_gradient(ONE, {"w": np.ones(1)}), r"shape \(2,\) called 'w'"),
        (lambda: weighted_mean([ONE, ONE], [1]), "2 gradients, but 1 weights"),
        (lambda: weighted_mean([ONE], [0]), "not all 0"),
        (lambda: weighted_mean([], []), "not all 0"),
        (lambda: weighted_mean([ONE, ONE | {"b": np.ones(1)}], [1, 1]), "'b'"),
        (lambda: split_fragments(ONE, 2), "from 1 to 1"),
        (lambda: DiLoCo([tiny()], quorum=2), "quorum of 2"),
        (lambda: DiLoCo([tiny()] * 2), "model of its own"),
        (lambda: DiLoCo([tiny()]).outer_step({1: 5}), "not among"),
    ],
)
def test_errors_name_what_is_wrong(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
