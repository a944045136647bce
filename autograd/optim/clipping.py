"""Two ways to limit gradients, between the backward pass and the optimizer's step."""

import math
from collections.abc import Iterable

import numpy as np

from ..engine import Tensor
from .optimizer import as_list


def clip_grad_norm(params: Tensor | Iterable[Tensor], max_norm: float) -> float:
    """Shrink all the gradients by one factor, so that their joint norm is at most `max_norm`.

    The norm is the Euclidean length of every element of every `.grad`, taken as one vector.
    Gradients within the limit stay as they are, and a `.grad` of None stays None. Returns the norm
    before clipping, as a float. (PyTorch divides by the norm plus 1e-6; you may, or not.)
    """
    if not max_norm > 0:
        raise ValueError(f"clip_grad_norm: max_norm must be above 0, not {max_norm}")
    params = as_list(params)
    raise NotImplementedError("clip_grad_norm")


def clip_grad_value(params: Tensor | Iterable[Tensor], clip_value: float) -> None:
    """Limit each element of each `.grad` to [−clip_value, clip_value]. None stays None."""
    if not clip_value >= 0:
        raise ValueError(f"clip_grad_value: clip_value must be 0 or more, not {clip_value}")
    params = as_list(params)
    raise NotImplementedError("clip_grad_value")
