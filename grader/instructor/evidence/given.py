"""All that students were handed. To share it says nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from ...course.assignment import Assignment
from ...course.freezing import NOTEBOOKS
from ...course.sealed import Sealed
from ...errors import GradkitError
from ...source.answers import find_definition
from ...source.cells import read_notebook, source_of
from .code import ingredients, keys_in, steps_of
from .pieces import Keys, Kind, union
from .words import comments_in, word_keys, words_in

# Every text that one file was handed out with.
Texts = tuple[str, ...]


class Given:
    """`course` is the folder that the assignment was released into, if it was."""

    def __init__(self, assignment: Assignment, course: Path | None = None) -> None:
        self.assignment, self._course = assignment, course
        # Those few who have the same block in a personal task rightly write the same lines.
        self.exercises = assignment.shared_exercises()
        self.files = sorted({exercise.file for exercise in self.exercises})
        self._background: dict[Kind, Keys] = {}

    def texts(self, file: str) -> Texts:
        """The file as it may have been handed out, the newest text first."""
        return self._for_everyone[file]

    def background(self, kind: Kind) -> Keys:
        """The keys of the lessons, the hints and the rest of the framework.

        They take a while to find, so they are asked for only once something is shared.
        """
        if kind not in self._background:
            self._background[kind] = union(self._keys(kind))
        return self._background[kind]

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        cells = [text for _, text in self._cells]
        files = self.assignment.syllabus.skeleton.sources.values()
        return frozenset(words_in("\n".join([*cells, *files, *self._hints])))

    def _keys(self, kind: Kind) -> Iterator[Keys]:
        if kind == "result":
            return
        code = list(self.assignment.syllabus.skeleton.sources.values())
        if kind == "code":
            cells = (text for is_code, text in self._cells if is_code)
            code += [text.partition("\n")[2] if text[:1] == "%" else text for text in cells]
            yield from map(_code_keys, code)
        else:
            prose = [comment for text in code for comment in comments_in(text)]
            cells = (text for _, text in self._cells)
            yield from (word_keys(text, kind) for text in (*cells, *self._hints))
            yield from (word_keys("\n".join(texts), kind) for texts in (prose, self._hints))

    @cached_property
    def _for_everyone(self) -> dict[str, Texts]:
        syllabus = self.assignment.syllabus
        found = {file: [syllabus.skeleton.text(file)] for file in self.files}
        if self._course:
            sealed = Sealed.read(self._course, str(self.assignment.name), verify=False)
            for file, texts in found.items():
                texts += sealed.given.get(file, ())
                texts += [c for e, c in sealed.provided.items() if syllabus.slot(e).file == file]
        return {file: tuple(dict.fromkeys(texts)) for file, texts in found.items()}

    @cached_property
    def _hints(self) -> list[str]:
        return [hint for exercise in self.exercises for hint in exercise.hints]

    @cached_property
    def _cells(self) -> set[tuple[bool, str]]:
        """Whether each is code, and its text, in the lessons of every revision."""
        paths = list((self.assignment.syllabus.root / NOTEBOOKS).glob("*.ipynb"))
        if self._course:
            name = str(self.assignment.name)
            paths += (self._course / "release" / name).glob("*.ipynb")
            paths += Sealed.folder(self._course, name).glob("revisions/*/source/*.ipynb")
        found = set()
        for path in paths:
            with suppress(OSError, ValueError, GradkitError):
                cells = read_notebook(path.read_bytes(), path.name)["cells"]
                found |= {(c.get("cell_type") == "code", source_of(c)) for c in cells}
                found.add((False, "\n".join(map(source_of, cells))))  # A quotation may span cells.
        return found


class GivenFile(NamedTuple):
    """What the given texts of a file hold. `lines` are stripped."""

    lines: frozenset[str]
    code: Keys
    comments: Keys


class GivenDefinition(NamedTuple):
    shapes: frozenset[tuple[str, ...]]
    ingredients: frozenset[str]


@lru_cache(maxsize=1024)
def _code_keys(text: str) -> Keys:
    return keys_in(steps_of(text))


@lru_cache(maxsize=128)
def given_file(texts: Texts) -> GivenFile:
    return GivenFile(
        frozenset(line.strip() for text in texts for line in text.split("\n")),
        union(map(_code_keys, texts)),
        union(word_keys(comment, "comment") for text in texts for comment in comments_in(text)),
    )


@lru_cache(maxsize=512)
def given_definition(texts: Texts, symbol: str) -> GivenDefinition:
    steps = [step for text in texts for step in steps_of(find_definition(text, symbol) or "")]
    return GivenDefinition(frozenset(step.shape for step in steps), ingredients(steps))
