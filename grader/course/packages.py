"""Importing the framework's trusted copies, the skeleton and the solutions, under private names."""

import sys
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from itertools import count
from pathlib import Path
from types import ModuleType

from ..errors import GradkitError
from ..template import SKELETON

_serial = count()


@cache
def import_folder(folder: Path) -> ModuleType:
    name = f"_gradkit_framework_{next(_serial)}"
    spec = spec_from_file_location(name, folder / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules[name] = package = module_from_spec(spec)
    try:
        spec.loader.exec_module(package)
    except Exception as error:
        raise GradkitError(
            f"gradkit's own copy of the framework, in {folder}, does not import: {error!r}. "
            "Undo any edit to it, or install gradkit again."
        ) from error
    return package


def pristine() -> ModuleType:
    """The untouched skeleton, whose forward passes are the truth."""
    return import_folder(SKELETON)
