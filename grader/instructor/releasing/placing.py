"""Putting a revision into the course, so that a failure or a kill at any moment loses nothing.

All of it is first written aside. One rename then makes it the course's unfinished revision, and
from there on every step is a rename that a later run can take up.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from ...archives import Files
from ...course.assignment import MANIFEST, Manifest
from ...course.sealed import Sealed
from ...errors import GradkitError
from ...files import write_atomic, write_files
from ..gradebook import CONFIG, DATABASE
from .settings import config_text

# nbgrader's two folders for an assignment. Neither may hold a solution, so they are alike.
COPIES = ("source", "release")


def place(course: Path, name: str, copy: Files, keys: Files, register: Callable[[], None]) -> None:
    """`register` enters the revision in the gradebook. It may be called again after a kill."""
    unfinished = Sealed.unfinished(course, name)
    draft = unfinished.with_suffix(".draft")
    with _explained(course, "Nothing was released"), ExitStack() as undo:
        _make_folder(draft.parent, undo, 0o700)
        shutil.rmtree(draft, ignore_errors=True)
        undo.callback(shutil.rmtree, draft, ignore_errors=True)
        for folder, files in (dict.fromkeys(COPIES, copy) | {"keys": keys}).items():
            write_files(draft / folder, files)
        for path in (course / CONFIG, course / DATABASE):
            if not path.exists():
                undo.callback(path.unlink, missing_ok=True)
        if (course / CONFIG).exists():
            undo.callback(write_atomic, course / CONFIG, (course / CONFIG).read_bytes())
        write_atomic(course / CONFIG, config_text(course))
        register()
        draft.rename(unfinished)
        undo.pop_all()
    finish(course, name)


def finish(course: Path, name: str) -> bool:
    """Complete the unfinished revision, if there is one."""
    unfinished, keys = Sealed.unfinished(course, name), Sealed.folder(course, name)
    if not unfinished.is_dir():
        return False
    with _explained(course, "The release is unfinished until you run this again"):
        if (unfinished / "keys" / MANIFEST).exists():
            manifest = Manifest.read(unfinished / "keys" / MANIFEST, "Restore a backup.")
            archive = archive_of(course, name, manifest.terms["revision"] - 1)
            for step in COPIES:
                _swap(unfinished / step, course / step / name, archive / step)
            keys.mkdir(exist_ok=True)
            for path in sorted((unfinished / "keys").iterdir(), key=lambda p: p.name == MANIFEST):
                os.replace(path, keys / path.name)
        shutil.rmtree(unfinished)
    return True


def archive_of(course: Path, name: str, revision: int) -> Path:
    return Sealed.folder(course, name) / "revisions" / str(revision)


def _swap(new: Path, home: Path, archive: Path) -> None:
    if not new.exists():
        return
    if (home / ".git").exists():  # The copy is handed out as a repository.
        (home / ".git").rename(new / ".git")
    if home.exists():
        archive.parent.mkdir(parents=True, exist_ok=True)
        names = (archive.with_name(f"{archive.name}-{n}") if n else archive for n in count())
        home.rename(next(path for path in names if not path.exists()))
    home.parent.mkdir(exist_ok=True)
    new.rename(home)


def _make_folder(path: Path, undo: ExitStack, mode: int = 0o777) -> None:
    if not path.is_dir():
        _make_folder(path.parent, undo)
        path.mkdir(mode)
        undo.callback(shutil.rmtree, path, ignore_errors=True)


@contextmanager
def _explained(course: Path, outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GradkitError(
            f"{outcome}, because {error.filename or course} could not be written: "
            f"{error.strerror}. Check that {course} is a writable folder with room."
        ) from error
