"""The files of a submission that are not code: which may hold answers, and which go unread."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote

from ...course.freezing import FIGURES
from ...source.cells import Notebook, source_of
from ...source.skeleton import Skeleton
from .copies import LONGEST_SOURCE, read_source
from .kinds import Kind
from .stamps import own_name
from .tree import File, Node, Unreadable

_GIVEN = re.compile(r"(?i)gradkit.*\.(whl|syllabus)|checkpoint.*\.npz|readme\.md")
_PROSE = re.compile(r"(?i)(?!timestamp|submission_secret|requirements).*\.(md|txt|tex|html?)")
_BLACKBOARD_RECEIPT = re.compile(r".*_20\d\d(-\d\d){5}\.txt")


def _is_link(node: Node) -> bool:
    """Whether this is an LMS's text or URL entry that points to work elsewhere."""
    if own_name(node.name) in ("link.html", "text.html", "onlinetext.html"):
        with suppress(Unreadable):
            return bool(re.search(rb'(?i)(href|url)="?http|>[^<>]{0,999}https?://', node.read()))
    return node.suffix in (".url", ".webloc")


def is_work(node: Node) -> bool:
    """False of a text without code, such as a message to the staff."""
    with suppress(Unreadable):
        return node.kind is not Kind.TEXT or bool(re.search(r"\bdef\b", read_source(node)))
    return True


def unreadable(files: list[File], notebooks: Iterable[Notebook]) -> list[str]:
    """The names of those that could hold code in a form that cannot be read."""
    own = (node for _, node in _own(files, notebooks))
    return [n.name for n in own if n.kind in (Kind.DOCUMENT, Kind.PICTURE) or _is_link(n)]


def documents(files: list[File], notebooks: Iterable[Notebook]) -> list[str]:
    """The names of those that could hold written answers."""
    return [
        node.name
        for _, node in _own(files, notebooks)
        if node.kind in (Kind.DOCUMENT, Kind.PICTURE)
        or (_PROSE.fullmatch(own_name(node.name)) and not _BLACKBOARD_RECEIPT.fullmatch(node.name))
    ]


def not_read(files: list[File], notebooks: Iterable[Notebook], skeleton: Skeleton) -> list[str]:
    shipped = {path.name for path in skeleton.folder.rglob("*.npz")}
    return [
        str(path)
        for path, node in _own(files, notebooks)
        if not (node.is_code or node.name in shipped)
        and (node.kind is not Kind.TEXT or node.size > LONGEST_SOURCE or _is_link(node))
    ]


def _own(files: list[File], notebooks: Iterable[Notebook]) -> Iterator[File]:
    """Without what was handed out, and the pictures that a notebook shows."""
    cells = (cell for notebook in notebooks for cell in notebook["cells"])
    shown = unquote("\n".join(source_of(c) for c in cells if c.get("cell_type") == "markdown"))
    for path, node in files:
        is_shipped = path.parent.match("autograd/data") or path.parent.match(f"{FIGURES}/*")
        is_given = is_shipped or _GIVEN.fullmatch(own_name(node.name))
        if not (is_given or (node.kind is Kind.PICTURE and node.name in shown)):
            yield path, node
