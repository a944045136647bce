"""DiLoCo (Douillard et al., arXiv 2311.08105): training on workers that seldom talk."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from .arrays import Array, Shape
from .nn import Module, Parameter
from .optim import SGD

# Arrays by parameter name, as in a state dict.
Weights: TypeAlias = Mapping[str, Array]


def outer_gradient(start: Weights, end: Weights) -> dict[str, Array]:
    """The gradient for which one step of plain descent, at rate 1, leads from `start` to `end`.

    The result is a dict with a new array for each name in `start`. `end` may hold other names
    too, in any order. Neither is changed.
    """
    _check_covers(end, start, "outer_gradient: end")
    raise NotImplementedError("outer_gradient")


def weighted_mean(gradients: Sequence[Weights], weights: Sequence[float]) -> dict[str, Array]:
    """The mean of several dicts of arrays, name by name, where dict i counts `weights[i]` times.

    The dicts have the same names, in any order, and are not changed. Some weights may be 0, and
    they need not add up to 1. float32 stays float32.
    """
    weights = [float(weight) for weight in weights]
    if len(weights) != len(gradients):
        raise ValueError(f"weighted_mean: {len(gradients)} gradients, but {len(weights)} weights")
    if not (sum(weights) > 0 and min(weights) >= 0):
        raise ValueError(f"weighted_mean: weights must be 0 or more, and not all 0: {weights}")
    for i, gradient in enumerate(gradients):
        _check_covers(gradient, gradients[0], f"weighted_mean: gradient {i}")
        _check_covers(gradients[0], gradient, "weighted_mean: gradient 0")
    raise NotImplementedError("weighted_mean")


def split_fragments(state: Weights, n: int) -> list[list[str]]:
    """The names of `state`, shared out among `n` lists with about as many elements in each.

    Every name is in exactly one list, and no list is empty. Counted in elements, the largest
    fragment exceeds the smallest by at most the size of the largest array. Any such split will do.
    """
    if not 1 <= n <= len(state):
        raise ValueError(f"split_fragments: n must be from 1 to {len(state)} arrays, not {n}")
    raise NotImplementedError("split_fragments")


class DiLoCo:
    """Keeps copies of one model together, while each trains alone with an optimizer of its own.

    All the `workers` start from the first one's parameters.

    Attributes:
        workers: the copies.
        shared: the agreed parameters by name, which only the outer optimizer moves.
        optimizer: the outer optimizer, over all of `shared`: SGD with Nesterov momentum.
        fragments: lists of names, which are synchronised in turn.
        quorum: how many reports close a round; by default, one from every worker.
        round: how many rounds have closed.
    """

    def __init__(
        self,
        workers: Sequence[Module],
        lr: float = 0.7,
        momentum: float = 0.9,
        n_fragments: int = 1,
        quorum: int | None = None,
    ) -> None:
        self.workers = list(workers)
        self.quorum = len(self.workers) if quorum is None else quorum
        if not 1 <= self.quorum <= len(self.workers):
            raise ValueError(f"DiLoCo: no quorum of {self.quorum} among {len(workers)} workers")
        if len(set(self.workers)) < len(self.workers):
            raise ValueError("DiLoCo: each worker must be a model of its own; use copy.deepcopy")
        start = {name: p.data.copy() for name, p in self.workers[0].named_parameters()}
        self.fragments = [list(start)] if n_fragments == 1 else split_fragments(start, n_fragments)
        self.shared = {name: Parameter(array) for name, array in start.items()}
        self.optimizer = SGD(self.shared.values(), lr, momentum, nesterov=momentum > 0)
        self.round = 0
        state = self.workers[0].state_dict()
        for worker in self.workers:
            worker.load_state_dict(state)

    def outer_step(self, reports: Mapping[int, float]) -> list[str]:
        """Close a round: synchronise the fragment whose turn it is, and return its names.

        `reports` maps a worker's index to the number of tokens that it has seen, in order of
        arrival. With fewer than `self.quorum` reports, nothing changes and the result is `[]`.

        Otherwise only the first `self.quorum` count. Their outer gradients from `self.shared`,
        weighted by tokens, drive one step of `self.optimizer` on this fragment alone. Then every
        worker, counted or not, gets the fragment's new values, copied into the parameters that it
        already has. `self.fragments[0]` goes first, and `self.round` counts the closed rounds.
        """
        if strangers := [i for i in reports if i not in range(len(self.workers))]:
            raise ValueError(f"DiLoCo: {strangers} are not among the {len(self.workers)} workers")
        raise NotImplementedError("DiLoCo.outer_step")


def _check_covers(arrays: Weights, needed: Weights, what: str) -> None:
    shapes: dict[str, Shape] = {name: array.shape for name, array in arrays.items()}
    for name, array in needed.items():
        if shapes.get(name) != array.shape:
            raise ValueError(f"{what} has no array of shape {array.shape} called {name!r}")
