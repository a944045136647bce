"""What is printed, as plain values. A student's page is given each `Question` and no `Key`."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

# A name, and its value as text.
Fact = tuple[str, str]


class Line(NamedTuple):
    """`number` is 0 where lines are left out."""

    number: int
    text: str
    is_marked: bool = False


@dataclass(frozen=True)
class Question:
    """`kind` is "hand", "shape" or "change". In `prompt`, backticks enclose code."""

    kind: str
    exercise: str
    prompt: str
    lines: list[Line]
    given: list[Fact] = field(default_factory=list)


@dataclass(frozen=True)
class Key:
    """`true` is there only if it differs from `answer`, which is what the student's code gives."""

    answer: list[Fact]
    true: list[Fact] = field(default_factory=list)
    notes: list[Fact] = field(default_factory=list)
    example: str = ""


class Offer(NamedTuple):
    """A question that could be set.

    Attributes:
        flaws: 0 for one that is as good as its kind gets.
        gist: equal for two that ask the same.
    """

    flaws: int
    gist: str
    question: Question
    key: Key


@dataclass(frozen=True)
class Sheet:
    """`work` is a hash of the code that it was set from."""

    student: str
    name: str
    assignment: str
    seed: int
    work: str
    questions: list[Question]
    keys: list[Key]

    @property
    def stamp(self) -> str:
        """Printed on a sheet and on its key, to show that they belong together."""
        return sha256(ascii((self.student, self.questions)).encode()).hexdigest()[:6]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(data: dict[str, Any]) -> Sheet:
        def facts(pairs: list[list[str]]) -> list[Fact]:
            return [(name, value) for name, value in pairs]

        def question(q: dict[str, Any]) -> Question:
            lines = [Line(*line) for line in q["lines"]]
            return Question(q["kind"], q["exercise"], q["prompt"], lines, facts(q["given"]))

        def key(k: dict[str, Any]) -> Key:
            return Key(facts(k["answer"]), facts(k["true"]), facts(k["notes"]), k["example"])

        fields = dict(data)
        fields["questions"] = list(map(question, data["questions"]))
        fields["keys"] = list(map(key, data["keys"]))
        return Sheet(**fields)
