"""The LSTM as a layer."""

from operator import attrgetter
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import ops
from ..engine import Tensor, TensorLike, as_tensor
from ..ops.lengths import as_lengths
from .init import Seed, check_sizes, uniform_parameter
from .module import Module, Parameter

Weights: TypeAlias = tuple[Parameter, Parameter, Parameter, Parameter]

_WEIGHTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


class LSTM(Module):
    """A stack of LSTMs over sequences of unequal length, read in one direction or in both.

    The parameters have PyTorch's names, from `weight_ih_l0` to `bias_hh_l1_reverse` and beyond.

    Attributes:
        directions: 2 if bidirectional, or else 1.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        bidirectional: bool = False,
        rng: Seed = None,
    ) -> None:
        check_sizes(self, input_size=input_size, hidden_size=hidden_size, num_layers=num_layers)
        self.input_size, self.hidden_size, self.num_layers = input_size, hidden_size, num_layers
        self.bidirectional, self.directions = bidirectional, 2 if bidirectional else 1
        rng, width = np.random.default_rng(rng), 4 * hidden_size
        for layer in range(num_layers):
            inputs = self.directions * hidden_size if layer else input_size
            shapes = [(width, inputs), (width, hidden_size), (width,), (width,)]
            for direction in range(self.directions):
                for name, shape in zip(_names(layer, direction), shapes, strict=True):
                    setattr(self, name, uniform_parameter(shape, hidden_size**-0.5, rng))

    def weights(self, layer: int, direction: int = 0) -> Weights:
        """(weight_ih, weight_hh, bias_ih, bias_hh). Direction 0 is forward, and 1 is reverse."""
        return attrgetter(*_names(layer, direction))(self)

    def forward(
        self,
        x: TensorLike,
        lengths: ArrayLike | None = None,
        state: tuple[TensorLike, TensorLike] | None = None,
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Returns y, (h, c) for the B sequences that lie end to end in `x`, (rows, input_size).

        Each layer reads the whole output of the one below, in which the forward direction's
        features come before the reverse's. `y` is the top one's: (rows, directions·hidden_size).

        `state` is (h0, c0), zeros by default. They and the final h and c are each
        (num_layers·directions, B, hidden_size), in the order: layer 0 forward, layer 0 reverse,
        layer 1 forward, and so on. Without `lengths`, `x` is one sequence.
        """
        x, lengths, h0, c0 = self._inputs(x, lengths, state)
        ### BEGIN SOLUTION
        hs, cs = [], []
        for layer in range(self.num_layers):
            outputs = []
            for direction in range(self.directions):
                k, weights = layer * self.directions + direction, self.weights(layer, direction)
                y, (h, c) = ops.lstm(x, lengths, h0[k], c0[k], *weights, reverse=direction == 1)
                outputs.append(y)
                hs.append(h)
                cs.append(c)
            x = ops.concat(outputs, axis=1)
        return x, (ops.stack(hs), ops.stack(cs))
        ### END SOLUTION

    def _inputs(
        self, x: TensorLike, lengths: ArrayLike | None, state: tuple[TensorLike, TensorLike] | None
    ) -> tuple[Tensor, ArrayLike, Tensor, Tensor]:
        """The arguments of `forward`, checked, and with their defaults filled in."""
        x = as_tensor(x)
        if x.shape[1:] != (self.input_size,):
            raise ValueError(f"LSTM: x must be (rows, {self.input_size}), not {x.shape}")
        lengths = as_lengths([len(x)] if lengths is None else lengths, x.shape, "LSTM")
        shape = (self.num_layers * self.directions, len(lengths), self.hidden_size)
        states = [
            as_tensor(s) for s in (np.zeros((2, *shape), x.dtype) if state is None else state)
        ]
        if (given := [s.shape for s in states]) != [shape, shape]:
            raise ValueError(f"LSTM: state must be (h0, c0), each {shape}, not {given}")
        return x, lengths, states[0], states[1]


def _names(layer: int, direction: int) -> list[str]:
    return [f"{name}_l{layer}{'_reverse' if direction else ''}" for name in _WEIGHTS]
