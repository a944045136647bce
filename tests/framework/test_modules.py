import numpy as np
import pytest

import solutions as ag
from solutions import nn
from tests.support.oracle import assert_same_module, optional


@pytest.mark.parametrize(
    ("name", "args", "kwargs", "shape"),
    [
        ("Linear", (4, 3), {}, (2, 5, 4)),
        ("Linear", (4, 3), {"bias": False}, (4,)),
        ("LayerNorm", (4,), {}, (2, 3, 4)),
        ("RMSNorm", (4,), {}, (3, 4)),
        ("RMSNorm", (4, 0.1), {}, (3, 4)),
        ("GroupNorm", (2, 6), {}, (2, 6, 3, 4)),
        ("BatchNorm1d", (3,), {}, (5, 3)),
        ("BatchNorm2d", (3, 0.01, 0.4), {}, (2, 3, 4, 5)),
        ("Conv2d", (3, 4, (2, 3), 2, 1), {}, (2, 3, 6, 7)),
        ("Conv2d", (3, 4, 3), {"bias": False}, (2, 3, 6, 7)),
        ("AvgPool2d", (2,), {}, (2, 3, 6, 7)),
        ("MaxPool2d", (2,), {}, (2, 3, 6, 7)),
        ("MaxPool2d", (3, 2, 1), {}, (2, 3, 6, 7)),
    ],
)
def test_a_layer_is_pytorchs(name, args, kwargs, shape):
    ours, theirs = (getattr(lib, name)(*args, **kwargs) for lib in (nn, optional("torch").nn))
    assert_same_module(ours, theirs, shape)


def test_containers_are_named_as_in_pytorch():
    def build(nn):
        return nn.Sequential(nn.Linear(4, 3), nn.Sequential(nn.BatchNorm1d(3), nn.Linear(3, 2)))

    assert_same_module(build(nn), build(optional("torch").nn), (5, 4))


def test_embedding_looks_up_rows_and_gathers_their_gradients():
    layer = nn.Embedding(4, 2, rng=0)
    out = layer([[3, 1, 3]])
    out.backward(np.ones((1, 3, 2)))
    np.testing.assert_array_equal(out.data[0], layer.weight.data[[3, 1, 3]])
    np.testing.assert_array_equal(layer.weight.grad[:, 0], [0, 1, 0, 2])


@pytest.mark.parametrize(
    ("name", "args"),
    [("Linear", (40, 3000)), ("Conv2d", (4, 3000, (2, 3))), ("Embedding", (500, 30))],
)
def test_layers_start_as_pytorchs_do(name, args):
    torch = optional("torch")
    torch.manual_seed(0)
    theirs = getattr(torch.nn, name)(*args).state_dict()
    for key, array in getattr(nn, name)(*args, rng=0).state_dict().items():
        assert_same_distribution(array, theirs[key].numpy())


@pytest.mark.parametrize("shape", [(300, 40), (50, 20, 3, 4)])
def test_initialisers_are_pytorchs(shape):
    torch, rng = optional("torch"), np.random.default_rng(0)
    torch.manual_seed(0)
    init, weight = torch.nn.init, torch.empty(shape)
    assert_same_distribution(nn.kaiming_normal(shape, rng), init.kaiming_normal_(weight).numpy())
    assert_same_distribution(
        nn.xavier_uniform(shape, rng, 2), init.xavier_uniform_(weight, 2).numpy()
    )


def assert_same_distribution(ours, theirs):
    assert ours.shape == theirs.shape
    assert optional("scipy.stats").ks_2samp(ours.ravel(), theirs.ravel()).pvalue > 1e-3


def test_dropout_scales_values_and_gradients_by_one_mask():
    x, layer = ag.Tensor(np.full(10_000, 3, np.float32), True), nn.Dropout(0.75, rng=0)
    out = layer(x)
    out.backward(np.ones(10_000))
    assert (out.dtype, set(out.data)) == (np.float32, {0, 12})
    assert out.data.mean() == pytest.approx(3, rel=0.06)
    np.testing.assert_array_equal(3 * x.grad, out.data)
    assert layer.eval()(x) is x


def test_a_shared_parameter_is_listed_once_and_saved_under_both_names():
    layer = nn.Linear(2, 2, bias=False)
    model = nn.Sequential(layer, layer)
    assert model.parameters() == [layer.weight]
    assert list(model.state_dict()) == ["0.weight", "1.weight"]


def test_a_state_is_a_snapshot_and_loading_keeps_the_parameters():
    layer = nn.BatchNorm1d(2)
    state, weight = layer.state_dict(), layer.weight
    layer(np.eye(2))
    weight.data += 1
    layer.load_state_dict(state)
    assert layer.weight is weight
    np.testing.assert_equal(layer.state_dict(), nn.BatchNorm1d(2).state_dict())


def test_a_state_that_does_not_fit_loads_nothing():
    layer = nn.BatchNorm1d(2)
    state = {"weight": [5, 5], "bias": [1, 2, 3], "extra": 0}
    with pytest.raises(
        ValueError, match=r"bias has shape \(3,\).*running_var is missing.*extra is"
    ):
        layer.load_state_dict(state)
    np.testing.assert_array_equal(layer.weight.data, [1, 1])
    layer.load_state_dict({"weight": [5, 5], "extra": 0}, strict=False)
    np.testing.assert_array_equal(layer.weight.data, np.float32([5, 5]), strict=True)


def test_zero_grad_and_repr():
    model = nn.Sequential(nn.Linear(3, 1), nn.Dropout(0))
    model(np.ones(3)).backward()
    model.zero_grad()
    assert [p.grad for p in model.parameters()] == [None, None]
    assert repr(model) == "Sequential(\n  0: Linear(weight=(1, 3), bias=(1,))\n  1: Dropout()\n)"


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: nn.Linear(0, 2), "in_features"),
        (lambda: nn.Linear(3, 2)(np.ones((3, 2))), r"\(\.\.\., 3\)"),
        (lambda: nn.Linear(3, 2).to(np.int64), "int64"),
        (lambda: nn.Dropout(1.5), "probability"),
        (lambda: ag.dropout(np.ones(2), -0.1, True, None), "probability"),
        (lambda: nn.GroupNorm(4, 6), "must divide"),
        (lambda: nn.kaiming_normal((3,), None), "outputs, inputs"),
        (lambda: nn.Sequential(ag.relu), "holds modules, not function"),
        (lambda: nn.ModuleList()(1), "defines no forward"),
    ],
)
def test_bad_arguments_are_named(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()
