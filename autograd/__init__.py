"""A small deep-learning framework on NumPy."""

from .engine import Tensor, as_tensor, no_grad, topological_order
from .numerical import numerical_gradient
from .ops import *  # noqa: F403

# isort: split
# The layers above the ops.
from . import data, diloco, generation, models, nn, optim, recipe, schedules
