"""`Verdict.mistake` groups answers by how they behave."""

from itertools import combinations

import numpy as np
import pytest

from grader.judging.likeness import behaviour
from grader.judging.results import Verdict
from grader.source.work import Work
from tests.support.answers import skeleton, solved, with_answer
from tests.support.mul import MUL

PAIR = "return unbroadcast({}, a.shape), unbroadcast({}, b.shape)"
GROUPS = [
    [
        PAIR.format("g * a.data", "g * b.data"),
        "da = a.data / 3 * g * 3\n" + PAIR.format("da", "(g + 0.1) * b.data - 0.1 * b.data"),
    ],
    [PAIR.format("g * a.data", "g * a.data")],
    [PAIR.format("g * (a.data + b.data)", "g * a.data")],
    ["return g * b.data, g * a.data", "db = a.data * g\nreturn [b.data * g, db]"],
    ["return grad", "\n\nreturn upstream"],
    ["da += 1", "total += 1"],
    ["return g.dta"],
    ["return g.shap"],
    ["def f(x): pass\nf()", "def helper(y): pass\nhelper()"],
    ["return (g,", "\nreturn (g * 2,"],
]


@pytest.fixture
def verdict(checker, worker):
    return lambda sources: checker.check(Work(sources), [MUL], worker).exercises[0]


def test_answers_share_an_id_just_when_they_behave_alike(verdict):
    ids = [{verdict(with_answer("mul", code)).mistake for code in group} for group in GROUPS]
    assert [len(group) for group in ids] == [1] * len(GROUPS)
    assert not any(one & other or None in one | other for one, other in combinations(ids, 2))


def test_only_a_mistake_has_one(verdict):
    works = solved(), skeleton(), with_answer("unbroadcast", "return grad")
    found = {(v.status, v.mistake) for v in map(verdict, works)}
    assert found == {("passed", None), ("todo", None), ("blocked", None)}


def test_it_is_stored_and_may_be_absent(verdict):
    data = verdict(with_answer("mul", "return g, g")).to_json()
    assert Verdict.from_json(data).mistake == data.pop("mistake") is not None
    assert Verdict.from_json(data).mistake is None


@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-5), (np.float32, 1e-1)])
def test_rounding_is_ignored_and_one_wrong_element_is_not(dtype, error):
    x = np.random.default_rng(0).normal(size=200).astype(dtype)
    noisy, wrong = x / dtype(3) * dtype(3), x.copy()
    wrong[7] *= 1 + error
    assert (noisy != x).any()
    assert behaviour(noisy, False) == behaviour(x, False) != behaviour(wrong, False)
