"""Exercises and units."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial, reduce
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ..judging.observe import Target
from ..source.skeleton import Skeleton
from ..source.work import PACKAGE
from .capstone import Checkpoint
from .probes import Kind, Probe

if TYPE_CHECKING:
    from ..judging.causes.cause import Cause, Sighting


class Hints(NamedTuple):
    """Three steps toward an answer, in plain text that reads well in a terminal. None is code."""

    nudge: str
    shapes: str
    derivation: str


@dataclass(frozen=True, eq=False)
class Exercise:
    """One function or method for the student to finish.

    Attributes:
        id: its name in its file, such as "mul" or "Adam.step".
        file: that file, relative to the workspace.
        needs: the exercises whose answers run when this one is checked.
        extra: nothing required depends on it.
        capstone: one of its probes is a `Checkpoint`.
        patience: how many times the usual time limit it may take.
        unit: set by the unit that holds it.
        skeleton: set by the syllabus that loads it.
    """

    id: str
    file: str
    _: KW_ONLY
    hints: Hints = field(repr=False)
    probes: Sequence[Probe] = field(repr=False)
    needs: tuple[str, ...] = ()
    points: float = 1
    extra: bool = False
    capstone: bool = False
    patience: float = 1
    unit: str = ""
    skeleton: Skeleton = field(default=cast(Skeleton, None), repr=False)

    def __post_init__(self) -> None:
        if callable(self.probes):  # An `Op` with no probes of the author's own.
            object.__setattr__(self, "probes", self.probes())
        if problem := self._problem():
            raise ValueError(f"{self.id}: {problem}")

    def _problem(self) -> str:
        if not all(isinstance(probe, Probe) for probe in self.probes):
            return "probes must be a list of probes, such as Gradient or Reference"
        labels = [probe.label for probe in self.probes]
        if labels[:1] != ["plain"] or len(set(labels)) < len(labels):
            return f"probe labels must differ and start with 'plain': {labels}"
        if isinstance(self.hints, str) or [type(hint) for hint in self.hints] != [str] * 3:
            return 'hints must be three texts: Hints("A nudge.", "The shapes.", "The derivation.")'
        if isinstance(self.needs, str):
            return f'needs must be a tuple, so write needs=("{self.needs}",)'
        if not (0 <= self.points <= 1e6 and 0 < self.patience <= 1e3):
            return "points must be a number from 0 to a million, and patience one above 0"
        return ""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Exercise) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def symbol(self) -> str:
        return self.id

    @property
    def kind(self) -> Kind:
        return "capstone" if self.capstone else self.probes[0].asks_for

    @property
    def checkpoint(self) -> Checkpoint | None:
        return next((cast(Checkpoint, p) for p in self.probes if not p.runs_code), None)

    @property
    def code_probes(self) -> list[Probe]:
        """The probes that run the student's code for marks."""
        return [probe for probe in self.probes if probe.runs_code and probe.is_marked]

    @property
    def advisories(self) -> list[Probe]:
        """The probes that can only warn."""
        return [probe for probe in self.probes if not probe.is_marked]

    @property
    def module(self) -> str:
        return self.file.removesuffix(".py").replace("/", ".")

    @property
    def waits_for(self) -> str:
        """What the student must do before this can be checked at all, if anything."""
        return ""

    def recognise(self, look: Callable[[], Sighting]) -> Cause | None:
        """A cause that the exercise can tell by itself. `look` runs the probe that failed."""
        return None

    def definition_in(self, package: ModuleType) -> Any:
        """Its function in one copy of the framework."""
        module = import_module(self.module.replace(PACKAGE, package.__name__, 1))
        return reduce(getattr, self.symbol.split("."), module)

    def target(self, package: ModuleType, probe: Probe) -> Target:
        function = partial(probe.run, package) if probe.run else self.definition_in(package)
        return Target(package, probe.calling(function))


def unit_id(name: str) -> str:
    """The number of "01_arithmetic". A name that does not start with a digit is its own id."""
    return name.partition("_")[0] if re.match(r"\d", name) else name


class Unit:
    """A lesson's exercises. `name` is that of its folder and notebook, such as "strides"."""

    def __init__(self, name: str, title: str, exercises: Sequence[Exercise]) -> None:
        self.id = unit_id(name)
        self.name = name
        self.title = title
        self.exercises = tuple(replace(exercise, unit=self.id) for exercise in exercises)

    @property
    def notebook(self) -> str:
        return f"{self.name}.ipynb"
