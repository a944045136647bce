"""Finding a person by whatever an LMS, a roster or a student calls them."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from . import BLACKBOARD, BRIGHTSPACE, CANVAS
from .tables import Row, label


@dataclass(frozen=True)
class Person:
    """One row of a roster. The first of `ids` is the one that the LMS puts in file names."""

    ids: tuple[str, ...]
    name: str = ""
    row: Row | None = None

    def __str__(self) -> str:
        return f"{self.name} ({self.ids[0]})" if self.name else self.ids[0]


@dataclass(frozen=True)
class Sender:
    """All that says whose a hand-in is.

    Attributes:
        id: what it is filed under: the LMS's id, else the manifest's, else its own name.
        name, lms, address: as in `Stamp`.
        claims: the students that its manifest names.
        dropped: those whom only an earlier upload's manifest names.
        label: its own name, where that could be a student's and is not the manifest's.
    """

    id: str
    name: str = ""
    lms: str = ""
    claims: tuple[str, ...] = ()
    label: str = ""
    address: str = ""
    dropped: tuple[str, ...] = ()


class Directory:
    """Finds people by id, then by name. What fits two people finds neither."""

    def __init__(self, people: Iterable[Person] = ()) -> None:
        self.people: list[Person] = []
        self._index: dict[tuple[object, str], list[Person]] = defaultdict(list)
        for person in people:
            self.add(person)

    def add(self, person: Person) -> Person:
        self.people.append(person)
        keys: list[tuple[object, str]] = [("name", name_key(person.name))]
        keys.append(("squashed", squashed(person.name)))
        for rank, id in enumerate(person.ids):
            keys += [(min(rank, 1), id.casefold()), ("short", _short(id))]
        for key in dict.fromkeys(keys):
            self._index[key].append(person)
        return person

    def matches(self, text: str) -> list[Person]:
        ids = [(0, text.casefold()), (1, text.casefold()), ("short", _short(text))]
        return self._first(*ids, ("name", name_key(text)))

    def find(self, text: str | None) -> Person | None:
        found = self.matches(text or "")
        return found[0] if len(found) == 1 else None

    def namesakes(self, name: str) -> list[Person]:
        return self._first(("name", name_key(name)), ("squashed", squashed(name)))

    def named(self, name: str) -> Person | None:
        found = self.namesakes(name)
        return found[0] if len(found) == 1 else None

    def goes_by(self, name: str, person: Person) -> bool:
        """Whether the name could be this person's, and is not plainly another's."""
        namesakes = self.namesakes(name) if person.name else []
        return person in namesakes if namesakes else resembles(name, person)

    def identify(self, sender: Sender) -> tuple[Person | None, Person | None]:
        """Whose a hand-in is; and whom its id points at, if the name beside that id is not theirs.

        Canvas's and Blackboard's ids are always people's. Moodle's may be groups', and
        Brightspace's are not those of its gradebook.
        """
        by_id = self.find(sender.id)
        if by_id and self.goes_by(sender.name, by_id):
            return by_id, None
        if by_id and sender.lms in (CANVAS, BLACKBOARD):
            return by_id, by_id
        # Some Brightspace sites put a username or a student number before the name.
        first, _, rest = sender.name.partition(" ") if sender.lms == BRIGHTSPACE else ("", "", "")
        claimed = filter(None, map(self.find, (first, *sender.claims)))
        fitting = (person for person in claimed if self.goes_by(sender.name, person))
        found = self.named(sender.name) or next(fitting, None) or self.named(rest)
        return found, None if sender.lms == BRIGHTSPACE else by_id

    def _first(self, *keys: tuple[object, str]) -> list[Person]:
        return next(filter(None, (self._index.get(key) for key in keys if key[1])), [])


def resembles(name: str, person: Person) -> bool:
    """Canvas runs a name's words together, and blind marking puts a label in its place."""
    ours, whole = _words(name), squashed(name)
    if not ours or not _words(person.name):
        return True
    theirs = _words(" ".join((person.name, *person.ids)))
    return bool(ours & theirs) or 2 * sum(len(w) for w in theirs if w in whole) >= len(whole)


def plain_id(text: str) -> str:
    """An id without the form that a spreadsheet gave it when it took it for a number."""
    digits = unicodedata.normalize("NFKC", text)
    if found := re.fullmatch(r"(\d+|\d{1,3}(?:[,. '’]\d{3})+)(?:[.,]00?)?", digits):
        return re.sub(r"\D", "", found[1])
    exact = re.fullmatch(r"(?i)(\d)[.,](\d+)E\+(\d+)", digits)
    return exact[1] + exact[2] if exact and len(exact[2]) == int(exact[3]) else text


def name_key(name: str) -> str:
    return " ".join(sorted(re.findall(r"\w+", label(name))))


def squashed(name: str) -> str:
    """Its letters and digits alone, without accents: what is left of a name in a file's name."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name.casefold()))


def _words(name: str) -> set[str]:
    words = {squashed(word) for word in re.findall(r"[^\W\d_]+", label(name))}
    words |= {word.encode("ascii", "ignore").decode() for word in words}
    return {word for word in words if len(word) > 1 or not word.isascii()}


def _short(id: str) -> str:
    """An id without what is often dropped from it: leading zeros, or an address's domain."""
    return plain_id(id).casefold().partition("@")[0].lstrip("0")
