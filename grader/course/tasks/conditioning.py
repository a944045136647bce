"""Whether differences can be trusted on a task, and whether it is worth setting."""

import numpy as np

from ...judging.inputs import Draw
from .differences import Differences
from .exercises import any_inputs, branching
from .task import Task

_DRAWS = 8
_LARGEST, _SMALLEST = 200, 0.02


def is_well_conditioned(task: Task, rng: np.random.Generator) -> bool:
    """On each of several draws no value or gradient is huge, and neither gradient is tiny.

    An op with a kink must also take both of its sides on most draws.
    """
    r, mixed = Draw(rng), 0
    for _ in range(_DRAWS):
        x, w = any_inputs(task, 3, 4, r)
        differences = Differences(task.steps, x, w)
        values = differences.values
        sizes = [
            np.abs(part).max() for part in differences.gradients(r.nonzero(*values["y"].shape))
        ]
        largest = np.max([*sizes, *(np.abs(values[name]).max() for name in task.steps)])
        if not (largest <= _LARGEST and min(sizes) >= _SMALLEST):
            return False
        mixed += branching(values)[1]
    return 2 * mixed > _DRAWS
