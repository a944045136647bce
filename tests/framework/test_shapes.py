import operator
import tracemalloc

import numpy as np
import pytest

import solutions as ag
from tests.support.oracle import assert_keeps_float32, assert_matches_torch, optional

torch = optional("torch")


def normal(*shapes):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape) for shape in shapes]


def agree(ours, theirs, *shapes):
    assert_matches_torch(ours, theirs, *normal(*shapes))
    assert_keeps_float32(ours, *normal(*shapes))


@pytest.mark.parametrize(("old", "new"), [((2, 6), (4, 3)), ((2, 3, 4), (-1, 2)), ((1, 1), ())])
def test_reshape_matches_torch(old, new):
    agree(lambda x: x.T.reshape(new), lambda x: x.permute(*range(x.ndim)[::-1]).reshape(new), old)


@pytest.mark.parametrize("shape", [(2, 3, 4), (3, 3, 3)])
@pytest.mark.parametrize("axes", [None, (0, 2, 1), (1, 2, 0), [-1, 0, -2]])
def test_transpose_matches_torch(shape, axes):
    agree(lambda x: ag.transpose(x, axes), lambda x: x.permute(*axes or (2, 1, 0)), shape)


@pytest.mark.parametrize(
    "index",
    [
        -1,
        (1, 2, 3),
        np.s_[1:, None, ..., ::2],
        np.s_[2:2],
        [0, 2, 0, -3],
        np.array([[0, 1], [1, 1]]),
        np.array([True, False, True]),
        np.arange(12).reshape(3, 4) % 3 == 0,
        np.s_[[0, 0, 2], :, [1, 1, 4]],
        np.s_[1, [3, 3], 1:],
        np.s_[:, (1, 1)],
    ],
    ids=repr,
)
def test_getitem_matches_torch(index):
    agree(lambda x: x[index], lambda x: x[index], (3, 4, 5))


def test_getitem_takes_a_negative_step():
    agree(lambda x: x[::-1], lambda x: x.flip(0), (3, 4))


@pytest.mark.parametrize("axis", [1, -2])
def test_concat_matches_torch(axis):
    agree(
        lambda a, b, c: ag.concat([a, b, c, a], axis),
        lambda a, b, c: torch.cat([a, b, c, a], axis),
        *[(2, n, 4) for n in (3, 0, 1)],
    )


@pytest.mark.parametrize(("shape", "axis"), [((), 0), ((2, 3), 1), ((2, 3), 2), ((2, 2), -2)])
def test_stack_matches_torch(shape, axis):
    agree(lambda *xs: ag.stack(xs, axis), lambda *xs: torch.stack(xs, axis), shape, shape)


@pytest.mark.parametrize("a", [(4,), (3, 4), (2, 3, 4), (5, 1, 3, 4), (2, 0, 4)])
@pytest.mark.parametrize("b", [(4,), (4, 6), (2, 4, 4), (1, 4, 1)])
def test_matmul_matches_torch(a, b):
    agree(operator.matmul, operator.matmul, a, b)


def test_matmul_never_holds_one_weight_gradient_per_batch_element():
    x, weight = (ag.Tensor(a, requires_grad=True) for a in normal((100, 1, 200), (200, 200)))
    total = (x @ weight).sum()
    tracemalloc.start()
    total.backward()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * weight.data.nbytes


@pytest.mark.parametrize("indices", [2, [0, 3, 0], [[1, 1, 4], [4, 1, 0]]])
def test_embedding_matches_torch(indices):
    agree(
        lambda w: ag.embedding(w, indices),
        lambda w: torch.nn.functional.embedding(torch.tensor(indices), w),
        (5, 3),
    )


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (lambda x: ag.reshape(x, (4, 2)), r"size 6 into shape \(4,2\)"),
        (lambda x: ag.transpose(x, (0,)), r"axes \(0,\).*\(2, 3\)"),
        (lambda x: ag.concat([x, x.T]), "size 3.*size 2"),
        (lambda x: ag.stack([x, x.T]), r"\(2, 3\), \(3, 2\)"),
        (lambda x: ag.stack([]), "one or more"),
        (lambda x: ag.matmul(x, x), r"\(2, 3\) and \(2, 3\)"),
        (lambda x: ag.matmul(x[None], x), r"\(1, 2, 3\) and \(2, 3\)"),
        (lambda x: ag.matmul(x, 2), r"\(2, 3\) and \(\)"),
        (lambda x: ag.embedding(x[0], [0]), r"weight.*\(3,\)"),
        (lambda x: ag.embedding(x, [0, 2]), "from 0 to 1, but one is 2"),
        (lambda x: ag.embedding(x, [-1]), "one is -1"),
        (lambda x: ag.embedding(x, [True, False]), "integers, not bool"),
        (lambda x: ag.embedding(x, ag.Tensor([0])), "not a Tensor"),
    ],
)
def test_bad_arguments_are_named(bad, message):
    with pytest.raises(ValueError, match=message):
        bad(np.ones((2, 3)))
