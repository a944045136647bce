"""A task as an exercise: its inputs, its probes and its causes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from types import ModuleType
from typing import Any

import numpy as np

from ...judging.causes.cause import Cause, Sighting
from ...judging.observe import Target, observe_rule
from ...judging.rules import by_input
from ...source.work import PACKAGE
from ..inputs import Array, Call, Draw, Wrt, call
from ..model import Exercise, Hints, Unit
from ..probes import Gradient, Mistake, Probe
from . import NOT_MENDED, PERSONAL
from .formulas import evaluate, switches
from .task import Task, file_of, module_text

TITLES = {PERSONAL: "Your own tasks"}
UNASSIGNED = (
    "Your tasks follow from your student id. Get them with `gradkit personal --student YOUR_ID`, "
    "or as personal.ipynb says."
)

# The lengths B and D of each probe. The plain one shows every mistake but those of shape.
_LENGTHS = {"plain": (3, 4), "other lengths": (2, 5), "one row": (1, 4), "equal lengths": (3, 3)}
_CLEAR_OF_KINKS = 0.02
_MOST_DRAWS = 200
_STILL_THERE = "The rule still has the mistake that it was handed out with."
_BY_THE_ENGINE = (
    "Your rule builds a graph of tensors. Write it in NumPy, on arrays: `x.data` and `w.data`, and "
    "not `x` and `w`. This task asks for its own derivation, so the engine may not do the work."
)


@dataclass(frozen=True)
class OwnRule(Gradient):
    """A student's finished framework could differentiate any task, so a rule may not use it."""

    def observe(self, target: Target, call: Call, upstreams: list[Array]) -> Any:
        with _nodes_made(target.package.Tensor) as made:
            seen = super().observe(target, call, upstreams)
        if len(made) > 1 and "runs" in seen:
            raise Mistake(_BY_THE_ENGINE)
        return seen


@dataclass(frozen=True, eq=False, kw_only=True)
class TaskExercise(Exercise):
    task: Task = field(repr=False)

    @staticmethod
    def of(task: Task) -> TaskExercise:
        file, probes = file_of(task.unit), probes_of(task)
        points = int(task.unit == PERSONAL)
        return TaskExercise(
            task.name, file, hints=task.hints, probes=probes, points=points, task=task
        )

    def definition_in(self, package: ModuleType) -> Any:
        """No trusted copy of the framework has a task on its disk."""
        if package.__name__ == PACKAGE:
            return super().definition_in(package)
        return self._trusted

    def recognise(self, look: Callable[[], Sighting]) -> Cause | None:
        from .slips import name_slip

        case, seen, failure = look()
        if not (failure and failure.evidence and failure.code != "shape"):
            return None
        yours = by_input(case, seen["parents"], seen["runs"][0])
        if self.task.form.flawed:
            target = case.target
            given = observe_rule(target.package, target.function, case.call, case.upstreams)
            if all(map(np.allclose, yours, given["runs"][0])):
                return Cause(_STILL_THERE, id=NOT_MENDED)
        (_, x), (_, w) = case.inputs
        return name_slip(self.task.steps, x, w, case.upstreams[0], yours)

    @cached_property
    def _trusted(self) -> Any:
        return define(self.id, self.task.definition, self.skeleton.package)


@dataclass(frozen=True, eq=False)
class Unassigned(Exercise):
    """The place of a personal task, while nobody's id is known."""

    @property
    def waits_for(self) -> str:
        return UNASSIGNED


def unassigned(count: int) -> Unit:
    """The unit as a release has it. Releases call this, so it keeps its name."""
    hints, probes = Hints(*[UNASSIGNED] * 3), [Gradient("plain", lambda r: call())]
    names = (f"{PERSONAL}_{number}" for number in range(1, count + 1))
    places = [Unassigned(name, file_of(PERSONAL), hints=hints, probes=probes) for name in names]
    return Unit(PERSONAL, TITLES[PERSONAL], places)


def probes_of(task: Task) -> list[Probe]:
    plain, *others = (
        OwnRule(label, partial(draw_inputs, task, *lengths), until=f"x has shape {lengths}")
        for label, lengths in _LENGTHS.items()
    )
    return [replace(plain, until=""), *others]


def define(name: str, definition: str, package: ModuleType) -> Any:
    """Run a definition that is trusted, as if it were in a file of `package`."""
    namespace = {"__name__": f"{package.__name__}.{name}", "__package__": package.__name__}
    exec(module_text(name, [definition]), namespace)
    return namespace[name]


def draw_inputs(task: Task, rows: int, features: int, r: Draw) -> Call:
    """Clear of kinks, and with every branch taken if that can be had."""
    best = None
    for _ in range(_MOST_DRAWS):
        x, w = any_inputs(task, rows, features, r)
        is_clear, is_mixed = branching(evaluate(task.steps, x, w))
        best = (x, w) if is_clear or best is None else best
        if is_clear and is_mixed:
            break
    return call(*map(Wrt, best or ()))


def any_inputs(task: Task, rows: int, features: int, r: Draw) -> tuple[Array, Array]:
    x = r.spread(-2, 2, rows, features)
    if task.form.has_matrix:
        return x, r.spread(-1, 1, features, features)
    return x, np.sign(r.nonzero(features)) * r.uniform(0.5, 1.5, features)


def branching(values: Mapping[Any, Any]) -> tuple[bool, bool]:
    """Whether these values are clear of every kink, and whether they take both sides of each."""
    found = list(switches(values))
    is_clear = all(np.abs(switch).min() > _CLEAR_OF_KINKS for switch in found)
    return is_clear, all(switch.min() < 0 < switch.max() for switch in found)


@contextmanager
def _nodes_made(tensor: Any) -> Iterator[list[Any]]:
    made, original, from_op = [], vars(tensor)["from_op"], tensor.from_op

    def counting(*args: Any, **kwargs: Any) -> Any:
        if (node := from_op(*args, **kwargs)).grad_fn is not None:
            made.append(node)
        return node

    tensor.from_op = staticmethod(counting)
    try:
        yield made
    finally:
        tensor.from_op = original
