import tracemalloc

import numpy as np
import pytest

import solutions as ag
from tests.support.oracle import assert_keeps_float32, assert_matches_torch, optional

rng = np.random.default_rng(0)
B, H, L, S = 2, 4, 11, 9
SLOPES = 0.5 ** np.arange(1, H + 1)


def causal(b, h, q_idx, kv_idx):
    return q_idx >= kv_idx


def near(b, h, q_idx, kv_idx):
    return q_idx - kv_idx < 2


def uneven(b, h, q_idx, kv_idx):
    return (kv_idx < 4 + 3 * b) & (q_idx > 2 * h)


def alibi(score, b, h, q_idx, kv_idx):
    return score + SLOPES[h] * (kv_idx - q_idx)


def qkv(kv_heads=H):
    shapes = (B, H, L, 3), (B, kv_heads, S, 3), (B, kv_heads, S, 5)
    return [rng.normal(size=shape) for shape in shapes]


GRID = np.ix_(range(B), range(H), range(L), range(S))
MASKS = [causal, ag.and_masks(causal, near), uneven, ag.or_masks(causal, uneven), ag.and_masks()]


@pytest.mark.parametrize("mask_mod", MASKS)
@pytest.mark.parametrize("score_mod", [None, alibi])
@pytest.mark.parametrize("kv_heads", [4, 2, 1])
def test_flex_attention_matches_dense_attention(mask_mod, score_mod, kv_heads):
    torch = optional("torch")
    bias = np.zeros((B, H, L, S))
    bias = np.where(mask_mod(*GRID), score_mod(bias, *GRID) if score_mod else bias, -np.inf)
    block_mask = ag.create_block_mask(mask_mod, B, H, L, S, BLOCK_SIZE=4)

    def ours(*x):
        return ag.flex_attention(*x, score_mod, block_mask, enable_gqa=True)

    def dense(*x):
        sdpa = torch.nn.functional.scaled_dot_product_attention
        return sdpa(*x, torch.tensor(bias), enable_gqa=True)

    assert_matches_torch(ours, dense, *qkv(kv_heads))
    assert_keeps_float32(ours, *qkv(kv_heads))


@pytest.mark.parametrize("score_mod", [lambda s, *_: 2 / (1 + s * s), lambda s, *_: s * 1000])
def test_the_gradient_passes_through_score_mod(score_mod):
    def dense(q, k, v):
        return score_mod(0.3 * q @ k.mT).softmax(-1) @ v

    assert_matches_torch(lambda *x: ag.flex_attention(*x, score_mod, scale=0.3), dense, *qkv())


def test_backward_under_no_grad_is_the_same():
    out = ag.flex_attention(*(ag.Tensor(x, True) for x in qkv()), lambda s, *_: s * s)
    g = rng.normal(size=out.shape)
    with ag.no_grad():
        quiet = out.grad_fn(g)
    assert all(map(np.array_equal, quiet, out.grad_fn(g)))


def test_a_score_mod_that_ignores_the_score_gives_queries_no_gradient():
    out = ag.flex_attention(*(ag.Tensor(x, True) for x in qkv()), lambda s, *_: s.detach())
    dq, dk, dv = out.grad_fn(np.ones(out.shape))
    assert (dq.any(), dk.any(), dv.any()) == (False, False, True)


def test_memory_stays_far_below_the_score_matrix():
    x = ag.Tensor(rng.normal(size=(1, 1, 2048, 4)), requires_grad=True)
    tracemalloc.start()
    block_mask = ag.create_block_mask(causal, None, None, 2048, 2048)
    ag.flex_attention(x, x, x, block_mask=block_mask).backward(x.data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2048 * 2048


@pytest.mark.parametrize("mask_mod", MASKS[:3])
def test_blocks_are_sorted_as_the_dense_mask_says(mask_mod):
    dense = np.broadcast_to(mask_mod(*GRID), (B, H, L, S))
    block_mask = ag.create_block_mask(mask_mod, B, H, L, S, 4)
    assert block_mask.visible.shape == block_mask.full.shape == (B, H, 3, 3)
    for b, h, i, j in np.ndindex(B, H, 3, 3):
        block = dense[b, h, 4 * i : 4 * i + 4, 4 * j : 4 * j + 4]
        assert block_mask.visible[b, h, i, j] == block.any()
        assert block_mask.full[b, h, i, j] == block.all()


def test_sparsity_counts_empty_blocks_of_128():
    assert ag.create_block_mask(causal, None, None, 512, 512).sparsity() == 100 * 6 / 16


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: ag.flex_attention(*qkv(2)), "enable_gqa"),
        (lambda: ag.flex_attention(*qkv(3), enable_gqa=True), "divides"),
        (lambda: ag.flex_attention(*(x[0] for x in qkv())), "batch, heads"),
        (lambda: ag.flex_attention(*qkv(), lambda s, *_: s.data), "must return a Tensor"),
        (lambda: ag.flex_attention(*qkv(), lambda s, *_: s * ag.Tensor(2, True)), "detach"),
        (lambda: ag.flex_attention(*qkv(), None, ag.create_block_mask(causal, 1, 1, 5, 5)), "5, 5"),
        (lambda: ag.flex_attention(*qkv(), None, ag.create_block_mask(causal, 3, 1, L, S)), "3, 1"),
        (lambda: ag.create_block_mask(causal, 1, 1, 4, 4, 0), "BLOCK_SIZE"),
        (lambda: ag.create_block_mask(lambda b, h, q, k: q - k, 1, 1, 4, 4), "booleans"),
    ],
)
def test_errors_name_what_is_wrong(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
