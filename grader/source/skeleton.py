"""The untouched framework that students are given, and the places in it that they fill in."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import module_from_spec, spec_from_file_location
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from ..errors import GradkitError
from ..files import read_text
from .work import read_sources

# The comment that opens a rule which is handed out with a mistake, in the place of a stub.
FLAWED = "# The rule of {} has one mistake."

_STUB = re.compile(
    r'(?m)^ +(?:raise NotImplementedError\("([\w.]+)(?: backward| forward)?"\)'
    + "|{})$".format(FLAWED.format(r"(\w+)"))
)
_serial = count()


class Slot(Protocol):
    """The definition that an answer goes in. An exercise is one."""

    @property
    def file(self) -> str: ...
    @property
    def symbol(self) -> str: ...
    @property
    def skeleton(self) -> Skeleton: ...


@dataclass(frozen=True)
class Stub:
    """A slot that is known from the skeleton's text alone, even if its unit is not at hand."""

    file: str
    symbol: str
    skeleton: Skeleton


class Skeleton:
    """`folder` is the package itself, `autograd/`."""

    is_on_disk = True

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._texts: dict[str, str] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A kernel hands its importer to the processes that it starts, and this goes with it."""
        return Skeleton, (self.folder,)

    def holder_of(self, file: str) -> Skeleton:
        """The skeleton that a file comes from, where one is laid over another."""
        return self

    def changed_among(self, sources: Mapping[str, str]) -> dict[str, str]:
        """The files that this skeleton cannot stand in for. Most of a workspace is untouched."""
        return {file: text for file, text in sources.items() if not text or text != self.text(file)}

    def text(self, file: str) -> str:
        """The text of a file such as "autograd/engine.py"; empty if there is none."""
        if file not in self._texts:
            path = self.folder.parent / file
            self._texts[file] = read_text(path) if path.is_file() else ""
        return self._texts[file]

    @cached_property
    def sources(self) -> dict[str, str]:
        return read_sources(self.folder)

    def stubs(self, file: str) -> dict[str, Slot]:
        """The file's slots, by symbol."""
        names = map("".join, _STUB.findall(self.text(file)))
        return {name: Stub(file, name, self) for name in names}

    @cached_property
    def slots(self) -> list[Slot]:
        return [slot for file in self.sources for slot in self.stubs(file).values()]

    @cached_property
    def package(self) -> ModuleType:
        """Imported under a private name. Its forward passes are the truth."""
        try:
            return import_folder(self.folder)
        except Exception as error:
            raise GradkitError(
                f"gradkit's own copy of the framework, in {self.folder}, does not import: "
                f"{error!r}. Undo any edit to it, or install gradkit again."
            ) from error


@cache
def import_folder(folder: Path) -> ModuleType:
    """Import a trusted copy of the framework, without taking the name `autograd`."""
    name = f"_gradkit_framework_{next(_serial)}"
    spec = spec_from_file_location(name, folder / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules[name] = package = module_from_spec(spec)
    spec.loader.exec_module(package)
    return package
