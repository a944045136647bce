"""Exercises and units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal, NamedTuple

from .probes import Checkpoint, Extreme, Gradient, Kink, Probe

Kind = Literal["backward", "function", "capstone"]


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

    def __post_init__(self) -> None:
        labels = [probe.label for probe in self.probes]
        if labels[:1] != ["plain"] or len(set(labels)) < len(labels):
            raise ValueError(
                f"{self.id}: probe labels must differ and start with 'plain': {labels}"
            )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Exercise) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def symbol(self) -> str:
        return self.id

    @property
    def kind(self) -> Kind:
        if self.capstone:
            return "capstone"
        return "backward" if isinstance(self.probes[0], Gradient | Kink | Extreme) else "function"

    @property
    def checkpoint(self) -> Checkpoint | None:
        return next((probe for probe in self.probes if isinstance(probe, Checkpoint)), None)

    @property
    def code_probes(self) -> list[Probe]:
        """The probes that run the student's code."""
        return [probe for probe in self.probes if not isinstance(probe, Checkpoint)]

    @property
    def module(self) -> str:
        return self.file.removesuffix(".py").replace("/", ".")


class Unit:
    """A lesson's exercises. `name` is the notebook's, such as "01_arithmetic"."""

    def __init__(self, name: str, title: str, exercises: Sequence[Exercise]) -> None:
        self.id = name.partition("_")[0]
        self.name = name
        self.title = title
        self.exercises = tuple(replace(exercise, unit=self.id) for exercise in exercises)

    @property
    def notebook(self) -> str:
        return f"{self.name}.ipynb"
