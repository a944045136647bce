"""The staff's options. They are kept with the results, so that no later run forgets one."""

from __future__ import annotations

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path

from ... import stored
from ...errors import GradkitError

FORMAT = 1
_UNSET: tuple[object, ...] = (None, 0, "", [], [""])
_FILES = ("roster", "adjustments", "groups")


@dataclass(frozen=True)
class Settings:
    """None stands for an option that was not given.

    Attributes:
        assignment: the name of the assignment that the folder's results are for.
        roster, adjustments, groups: absolute paths. The files are read again on every run.
            Several files of adjustments are a list.
        late_penalty: the percentage of a score that each day of lateness costs.
        due: an ISO 8601 time that replaces the assignment's own.
        section_points: as `Sections` reads them.
        markers, sheets_by: how the marking sheets are split: see `Split`.
    """

    assignment: str | None = None
    roster: str | None = None
    adjustments: str | list[str] | None = None
    waive: list[str] | None = None
    late_penalty: float | None = None
    due: str | None = None
    groups: str | None = None
    section_points: list[str] | None = None
    markers: list[str] | None = None
    sheets_by: str | None = None

    @staticmethod
    def read(path: Path) -> Settings:
        if not path.exists():
            return Settings()
        with stored.opened(path, FORMAT, "Remove it, and give the options again.") as data:
            return Settings(**{entry.name: data.get(entry.name) for entry in fields(Settings)})

    def files(self, *options: str) -> list[Path]:
        """Those that these options name; by default, all."""
        values = filter(None, (getattr(self, name) for name in options or _FILES))
        return [Path(p) for value in values for p in ([value] if isinstance(value, str) else value)]

    def to_text(self) -> str:
        return json.dumps({"format": FORMAT} | vars(self), indent=2) + "\n"

    def after(self, earlier: Settings) -> tuple[Settings, list[str]]:
        """These, with what only the earlier run gave; and those options as they were typed."""
        kept = {
            k: v for k, v in vars(earlier).items() if v not in _UNSET and getattr(self, k) is None
        }
        kept.pop("assignment", None)
        typed = [
            f"--{name.replace('_', '-')} {','.join(value) if isinstance(value, list) else value}"
            for name, value in kept.items()
        ]
        for name in sorted(kept.keys() & _FILES):
            for path in (path for path in earlier.files(name) if not path.exists()):
                raise GradkitError(
                    f"An earlier run used --{name} {path}, which is gone. "
                    "Give its new place, or add --forget to go on without the earlier options."
                )
        return replace(self, **kept), typed
