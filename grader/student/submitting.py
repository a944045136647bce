"""Packing a workspace into the zip that a student hands in."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import __version__
from ..course.assignment import MANIFEST, SUBMISSION
from ..errors import GradkitError
from ..files import folder_files, write_atomic
from ..source.answers import is_answered
from ..source.cells import attempts, differs, read_notebook
from ..source.work import CHECKPOINT, PACKAGE
from .saving import was_written
from .workspace import Workspace

FORMAT = 1


@dataclass(frozen=True)
class Packed:
    path: Path
    warnings: list[str]


def destination(workspace: Workspace, student: str, out: Path | None) -> Path:
    """Where the zip goes. Only another zip may be overwritten."""
    if not student.strip() or not student.isprintable():
        raise GradkitError("The student id must be one line of text: use the one your course gave.")
    name = re.sub(r"[^\w.-]+", "_", f"{workspace.assignment.name or 'gradkit'}-{student.strip()}")
    if out is None or out.is_dir():
        return (out or workspace.root) / f"{name}.zip"
    if out.suffix.lower() != ".zip":
        raise GradkitError(f"A submission is a zip, so name it {out.with_suffix('.zip')}.")
    return out


def submit(workspace: Workspace, student: str, out: Path | None = None) -> Packed:
    path, assignment = destination(workspace, student, out), workspace.assignment
    manifest = {
        "format": FORMAT,
        "version": __version__,
        "student": student.strip(),
        "assignment": assignment.name,
        "revision": assignment.revision,
    }
    package = folder_files(workspace.root / PACKAGE)
    files = {
        f"{PACKAGE}/{name}": data for name, data in package.items() if not name.endswith(".zip")
    }
    beside = [*workspace.notebooks(), workspace.root / CHECKPOINT]
    files |= {file.name: file.read_bytes() for file in beside if file.is_file()}
    files[MANIFEST] = assignment.to_text(workspace.manifest.format).encode()
    files[SUBMISSION] = json.dumps(manifest, indent=2).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    write_atomic(path, buffer.getvalue())
    return Packed(path, list(_cells_never_run(workspace)))


def _cells_never_run(workspace: Workspace) -> Iterator[str]:
    exercises = workspace.syllabus.exercises()
    for path in workspace.notebooks():
        try:
            cells = attempts(read_notebook(path.read_bytes(), path.name), exercises)
        except GradkitError as error:
            yield str(error)
            continue
        for exercise, code in cells.items():
            text = workspace.text(exercise.file)
            pending = not (was_written(workspace, exercise, code) and is_answered(text, exercise))
            if pending and differs(text, exercise, code):
                yield (
                    f"The {exercise.id} cell in {path.name} has edits that were never run, so "
                    f"{exercise.file} lacks them. If you want them, run the cell and submit again."
                )
