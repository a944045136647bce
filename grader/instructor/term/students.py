"""Recognising one student in the results of several assignments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..lms.grade import Grade
from ..lms.people import Directory, Person
from .results import Results


@dataclass(eq=False)
class Student:
    """`grades` are by assignment."""

    id: str
    name: str
    grades: dict[str, Grade] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)


def match(assignments: Sequence[Results], roster: Sequence[Person] = ()) -> list[Student]:
    """An id is not enough: Moodle gives a student another for each assignment."""
    known = _Known()
    for person in roster:
        known.add(Student(person.ids[0], person.name), person.ids, person.name)
    for results in assignments:
        people = [Person(_ids(grade), grade.name) for grade in results.grades]
        these = Directory(people)
        found = [known.find(person, len(these.namesakes(person.name)) < 2) for person in people]
        for grade, person, student in zip(results.grades, people, found, strict=True):
            if student and (earlier := student.grades.get(results.name)):
                if "missing" not in (earlier.status, grade.status):
                    names = f"'{earlier.student}' and '{grade.student}'"
                    student.doubts.append(f"In {results.name}, {names} both seem to be them.")
                if earlier.status != "missing":
                    continue
            student = student or Student(grade.student, grade.name)
            student.grades[results.name], student.name = grade, student.name or grade.name
            known.add(student, person.ids, grade.name)
    return sorted(known.students(), key=lambda student: student.id.casefold())


class _Known:
    """Every way in which each student has been listed so far."""

    def __init__(self) -> None:
        self._directory = Directory()
        self._owners: dict[int, Student] = {}

    def students(self) -> list[Student]:
        return list(dict.fromkeys(self._owners.values()))

    def add(self, student: Student, ids: Sequence[str], name: str) -> None:
        self._owners[id(self._directory.add(Person(tuple(ids), name)))] = student

    def find(self, person: Person, by_name: bool) -> Student | None:
        directory = self._directory
        for text in sorted(person.ids, key=lambda text: "@" not in text):
            listed = directory.matches(text)
            fitting = (p for p in listed if "@" in text or _could_be(person, p, directory))
            if student := self._only(fitting):
                return student
        namesakes = directory.namesakes(person.name) if by_name else []
        return self._only(p for p in namesakes if not (_emails(p) and _emails(person)))

    def _only(self, people: Iterable[Person]) -> Student | None:
        owners = {self._owners[id(person)] for person in people}
        return owners.pop() if len(owners) == 1 else None


def _could_be(person: Person, listed: Person, directory: Directory) -> bool:
    ours, theirs = _emails(person), _emails(listed)
    return directory.goes_by(person.name, listed) and not (ours and theirs and not ours & theirs)


def _ids(grade: Grade) -> tuple[str, ...]:
    """Without the worksheet's "Participant 12", which says no more than the 12 does."""
    ids = dict.fromkeys(filter(None, (grade.student, *grade.ids, grade.alias)))
    return tuple(id for id in ids if not re.fullmatch(rf"\D+[ /]\D*{re.escape(grade.student)}", id))


def _emails(person: Person) -> set[str]:
    return {id.casefold() for id in person.ids if "@" in id}
