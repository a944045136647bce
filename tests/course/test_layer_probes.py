"""The probe helper for layers, on modules with every kind of argument and of mistake."""

import shutil

import numpy as np
import pytest

import solutions
from grader.course import Draw, Mistake, call
from grader.course.layers import layer_probe, seeded_state
from grader.judging.observe import observe_result
from grader.source.skeleton import import_folder
from tests.support.answers import ROOT, STOCK


def observe(forward, draw=lambda r: call(r.tensor(4, 3)), ag=solutions, **options):
    class Layer(ag.nn.Module):
        def __init__(self):
            self.weight = ag.nn.Parameter(np.zeros((3, 3), np.float32))
            self.bias = ag.nn.Parameter(np.zeros(3, np.float32))

        def forward(self, *args, **kwargs):
            return forward(ag, self, *args, **kwargs)

    probe = layer_probe("plain", lambda ag: Layer(), draw, **options)
    arguments = probe.draw(Draw(np.random.default_rng(0)))
    return observe_result(ag, lambda *a, **k: probe.run(ag, *a, **k), arguments)


def affine(ag, m, x):
    return x @ m.weight + m.bias


def doubled(ag, x, slope):
    return ag.Tensor.from_op(2 * x.data, (x,), lambda g: slope * g)


def softmax_by_hand(ag, m, x):
    h = affine(ag, m, x)
    e = ag.exp(h - h.data.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def frozen_statistics(ag, m, x):
    h = x @ m.weight
    return ag.batchnorm(h, m.bias, m.bias, h.data.mean(0), h.data.var(0), training=False)


def statistics_that_are_put_back(ag, m, x):
    h = x @ m.weight
    mean = h.data.mean(0)
    y = ag.batchnorm(h, m.bias, m.bias, mean, np.ones(3), training=False)
    mean[...] = 0
    return y


def scribble(ag, m, x):
    m.bias.data += 1
    return affine(ag, m, x)


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (lambda ag, m, x: x @ m.weight, "does not reach bias,"),
        (lambda ag, m, x: x.data @ m.weight + m.bias, "does not reach the input"),
        (lambda ag, m, x: affine(ag, m, x).data, "NumPy array instead of a Tensor"),
        (lambda ag, m, x: None, "`return` missing"),
        (lambda ag, m, x: affine(ag, m, x) + x.data, "gradient for the input would be wrong"),
        (lambda ag, m, x: affine(ag, m, x) + ag.Tensor(x.data, True), "for the input would"),
        (lambda ag, m, x: affine(ag, m, x) * float(m.bias.data[0]), "gradient for bias would"),
        (lambda ag, m, x: (affine(ag, m, x), (x * 2).detach()), "for the input would"),
        (lambda ag, m, x: doubled(ag, x @ m.weight, 1) + m.bias, "weight and the input.*doubled"),
        (frozen_statistics, "weight and the input would be wrong"),
        (statistics_that_are_put_back, "weight and the input would be wrong"),
        (lambda ag, m, x: ag.leaky_relu(affine(ag, m, x), x.data[0, 0]), "for the input would"),
        (lambda ag, m, x: affine(ag, m, x) * np.random.rand(3), "could not be repeated"),
        (scribble, "changed bias"),
        (lambda ag, m, x: affine(ag, m.eval(), x), "switched the module's mode"),
    ],
)
def test_a_faulty_graph_is_named(forward, message):
    with pytest.raises(Mistake, match=message):
        observe(forward)


@pytest.mark.parametrize(
    "forward", [softmax_by_hand, lambda ag, m, x: doubled(ag, affine(ag, m, x), 2)]
)
def test_a_harmless_constant_or_a_right_rule_passes(forward):
    assert observe(forward).shape == (4, 3)


def test_no_backward_rule_or_initialiser_is_needed():
    def forward(ag, m, x):
        h = affine(ag, m, x)
        return ag.softmax(h * (h.data > 0) + ag.max(h, axis=0))

    np.testing.assert_allclose(observe(forward, ag=STOCK.skeleton.package), observe(forward))


def test_running_statistics_that_an_op_updates_call_for_no_rule():
    def forward(ag, m, x):
        return ag.batchnorm(x @ m.weight, m.bias, m.bias, np.zeros(3), np.ones(3), training=True)

    np.testing.assert_allclose(observe(forward, ag=STOCK.skeleton.package), observe(forward))


def test_an_op_that_a_lecturer_added_needs_no_rule(tmp_path):
    folder = shutil.copytree(ROOT / "autograd", tmp_path / "autograd")
    op = "def twice(x):\n    return Tensor.from_op(2 * x.data, (x,), lambda g: 1 / 0)\n"
    (folder / "extra.py").write_text(f"from .engine import Tensor\n{op}", encoding="utf-8")
    with (folder / "__init__.py").open("a", encoding="utf-8") as file:
        file.write("from .extra import twice\n")
    seen = observe(lambda ag, m, x: ag.twice(affine(ag, m, x)), ag=import_folder(folder))
    np.testing.assert_allclose(seen, 2 * observe(affine))


def test_integers_states_keywords_and_tuples():
    def forward(ag, m, ids, state, *, scale):
        h = ag.embedding(m.weight, ids) * scale + state[0]
        return h, (state[1] * 2, None)

    def draw(r):
        return call(r.indices(3, 5), (r.tensor(3), r.tensor(2)), scale=2.0)

    h, (state, nothing) = observe(forward, draw, unused=["bias"])
    assert (h.shape, state.shape, nothing) == ((5, 3), (2,), None)


def test_buffers_carry_over_and_count_each_call_once():
    modes = ("training", "training", "evaluation")
    probe = layer_probe(
        "plain", lambda ag: ag.nn.BatchNorm1d(3), lambda r: call(r.tensor(4, 3)), modes=modes
    )
    arguments = probe.draw(Draw(np.random.default_rng(0)))
    seen = observe_result(solutions, lambda *a, **k: probe.run(solutions, *a, **k), arguments)
    assert [step["num_batches_tracked"] for step in seen.values()] == [1, 2, 2]


def test_the_state_depends_on_its_seed_alone():
    first, same, other = (
        seeded_state(solutions.nn.Linear(4, 3, rng=rng), seed) for rng, seed in enumerate([5, 5, 6])
    )
    np.testing.assert_equal(first, same)
    assert not np.allclose(first["weight"], other["weight"])
