"""What a release remembers about itself, so that it can be amended."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from ...errors import GradkitError, check_format
from ...files import read_text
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
        try:
            data = json.loads(read_text(path))
            check_format(data.get("format"), FORMAT, str(path))
            return Record(Options(**data["options"]), list(data["files"]))
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise GradkitError(f"{path} could not be read ({error}). Restore a backup.") from error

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
