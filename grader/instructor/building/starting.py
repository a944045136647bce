"""`gradkit new`: a lecturer's own syllabus, with one worked unit."""

import json
import os
from contextlib import suppress
from pathlib import Path
from textwrap import fill

from ...course.model import unit_id
from ...course.outline import OUTLINE
from ...errors import GradkitError
from ...files import write_files
from ...template import support_files
from .sources import Sources

# The folder of a clone that a new syllabus starts as. It holds solutions, so no wheel has it.
STARTER = "starter"
_EXAMPLE, _AFTER = "example", "03"


def start_syllabus(sources: Sources, folder: Path) -> None:
    folder, clone = folder.resolve(), sources.clone
    if folder.exists() and not (folder.is_dir() and set(os.listdir(folder)) <= {".git"}):
        raise GradkitError(f"{folder} is in use, and was left as it is. Name a new folder.")
    if folder.is_relative_to(clone):
        raise GradkitError(
            f"{folder} is inside the clone, which should stay untouched. Name a folder beside it, "
            "as in: gradkit new ../my-course"
        )
    base = str(clone)
    with suppress(ValueError):  # Windows has no relative path to another drive.
        base = os.path.relpath(clone, folder)
    units = [unit_id(name) for name in sources.outline.layers[0].order]
    units.insert(units.index(_AFTER) + 1 if _AFTER in units else len(units), _EXAMPLE)
    files = support_files(clone / STARTER)
    outline = files.pop(f"{OUTLINE}.in").decode()
    listed = fill(json.dumps(units)[1:-1], 80, initial_indent="    ", subsequent_indent="    ")
    named = json.dumps(Path(base).as_posix(), ensure_ascii=False)
    write_files(folder, files | {OUTLINE: outline.format(base=named, units=listed).encode()})
