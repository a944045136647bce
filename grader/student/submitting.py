"""Packing a workspace into the zip that a student hands in."""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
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


def team(workspace: Workspace, students: Sequence[str]) -> list[str]:
    """The ids, once each, if the assignment allows that many."""
    if not students or not all(student.strip() and student.isprintable() for student in students):
        raise GradkitError("The student id must be one line of text: use the one your course gave.")
    spellings = {student.strip().casefold(): student.strip() for student in reversed(students)}
    ids = list(dict.fromkeys(spellings[student.strip().casefold()] for student in students))
    name, most = workspace.assignment.name, workspace.assignment.team_size
    if name and len(ids) > most:
        limit = (
            "each student hands in alone" if most == 1 else f"a team has at most {most} students"
        )
        raise GradkitError(
            f"In {name}, {limit}, and you named {len(ids)}. Nothing was packed. If larger teams "
            "are allowed, ask your instructor to amend the release with --team-size."
        )
    return ids


def destination(workspace: Workspace, students: Sequence[str], out: Path | None) -> Path:
    """Where the zip goes. Only another zip may be overwritten."""
    words = [workspace.assignment.name or "gradkit", *team(workspace, students)]
    name = re.sub(r"[^\w.-]+", "_", "-".join(words))[:120]
    if out is None or out.is_dir():
        return (out or workspace.root) / f"{name}.zip"
    if out.suffix.lower() != ".zip":
        raise GradkitError(
            f"A submission is a zip, so name it {out.with_suffix('.zip')}. To name a partner, "
            'repeat --student, or in a notebook give a list: submit(["you", "them"]).'
        )
    return out


def submit(workspace: Workspace, student: str | Sequence[str], out: Path | None = None) -> Packed:
    students = team(workspace, [student] if isinstance(student, str) else student)
    path, assignment = destination(workspace, students, out), workspace.assignment
    manifest = {
        "format": FORMAT,
        "version": __version__,
        "student": students[0],
        "students": students,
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
    return Packed(path, [*_cells_never_run(workspace), *_answers_left_behind(workspace)])


def _answers_left_behind(workspace: Workspace) -> Iterator[str]:
    prose = re.compile(r"(?i)(?!readme\.md|requirements).*\.(md|txt|tex|pdf|docx?)")
    names = sorted(path.name for path in workspace.root.iterdir() if prose.fullmatch(path.name))
    if names and workspace.assignment.has_written_points:
        yield (
            f"Not packed: {', '.join(names)}. Written answers are read from the notebooks, so put "
            "any that you wrote there under its question, and submit again."
        )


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
