"""A task: one form with its constants, and all the text that a student gets with it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from textwrap import fill, indent
from typing import Any

from ...source.skeleton import FLAWED
from ...source.work import PACKAGE
from ..model import Hints
from . import formulas
from .forms import Form
from .notation import GREEK, equations, per_row

# Each has three digits, so that no two tasks are likely to share a rule.
CONSTANTS = tuple(n / 1000 for n in range(251, 850) if n % 10)

_IMPORTS = """\
import numpy as np

from .arrays import Array, Grads
from .engine import Tensor, TensorLike, as_tensors
from .ops.arithmetic import unbroadcast"""

_TO_DERIVE = "Derive its rule, and write it in NumPy."
_TO_MEND = "Its rule has one mistake, in one line. Find it and mend it."
_RETURNS = "The rule returns the gradients for x and for w."


@dataclass(frozen=True)
class Task:
    """`name` is as in "personal_1". `stamp` is a comment that says whose it is."""

    name: str
    form: Form
    constants: tuple[float, ...]
    stamp: str = ""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(data: dict[str, Any]) -> Task:
        constants = tuple(map(float, data["constants"]))
        return Task(str(data["name"]), Form.from_json(data["form"]), constants, str(data["stamp"]))

    @property
    def unit(self) -> str:
        return self.name.rpartition("_")[0]

    @cached_property
    def steps(self) -> formulas.Steps:
        """With numbers for the constants."""
        return formulas.parse(tuple(map(self._with_numbers, self.form.steps)))

    @cached_property
    def definition(self) -> str:
        """The op as it is handed out."""
        stub = [f'raise NotImplementedError("{self.name} backward")']
        flawed = [FLAWED.format(self.name), *map(self._code, self.form.flawed)]
        return self._around(flawed if self.form.flawed else stub)

    def with_rule(self, rule: Sequence[str]) -> str:
        """The op with these lines, in the words of `formulas`, as its rule."""
        return self._around(list(map(self._code, rule)))

    @property
    def markdown(self) -> str:
        rows = (f"{left} &= {right}" for left, right in self._equations(latex=True))
        values = ", ".join(f"$\\{name} = {value}$" for name, value in self._numbers.items())
        formula = "$$\n\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}\n$$"
        heading = f"### `{self.name}`: {self.form.title}"
        opening = f"{self.form.story} For each row $x$ of a batch, with features $i$:"
        closing = f"Here {values}. {self._shapes}\n\n**{self._demand}** {_RETURNS}"
        return "\n\n".join([heading, opening, formula, closing])

    @property
    def text(self) -> str:
        values = ", ".join(f"{GREEK[name]} = {value}" for name, value in self._numbers.items())
        paragraphs = [
            fill(f"{self.form.title}.", 92),
            fill(f"{self.form.story} For each row x of a batch, with features i:", 92),
            "\n".join(f"    {left} = {right}" for left, right in self._equations(latex=False)),
            fill(f"Here {values}. {self._shapes} {self._demand} {_RETURNS}", 92),
        ]
        return "\n\n".join(paragraphs)

    @property
    def hints(self) -> Hints:
        order = ", ".join(list(self.steps)[-2::-1])
        nudge = (
            f"Go back one line at a time. g is the gradient for y. From it find those for {order}, "
            "in that order. Each is the gradient of a later line, times one local slope."
        )
        shapes = (
            f"A gradient has the shape of its value: {', '.join(self._all_shapes())}. Where a "
            "line broadcasts a value, add its gradient up over the copies."
        )
        return Hints(nudge, shapes, self.form.clue or " ".join(self._routes()))

    @property
    def _numbers(self) -> dict[str, float]:
        return dict(zip(GREEK, self.constants, strict=True))

    @property
    def _demand(self) -> str:
        return _TO_MEND if self.form.flawed else _TO_DERIVE

    @property
    def _shapes(self) -> str:
        w = "(D, D)" if self.form.has_matrix else "(D,)"
        y = "(B, 1)" if "y" in per_row(self.steps) else "(B, D)"
        return f"The shapes are (B, D) for x, {w} for w and {y} for y."

    def _all_shapes(self) -> Iterator[str]:
        batched, single = {"x"}, per_row(self.steps)
        for name, step in self.steps.items():
            if batched & {getattr(node, "id", "") for node in formulas.varying(step, self.steps)}:
                batched.add(name)
            last = "1" if name in single else "D"
            yield f"{name} is (B, {last})" if name in batched else f"{name} is ({last},)"

    def _routes(self) -> Iterator[str]:
        yield "A value's gradient is a sum, with one term for each time that it is used."
        for name, count in formulas.uses(self.steps).items():
            users = [
                user
                for user, step in self.steps.items()
                if any(
                    getattr(node, "id", "") == name for node in formulas.varying(step, self.steps)
                )
            ]
            if count > 1:
                yield f"That for {name} has {count} terms, from {' and '.join(users)}."
        yield "Every row uses the same w, so its gradient also adds up over the batch."

    def _equations(self, latex: bool) -> Iterator[tuple[str, str]]:
        return equations(formulas.parse(self.form.steps), latex)

    def _with_numbers(self, line: str) -> str:
        return formulas.renamed(line, self._numbers)

    def _code(self, line: str) -> str:
        code = self._with_numbers(formulas.to_numpy(line))
        return f"return {code[8:-1]}" if code.startswith("return (") else code

    def _around(self, rule: list[str]) -> str:
        forward = [self.stamp, "x, w = as_tensors(x, w)", *map(self._code, self.form.steps)]
        body = [
            f'"""{self.text}\n"""\n' + "\n".join(filter(None, forward)),
            "def backward(g: Array) -> Grads:\n" + indent("\n".join(rule), "    "),
            "return Tensor.from_op(y, (x, w), backward)",
        ]
        signature = f"def {self.name}(x: TensorLike, w: TensorLike) -> Tensor:\n"
        return signature + indent("\n\n".join(body), "    ")


def read_tasks(records: Iterable[Any]) -> Iterator[Task]:
    """Those that are whole."""
    for record in records:
        with suppress(LookupError, TypeError, ValueError, SyntaxError):
            if "y" in (task := Task.from_json(record)).steps:
                yield task


def file_of(unit: str) -> str:
    return f"{PACKAGE}/{unit}.py"


def module_text(unit: str, definitions: Sequence[str], stamp: str = "") -> str:
    top = "\n\n".join(filter(None, [f'"""Your {unit} tasks."""', stamp, _IMPORTS]))
    return "\n\n\n".join([top, *definitions]) + "\n"
