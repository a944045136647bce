"""Dropout: noise that keeps a network from leaning on any one unit."""

import numpy as np

from ..engine import Tensor, TensorLike, as_tensor


def dropout(x: TensorLike, p: float, training: bool, rng: np.random.Generator) -> Tensor:
    """In training, zero each element of `x` independently with probability `p`.

    The survivors are all scaled by one factor, so that the expected output is `x`. With `p` = 1
    nothing survives. Outside training the output equals `x`. All randomness comes from `rng`.
    The result has the shape and dtype of `x`, and gradients flow through it to `x`.
    """
    x = as_tensor(x)
    if not 0 <= p <= 1:
        raise ValueError(f"dropout: p is a probability, from 0 to 1, not {p}")
    ### BEGIN SOLUTION
    if not training:
        return x
    if p == 1:
        return x * 0
    survives = rng.random(x.shape) >= p
    return x * survives / (1 - p)
    ### END SOLUTION
