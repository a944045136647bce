"""Dropout as a layer."""

import numpy as np

from ..engine import Tensor, TensorLike
from ..ops import dropout
from .init import Seed
from .module import Module


class Dropout(Module):
    """Zeroes each element with probability `p`, in training mode only."""

    def __init__(self, p: float = 0.5, *, rng: Seed = None) -> None:
        if not 0 <= p <= 1:
            raise ValueError(f"Dropout: p is a probability, from 0 to 1, not {p}")
        self.p = p
        self.rng = np.random.default_rng(rng)

    def forward(self, x: TensorLike) -> Tensor:
        """Dropout at rate `self.p` in the module's current mode, with a new mask on every call.

        All randomness comes from `self.rng`.
        """
        raise NotImplementedError("Dropout.forward")
