"""Where personal tasks wait while others have their file: another id's, or another assignment's."""

import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ..course.tasks import PERSONAL
from ..course.tasks.stamps import Stamp, plain
from ..files import read_text, write_atomic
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

    def holds(self, file: Path) -> bool:
        return (self.folder / file.name).is_file()

    def text_of(self, file: Path) -> str:
        return read_text(self.folder / file.name)

    def put_away(self, file: Path, notebook: Path, with_notebook: bool) -> str:
        """The caller then writes `file` anew. Gives what to tell the student."""
        if file.is_file() and b"from_op" in (content := file.read_bytes()):
            write_atomic(self.folder / file.name, content)
        if with_notebook and notebook.is_file():
            _move(notebook, self.folder / notebook.name)
        for path in list(self.state.glob(_HISTORIES)):
            _move(path, self.folder / path.relative_to(self.state))
        for name in (name for name in self.workspace.recall("hints") if name.startswith(PERSONAL)):
            self.workspace.remember("hints", name, 0)
        place = self.folder.relative_to(self.workspace.root).as_posix()
        return (
            f"The tasks of {self.stamp.whose} for {self.stamp.assignment} are kept in `{place}`, "
            "with your answers. They come back if you ask for them again in that assignment."
        )

    def take_out(self, notebook: Path | None) -> None:
        """The file's copy stays here as well."""
        for path in list(self.folder.glob(_HISTORIES)):
            _move(path, self.state / path.relative_to(self.folder))
        if notebook and self.holds(notebook) and not notebook.exists():
            _move(self.folder / notebook.name, notebook)


def _move(path: Path, to: Path) -> None:
    """What is in the way is kept under another name."""
    if to.is_file() and (old := to.read_bytes()) != path.read_bytes():
        write_atomic(to.with_name(f"{sha256(old).hexdigest()[:8]}-{to.name}"), old)
    write_atomic(to, path.read_bytes())
    with suppress(FileNotFoundError):
        os.remove(path)
