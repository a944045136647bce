import numpy as np
import pytest

import solutions as ag
from tests.support.oracle import assert_keeps_float32, assert_matches_torch, optional

rng = np.random.default_rng(0)


def qkv(q=(2, 3), k=(2, 3), queries=4, keys=5):
    shapes = (*q, queries, 6), (*k, keys, 6), (*k, keys, 2)
    return [rng.normal(size=shape) for shape in shapes]


def sdpa(mask=None, causal=False, scale=None):
    torch = optional("torch")
    mask = None if mask is None else torch.tensor(mask)
    return lambda q, k, v: torch.nn.functional.scaled_dot_product_attention(
        q, k, v, mask, is_causal=causal, scale=scale
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"causal": True},
        {"scale": 0.7},
        {"scale": 0.0},
        {"mask": rng.random((2, 1, 4, 5)) < 0.7},
        {"mask": np.tri(4, 5, -1, dtype=bool)},
        {"mask": np.where(np.tri(4, 5, -1), rng.normal(size=(4, 5)), -np.inf)},
    ],
)
def test_attention_matches_torch(options):
    assert_matches_torch(lambda *x: ag.attention(*x, **options), sdpa(**options), *qkv())
    assert_keeps_float32(lambda *x: ag.attention(*x, **options), *qkv())


@pytest.mark.parametrize(("q", "k"), [((), ()), ((2, 3), (2, 1)), ((1,), (3,))])
def test_leading_axes_broadcast(q, k):
    assert_matches_torch(ag.attention, sdpa(), *qkv(q, k))


def test_a_mask_and_causal_both_apply():
    mask = np.array([True, False, True, True, False])
    both = sdpa(mask & np.tri(7, 5, dtype=bool))
    assert_matches_torch(lambda *x: ag.attention(*x, mask, causal=True), both, *qkv(queries=7))


def test_huge_scores_stay_finite():
    q, k, v = qkv()
    assert_matches_torch(ag.attention, sdpa(), 1000 * q, 1000 * k, v, atol=1e-9)


def test_a_query_that_sees_nothing_gives_zeros():
    assert not ag.attention(*qkv(), mask=np.zeros(5, bool)).data.any()
    assert not ag.attention(*qkv(keys=0)).data.any()


@pytest.mark.parametrize(
    ("shapes", "options", "message"),
    [
        ([(3,), (3,), (3,)], {}, "axis of positions"),
        ([(2, 3), (2, 4), (2, 4)], {}, "same number of features"),
        ([(2, 3), (4, 3), (5, 3)], {}, "one value for each key"),
        ([(2, 2, 3), (3, 4, 3), (3, 4, 3)], {}, "do not broadcast"),
        ([(2, 3), (4, 3), (4, 3)], {"mask": np.ones((4, 2), bool)}, r"mask \(4, 2\)"),
        ([(2, 3), (4, 3), (4, 3)], {"mask": np.ones((2, 4), int)}, "booleans or floats"),
    ],
)
def test_attention_names_what_is_wrong(shapes, options, message):
    with pytest.raises(ValueError, match=message):
        ag.attention(*map(np.ones, shapes), **options)


@pytest.mark.slow
@pytest.mark.parametrize(("dim", "base", "offset"), [(8, 10_000, 0), (2, 10_000, 0), (4, 50, 7)])
def test_rotary_matches_transformers(dim, base, offset):
    torch, neox = optional("torch"), optional("transformers.models.gpt_neox.modeling_gpt_neox")
    rope = {"rope_type": "default", "rope_theta": base, "partial_rotary_factor": dim / 8}
    config = neox.GPTNeoXConfig(hidden_size=24, num_attention_heads=3, rope_parameters=rope)

    def theirs(x):
        cos, sin = neox.GPTNeoXRotaryEmbedding(config)(x, offset + torch.arange(5)[None])
        return neox.apply_rotary_pos_emb(x, x, cos, sin)[0]

    # transformers computes its angles in float32, whatever the dtype of x.
    x = rng.normal(size=(2, 3, 5, 8))
    assert_matches_torch(lambda x: ag.rotary(x, dim, base, offset), theirs, x, atol=2e-6)


def test_rotary_is_multiplication_by_a_complex_phase():
    torch = optional("torch")

    def theirs(x):
        angles = torch.tensor(np.outer(np.arange(5), [1, 0.01]))
        z = torch.complex(x[..., :2], x[..., 2:]) * torch.exp(1j * angles)
        return torch.cat([z.real, z.imag], -1)

    assert_matches_torch(ag.rotary, theirs, rng.normal(size=(3, 5, 4)))
    assert_keeps_float32(ag.rotary, rng.normal(size=(5, 4)))


def test_rotary_of_no_features_changes_nothing():
    assert_matches_torch(lambda x: ag.rotary(x, 0), lambda x: x * 1, rng.normal(size=(5, 3)))


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((4,), {}, "positions"),
        ((2, 3), {}, "even"),
        ((2, 4), {"rotary_dim": 6}, "from 0 to 4"),
        ((2, 4), {"base": 0}, "base"),
    ],
)
def test_rotary_names_what_is_wrong(shape, options, message):
    with pytest.raises(ValueError, match=message):
        ag.rotary(np.ones(shape), **options)


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("causal", [True, False])
def test_multihead_attention_matches_torch(bias, causal):
    torch = optional("torch")
    ours = ag.nn.MultiheadAttention(6, 2, bias=bias).to(np.float64)
    theirs = torch.nn.MultiheadAttention(6, 2, bias=bias, batch_first=True).double()
    ours.load_state_dict({name: rng.normal(size=p.shape) for name, p in theirs.named_parameters()})
    theirs.load_state_dict({name: torch.tensor(a) for name, a in ours.state_dict().items()})
    present = np.arange(5) < np.array([[5], [3]])
    masks = {
        "key_padding_mask": torch.tensor(~present),
        "attn_mask": torch.tensor(~np.tri(4, 5, dtype=bool)) if causal else None,
    }
    assert_matches_torch(
        lambda *x: ours(*x, mask=present[:, None, None], causal=causal),
        lambda *x: theirs(*x, **masks)[0],
        *(rng.normal(size=(2, n, 6)) for n in (4, 5, 5)),
    )
    for name, p in ours.named_parameters():
        np.testing.assert_allclose(p.grad, theirs.get_parameter(name).grad, 1e-9, 1e-12)


def test_multihead_attention_keeps_float32_and_names_errors():
    layer = ag.nn.MultiheadAttention(6, 3)
    assert_keeps_float32(lambda x: layer(x, x, x), np.ones((2, 4, 6)))
    with pytest.raises(ValueError, match=r"\(B, L, 6\)"):
        layer(*np.ones((3, 4, 6)))
    with pytest.raises(ValueError, match="num_heads=4"):
        ag.nn.MultiheadAttention(6, 4)
