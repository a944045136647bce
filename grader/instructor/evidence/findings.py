"""The list as staff read it, in the report and in `evidence.json`."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field

from .pieces import Kind, Span

FORMAT = 1

NOTE = (
    "This is evidence, and no verdict. People may have studied together, had the same help, used "
    "the same book, page or AI assistant, or met by chance. It does not say who wrote first."
)


@dataclass(frozen=True)
class FirstSeen:
    """A version in a student's history. `time` and `origin` are the student's own word."""

    version: int
    versions: int
    time: str
    origin: str


@dataclass(frozen=True)
class Excerpt:
    """One side of what is shared.

    Attributes:
        students: one, or the members of a team.
        marked: the shared stretches of `text`, in characters.
        version: its number in the history, if it is no longer in the work that was graded.
        has_history: a history was handed in, and is of a kind that could hold this.
    """

    students: list[str]
    place: str
    text: str
    marked: list[Span]
    version: int | None
    has_history: bool
    first_seen: FirstSeen | None

    @property
    def stretches(self) -> list[tuple[str, bool]]:
        """The text in order, and whether each part is marked."""
        cuts = [0, *(end for span in self.marked for end in span), len(self.text)]
        return [(self.text[cuts[i] : cuts[i + 1]], i % 2 == 1) for i in range(len(cuts) - 1)]


@dataclass(frozen=True)
class Shared:
    """`held_by` counts students or teams. `message` is the checker's, about a wrong result."""

    kind: Kind
    place: str
    weight: float
    held_by: int
    message: str
    excerpts: list[Excerpt]


@dataclass(frozen=True)
class Entry:
    """A pair or a group. Each of `parties` is one student, or the members of a team."""

    parties: list[list[str]]
    weight: float
    shared: list[Shared]


@dataclass(frozen=True)
class Evidence:
    """`compared` counts the students or teams who handed in work. The strongest entry is first."""

    compared: int = 0
    entries: list[Entry] = field(default_factory=list)

    def to_text(self) -> str:
        return json.dumps({"format": FORMAT, "note": NOTE} | asdict(self), indent=1) + "\n"
