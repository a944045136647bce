"""Putting a form's rule together from the clone's rules for its blocks, and planting a mistake."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ...course.tasks.forms import Recipe, names_at
from ...course.tasks.formulas import renamed
from ...errors import GradkitError
from ...files import read_text

RULES = Path("heldout", "rules.toml")

Lines = tuple[str, ...]

_CONSTANT = "(?:alpha|beta|gamma)"
_TERM = r"(?:[^-+(),]|\((?:[^()]|\([^()]*\))*\))+"


class Kind(NamedTuple):
    """A way to go wrong. Its id is that of the same mistake in the units' `mistakes.py`.

    `edits` are patterns, each with what takes its place.
    """

    id: str
    clue: str
    edits: dict[str, str]


KINDS = (
    Kind("minus-missing", "One term has the wrong sign.", {r"(?<== )-": "", r" - (?!1\))": " + "}),
    Kind("two-missing", "One power rule lacks its factor.", {r"(?<![*\w.])[24] \* ": ""}),
    Kind("half-missing", "One slope lacks a factor of ½.", {r"(?<![*\w.])0\.5 \* ": ""}),
    Kind("constant-missing", "One slope lacks a constant factor.", {rf"{_CONSTANT} \* ": ""}),
    Kind("square-missing", "Something should be squared, and is not.", {r"\*\*2\b": ""}),
    Kind(
        "exponent-not-lowered",
        "One exponent is not lowered.",
        {r"\*\*-1\.5": "**-0.5", r" - 1(?=\))": ""},
    ),
    Kind(
        "mean-for-sum",
        "Something is averaged that should be added up.",
        {r"(?<!cum)sum(?=\()": "mean"},
    ),
    Kind(
        "sum-for-mean",
        "A mean is treated as a sum.",
        {r"\bmean(?=\()": "sum", r" / \w\.shape\[1\]": ""},
    ),
    Kind(
        "mean-route-not-gathered",
        "A whole row shares one value, and its gradient is not added up over that row.",
        {r"\bsum(?=\()": ""},
    ),
    Kind(
        "direct-route-missing",
        "A value is used twice, and one of its routes is left out.",
        {rf"(?<== ){_TERM} \+ | \+ {_TERM}(?=, dw)": ""},
    ),
    Kind(
        "output-for-input",
        "One slope is taken at the wrong value.",
        {r"(?<=\* )u\b": "h", r"(?<=\* )x\b": "u"},
    ),
    Kind("no-transpose", "A matrix is the wrong way round.", {r"(?<=w)\.T": ""}),
    Kind(
        "summed-forward",
        "Gradients are gathered in the wrong direction.",
        {r"flip\(cumsum\(flip(\(\w+\))\)\)": r"cumsum\1"},
    ),
    Kind("not-moved-back", "Gradients are moved in the wrong direction.", {"roll_back": "roll"}),
    Kind("mask-inverted", "The gradient goes to the wrong branch.", {" > ": " < "}),
)


def read_rules(clone: Path) -> dict[str, str]:
    try:
        return tomllib.loads(read_text(clone / RULES))
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise GradkitError(
            f"Personal tasks are proved with {clone / RULES}, which cannot be read ({error}). "
            "Run `git pull` there, or restore the file."
        ) from error


def rule_of(recipe: Recipe, rules: Mapping[str, str]) -> Lines:
    lines = []
    for place, block in reversed(list(enumerate(recipe))):
        names = names_at(place)
        names |= {"dz": f"d{names['z']}", "do": "g" if names["o"] == "y" else f"d{names['o']}"}
        lines += renamed(rules[block.id], names).split("; ")
    routes = [line for line in lines if line.startswith("direct = ")]
    total = " + ".join(["dx", *(route.removeprefix("direct = ") for route in routes)])
    return *(line for line in lines if line not in routes), f"return {total}, dw".replace(
        "+ -", "- "
    )


def with_mistake(rule: Lines, kind: Kind) -> Iterator[Lines]:
    """Each way to make it in one line. None leaves a value unused, which would give it away."""
    for (number, line), (pattern, instead) in product(enumerate(rule), kind.edits.items()):
        for found in re.finditer(pattern, line):
            flawed = line[: found.start()] + found.expand(instead) + line[found.end() :]
            lines = (*rule[:number], flawed, *rule[number + 1 :])
            names = re.findall(r"\w+", " ".join(lines))
            if all(names.count(step.partition(" = ")[0]) > 1 for step in lines[:-1]):
                yield lines
