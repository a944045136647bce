"""Answer keys: the inputs of some probes, with the reference's results for them.

The public key ships with the course, and a release has a hidden one for its secret seed. Inputs
are stored rather than drawn again, since NumPy's random streams may change between versions.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .. import course
from ..errors import GradkitError, check_format
from ..files import read_text
from ..judging.cases import Case, draw_upstreams, generator, true_value
from ..judging.codec import decode, encode
from ..judging.observe import instantiate, observe_result, observe_rule, target
from . import Checkpoint, Draw, Exercise, Extreme, Probe, Reference
from .capstone import draw_held_out
from .inputs import Array
from .packages import import_folder

FORMAT = 1
PUBLIC_SEED = 0
PUBLIC_FOLDER = Path(course.__file__).parent / "reference"


def needs_key(probe: Probe) -> bool:
    return isinstance(probe, Reference | Extreme)


@dataclass(frozen=True)
class AnswerKey:
    """`entries` holds an encoded (call, upstreams, expected) for each "exercise/probe".

    For a capstone's checkpoint, a hidden key holds a sample of the held-out images instead.
    The public key answers for any probe that is not here, so `AnswerKey()` is the public key.
    """

    seed: int = PUBLIC_SEED
    entries: dict[str, Any] = field(default_factory=dict, repr=False)

    @staticmethod
    def compute(solutions: Path, exercises: Iterable[Exercise], seed: int) -> AnswerKey:
        exercises = list(exercises)
        entries = {
            _name(exercise, probe): encode(_solve(solutions, exercise, probe, seed))
            for exercise in exercises
            for probe in exercise.probes
            if needs_key(probe)
        }
        for exercise in exercises:
            if (probe := exercise.checkpoint) and seed != PUBLIC_SEED:
                images = draw_held_out(solutions.parent, generator(exercise, probe, seed))
                entries[_name(exercise, probe)] = encode(images)
        return AnswerKey(seed, json.loads(json.dumps(entries)))

    @staticmethod
    def read(path: Path) -> AnswerKey:
        try:
            data = json.loads(read_text(path))
            check_format(data.get("format"), FORMAT, f"The answer key {path}")
            return AnswerKey(int(data["seed"]), dict(data["entries"]))
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise GradkitError(
                f"The answer key {path} could not be read ({error}). Restore it from a backup."
            ) from error

    def to_text(self) -> str:
        """JSON with one probe a line."""
        lines = ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in self.entries.items())
        return f'{{"format": {FORMAT}, "seed": {self.seed}, "entries": {{\n{lines}\n}}}}\n'

    def case(self, exercise: Exercise, probe: Probe) -> Case:
        name = _name(exercise, probe)
        entry = self.entries.get(name) or _public(exercise.unit).entries.get(name)
        if entry is None:
            raise GradkitError(f"There is no reference output for {name}. Run `gradkit build`.")
        call, upstreams, expected = decode(entry)
        value = true_value(exercise, probe, call) if upstreams else None
        return Case(exercise, probe, call, upstreams, expected, value)

    def held_out(self, exercise: Exercise, probe: Checkpoint) -> list[Array] | None:
        images: list[Array] | None = decode(self.entries.get(_name(exercise, probe)))
        return images


@cache
def _public(unit: str) -> AnswerKey:
    path = PUBLIC_FOLDER / f"{unit}.json"
    return AnswerKey.read(path) if path.exists() else AnswerKey()


def _name(exercise: Exercise, probe: Probe) -> str:
    return f"{exercise.id}/{probe.label}"


def _solve(solutions: Path, exercise: Exercise, probe: Probe, seed: int) -> list[Any]:
    package = import_folder(solutions)
    draw = Draw(generator(exercise, probe, seed))
    call, function = probe.draw(draw), target(package, exercise, probe)
    if not isinstance(probe, Extreme):
        return [call, [], observe_result(package, function, call)]
    live = instantiate(package, call)
    upstreams = draw_upstreams(draw, function(*live.args, **live.kwargs).shape)
    seen = observe_rule(package, function, call, upstreams)
    places = sorted((place, i) for i, place in enumerate(seen["parents"]) if place is not None)
    expected = [np.concatenate([run[i].ravel() for _, i in places]) for run in seen["runs"]]
    return [call, upstreams, expected]
