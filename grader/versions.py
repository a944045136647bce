"""Telling when something needs a newer gradkit than this one, and how to get it."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from . import __version__
from .errors import GradkitError

WHEEL = "gradkit-*.whl"


def numbers(version: str) -> tuple[int, ...]:
    """(0, 2, 0) for "0.2.0", and for the name of its wheel."""
    found = re.search(r"\d+(\.\d+)*", version)
    return (*map(int, found[0].split(".")), 0, 0)[:3] if found else ()


def is_newer(version: str) -> bool:
    return numbers(version) > numbers(__version__)


class TooOld(GradkitError):
    """`source` is the wheel or the clone that has the `version` that is needed, if it is known."""

    def __init__(self, what: str, version: str, source: Path | None = None) -> None:
        needed = ".".join(map(str, numbers(version)))
        step = f"Run this:\n\n    {_install(source)}\n\n" if source else "Install its wheel. "
        super().__init__(
            f"{what} needs gradkit {needed}, and this is {__version__}. Nothing was changed. "
            f"{step}Then restart any notebook's kernel, and try again."
        )
        self.version = version

    def __reduce__(self) -> tuple[type[GradkitError], tuple[str]]:
        return GradkitError, (str(self),)


def newest(wheels: Iterable[Path]) -> Path | None:
    return max(wheels, key=lambda path: numbers(path.name), default=None)


def _install(source: Path) -> str:
    from shlex import join
    from subprocess import list2cmdline

    words = [sys.executable, "-m", "pip", "install", str(source.resolve())]
    return list2cmdline(words) if os.name == "nt" else join(words)
