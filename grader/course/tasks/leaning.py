"""Choosing a task to practise on, with more of what a student has got wrong."""

import random
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from . import formulas
from .blocks import Block
from .conditioning import is_well_conditioned
from .forms import BLOCKS, Form, Recipe, alone, blocks_within, ideas_of, recipes
from .task import CONSTANTS, Task

# The share of tasks that are chosen for a trouble. The rest keep everything else in use.
_LEANING = 0.8
# Every op has these, so they set no block apart.
_EVERYWHERE = {"add", "mul"}


class Trouble(NamedTuple):
    """`words` complete "This one has …". `fits` tells whether a block exercises that."""

    words: str
    exercise: str
    fits: Callable[[Block], bool]


def _using(*ideas: str) -> Callable[[Block], bool]:
    return lambda block: not ideas_of(block).isdisjoint(ideas)


def _branches(block: Block) -> bool:
    return max(formulas.uses(formulas.parse(alone(block))).values()) > 1


def _broadcasts(block: Block) -> bool:
    return _using("sum", "mean", "max")(block) or len(re.findall(r"\b[wt]\b", block.steps)) > 2


# Words in the id of a mistake, what it calls for, and the blocks that have that.
_KINDS = (
    (
        "route|as-constant|term-missing|diagonal|other-|twice",
        "values that are used twice",
        _branches,
    ),
    ("broadcast|shape|summed|gathered|copies|axes", "broadcasting", _broadcasts),
    ("minus|sign|negated", "minus signs", _using("sub")),
    ("quotient|divid|numerator", "quotients", _using("div")),
    ("exponent|power|square|factor-p|two-missing", "powers", _using("power")),
    ("mean|count", "means", _using("mean")),
)


def choose(
    name: str, ideas: Collection[str], mistakes: Mapping[str, Sequence[str]], rng: random.Random
) -> tuple[Task, Trouble | None]:
    """A sound task within `ideas`, and the trouble that it was chosen for, if any."""
    blocks = blocks_within(ideas)
    troubles = [t for t in _troubles(mistakes) if any(map(t.fits, blocks))]
    trouble = rng.choice(troubles) if troubles and rng.random() < _LEANING else None
    candidates = list(recipes(blocks))
    fitting = set(filter(trouble.fits, blocks)) if trouble else set(blocks)
    weights = [sum(block in fitting for block in recipe) ** 4 for recipe in candidates]
    while True:
        recipe: Recipe = rng.choices(candidates, weights)[0]
        task = Task(name, Form.of(recipe), tuple(rng.choices(CONSTANTS, k=3)))
        if is_well_conditioned(task, np.random.default_rng(rng.getrandbits(64))):
            return task, trouble


def all_ideas() -> set[str]:
    return {idea for block in BLOCKS for idea in ideas_of(block)}


def _troubles(mistakes: Mapping[str, Sequence[str]]) -> Iterator[Trouble]:
    """Once for each mistake, so the commoner kinds are drawn more often."""
    for exercise, ids in sorted(mistakes.items()):
        for id in ids:
            if exercise not in _EVERYWHERE:
                yield Trouble("that idea in it", exercise, _using(exercise))
            yield from (Trouble(w, exercise, fits) for key, w, fits in _KINDS if re.search(key, id))
