"""A student's work as plain values, so that it can be checked anywhere."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..files import read_text

PACKAGE = "autograd"
CHECKPOINT = "checkpoint.npz"


@dataclass(frozen=True)
class Work:
    """Everything that a check looks at.

    Attributes:
        sources: the text of each Python file, by its path in the workspace
            ("autograd/ops/arithmetic.py"). The skeleton stands in for a missing file.
        checkpoint: the bytes of the capstone's checkpoint, if there is one.
    """

    sources: Mapping[str, str]
    checkpoint: bytes | None = None

    @staticmethod
    def read(workspace: Path) -> Work:
        saved = workspace / CHECKPOINT
        checkpoint = saved.read_bytes() if saved.is_file() else None
        return Work(read_sources(workspace / PACKAGE), checkpoint)

    def fingerprint(self) -> str:
        """A hash that changes whenever the work does."""
        from hashlib import sha256

        text = ascii(sorted(self.sources.items())).encode()
        return sha256(text + (self.checkpoint or b"")).hexdigest()


def read_sources(package: Path) -> dict[str, str]:
    """The Python files in `package`, named as if that folder were called `autograd`."""
    paths = {path.relative_to(package): path for path in sorted(package.rglob("*.py"))}
    return {
        f"{PACKAGE}/{name.as_posix()}": read_text(path)
        for name, path in paths.items()
        if path.is_file() and not any(part.startswith(".") for part in name.parts)
    }
