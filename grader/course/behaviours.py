"""How each exercise's known mistakes behave on the public inputs, as `build` stored it.

Only sentences and sketches of outputs are here, so the files ship beside the public key.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from .. import stored
from ..errors import GradkitError
from ..judging.causes.known import Known, both
from ..judging.causes.stages import Stage
from ..judging.likeness import digest
from .key import REFERENCE
from .model import Exercise
from .syllabus import Syllabus

FORMAT = 1
SUFFIX = ".mistakes.json"


@dataclass(frozen=True)
class Behaviours:
    """Those of one exercise.

    Attributes:
        made_from: a digest of the code that was run. While it holds, `build` need not run it again.
        probes: the labels that outcomes are listed by.
        pairs: two mistakes at once, by their ids, with outcomes as far as the first failure.
        stages: for each probe of a layer, the reference's calls of its inner layers.
        checksum: of all the rest, as it was stored.
    """

    made_from: str = ""
    probes: list[str] = field(default_factory=list)
    singles: list[Known] = field(default_factory=list)
    pairs: list[tuple[str, str, list[str]]] = field(default_factory=list)
    stages: dict[str, list[Stage]] = field(default_factory=dict)
    checksum: str = ""

    @property
    def is_intact(self) -> bool:
        return bool(self.checksum == self.rows()[0]["checksum"])

    @property
    def mistakes(self) -> list[Known]:
        named = {known.id: known for known in self.singles}
        pairs = (Known(*both(named[a], named[b]), texts) for a, b, texts in self.pairs)
        return [*self.singles, *pairs]

    def rows(self) -> list[Any]:
        head = {"made_from": self.made_from, "probes": self.probes, "stages": self.stages}
        forms: dict[tuple[str, str], list[Any]] = {}
        for known in self.singles:
            forms.setdefault((known.id, known.sentence), []).append(known.texts)
        singles = [{"id": id, "cause": cause, "seen": seen} for (id, cause), seen in forms.items()]
        rest = [*singles, *({"pair": [a, b], "seen": seen} for a, b, seen in self.pairs)]
        return [head | {"checksum": digest(_line([head, rest]))}, *rest]

    @staticmethod
    def from_rows(rows: list[Any]) -> Behaviours:
        head, *rest = rows
        singles = [Known(r["id"], r["cause"], s) for r in rest if "id" in r for s in r["seen"]]
        pairs = [(r["pair"][0], r["pair"][1], r["seen"]) for r in rest if "pair" in r]
        stages = {label: [Stage(*s) for s in calls] for label, calls in head["stages"].items()}
        return Behaviours(
            head["made_from"], head["probes"], singles, pairs, stages, head["checksum"]
        )


def file_of(unit: str) -> str:
    return f"{REFERENCE}/{unit}{SUFFIX}"


def to_text(exercises: dict[str, Behaviours]) -> str:
    """JSON with one mistake a line."""
    parts = (
        f"{json.dumps(name)}: [\n" + ",\n".join(map(_line, behaviours.rows())) + "]"
        for name, behaviours in exercises.items()
    )
    return f'{{"format": {FORMAT}, "exercises": {{\n' + ",\n".join(parts) + "\n}}\n"


def read(path: Path) -> dict[str, Behaviours]:
    """A file that is missing or damaged costs some causes and no mark, so it counts as empty."""
    try:
        with stored.opened(path, FORMAT) as data:
            return {name: Behaviours.from_rows(rows) for name, rows in data["exercises"].items()}
    except (GradkitError, OSError):
        return {}


def behaviours_of(syllabus: Syllabus, exercise: Exercise) -> Behaviours:
    found = _of_unit(syllabus.origin, exercise.unit).get(exercise.id, Behaviours())
    is_current = found.probes == [probe.label for probe in exercise.code_probes]
    return found if is_current else Behaviours()


@cache
def _of_unit(syllabus: Syllabus, unit: str) -> dict[str, Behaviours]:
    return read(syllabus.root / file_of(unit))


def _line(row: Any) -> str:
    return json.dumps(row, ensure_ascii=False, separators=(",", ":"))
