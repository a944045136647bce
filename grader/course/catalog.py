"""Finding units and exercises by name. A unit is imported only when it is looked at."""

import os
import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from ..errors import GradkitError
from . import units
from .model import Exercise, Unit


@cache
def _modules() -> dict[str, str]:
    """The name of each unit's module, by the unit's id."""
    files = sorted(os.listdir(units.__path__[0]))
    return {name[1:3]: name[:-3] for name in files if re.fullmatch(r"u\d\d_\w+\.py", name)}


def _load(unit_id: str) -> Unit:
    unit: Unit = import_module(f"{units.__name__}.{_modules()[unit_id]}").UNIT
    return unit


def all_units() -> list[Unit]:
    return [_load(unit_id) for unit_id in _modules()]


def all_exercises() -> list[Exercise]:
    return [exercise for unit in all_units() for exercise in unit.exercises]


def find_unit(name: str) -> Unit:
    """The unit called "3", "03", "03_elementwise" or "03_elementwise.ipynb"."""
    name = name.strip().removesuffix(".ipynb")
    for unit_id, module in _modules().items():
        if name.zfill(2) == unit_id or name == module[1:]:
            return _load(unit_id)
    raise _unknown("unit", name)


@cache
def find_exercise(name: str) -> Exercise:
    for unit_id in _modules():
        for exercise in _load(unit_id).exercises:
            if exercise.id == name:
                return exercise
    raise _unknown("exercise", name)


def select(targets: Iterable[str]) -> list[Exercise]:
    """The exercises that ids, units ("03") and ranges ("01-03") name, in course order.

    One target may list several with commas. No target at all means the whole course.
    """
    names = [name.strip() for target in targets for name in target.split(",") if name.strip()]
    if not names:
        return all_exercises()
    return _in_order(exercise for name in names for exercise in _expand(name))


def with_needs(exercises: Iterable[Exercise]) -> list[Exercise]:
    """These exercises and all that they need, directly or not, in course order."""
    found = set(exercises)
    waiting = list(found)
    while waiting:
        needs = {find_exercise(name) for name in waiting.pop().needs} - found
        found |= needs
        waiting += needs
    return _in_order(found)


def _expand(name: str) -> list[Exercise]:
    if span := re.fullmatch(r"(\d+)\s*[-–]\s*(\d+)", name):
        first, last = (find_unit(end).id for end in span.groups())
        if first > last:
            raise GradkitError(f"The range '{name}' runs backwards. Did you mean {last}-{first}?")
        return [e for unit in _modules() if first <= unit <= last for e in _load(unit).exercises]
    return list(find_unit(name).exercises) if name[0].isdigit() else [find_exercise(name)]


def _in_order(exercises: Iterable[Exercise]) -> list[Exercise]:
    return sorted(set(exercises), key=lambda e: (e.unit, _load(e.unit).exercises.index(e)))


def _unknown(what: str, name: str) -> GradkitError:
    nearest = _nearest(name)
    guess = f" Did you mean '{nearest}'?" if nearest else ""
    return GradkitError(
        f"There is no {what} called '{name}'.{guess} `gradkit list` shows them all."
    )


def _nearest(name: str) -> str | None:
    from difflib import get_close_matches

    if name.isdecimal():
        return min(_modules(), key=lambda unit_id: abs(int(unit_id) - int(name)))
    spellings = {module[n:]: module[1:] for module in _modules().values() for n in (1, 4)}
    for exercise in all_exercises():
        spellings.setdefault(exercise.id.partition(".")[0].lower(), exercise.id)
        spellings[exercise.id.lower()] = exercise.id
    matches = get_close_matches(name.lower(), spellings, n=1, cutoff=0.5)
    return spellings[matches[0]] if matches else None
