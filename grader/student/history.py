"""Every version of an answer that gradkit has written or replaced, one file each."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from .. import stored
from ..files import write_atomic
from ..source.skeleton import Slot
from .workspace import STATE, Workspace

FORMAT = 1
# The origin of a provided solution that an update took back. It is kept in case it was edited.
PROVIDED = "provided, until an update"


@dataclass(frozen=True)
class Version:
    """`number` counts from 1. `origin` says how it got here, as in "replaced by a cell".

    `cell` tells which cell wrote it, if one did.
    """

    number: int
    time: datetime
    origin: str
    code: str
    cell: str = ""


def versions(workspace: Workspace, exercise: Slot) -> list[Version]:
    """Oldest first. A damaged file is passed over, and left where it is."""
    found: list[Version] = []
    for path in sorted(_folder(workspace, exercise).glob("[0-9]*.json")):
        with suppress(stored.DamagedFile), stored.opened(path, FORMAT) as data:
            time = datetime.fromisoformat(data["time"])
            origin, code, cell = str(data["origin"]), str(data["code"]), str(data.get("cell", ""))
            found.append(Version(len(found) + 1, time, origin, code, cell))
    return found


def own_versions(workspace: Workspace, exercise: Slot) -> list[Version]:
    """Those that the student wrote. They keep their numbers."""
    return [version for version in versions(workspace, exercise) if version.origin != PROVIDED]


def keep(workspace: Workspace, exercise: Slot, code: str, origin: str, cell: str = "") -> None:
    """Add a version, unless it is the newest one already."""
    if [version.code for version in versions(workspace, exercise)[-1:]] == [code]:
        return
    add(_folder(workspace, exercise), code, origin, cell)


def add(folder: Path, code: str, origin: str, cell: str = "") -> None:
    now = datetime.now(UTC)
    # The count orders the files even if the clock jumps; the time keeps two computers' apart.
    counts = [path.name.partition("-")[0] for path in folder.glob("[0-9]*.json")]
    count = max(map(int, filter(str.isdecimal, counts)), default=0) + 1
    entry = {"format": FORMAT, "time": now.isoformat(), "origin": origin, "code": code}
    entry |= {"cell": cell} if cell else {}
    write_atomic(folder / f"{count:06}-{now:%Y%m%dT%H%M%S%f}.json", json.dumps(entry, indent=1))


def _folder(workspace: Workspace, exercise: Slot) -> Path:
    return workspace.root / STATE / "history" / exercise.symbol
