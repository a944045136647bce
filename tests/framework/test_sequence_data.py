import os
import subprocess
import sys

import numpy as np
import pytest

import solutions as ag
from solutions import data
from tests.support.answers import ROOT

SEQUENCES = [np.arange(2.0 * n).reshape(n, 2) + n for n in (2, 0, 3)]


def test_flattening_and_padding_are_undone():
    x, lengths = data.flatten(iter(SEQUENCES))
    assert (x.shape, lengths.tolist()) == ((5, 2), [2, 0, 3])
    np.testing.assert_equal(data.unflatten(x, lengths), SEQUENCES)
    np.testing.assert_equal(data.unpad(ag.pad_sequences(x, lengths).data, lengths), SEQUENCES)


def test_batches_come_shortest_first():
    batches = data.length_sorted_batches([5, 1, 9, 2, 4], 2)
    assert [batch.tolist() for batch in batches] == [[1, 3], [4, 0], [2]]
    assert data.length_sorted_batches([], 2) == []


def test_shuffled_batches_hold_everything_once_and_stay_tight():
    lengths = np.random.default_rng(0).permutation(np.repeat(np.arange(10), 8))
    batches = data.length_sorted_batches(lengths, 4, np.random.default_rng(1))
    assert sorted(np.concatenate(batches)) == list(range(80))
    assert {np.ptp(lengths[batch]) for batch in batches} == {0}
    assert np.any(np.diff(lengths[np.concatenate(batches)]) < 0)


def test_ngrams_share_a_bucket_exactly_when_they_are_equal():
    text, sizes = "abcab é🙂 bca cab\0ab", (3, 1, 2)
    buckets = data.hashed_ngrams(text, 2**31, sizes)
    grams = [("^^" + text)[t + 3 - n : t + 3] for t in range(len(text)) for n in sizes]
    assert (
        len(set(zip(grams, buckets.flat, strict=True))) == len(set(grams)) == len(set(buckets.flat))
    )
    assert data.hashed_ngrams("", 8).shape == (0, 3)


def test_ngrams_fill_the_buckets_evenly():
    text = "".join(map(chr, np.random.default_rng(0).integers(97, 123, 8000)))
    counts = np.bincount(data.hashed_ngrams(text, 16, [4]).ravel())
    assert len(counts) == 16
    assert 400 < counts.min() <= counts.max() < 600


def test_ngrams_are_the_same_in_another_process():
    code = "import solutions; print(solutions.data.hashed_ngrams('def f', 999).tolist())"
    env = os.environ | {"PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=env)
    assert printed.decode().strip() == str(data.hashed_ngrams("def f", 999).tolist())


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("flatten", ([],)),
        ("flatten", ([np.ones((2, 2)), np.ones((2, 3))],)),
        ("unflatten", (np.ones((3, 2)), [1, 1])),
        ("unpad", (np.ones((2, 3)), [1])),
        ("unpad", (np.ones((2, 3)), [1, 4])),
        ("length_sorted_batches", ([1], 0)),
        ("hashed_ngrams", ("a", 0)),
        ("hashed_ngrams", ("a", 4, [0])),
    ],
)
def test_bad_arguments_are_refused(name, arguments):
    with pytest.raises(ValueError, match=f"{name}: "):
        getattr(data, name)(*arguments)
