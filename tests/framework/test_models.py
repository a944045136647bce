"""Each network beside the same one written with `torch.nn`."""

import gc
import tracemalloc

import numpy as np
import pytest

import solutions as ag
from solutions.models import MLP, ConvNet, ResMLP, ResNet, SmallCNN
from tests.support.oracle import assert_same_module, optional

torch = optional("torch")
nn, F = torch.nn, torch.nn.functional


class Net(nn.Module):
    def __init__(self, compute=None, **layers):
        super().__init__()
        self.compute = compute
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, x):
        return self.compute(self, x)


def stages(*channels):
    layers = {}
    for i in range(1, len(channels)):
        layers[f"conv{i}"] = nn.Conv2d(channels[i - 1], channels[i], 3, padding=1, bias=False)
        layers[f"bn{i}"] = nn.BatchNorm2d(channels[i])
    return layers


def mlp():
    layers = nn.ModuleList([nn.Linear(4, 6), nn.Linear(6, 5), nn.Linear(5, 3)])
    return Net(lambda m, x: layers[2](layers[1](layers[0](x).relu()).relu()), layers=layers)


def res_mlp():
    def compute(m, x):
        x = m.proj_in(x)
        for b in m.blocks:
            x = x + b.fc2(F.gelu(b.fc1(b.norm(x))))
        return m.proj_out(x)

    blocks = [Net(norm=nn.LayerNorm(5), fc1=nn.Linear(5, 10), fc2=nn.Linear(10, 5)) for _ in "ab"]
    return Net(
        compute, proj_in=nn.Linear(4, 5), blocks=nn.ModuleList(blocks), proj_out=nn.Linear(5, 3)
    )


def conv_net():
    def compute(m, x):
        x = F.avg_pool2d(m.bn1(m.conv1(x)).relu(), 2)
        return m.classifier(F.max_pool2d(m.bn2(m.conv2(x)).relu(), 2).flatten(1))

    return Net(compute, **stages(3, 8, 16), classifier=nn.Linear(16 * 2 * 3, 5))


def small_cnn():
    def compute(m, x):
        x = F.max_pool2d(m.bn1(m.conv1(x)).relu(), 2)
        x = F.max_pool2d(m.bn2(m.conv2(x)).relu(), 2)
        return m.classifier(m.embed(m.bn3(m.conv3(x)).relu().mean((2, 3))).relu())

    return Net(
        compute, **stages(3, 16, 32, 64), embed=nn.Linear(64, 64), classifier=nn.Linear(64, 5)
    )


def res_net():
    def compute(m, x):
        x = F.silu(m.norm(m.stem(x)))
        for b in m.blocks:
            x = F.silu(x + b.norm2(b.conv2(F.silu(b.norm1(b.conv1(x))))))
        return m.classifier(F.silu(m.down(x)).mean((2, 3)))

    def conv(inputs=16, outputs=16, stride=1):
        return nn.Conv2d(inputs, outputs, 3, stride, 1)

    def block():
        return Net(conv1=conv(), norm1=nn.GroupNorm(4, 16), conv2=conv(), norm2=nn.GroupNorm(4, 16))

    return Net(
        compute,
        stem=conv(3),
        norm=nn.GroupNorm(4, 16),
        blocks=nn.ModuleList([block(), block()]),
        down=conv(16, 32, 2),
        classifier=nn.Linear(32, 5),
    )


each_model = pytest.mark.parametrize(
    ("build", "twin", "shape"),
    [
        (lambda rng: MLP([4, 6, 5, 3], rng=rng), mlp, (7, 4)),
        (lambda rng: ResMLP(4, 3, width=5, depth=2, rng=rng), res_mlp, (7, 4)),
        (lambda rng: ConvNet(5, image_size=(9, 14), rng=rng), conv_net, (4, 3, 9, 14)),
        (lambda rng: SmallCNN(5, rng=rng), small_cnn, (4, 3, 9, 14)),
        (lambda rng: ResNet(5, rng=rng), res_net, (4, 3, 9, 14)),
    ],
    ids=["MLP", "ResMLP", "ConvNet", "SmallCNN", "ResNet"],
)


@each_model
def test_a_state_moves_to_pytorch_and_back(build, twin, shape):
    assert_same_module(build(0), twin(), shape)


@each_model
def test_a_seed_fixes_the_start_and_float32_stays_float32(build, twin, shape):
    x = np.random.default_rng(0).random(shape, np.float32)
    first, same, other = (build(seed)(x).data for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, same)
    assert first.dtype == np.float32
    assert not np.allclose(first, other)


@pytest.mark.slow
def test_memory_is_flat_over_1000_steps_without_the_cycle_collector():
    model = SmallCNN(2, width=2, embed_dim=4, rng=0)
    optimizer = ag.optim.AdamW(model.parameters())
    x, y = np.random.default_rng(0).random((4, 3, 8, 8), np.float32), [0, 1, 0, 1]

    def array_bytes_after(steps):
        for _ in range(steps):
            optimizer.zero_grad()
            ag.cross_entropy(model(x), y).backward()
            optimizer.step()
        traces = tracemalloc.take_snapshot().traces
        return sum(trace.size for trace in traces if trace.domain == np.lib.tracemalloc_domain)

    gc.collect()
    gc.disable()
    tracemalloc.start()
    try:
        early, late = array_bytes_after(2), array_bytes_after(1000)
        garbage = gc.collect()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert late == early > 0
    assert garbage == 0
