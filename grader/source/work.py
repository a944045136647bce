"""A student's work as plain values, so that it can be checked anywhere."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..files import decode

PACKAGE = "autograd"
CHECKPOINT = "checkpoint.npz"


@dataclass(frozen=True)
class Work:
    """Everything that a check looks at.

    Attributes:
        sources: the text of each Python file, by its path in the workspace
            ("autograd/ops/arithmetic.py"). The skeleton stands in for a missing file.
        checkpoint: the bytes of the capstone's checkpoint, if there is one.
        owner: in a batch, the id from which its personal tasks follow.
    """

    sources: Mapping[str, str]
    checkpoint: bytes | None = None
    owner: str = ""

    @staticmethod
    def read(workspace: Path) -> Work:
        saved = workspace / CHECKPOINT
        checkpoint = saved.read_bytes() if saved.is_file() else None
        return Work(read_sources(workspace / PACKAGE), checkpoint)

    def fingerprint(self) -> str:
        """A hash that changes whenever the work does."""
        owner = [("", self.owner)] if self.owner else []
        return _fingerprint((*sorted(self.sources.items()), *owner), self.checkpoint)


def read_sources(package: Path) -> dict[str, str]:
    """The Python files in `package`, named as if that folder were called `autograd`."""
    return dict(_python_files(os.fspath(package), PACKAGE))


def _python_files(folder: str, name: str) -> Iterator[tuple[str, str]]:
    """A notebook reads them all around every cell, and `pathlib` would take most of that time."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in (entry for entry in entries if not entry.name.startswith(".")):
        if entry.is_dir(follow_symlinks=False) and entry.name != "__pycache__":
            yield from _python_files(entry.path, f"{name}/{entry.name}")
        elif os.path.normcase(entry.name).endswith(".py") and entry.is_file():
            with open(entry.path, "rb", buffering=0) as file:
                yield f"{name}/{entry.name}", decode(file.read())


@lru_cache(maxsize=2)
def _fingerprint(sources: tuple[tuple[str, str], ...], checkpoint: bytes | None) -> str:
    from hashlib import sha256

    return sha256(ascii(list(sources)).encode() + (checkpoint or b"")).hexdigest()
