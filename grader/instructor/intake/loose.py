"""Python files that were handed in without their `autograd/` folder."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from ...course import Syllabus
from ...source.answers import find_definition
from .contents import exercises_in, top_level_names


def place(
    files: Mapping[PurePosixPath, str], syllabus: Syllabus
) -> tuple[dict[str, str], list[str]]:
    """The files under their names in the package, and the texts of those that have none.

    Of two copies of a file, the later in `files` counts.
    """
    sources, others, homes = {}, {}, set()
    for path, text in files.items():
        if target := _home(text, syllabus):
            sources[target] = text
            homes.add((path.parent, PurePosixPath(target).parent))
        elif path.name != "__init__.py":
            others[path] = text
    # A helper module lies beside the file that imports it.
    for path, text in others.items():
        for folder, home in homes:
            if path.is_relative_to(folder):
                name = str(home / path.relative_to(folder))
                if name not in syllabus.skeleton.sources:
                    sources[name] = text
    return sources, list(others.values())


def as_notebook(text: str, syllabus: Syllabus) -> dict[str, Any]:
    """A file's answers as a notebook's cells, so that they fill stubs in the same way."""
    cells = [text]
    for exercise in sorted(exercises_in(text, syllabus), key=lambda exercise: exercise.id):
        if definition := find_definition(text, exercise.symbol):
            cells.append(f"%%exercise {exercise.id}\n{definition}")
    return {"cells": [{"cell_type": "code", "metadata": {}, "source": cell} for cell in cells]}


def _home(text: str, syllabus: Syllabus) -> str | None:
    """The file of the skeleton that this is a whole copy of, whatever it is now called."""
    files = {exercise.file for exercise in exercises_in(text, syllabus)}
    if len(files) != 1 or "\nfrom ." not in text:
        return None
    file = files.pop()
    given = top_level_names(syllabus.skeleton.text(file))
    return file if 2 * len(given & top_level_names(text)) >= len(given) else None
