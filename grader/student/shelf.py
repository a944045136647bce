"""Where personal tasks wait while others have their file: another id's, or another assignment's."""

import os
import re
from contextlib import suppress
from hashlib import sha256
from itertools import count
from pathlib import Path

from ..course.tasks import PERSONAL
from ..course.tasks.stamps import Stamp, plain
from ..files import read_text, write_atomic
from . import history
from .workspace import STATE, Workspace

_HISTORIES = f"history/{PERSONAL}_*/*"


class Shelf:
    """That of one set of tasks. Every step can be interrupted, and taken again."""

    def __init__(self, workspace: Workspace, stamp: Stamp) -> None:
        self.workspace, self.stamp, self.state = workspace, stamp, workspace.root / STATE
        name = f"{stamp.assignment}-{plain(stamp.owner)}"
        short = re.sub(r"[^A-Za-z0-9]+", "-", name)[:30]
        self.folder = (
            self.state / PERSONAL / f"{short}-{sha256(ascii(name).encode()).hexdigest()[:8]}"
        )

    @property
    def place(self) -> str:
        return self.folder.relative_to(self.workspace.root).as_posix()

    @property
    def last_notebook(self) -> Path:
        """A copy of the one that was last written for these tasks, if it had the student's work."""
        return self.folder / "last.ipynb"

    def holds(self, file: Path) -> bool:
        return (self.folder / file.name).is_file()

    def text_of(self, file: Path) -> str:
        return read_text(self.folder / file.name)

    def put_away(self, file: Path, notebook: Path, with_notebook: bool) -> str:
        """The caller then writes `file` anew. Gives what to tell the student."""
        if file.is_file() and b"from_op" in (content := file.read_bytes()):
            write_atomic(self.folder / file.name, content)
        if with_notebook and notebook.is_file():
            self._add(notebook)
            notebook.unlink()
        for path in list(self.state.glob(_HISTORIES)):
            _move(path, self.folder / path.relative_to(self.state))
        for name in (name for name in self.workspace.recall("hints") if name.startswith(PERSONAL)):
            self.workspace.remember("hints", name, 0)
        return (
            f"The tasks of {self.stamp.whose} for {self.stamp.assignment} are kept in "
            f"`{self.place}`, with your answers. They come back if you ask for them again in that "
            "assignment."
        )

    def keep_notebook(self, notebook: Path) -> str:
        """Keep a copy of one that has cells of these tasks. Gives what to tell the student."""
        self._add(notebook)
        return (
            f"{notebook.name} had cells for the tasks of {self.stamp.whose} in "
            f"{self.stamp.assignment}. It is kept as it was in `{self.place}`."
        )

    def keep_file(self, file: Path) -> str:
        """Keep a copy of one that has lines of the student's that its next text lacks."""
        copy = _aside(file)
        write_atomic(self.folder / copy.name, file.read_bytes())
        return (
            f"Some lines of yours in {file.name} have no place beside the tasks. The file is kept "
            f"as it was in `{self.place}/{copy.name}`."
        )

    def keep_cell(self, task: str, code: str, origin: str) -> None:
        """Add to the history that waits here."""
        history.add(self.folder / "history" / task, code, origin)

    def take_out(self) -> None:
        """The history goes back to its place. The file's copy stays here as well."""
        for path in list(self.folder.glob(_HISTORIES)):
            _move(path, self.state / path.relative_to(self.folder))

    def notebooks(self) -> list[Path]:
        """Those that wait here, in the order in which they came."""
        found = self.folder.glob(f"{PERSONAL}*.ipynb")
        return sorted(found, key=lambda path: (len(path.name), path.name))

    def retire_notebooks(self) -> None:
        """They stay, under names that nothing looks for."""
        for path in self.notebooks():
            _move(path, _aside(path))

    def _add(self, notebook: Path) -> None:
        content, waiting = notebook.read_bytes(), self.notebooks()
        if not any(path.read_bytes() == content for path in waiting):
            names = (f"{PERSONAL}{f'-{n}' * (n > 1)}.ipynb" for n in count(1))
            write_atomic(
                next(p for p in map(self.folder.joinpath, names) if not p.exists()), content
            )


def _aside(path: Path) -> Path:
    return path.with_name(f"{sha256(path.read_bytes()).hexdigest()[:8]}-{path.name}")


def _move(path: Path, to: Path) -> None:
    """What is in the way is kept under another name."""
    if to.is_file() and to.read_bytes() != path.read_bytes():
        write_atomic(_aside(to), to.read_bytes())
    write_atomic(to, path.read_bytes())
    with suppress(FileNotFoundError):
        os.remove(path)
