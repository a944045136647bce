"""A student's raw result: what was handed in and what the checker found, before any decision."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from hashlib import sha256
from pathlib import Path
from typing import Any

from ... import stored
from ...course.assignment import Assignment
from ...judging.results import Report, Verdict
from ..intake.manifests import History
from ..lms.people import Sender

FORMAT = 1


@dataclass(frozen=True)
class Checked:
    """The outcome of checking one piece of work. Its report does not hold the seed.

    Attributes:
        code: for each exercise, the line at which the student's definition starts, and its text.
        unconfined: why no sandbox was used, if none was.
        sources: the files that differ from the skeleton, as they were checked. None if the
            record is older than gradkit 0.4.
        owner: the id from which its personal tasks follow, if it has any.
    """

    report: Report
    code: dict[str, tuple[int, str]] = field(default_factory=dict)
    unconfined: str | None = None
    sources: dict[str, str] | None = None
    owner: str = ""

    @staticmethod
    def nothing(assignment: Assignment, *review: str) -> Checked:
        """For work that is not there, or that could not be checked."""
        verdicts = [
            Verdict(e.id, e.unit, "todo", 0, e.points, message="Not checked.", file=e.file)
            for e in assignment.exercises()
        ]
        return Checked(Report(0, verdicts, review=list(review)))


@dataclass(frozen=True)
class Record:
    """All that is kept of one hand-in, which may be a team's.

    Attributes:
        fingerprint: of the work and the terms. While it stays the same, `checked` is reused.
        digest: of the uploads' bytes and the terms. While it stays the same, all of this is reused.
        revision: the assignment's, when this was checked.
        student, name, lms, claims, label, address, dropped: as in `Sender`.
        alias: the first of `claims`.
        replies: the written answer to each question; None if no notebook has the question.
        pictures: for each question, the stored name of each picture that its reply refers to.
        history: the earlier versions of the answers, if they were asked for and handed in.
        time: when it was handed in, in ISO 8601. This and the rest are as in `Submission`.
    """

    student: str
    checked: Checked
    fingerprint: str = ""
    revision: int = 0
    name: str = ""
    alias: str = ""
    time: str | None = None
    late: bool = False
    order: float | None = None
    origins: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    review: list[str] = field(default_factory=list)
    absent: bool = False
    replies: dict[str, str | None] = field(default_factory=dict)
    pictures: dict[str, dict[str, str]] = field(default_factory=dict)
    documents: list[str] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)
    digest: str = ""
    lms: str = ""
    claims: list[str] = field(default_factory=list)
    label: str = ""
    address: str = ""
    dropped: list[str] = field(default_factory=list)
    history: History | None = None

    @property
    def sender(self) -> Sender:
        claims = tuple(self.claims or filter(None, [self.alias]))
        rest = self.label, self.address, tuple(self.dropped)
        return Sender(self.student, self.name, self.lms, claims, *rest)

    def to_text(self) -> str:
        report = self.checked.report
        checked = vars(self.checked) | {"report": report.to_json(), "about": report.about}
        data = {"format": FORMAT} | vars(self) | {"checked": checked}
        return json.dumps(data | {"checksum": _checksum(data)}) + "\n"

    @staticmethod
    def read(path: Path) -> Record:
        with stored.opened(path, FORMAT) as data:
            if "checksum" in data and data.pop("checksum") != _checksum(data):
                raise ValueError("it does not match its checksum")
            checked = data["checked"]
            report = Report.from_json(checked["report"])
            report.about.update(checked["about"] if "about" in checked else _by_prefix(report))
            code = {name: (line, text) for name, (line, text) in checked["code"].items()}
            newer = checked.get("sources"), checked.get("owner", "")
            data["checked"] = Checked(report, code, checked["unconfined"], *newer)
            return Record(**{f.name: data[f.name] for f in fields(Record) if f.name in data})


def open_doubts(report: Report, doubts: Mapping[str, str]) -> Iterator[tuple[Verdict, str]]:
    """Each verdict that falls short, with the doubted exercise that may be why."""
    for verdict in report.exercises:
        for name in () if verdict.passed else (verdict.id, *verdict.blocked_by):
            if name in doubts:
                yield verdict, name


def _checksum(data: dict[str, Any]) -> str:
    return sha256(json.dumps(data).encode()).hexdigest()


def _by_prefix(report: Report) -> dict[str, str]:
    """A record with no `about` starts each reason that concerns one exercise with its id."""
    ids = [verdict.id for verdict in report.exercises]
    return {r: name for r in report.review for name in ids if r.startswith(f"{name}: ")}
