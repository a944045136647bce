"""The gradients of a generated op by central differences, as it is or with one part bent."""

import ast
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ...judging.inputs import Array
from ...judging.numerical import H
from .formulas import Steps, evaluate, operands

# How far a node moves, from how far it and its first operand truly do.
Response = Callable[[Any, Any], Any]


class Differences:
    """Every input element is moved up and down, all in one batch. `values` are the unmoved."""

    def __init__(self, steps: Steps, x: Array, w: Array) -> None:
        self.steps, self.shapes = steps, (x.shape, w.shape)
        self.values = evaluate(steps, x, w)
        moves = H * np.concatenate([np.eye(x.size + w.size), -np.eye(x.size + w.size)])
        self.x = x + moves[:, : x.size].reshape(-1, *x.shape)
        self.w = w + moves[:, x.size :].reshape(-1, *np.atleast_2d(w).shape)

    def gradients(
        self, g: Array, bent: Collection[ast.expr] = (), response: Response | None = None
    ) -> list[Array]:
        """Those for x and w. The `bent` nodes keep their values, and move as `response` says."""

        def meddle(node: ast.expr, moved: dict[Any, Any]) -> Any:
            if response is None or node not in bent:
                return moved[node]
            own, inner = (moved[n] - self.values[n] for n in (node, [*operands(node), node][0]))
            return self.values[node] + response(own, inner)

        y = evaluate(self.steps, self.x, self.w, meddle)["y"]
        above, below = np.split(np.sum(g * y, axis=(-2, -1)), 2)
        parts = np.split((above - below) / (2 * H), [self.x[0].size])
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]
