"""The engine's cost per node beside PyTorch's: `python -m benchmarks.engine`."""

from collections.abc import Callable
from typing import Any

from .timing import race

# isort: split
import numpy as np
import torch

import solutions as ag

OPS = 1000
TARGET = 1.0


def chain(x: Any, w: Any) -> Callable[[], Any]:
    """Forward and backward through `OPS` small ops, written the same way in both frameworks."""

    def run() -> Any:
        x.grad = w.grad = None
        y = x
        for _ in range(OPS // 4):
            y = -(y * w + x) - w
        y.sum().backward()
        return w.grad

    return run


def main() -> int:
    values = np.random.default_rng(0).uniform(0.5, 0.9, (2, 8))
    ours = chain(*(ag.Tensor(v, requires_grad=True) for v in values))
    theirs = chain(*(torch.tensor(v, requires_grad=True) for v in values))
    np.testing.assert_allclose(ours(), theirs())
    seconds = race({"gradkit": ours, "PyTorch": theirs}, rounds=100)
    for name, time in seconds.items():
        print(f"{name}: {1e6 * time / OPS:.1f} µs a node, forward and backward")
    ratio = seconds["gradkit"] / seconds["PyTorch"]
    print(f"ratio: {ratio:.2f} (target: at most {TARGET})")
    return int(ratio > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
