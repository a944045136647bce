"""Changing several files and folders so that a failure leaves them all as they were."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...errors import GradkitError
from ...files import write_atomic


class Changes:
    def __init__(self, undo: ExitStack) -> None:
        self._undo = undo

    def make_folder(self, path: Path, mode: int = 0o777) -> None:
        if not path.is_dir():
            self.make_folder(path.parent)
            path.mkdir(mode)
            self._undo.callback(shutil.rmtree, path, ignore_errors=True)

    def move(self, path: Path, to: Path) -> None:
        self.make_folder(to.parent)
        path.rename(to)
        self._undo.callback(to.rename, path)

    def watch(self, path: Path) -> None:
        """Put this file back as it is now, or remove it if it is not there yet."""
        if path.exists():
            self._undo.callback(write_atomic, path, path.read_bytes())
        else:
            self._undo.callback(_remove, path)


@contextmanager
def all_or_nothing(course: Path) -> Iterator[Changes]:
    try:
        with ExitStack() as undo:
            yield Changes(undo)
            undo.pop_all()
    except OSError as error:
        raise GradkitError(
            f"Nothing was released, because {error.filename or course} could not be written: "
            f"{error.strerror}. Check that {course} is a writable folder with room."
        ) from error


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
