"""Answer keys: the inputs of some probes, with the reference's results for them.

The public key ships with a syllabus, and a release has a hidden one for its secret seed. Inputs
are stored rather than drawn again, since NumPy's random streams may change between versions.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from traceback import extract_tb
from types import ModuleType
from typing import Any
from zlib import crc32

import numpy as np

from .. import stored
from ..errors import GradkitError
from ..judging.codec import decode, encode
from .inputs import Draw
from .model import Exercise
from .probes import Probe
from .syllabus import Syllabus

FORMAT = 1
PUBLIC_SEED = 0

# The folder of a syllabus that holds the public key, in a file for each unit.
REFERENCE = "reference"


@dataclass(frozen=True)
class AnswerKey:
    """`entries` holds what each "exercise/probe" keeps, encoded: see `Probe.key_entry`.

    The public key answers for any probe that is not here, so `AnswerKey()` is the public key.
    """

    seed: int = PUBLIC_SEED
    entries: dict[str, Any] = field(default_factory=dict, repr=False)

    @staticmethod
    def compute(
        syllabus: Syllabus,
        solutions: ModuleType,
        exercises: Iterable[Exercise],
        seed: int,
        clone: Path | None = None,
    ) -> AnswerKey:
        """`clone` has what is held out from students. Give it for a hidden key."""
        entries = {}
        for exercise, probe in ((e, probe) for e in exercises for probe in e.probes):
            try:
                given = exercise.target(exercise.skeleton.package, probe)
                solved, draw = exercise.target(solutions, probe), draw_for(exercise, probe, seed)
                entry = probe.key_entry(given, solved, draw, clone)
                entries[_name(exercise, probe)] = encode(entry)
            except GradkitError:
                raise
            except Exception as error:
                raise GradkitError(
                    f'The probe "{probe.label}" of {exercise.id} does not run on the solution. '
                    f"{syllabus.blame(error, exercise, probe)}.{_in_solutions(error, solutions)}"
                ) from error
        kept = {name: entry for name, entry in entries.items() if entry is not None}
        return AnswerKey(seed, json.loads(json.dumps(kept)))

    @staticmethod
    def read(path: Path) -> AnswerKey:
        with stored.opened(path, FORMAT, name=f"The answer key {path}") as data:
            return AnswerKey(int(data["seed"]), dict(data["entries"]))

    def to_text(self) -> str:
        """JSON with one probe a line."""
        lines = ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in self.entries.items())
        return f'{{"format": {FORMAT}, "seed": {self.seed}, "entries": {{\n{lines}\n}}}}\n'

    def entry(self, syllabus: Syllabus, exercise: Exercise, probe: Probe) -> Any:
        """None for a probe that keeps nothing."""
        name = _name(exercise, probe)
        entry = self.entries.get(name) or _public(syllabus.origin, exercise.unit).entries.get(name)
        if entry is None and probe.keyed:
            raise GradkitError(f"There is no reference output for {name}. Run `gradkit build`.")
        return decode(entry)


def draw_for(exercise: Exercise, probe: Probe, seed: int, longest: int | None = None) -> Draw:
    """A stream of its own for each probe, so adding one probe changes no other."""
    names = (crc32(exercise.id.encode()), crc32(probe.label.encode()))
    return Draw(np.random.default_rng([seed, *names]), longest)


@cache
def _public(syllabus: Syllabus, unit: str) -> AnswerKey:
    path = syllabus.root / REFERENCE / f"{unit}.json"
    return AnswerKey.read(path) if path.exists() else AnswerKey()


def _in_solutions(error: Exception, solutions: ModuleType) -> str:
    root = Path(solutions.__path__[0])
    frames = [f for f in extract_tb(error.__traceback__) if Path(f.filename).is_relative_to(root)]
    if not frames:
        return ""
    file = Path(frames[-1].filename).relative_to(root).as_posix()
    advice = " A data file must be named in syllabus.toml." * isinstance(error, FileNotFoundError)
    return f" It was raised at solutions/{file}:{frames[-1].lineno}.{advice}"


def _name(exercise: Exercise, probe: Probe) -> str:
    return f"{exercise.id}/{probe.label}"
