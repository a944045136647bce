"""Building the wheel that students install, in a copy so that the clone stays clean."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ...errors import GradkitError, require
from ...files import write_atomic
from ..building.clone import Clone

_PROJECT_FILES = ("pyproject.toml", "README.md", "LICENSE")
_BUILD = "from setuptools.build_meta import build_wheel; build_wheel('dist')"


def build_wheel(clone: Clone, generated: Mapping[str, bytes]) -> tuple[str, bytes]:
    """The wheel's name and content.

    It takes the `generated` files, since someone may have written answers into the clone's own.
    """
    require("setuptools", "instructor")
    with tempfile.TemporaryDirectory(prefix="gradkit-wheel-") as folder:
        copy = Path(folder)
        litter = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(clone.root / "grader", copy / "grader", ignore=litter)
        for name in _PROJECT_FILES:
            shutil.copyfile(clone.root / name, copy / name)
        for name, content in generated.items():
            write_atomic(copy / name, content)
        command = [sys.executable, "-P", "-c", _BUILD]
        done = subprocess.run(command, cwd=copy, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise GradkitError(
                f"gradkit's wheel could not be built:\n{done.stderr.strip()[-1500:]}\n"
                f'In {clone.root}, run: python -m pip install ".[instructor]"'
            )
        (wheel,) = (copy / "dist").glob("*.whl")
        return wheel.name, wheel.read_bytes()
