"""One training step of Pythia-14M beside transformers': `python -m benchmarks.pythia`.

A step is forward, loss, backward, clipping and AdamW, on 4 × 128 tokens in float32 with one thread.
"""

from collections.abc import Callable
from typing import Any

from .timing import race

# isort: split
import numpy as np
import torch
import transformers

import solutions as ag
from solutions.models import PYTHIA_14M
from solutions.recipe import Batch

TARGET = 1.5
SETTINGS: dict[str, Any] = {"lr": 1e-4, "betas": (0.9, 0.95), "weight_decay": 0.1}


def our_step(batch: Batch) -> Callable[[], None]:
    model = ag.models.GPTNeoX.from_pretrained(PYTHIA_14M)
    optimizer = ag.optim.AdamW(model.parameters(), **SETTINGS)

    def step() -> None:
        optimizer.zero_grad()
        ag.recipe.next_token_loss(model, *batch).backward()
        ag.optim.clip_grad_norm(model.parameters(), 1.0)
        optimizer.step()

    return step


def their_step(batch: Batch) -> Callable[[], None]:
    model: Any = transformers.GPTNeoXForCausalLM.from_pretrained(PYTHIA_14M, dtype=torch.float32)
    optimizer = torch.optim.AdamW(model.train().parameters(), **SETTINGS)
    inputs, targets = map(torch.tensor, batch)

    def step() -> None:
        optimizer.zero_grad()
        logits = model(inputs, use_cache=False).logits
        loss: Any = torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()

    return step


def main() -> None:
    ids = ag.models.Tokenizer.from_pretrained(PYTHIA_14M).encode(ag.data.python_manual()[0])
    batch = ag.recipe.sample_batch(ids, 4, 128, np.random.default_rng(0))
    seconds = race({"gradkit": our_step(batch), "transformers": their_step(batch)}, rounds=7)
    for name, taken in seconds.items():
        print(f"{name:<13}{1000 * taken:5.0f} ms a step")
    ratio = seconds["gradkit"] / seconds["transformers"]
    print(f"ratio {ratio:.2f} (target: at most {TARGET})")
    raise SystemExit(ratio > TARGET)


if __name__ == "__main__":
    main()
