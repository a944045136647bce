"""GPT-NeoX against transformers, on random weights and on Pythia-14M's."""

import os

import numpy as np
import pytest

import solutions as ag
from solutions.models import PYTHIA_14M, GPTNeoX, GPTNeoXConfig, PretrainedError, Tokenizer
from solutions.recipe import accumulate_gradients, decay_groups, next_token_loss, sample_batch
from tests.support.oracle import optional

SIZES = {
    "vocab_size": 128,
    "hidden_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 3,
    "intermediate_size": 96,
}
FOX = "The quick brown fox jumps over the lazy dog."


@pytest.fixture(scope="module")
def tokenizer():
    """Pythia's tokenizer, and with it the promise that the model can be had."""
    try:
        return Tokenizer.from_pretrained(PYTHIA_14M)
    except PretrainedError as error:
        if os.environ.get("GRADKIT_FULL_TESTS"):
            raise
        pytest.skip(str(error))


def agreed_loss(source, ids, atol):
    """Our loss on `ids`, once the logits and every gradient have matched transformers'."""
    torch, transformers = optional("torch"), optional("transformers")
    ours = GPTNeoX.from_pretrained(source, dtype=np.float64)
    theirs = transformers.GPTNeoXForCausalLM.from_pretrained(source, dtype=torch.float64)
    inputs, targets = ids[:, :-1], ids[:, 1:]
    logits = theirs(torch.tensor(inputs)).logits
    torch.nn.functional.cross_entropy(logits.mT, torch.tensor(targets)).backward()
    loss = next_token_loss(ours, inputs, targets)
    loss.backward()
    np.testing.assert_allclose(ours(inputs).data, logits.detach(), rtol=0, atol=atol)
    true = {name: p.grad for name, p in theirs.named_parameters()}
    true["embed_out.weight"] = theirs.get_output_embeddings().weight.grad
    for name, p in ours.named_parameters():
        np.testing.assert_allclose(p.grad, true[name], rtol=0, atol=atol, err_msg=name)
    return loss.item()


def train(model, ids, steps, lr, size, length):
    rng = np.random.default_rng(0)
    optimizer = ag.optim.AdamW(decay_groups(model), lr, betas=(0.9, 0.95))
    for _ in range(steps):
        accumulate_gradients(model, [sample_batch(ids, size, length, rng)])
        ag.optim.clip_grad_norm(model.parameters(), 1.0)
        optimizer.step()


@pytest.mark.slow
def test_a_folder_that_transformers_saved_gives_its_logits_and_gradients(tmp_path):
    torch, transformers = optional("torch"), optional("transformers")
    torch.manual_seed(0)
    rope = {"rope_type": "default", "rope_theta": 50.0, "partial_rotary_factor": 0.5}
    config = transformers.GPTNeoXConfig(**SIZES, rope_parameters=rope, layer_norm_eps=1e-3)
    model = transformers.GPTNeoXForCausalLM(config)
    for p in model.parameters():
        torch.nn.init.normal_(p, std=0.3)
    model.half().save_pretrained(tmp_path)
    agreed_loss(tmp_path, np.random.default_rng(0).integers(128, size=(2, 9)), atol=1e-6)


@pytest.mark.slow
def test_pythia_agrees_with_transformers(tokenizer):
    ids = tokenizer.encode(FOX)
    assert tokenizer.decode(ids) == FOX
    assert round(agreed_loss(PYTHIA_14M, ids[None], atol=1e-4), 3) == 6.535


@pytest.mark.slow
def test_fine_tuning_pythia_lowers_held_out_loss(tokenizer):
    model = GPTNeoX.from_pretrained(PYTHIA_14M)
    assert model.config == GPTNeoXConfig()
    training, held_out = map(tokenizer.encode, ag.data.python_manual())
    batch = sample_batch(held_out, 12, 64, np.random.default_rng(0))
    before = next_token_loss(model, *batch).item()
    train(model, training, steps=10, lr=1e-4, size=4, length=64)
    assert next_token_loss(model, *batch).item() < before - 0.05


@pytest.mark.slow
def test_a_tiny_model_beats_the_bigram_baseline():
    training, held_out = (np.array(list(text.encode())) for text in ag.data.python_manual())
    counts = np.full((128, 128), 0.01)
    np.add.at(counts, (training[:-1], training[1:]), 1)
    inputs, targets = sample_batch(held_out, 128, 32, np.random.default_rng(0))
    bigram = -np.log(counts / counts.sum(axis=1, keepdims=True))[inputs, targets].mean()
    model = GPTNeoX(GPTNeoXConfig(**SIZES, rotary_pct=1.0), rng=0)
    train(model, training, steps=400, lr=1e-2, size=12, length=32)
    assert next_token_loss(model, inputs, targets).item() < bigram - 0.2


def test_no_position_sees_the_future_and_float32_survives():
    model = GPTNeoX(GPTNeoXConfig(**SIZES), rng=0)
    first, second = model([[1, 2, 3, 4], [1, 2, 9, 4]]).data
    np.testing.assert_allclose(first[:2], second[:2], atol=1e-6)
    assert np.abs(first[3] - second[3]).max() > 1e-3
    assert first.dtype == np.float32


def test_the_manual_holds_out_paragraphs_that_training_lacks():
    training, held_out = ag.data.python_manual()
    assert (training + held_out).isascii()
    assert 5 * len(held_out) < len(training) < 20 * len(held_out)
    assert set(training.splitlines()).isdisjoint(held_out.splitlines())


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: GPTNeoX(GPTNeoXConfig(**SIZES))([1, 2]), r"\(B, T\)"),
        (lambda: GPTNeoX(GPTNeoXConfig(**SIZES))([[128]]), "128"),
        (lambda: GPTNeoXConfig(num_attention_heads=3), "does not divide"),
        (lambda: GPTNeoXConfig(num_hidden_layers=0), "num_hidden_layers"),
        (lambda: GPTNeoXConfig(rotary_pct=0.1), "even number"),
    ],
)
def test_errors_name_what_is_wrong(attempt, message):
    with pytest.raises((ValueError, IndexError), match=message):
        attempt()
