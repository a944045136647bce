"""A form is an op with its three constants left open. This puts forms together from blocks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

from . import formulas
from .blocks import CURVES, HEADS, PARAMETERS, Block
from .notation import GREEK

# The blocks in the order in which they run.
Recipe = tuple[Block, Block, Block]

BLOCKS = (*PARAMETERS, *CURVES, *HEADS)
# A syllabus that has come as far as `mul` may use all of these.
ARITHMETIC = frozenset({"add", "sub", "mul", "div", "power"})

_EXERCISE_FOR = {"neg": "sub", "roll": "getitem"}
_VALUES = ("x", "u", "h", "y")


@dataclass(frozen=True)
class Form:
    """What is stored of an op.

    Attributes:
        steps: its forward pass, in the words of `formulas`, with Greek names for the constants.
        flawed: for a task to mend, the lines of a rule that has one mistake.
        clue: what kind of mistake that is, as its last hint.
    """

    title: str
    story: str
    steps: tuple[str, ...]
    flawed: tuple[str, ...] = ()
    clue: str = ""

    @staticmethod
    def of(recipe: Recipe) -> Form:
        head = recipe[2]
        parameter, curve = recipe[:2] if recipe[0] in PARAMETERS else recipe[1::-1]
        title = f"{head.name.format(curve.name)}, with {parameter.name}"
        first, second, third = (block.story for block in recipe)
        story = f"This layer {first}, then {second}, and last {third}."
        texts = (formulas.renamed(b.steps, names_at(i)) for i, b in enumerate(recipe))
        return Form(title[0].upper() + title[1:], story, tuple("; ".join(texts).split("; ")))

    @staticmethod
    def from_json(data: dict[str, Any]) -> Form:
        steps, flawed = (tuple(map(str, data[name])) for name in ("steps", "flawed"))
        return Form(str(data["title"]), str(data["story"]), steps, flawed, str(data["clue"]))

    @property
    def has_matrix(self) -> bool:
        return any("@" in step for step in self.steps)

    @property
    def difficulty(self) -> int:
        """The local slopes to find, plus the routes to add up where a value is used again."""
        steps = formulas.parse(self.steps)
        nodes = (node for step in steps.values() for node in formulas.varying(step, steps))
        again = sum(count - 1 for count in formulas.uses(steps).values())
        return sum(bool(formulas.operation(node)) for node in nodes) + again


def names_at(place: int) -> dict[str, str]:
    """What a block's `z`, `o` and `a` are called at that place in a recipe."""
    return {"z": _VALUES[place], "o": _VALUES[place + 1], "a": list(GREEK)[place]}


@cache
def ideas_of(block: Block) -> frozenset[str]:
    """The exercises that teach what its rule takes."""
    steps = formulas.parse(alone(block))
    nodes = (node for step in steps.values() for node in formulas.varying(step, steps))
    names = {*map(formulas.operation, nodes), block.idea} - {""}
    return frozenset(_EXERCISE_FOR.get(name, name) for name in names)


def blocks_within(ideas: Collection[str]) -> list[Block]:
    return [block for block in BLOCKS if ideas_of(block) <= ARITHMETIC.union(ideas)]


def recipes(blocks: Collection[Block]) -> Iterator[Recipe]:
    """The parameter comes before the curve or after it."""
    stages = ([b for b in stage if b in blocks] for stage in (PARAMETERS, CURVES, HEADS))
    for parameter, curve, head in product(*stages):
        yield parameter, curve, head
        yield curve, parameter, head


def evenly_hard(candidates: Sequence[Recipe]) -> list[Recipe]:
    """The most recipes whose difficulties are within 1 of each other."""
    levels = [sum(map(_share_of_difficulty, recipe)) for recipe in candidates]
    counts = Counter(levels)
    least = max(sorted(counts), key=lambda level: counts[level] + counts[level + 1], default=0)
    return [r for r, level in zip(candidates, levels, strict=True) if level - least in (0, 1)]


@cache
def _share_of_difficulty(block: Block) -> int:
    """These add up to a form's difficulty, since blocks meet only at `z` and at the head's `x`."""
    return Form("", "", alone(block)).difficulty


def alone(block: Block) -> tuple[str, ...]:
    return "z = x", *block.steps.split("; ")
