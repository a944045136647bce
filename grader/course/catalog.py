"""Short ways to look into gradkit's own syllabus. gradkit itself is always handed a `Syllabus`."""

from collections.abc import Iterable

from .model import Exercise, Unit
from .syllabus import Syllabus


def all_units() -> list[Unit]:
    return Syllabus.stock().units()


def all_exercises() -> list[Exercise]:
    return Syllabus.stock().exercises()


def find_unit(name: str) -> Unit:
    return Syllabus.stock().unit(name)


def find_exercise(name: str) -> Exercise:
    return Syllabus.stock().exercise(name)


def select(targets: Iterable[str]) -> list[Exercise]:
    return Syllabus.stock().select(targets)


def with_needs(exercises: Iterable[Exercise]) -> list[Exercise]:
    return Syllabus.stock().with_needs(exercises)
