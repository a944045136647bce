"""`find_bug` beside a training step on the same model: `python -m benchmarks.find_bug`."""

from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO

from .timing import race

# isort: split
import numpy as np

import solutions as ag
from grader import find_bug

# Measuring the gradient element by element would cost tens of thousands of steps.
TARGET = 100


def small_cnn(rng: np.random.Generator) -> Callable[[], ag.Tensor]:
    model = ag.models.SmallCNN(2, rng=rng)
    images, labels = rng.random((128, 3, 16, 16), np.float32), rng.integers(2, size=128)
    return lambda: ag.cross_entropy(model(images), labels)


def tiny_gpt(rng: np.random.Generator) -> Callable[[], ag.Tensor]:
    model = ag.models.GPTNeoX(ag.models.GPTNeoXConfig(128, 64, 2, 4, 256), rng=rng)
    ids = rng.integers(128, size=(16, 65))
    return lambda: ag.cross_entropy(model(ids[:, :-1]).reshape(-1, 128), ids[:, 1:].ravel())


def measure(name: str, loss: Callable[[], ag.Tensor]) -> float:
    def search() -> None:
        with redirect_stdout(StringIO()):
            found = find_bug(loss())
        assert found.passed and not found.unchecked, found.message

    seconds = race({"search": search, "step": lambda: loss().backward()}, rounds=3)
    ratio = seconds["search"] / seconds["step"]
    print(f"{name}: {seconds['search']:.1f} s, or {ratio:.0f} steps (target: at most {TARGET})")
    return ratio


def main() -> int:
    rng = np.random.default_rng(0)
    ratios = measure("SmallCNN", small_cnn(rng)), measure("tiny GPT", tiny_gpt(rng))
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
