"""What a submission says about itself. It is never trusted for points or exercises."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ... import stored
from ...course.assignment import FORMAT, MANIFEST, SUBMISSION
from ...course.tasks import PERSONAL
from ...course.tasks.stamps import Stamp, is_among
from ...course.tasks.task import file_of
from ...errors import GradkitError
from ...files import decode
from .tree import Node, Refused, Unreadable, Walk

_LARGEST_TEAM = 100
_MOST_VERSIONS, _LONGEST_VERSION = 100, 20_000

# For each exercise, the `time`, `origin` and `code` of its versions, oldest first.
History = dict[str, list[dict[str, str]]]


@dataclass(frozen=True)
class Claim:
    """`notebooks` are paths within it. Of two copies of a lesson, the later counts.

    `history` is None if it has none at all.
    """

    students: tuple[str, ...] = ()
    assignment: str | None = None
    revision: int | None = None
    notebooks: tuple[str, ...] = ()
    history: History | None = field(default=None, compare=False)


def read_claim(node: Node) -> Claim:
    """From a submission's or a workspace's manifest. Raises `Unreadable`."""
    try:
        with stored.opened(node.read(), FORMAT, "", node.name, unnumbered=True) as data:
            pass
    except GradkitError as error:
        raise Unreadable(str(error)) from error
    revision, notebooks = data.get("revision"), data.get("notebooks")
    return Claim(
        _students(data) if node.name == SUBMISSION else (),
        _text(data.get("name" if node.name == MANIFEST else "assignment")),
        revision if type(revision) is int else None,
        tuple(map(str, notebooks)) if isinstance(notebooks, list) else (),
        _history(data.get("history")),
    )


def claimed_students(top: Node) -> tuple[str, ...]:
    """Whose the outermost manifest says that this is."""
    with suppress(Refused, Unreadable):
        # A manifest at the top still names a submission that is refused for what lies below it.
        direct = [c for c in top.children() if not c.leaves(top)] if top.is_container else []
        found = [node for node in direct if node.name == SUBMISSION]
        if not found:
            files = sorted(Walk().files(top), key=lambda file: len(file[0].parts))
            found = [node for _, node in files if node.name == SUBMISSION]
        return read_claim(found[0]).students if found and not top.leaves(top) else ()
    return ()


def stamped_team(top: Node, student: str) -> tuple[str, ...]:
    """The team that its personal tasks were fetched for, if `student` is in it. They come first.

    nbgrader's exchange hands in a workspace as it is, and there only this names a team.
    """
    with suppress(Refused, Unreadable):
        found = [top]
        for name in file_of(PERSONAL).split("/"):
            children = (child for node in found if node.is_container for child in node.children())
            found = [child for child in children if child.name == name and not child.leaves(top)]
        if stamp := Stamp.find(*(decode(node.read()) for node in found if not node.is_container)):
            mates = [mate for mate in stamp.students if not is_among(mate, [student])]
            return (student, *mates) if 0 < len(mates) < len(stamp.students) else ()
    return ()


def _students(data: dict[str, Any]) -> tuple[str, ...]:
    team = data["students"] if isinstance(data.get("students"), list) else []
    names = filter(None, map(_text, [data.get("student"), *team[:_LARGEST_TEAM]]))
    return tuple({name.casefold(): name for name in names}.values())


def _history(found: object) -> History | None:
    if not isinstance(found, dict):
        return None
    return {
        name: [
            {part: str(v.get(part, ""))[:_LONGEST_VERSION] for part in ("time", "origin", "code")}
            for v in versions[-_MOST_VERSIONS:]
            if isinstance(v, dict)
        ]
        for name, versions in found.items()
        if isinstance(versions, list)
    }


def _text(value: object) -> str | None:
    text = str(value) if type(value) in (str, int) else ""
    printable = "".join(c for c in unicodedata.normalize("NFC", text) if c.isprintable())
    return printable.strip()[:200] or None
