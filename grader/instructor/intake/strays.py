"""The files of a submission that are not code: which may hold answers, and which go unread."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

from ...course.freezing import FIGURES
from ...source.cells import Notebook, source_of
from .copies import LONGEST_SOURCE, read_source
from .kinds import Kind
from .stamps import own_name
from .tree import File, Node, Unreadable

# For each name, the hashes of the files that were handed out under it.
HandedOut = Mapping[str, Sequence[str]]

_GIVEN = re.compile(r"(?i)gradkit.*\.(whl|syllabus)|(checkpoint.*|fashion)\.npz|readme\.md")
_PROSE = re.compile(r"(?i)(?!timestamp|submission_secret|requirements).*\.(md|txt|tex|html?)")
_RECEIPT = re.compile(r".*_20\d\d(-\d\d){5}\.txt")
_TYPED_INTO_RECEIPT = re.compile(
    r"(?m)^(?:Submission Field|Comments):\s*+(?!There (?:is|are) no )\S"
)
_ALWAYS_GIVEN = (".py", ".ipynb", ".whl", ".syllabus", ".npz")


def handed_out(course: Path) -> HandedOut:
    """The other files of a course's releases, such as each README and a lecturer's handout."""
    found = defaultdict(set)
    for folder in (*course.glob("source/*"), *course.glob("keys/*/revisions/*/source")):
        for path in folder.rglob("*"):
            if path.suffix not in _ALWAYS_GIVEN and ".git" not in path.parts and path.is_file():
                found[path.name].add(_hash(path.read_bytes()))
    return {name: sorted(found[name]) for name in sorted(found)}


class Strays:
    """Leaves out what was handed out, and the pictures that a notebook shows."""

    def __init__(self, files: list[File], notebooks: Iterable[Notebook], given: HandedOut) -> None:
        cells = (cell for notebook in notebooks for cell in notebook["cells"])
        shown = unquote("\n".join(source_of(c) for c in cells if c.get("cell_type") == "markdown"))
        self.files = [
            (path, node)
            for path, node in files
            if not (node.is_code or _is_given((path, node), given))
            and not (node.kind is Kind.PICTURE and node.name in shown)
        ]

    def unreadable(self) -> list[str]:
        """The names of those that could hold code in a form that cannot be read."""
        return [node.name for _, node in self.files if _is_closed(node) or _is_link(node)]

    def documents(self) -> list[str]:
        """The names of those that could hold written answers."""
        return [node.name for _, node in self.files if _is_closed(node) or _is_prose(node)]

    def not_read(self) -> list[str]:
        return [
            str(path)
            for path, node in self.files
            if node.kind is not Kind.TEXT or node.size > LONGEST_SOURCE or _is_link(node)
        ]


def is_work(node: Node) -> bool:
    """False of a text without code, such as a message to the staff."""
    return node.kind is not Kind.TEXT or _holds(node, re.compile(r"\bdef\b"))


def _is_given(file: File, given: HandedOut) -> bool:
    path, node = file
    if hashes := given.get(own_name(node.name)):
        with suppress(Unreadable):
            return _hash(node.read()) in hashes
    is_shipped = path.parent.match("autograd/data") or path.parent.match(f"{FIGURES}/*")
    return is_shipped or bool(_GIVEN.fullmatch(own_name(node.name)))


def _hash(content: bytes) -> str:
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _is_closed(node: Node) -> bool:
    return node.kind in (Kind.DOCUMENT, Kind.PICTURE)


def _is_prose(node: Node) -> bool:
    """Blackboard's receipt holds whatever the student typed into its form."""
    if _RECEIPT.fullmatch(node.name):
        return _holds(node, _TYPED_INTO_RECEIPT)
    return bool(_PROSE.fullmatch(own_name(node.name)))


def _is_link(node: Node) -> bool:
    """Whether this is an LMS's text or URL entry that points to work elsewhere."""
    if own_name(node.name) in ("link.html", "text.html", "onlinetext.html"):
        return _holds(node, re.compile(r'(?i)(href|url)="?http|>[^<>]{0,999}https?://'))
    return node.suffix in (".url", ".webloc")


def _holds(node: Node, pattern: re.Pattern[str]) -> bool:
    """A text that cannot be read may hold anything."""
    with suppress(Unreadable):
        return bool(pattern.search(read_source(node)))
    return True
