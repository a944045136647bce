"""The training recipe and generation."""

import numpy as np
import pytest

import solutions as ag
from solutions.generation import generate
from solutions.recipe import (
    accumulate_gradients,
    decay_groups,
    next_token_loss,
    pythia_lr,
    sample_batch,
)
from tests.support.oracle import optional

rng = np.random.default_rng(0)


def tiny():
    return ag.models.GPTNeoX(ag.models.GPTNeoXConfig(11, 16, 2, 2, 8), rng=0).to(np.float64)


def gradients(model):
    return np.concatenate([p.grad.ravel() for p in model.parameters()])


@pytest.mark.parametrize("cuts", [[2, 4], [1, 5], []])
def test_micro_batches_give_the_full_batchs_gradient(cuts):
    model = tiny()
    inputs, targets = rng.integers(11, size=(2, 6, 5))
    full = next_token_loss(model, inputs, targets)
    full.backward()
    expected = gradients(model)
    loss = accumulate_gradients(
        model, zip(np.split(inputs, cuts), np.split(targets, cuts), strict=True)
    )
    assert loss == pytest.approx(full.item(), rel=1e-12)
    np.testing.assert_allclose(gradients(model), expected, atol=1e-14)


def test_micro_batches_of_unequal_length_count_every_token_once():
    torch = optional("torch")
    model = ag.nn.Embedding(5, 5, rng=0).to(np.float64)
    batches = [tuple(rng.integers(5, size=(2, *shape))) for shape in [(1, 7), (3, 2)]]
    inputs, targets = (
        torch.tensor(np.concatenate(part, axis=None)) for part in zip(*batches, strict=True)
    )
    table = torch.tensor(model.weight.data, requires_grad=True)
    torch.nn.functional.cross_entropy(table[inputs], targets).backward()
    accumulate_gradients(model, batches)
    np.testing.assert_allclose(model.weight.grad, table.grad, atol=1e-14)


def test_adamw_shrinks_only_the_matrices():
    model = tiny()
    before = model.state_dict()
    for p in model.parameters():
        p.grad = np.zeros(p.shape)
    ag.optim.AdamW(decay_groups(model), lr=1).step()
    for name, array in model.state_dict().items():
        spared = "norm" in name or name.endswith("bias")
        np.testing.assert_allclose(array, before[name] * (1 if spared else 0.9))


@pytest.mark.slow
def test_pythia_lr_matches_the_schedule_in_transformers():
    torch, schedules = optional("torch"), optional("transformers.optimization")
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1e-3)
    schedule = schedules.get_cosine_with_min_lr_schedule_with_warmup(
        optimizer, 1430, 143_000, min_lr=1e-4
    )
    for step in (0, 1, 1429, 1430, 1431, 50_000, 143_000):
        assert pythia_lr(step) == pytest.approx(1e-3 * schedule.lr_lambdas[0](step), rel=1e-12)
    assert pythia_lr(200_000) == 1e-4


def test_batches_reach_both_ends_of_the_text():
    inputs, targets = sample_batch(np.arange(6), 50, 4, rng)
    assert set(inputs[:, 0]) == {0, 1}
    np.testing.assert_array_equal(targets, inputs + 1)


def test_greedy_generation_picks_the_likeliest_token_at_every_position():
    model = tiny()
    ids = generate(model, [3, 1], 8, temperature=0)
    assert ids[:2].tolist() == [3, 1]
    np.testing.assert_array_equal(ids[2:], model(ids[None]).data[0, 1:-1].argmax(axis=1))


def test_samples_follow_the_tempered_top_k_distribution():
    logits = 1000 + np.log(np.array([[[1, 3, 0.5, 2]]], np.float32))
    ids = generate(lambda _: ag.Tensor(logits), [0], 4000, 0.5, top_k=3, context=1, rng=0)
    shares = np.bincount(ids[1:], minlength=4) / 4000
    np.testing.assert_allclose(shares, np.array([1, 9, 0, 4]) / 14, atol=0.02)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: generate(tiny(), [], 1), "prompt"),
        (lambda: generate(tiny(), "text", 1), "prompt"),
        (lambda: generate(tiny(), [1], 1, temperature=-1), "temperature"),
        (lambda: generate(tiny(), [1], 1, top_k=0), "top_k"),
        (lambda: generate(tiny(), [1], 1, context=0), "context"),
        (lambda: accumulate_gradients(tiny(), []), "no micro-batches"),
        (lambda: next_token_loss(tiny(), np.ones((2, 3), int), np.ones((3, 2), int)), "match"),
        (lambda: sample_batch(np.arange(4), 1, 4, rng), "longer than 4"),
        (lambda: pythia_lr(-1), "step"),
    ],
)
def test_errors_name_what_is_wrong(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
