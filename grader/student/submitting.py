"""Packing a workspace into the zip that a student hands in."""

import io
import json
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import __version__
from ..course.assignment import MANIFEST, SUBMISSION
from ..errors import GradkitError
from ..files import folder_files, write_atomic
from ..source.work import CHECKPOINT, PACKAGE
from . import history, personal
from .packing import add_references, read_notebooks
from .reminders import before_handing_in
from .teams import team
from .workspace import Workspace

FORMAT = 1
AS_LAST_SAVED = (
    "Notebooks are packed as they were last saved. If an editor shows one with edits that are not "
    "saved, save it and submit again."
)

WITH_HISTORY = (
    "Your course asks for the history of your answers, so the zip also holds their earlier "
    "versions, with the time of each. `gradkit restore NAME --list` shows them."
)

_MOST_VERSIONS = 100
_REFUSED = "Nothing was packed"


@dataclass(frozen=True)
class Packed:
    path: Path
    warnings: list[str]
    damaged: Sequence[str] = ()
    notes: Sequence[str] = ()


def destination(workspace: Workspace, students: Sequence[str], out: Path | None) -> Path:
    """Where the zip goes. Only another zip may be overwritten."""
    words = [workspace.assignment.name or "gradkit", *team(workspace, students, _REFUSED)]
    name = re.sub(r"[^\w.-]+", "_", "-".join(words))[:120]
    if out is None or out.is_dir():
        return (out or workspace.root) / f"{name}.zip"
    if out.suffix.lower() != ".zip":
        raise GradkitError(
            f"A submission is a zip, so name it {out.with_suffix('.zip')}. To name a partner, "
            'repeat --student, or in a notebook give a list: submit(["you", "them"]).'
        )
    return out


def submit(
    workspace: Workspace,
    student: str | Sequence[str],
    out: Path | None = None,
    running: Path | None = None,
) -> Packed:
    """`running` is the notebook that this is called from."""
    students = team(workspace, [student] if isinstance(student, str) else student, _REFUSED)
    path, assignment = destination(workspace, students, out), workspace.assignment
    papers = read_notebooks(workspace, running)
    add_references(workspace, papers)
    manifest = {
        "format": FORMAT,
        "version": __version__,
        "student": students[0],
        "students": students,
        "assignment": assignment.name,
        "revision": assignment.revision,
        "notebooks": list(papers.notebooks),
    }
    manifest |= {"history": _history(workspace)} if assignment.history else {}
    package = folder_files(workspace.root / PACKAGE)
    files = papers.files | {
        f"{PACKAGE}/{name}": data for name, data in package.items() if not name.endswith(".zip")
    }
    if (checkpoint := workspace.root / CHECKPOINT).is_file():
        files[CHECKPOINT] = checkpoint.read_bytes()
    files[MANIFEST] = assignment.to_text(workspace.manifest.format).encode()
    files[SUBMISSION] = json.dumps(manifest, indent=2).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    write_atomic(path, buffer.getvalue())
    warnings = list(before_handing_in(workspace, papers))
    warnings += personal.before_handing_in(workspace, students) if assignment.personal else []
    return Packed(path, warnings, papers.damaged, [WITH_HISTORY] * assignment.history)


def _history(workspace: Workspace) -> dict[str, list[dict[str, str]]]:
    """Of the assignment's own exercises, and no others."""
    kept = {e.id: history.own_versions(workspace, e) for e in workspace.assignment.exercises()}
    return {
        name: [
            {"time": version.time.isoformat(), "origin": version.origin, "code": version.code}
            for version in versions[-_MOST_VERSIONS:]
        ]
        for name, versions in kept.items()
    }


def advice(path: object, unsaved: Sequence[str]) -> str:
    """The last word on a zip. The `unsaved` notebooks were open, and not seen to be saved."""
    if not unsaved:
        return f"Packed {path}. Hand in that file."
    return (
        f"Packed {path}, but do not hand it in yet: it may lack your latest edits to "
        f"{', '.join(unsaved)}. Save, and submit again."
    )
