"""What a release remembers about itself, so that it can be amended."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from ... import stored
from .options import Options

FORMAT = 1
RECORD = "release.json"


@dataclass(frozen=True)
class Record:
    """`files` are those that gradkit wrote. Any other in `source/` is the instructor's own."""

    options: Options
    files: list[str]

    def to_text(self) -> str:
        data = {"format": FORMAT, "options": vars(self.options), "files": self.files}
        return json.dumps(data, indent=2, ensure_ascii=False) + "\n"

    @staticmethod
    def read(path: Path) -> Record:
        with stored.opened(path, FORMAT) as data:
            return Record(Options(**data["options"]), list(data["files"]))

    def additions(self, source: Path) -> dict[str, bytes]:
        """The files that the instructor put beside gradkit's."""
        paths = {path.relative_to(source): path for path in sorted(source.rglob("*"))}
        return {
            name.as_posix(): path.read_bytes()
            for name, path in paths.items()
            if path.is_file()
            and name.as_posix() not in self.files
            and not any(part.startswith((".", "__pycache__")) for part in name.parts)
        }
