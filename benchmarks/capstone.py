"""The capstone's table: `python -m benchmarks.capstone [--seeds 5]`. Three trainings a seed.

Accuracies are on the shipped test images, and again on a release's held-out sample. A "best epoch"
is chosen by worst-group accuracy on the balanced set, which is the one that DFR refits to.
"""

from . import timing  # noqa: F401  (one thread)

# isort: split
import argparse
import copy
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import solutions
from grader.course import Draw, Target, find_exercise
from grader.course.capstone import images_to_score
from solutions import Tensor, data, robust
from solutions.arrays import Array
from solutions.models import SmallCNN
from solutions.robust.training import Loss

ROOT = Path(__file__).resolve().parents[1]
DFR, UNTRAINED = "DFR", "DFR on an untrained network"

# A method's name, its model, and the CPU seconds that it took.
Run = tuple[str, SmallCNN, float]


def balanced(logits: Tensor, targets: Array, groups: Array) -> Tensor:
    weights = robust.balanced_group_weights(groups, len(data.GROUPS))
    return robust.group_weighted_ce(logits, targets, groups, weights)


def adversarial() -> Loss:
    adversary = robust.GroupDROState(len(data.GROUPS))

    def loss(logits: Tensor, targets: Array, groups: Array) -> Tensor:
        q = adversary.update(robust.sample_losses(logits, targets), groups)
        return robust.group_weighted_ce(logits, targets, groups, q)

    return loss


def by_loss(name: str, loss: Loss, seed: int, train: data.Split, small: data.Split) -> list[Run]:
    start, rng = time.process_time(), np.random.default_rng(seed)
    model = SmallCNN(2, rng=rng)
    epochs: list[SmallCNN] = []
    robust.fit(model, train, rng, loss, after_epoch=lambda: epochs.append(copy.deepcopy(model)))
    seconds = time.process_time() - start
    best = max(epochs, key=lambda candidate: robust.evaluate(candidate, small)[0])
    return [(name, model, seconds), (f"{name}, best epoch", best, time.process_time() - start)]


def refitted(name: str, model: SmallCNN, seconds: float, small: data.Split) -> Run:
    start, model = time.process_time(), copy.deepcopy(model)
    robust.retrain_last_layer(model, small)
    return name, model, seconds + time.process_time() - start


def runs(seed: int, train: data.Split, small: data.Split) -> Iterator[Run]:
    """DFR starts from ERM's network, which makes it `train_robust` without training twice."""
    erm = by_loss("ERM", robust.average_loss, seed, train, small)[0]
    yield erm
    yield from by_loss("reweighting", balanced, seed, train, small)
    yield from by_loss("GroupDRO", adversarial(), seed, train, small)
    yield refitted(DFR, *erm[1:], small)
    yield refitted(UNTRAINED, SmallCNN(2, rng=seed), 0, small)


def summary(scores: Array) -> str:
    """`scores` holds a (worst, overall) pair for each seed."""
    bar = find_exercise("train_robust").checkpoint
    assert bar is not None
    passed = np.all(scores >= [bar.worst, bar.overall], axis=1).sum()
    worst, overall = 100 * scores.T
    spread = f"({worst.min():.1f} to {worst.max():.1f})"
    return f"{worst.mean():.1f} {spread} | {overall.mean():.1f} | {passed}/{len(scores)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    train, small, test = map(data.tinted_fashion, ("train", "reweight", "test"))
    probe, target = find_exercise("train_robust").checkpoint, Target(solutions, robust.train_robust)
    assert probe is not None
    rows = defaultdict(list)
    for seed in range(parser.parse_args().seeds):
        images = probe.key_entry(target, target, Draw(np.random.default_rng(seed)), ROOT)
        hidden = data.Split(*images_to_score(solutions, images))
        for name, model, seconds in runs(seed, train, small):
            scores = [score for s in (test, hidden) for score in robust.evaluate(model, s)[:2]]
            rows[name].append([*scores, seconds])
    table = {name: np.array(values) for name, values in rows.items()}
    print("| method | worst group | overall | pass | held out: worst | overall | pass | CPU s |")
    print("|---" * 8 + "|")
    for name, t in table.items():
        print(f"| {name} | {summary(t[:, :2])} | {summary(t[:, 2:4])} | {t[:, 4].mean():.1f} |")
    worst, gain = table[DFR][:, 0].mean(), (table[DFR] - table["ERM"])[:, 0].mean()
    print(f"\nDFR's worst group: {worst:.1%} (target: 80% or more)")
    print(f"above ERM's by {100 * gain:.1f} points (target: 30 or more)")
    print(f"slowest run: {table[DFR][:, 4].max():.1f} CPU seconds (target: under 60)")


if __name__ == "__main__":
    main()
