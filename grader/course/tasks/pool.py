"""The forms that a release has proved, and how a student's tasks follow from their id.

Stored releases depend on `Pool.deal`: it must give the same tasks for ever, on any machine.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

from ... import stored
from . import PERSONAL
from .forms import Form
from .stamps import Stamp, plain
from .task import CONSTANTS, Task

FORMAT = 1
POOL = "tasks.json"
IN_SYLLABUS = f"units/{PERSONAL}/{POOL}"


@dataclass(frozen=True)
class Pool:
    """`salt` is public. It makes each release deal differently."""

    assignment: str
    salt: str
    to_derive: tuple[Form, ...]
    to_mend: tuple[Form, ...]

    @staticmethod
    def read(path: Path) -> Pool:
        with stored.opened(path, FORMAT) as data:
            forms = (tuple(map(Form.from_json, data[name])) for name in ("to_derive", "to_mend"))
            return Pool(str(data["assignment"]), str(data["salt"]), *forms)

    @staticmethod
    @cache
    def of(root: Path) -> Pool:
        """That of a frozen syllabus."""
        return Pool.read(root / IN_SYLLABUS)

    def to_text(self) -> str:
        return json.dumps({"format": FORMAT} | asdict(self), indent=1) + "\n"

    def deal(self, students: tuple[str, ...], count: int) -> tuple[Task, ...]:
        """Odd numbers are to derive, and even ones to mend. A larger count only adds tasks."""
        stamp = Stamp(students, self.assignment)
        left, tasks = [list(self.to_mend), list(self.to_derive)], []
        for number in range(1, count + 1):
            digest = sha256(json.dumps([self.salt, plain(stamp.owner), number]).encode()).digest()
            place, *picks = (int.from_bytes(digest[i : i + 8]) for i in range(0, 32, 8))
            forms = left[number % 2]
            constants = tuple(CONSTANTS[pick % len(CONSTANTS)] for pick in picks)
            form = forms.pop(place % len(forms))
            tasks.append(Task(f"{PERSONAL}_{number}", form, constants, stamp.comment))
        return tuple(tasks)
