import math
from functools import partial

import numpy as np
import pytest

import solutions as ag
from tests.support.oracle import assert_keeps_float32, assert_matches_torch, optional

rng = np.random.default_rng(0)
PER_SEQUENCE = {
    "reduce_sum": lambda s: s.sum(0, keepdim=True),
    "reduce_mean": lambda s: s.mean(0, keepdim=True) if len(s) else s.sum(0, keepdim=True),
    "softmax_sequences": lambda s: s.softmax(0),
    "reduce_max": lambda s: s.amax(0, keepdim=True),
    "reduce_first": lambda s: s[:1],
    "reduce_last": lambda s: s[-1:],
}
NEED_A_ROW = ["reduce_max", "reduce_first", "reduce_last"]
INPUTS = {"plain": rng.normal(size=(8, 3)), "ties at 1000": rng.choice([-1000, 1000], (8, 3))}


def each(function, lengths):
    return lambda x: optional("torch").cat([function(s) for s in x.split(lengths)])


@pytest.mark.parametrize("x", INPUTS.values(), ids=INPUTS)
@pytest.mark.parametrize("name", PER_SEQUENCE)
def test_per_sequence_ops_match_torch(name, x):
    for lengths in [[3, 1, 4], [8], *[[0, 5, 0, 3, 0]] * (name not in NEED_A_ROW)]:
        op = partial(getattr(ag, name), lengths=lengths)
        assert_matches_torch(op, each(PER_SEQUENCE[name], lengths), x)
        assert_keeps_float32(op, x)


@pytest.mark.parametrize("lengths", [None, [3, 0, 1, 4]])
@pytest.mark.parametrize("window", [0, 1, 2, 9])
def test_seq2col_matches_torch(window, lengths):
    torch = optional("torch")

    def windows(s):
        padded = torch.nn.functional.pad(s, (0, 0, window, window))
        return torch.cat([padded[k : k + len(s)] for k in range(2 * window + 1)], 1)

    op = partial(ag.seq2col, window=window, lengths=lengths)
    assert_matches_torch(op, each(windows, lengths or [8]), INPUTS["plain"])
    assert_keeps_float32(op, INPUTS["plain"])


def test_pad_sequences_matches_torch():
    pad, lengths = optional("torch").nn.utils.rnn.pad_sequence, [3, 0, 1, 4]
    op = partial(ag.pad_sequences, lengths=lengths)
    assert_matches_torch(op, lambda x: pad(x.split(lengths), batch_first=True), INPUTS["plain"])
    assert_keeps_float32(op, INPUTS["plain"])


def test_gather_add_matches_an_embedding_bag():
    torch, indices = optional("torch"), [[0, 0, 5], [7, 5, 1]]
    op = partial(ag.gather_add, indices=indices)
    bag = partial(torch.nn.functional.embedding_bag, torch.tensor(indices), mode="sum")
    assert_matches_torch(op, bag, INPUTS["plain"])
    assert_keeps_float32(op, INPUTS["plain"])


def test_scatter_add_matches_index_add_and_leaves_the_table():
    indices, arrays = (
        optional("torch").tensor([5, 0, 5]),
        (np.ones((8, 2)), rng.normal(size=(3, 2))),
    )

    def op(table, values):
        return ag.scatter_add(table, indices.numpy(), values)

    assert_matches_torch(op, lambda table, values: table.index_add(0, indices, values), *arrays)
    assert_keeps_float32(op, *arrays)
    op(*arrays)
    assert (arrays[0] == 1).all()


def test_position_encode_is_the_papers_formula():
    def row(t):
        return [f(t / 10000 ** (2 * k / 5)) for k in range(3) for f in (math.sin, math.cos)][:5]

    np.testing.assert_allclose(ag.position_encode(4, 5), [row(t) for t in range(4)], 1e-12)


@pytest.mark.parametrize("lengths", [[], [0, 0]])
@pytest.mark.parametrize(
    "name", ["reduce_sum", "reduce_mean", "softmax_sequences", "pad_sequences"]
)
def test_a_batch_with_no_rows_has_an_empty_gradient(name, lengths):
    x = ag.Tensor(np.zeros((0, 3)), requires_grad=True)
    y = getattr(ag, name)(ag.seq2col(x, 1, lengths), lengths)
    y.backward(np.ones(y.shape))
    assert x.grad.shape == (0, 3)
    assert not y.data.any()


X = np.ones((4, 2))


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("reduce_sum", (X, [1, 2]), "add up to 3, but x has 4"),
        ("reduce_sum", (X, [-1, 3, 2]), "lengths.*-1"),
        ("reduce_sum", (X, [2.0, 2.0]), "integers"),
        ("reduce_sum", (X, 4), r"\(sequences,\)"),
        ("reduce_mean", (np.ones(4), [4]), r"\(rows, features\)"),
        *((name, (X, [4, 0]), "sequence 1 is empty") for name in NEED_A_ROW),
        ("seq2col", (X, -1), "window"),
        ("seq2col", (X, [2, 2]), "window"),
        ("gather_add", (X, [0, 1]), "2-D"),
        ("gather_add", (X, [[4]]), "0 to 3"),
        ("gather_add", (np.ones(4), [[0]]), "table"),
        ("scatter_add", (X, [0], X), r"values must be \(1, 2\)"),
        ("position_encode", (-1, 4), "n >= 0"),
        ("position_encode", (2, 4, 0), "period"),
    ],
)
def test_bad_arguments_are_named(name, arguments, words):
    with pytest.raises(ValueError, match=f"{name}: .*{words}"):
        getattr(ag, name)(*arguments)
