"""A SmallCNN training step beside PyTorch's: `python -m benchmarks.cnn`."""

from collections.abc import Callable
from typing import Any

from .timing import race

# isort: split
import numpy as np
import torch

import solutions as ag

BATCH = 128
TARGET = 1.5


def torch_twin(model: ag.models.SmallCNN) -> torch.nn.Sequential:
    """The same network with the same parameters."""
    nn = torch.nn
    layers: list[torch.nn.Module] = []
    for conv in (model.conv1, model.conv2, model.conv3):
        layers.append(nn.Conv2d(conv.in_channels, conv.out_channels, 3, padding=1, bias=False))
        layers += [nn.BatchNorm2d(conv.out_channels), nn.ReLU()]
        layers.append(nn.AdaptiveAvgPool2d(1) if conv is model.conv3 else nn.MaxPool2d(2))
    head = model.embed, model.classifier
    embed, classifier = (nn.Linear(layer.in_features, layer.out_features) for layer in head)
    twin = nn.Sequential(*layers, nn.Flatten(), embed, nn.ReLU(), classifier)
    values = map(torch.tensor, model.state_dict().values())
    twin.load_state_dict(dict(zip(twin.state_dict(), values, strict=True)))
    return twin


def trainer(model: Any, optim: Any, loss_of: Any, x: Any, y: Any) -> Callable[[], float]:
    """One AdamW step, which is written the same way in both frameworks."""
    optimizer = optim.AdamW(model.parameters(), lr=3e-3)

    def step() -> float:
        optimizer.zero_grad()
        loss = loss_of(model(x), y)
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return step


def main() -> int:
    rng = np.random.default_rng(0)
    x, y = rng.random((BATCH, 3, 16, 16), np.float32), rng.integers(2, size=BATCH)
    model = ag.models.SmallCNN(2, rng=rng)
    batch = torch.tensor(x), torch.tensor(y)
    theirs = trainer(torch_twin(model), torch.optim, torch.nn.functional.cross_entropy, *batch)
    ours = trainer(model, ag.optim, ag.cross_entropy, x, y)
    for _ in range(2):
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-2)
    seconds = race({"gradkit": ours, "PyTorch": theirs}, rounds=50)
    for name, time in seconds.items():
        print(f"{name}: {1000 * time:.1f} ms a step")
    ratio = seconds["gradkit"] / seconds["PyTorch"]
    print(f"ratio: {ratio:.2f} (target: at most {TARGET})")
    return int(ratio > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
