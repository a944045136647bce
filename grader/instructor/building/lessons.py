"""A unit's lesson as its author wrote it, and its text as this syllabus tells it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urlsplit

from ...course import Exercise, Syllabus, Unit
from ...course.freezing import FIGURES
from ...course.model import unit_id
from ...course.outline import guess, match_unit
from ...errors import GradkitError, require
from ...files import line_of, read_text
from .skeleton import definition

LESSON = "lesson.md"

_MAGICS = ("setup", "exercise", "demo")
_PASSAGE = re.compile(r"(?s)\{\{(earlier|later) (\S+?)\}\}(.*?)(?:\{\{else\}\}(.*?))?\{\{end\}\}")
_LEFT_OVER = re.compile(r"\{\{(?:(?:earlier|later|source|[Uu]nit)\b[^{}]*|else|end)\}\}")


@dataclass(frozen=True)
class Lesson:
    syllabus: Syllabus
    unit: Unit

    @cached_property
    def path(self) -> Path:
        outline = self.syllabus.outline
        if path := outline.file(self.unit.name, LESSON):
            return path
        missing = outline.place(outline.folders[self.unit.name][0] / LESSON)
        raise GradkitError(f"Unit '{self.unit.id}' has no lesson. Write {missing}.")

    @cached_property
    def text(self) -> str:
        return read_text(self.path)

    def place(self, *near: str) -> str:
        return self.syllabus.outline.place(self.path, line_of(self.text, *near))

    def error(self, problem: str, *near: str) -> GradkitError:
        return GradkitError(f"{self.place(*near)}: {problem}")

    def told(self, markdown: str, skeleton: Mapping[str, str]) -> str:
        """A cell's text with each `{{…}}` filled in, and each image where it ships."""
        markdown = _PASSAGE.sub(self._passage, markdown)
        markdown = re.sub(r"\{\{([Uu]nit) (\S+?)\}\}", self._mention, markdown)
        for link, name in self._images(markdown):
            shipped = quote(self._shipped(name))
            for spelling in {link, unquote(link)}:
                around = rf"""((?:\]\(|\]:|src=)\s*["'<]?){re.escape(spelling)}(?=["'>)\s]|$)"""
                markdown = re.sub(around, rf"\g<1>{shipped}", markdown)
        if "{{tracks}}" in markdown:
            markdown = markdown.replace("{{tracks}}", "\n".join(self._tracks()))
        listing = r"\{\{source (\S+) (\S+)\}\}"
        markdown = re.sub(listing, lambda match: self._listing(match, skeleton), markdown)
        if odd := _LEFT_OVER.search(markdown):
            raise self.error(f"{odd[0]} is incomplete, or has no partner.", odd[0])
        return markdown

    def images(self, markdown: str) -> dict[str, bytes]:
        """The images that a cell shows, by their paths beside the notebook."""
        found = {}
        for link, name in self._images(_PASSAGE.sub(self._passage, markdown)):
            path = self.syllabus.outline.file(self.unit.name, name)
            if path is None or PurePosixPath(name).is_absolute() or ".." in name.split("/"):
                problem = f"the image {name} is not in the unit's folder. Put it there."
                raise self.error(problem, unquote(link))
            found[self._shipped(name)] = path.read_bytes()
        return found

    def demanded(self) -> Iterator[tuple[str, Exercise]]:
        """Each exercise that a demo waits for, with the demo's first line."""
        for demo in re.findall(r"(?m)^%%demo\b[^#\n]*", self.text):
            for target in demo.replace(",", " ").split()[1:]:
                yield from ((demo, exercise) for exercise in self._named(target, demo))

    def needed_units(self) -> tuple[set[str], set[str]]:
        """The other units whose answers run in its checks, and those that run only in its demos."""
        demanded = filter(None, (self.syllabus.get(e.id) for _, e in self.demanded()))
        checks = self.syllabus.needed_by(self.unit)
        return checks, {e.unit for e in self.syllabus.with_needs(demanded)} - checks - {
            self.unit.id
        }

    def check_names(self) -> None:
        """A mistyped magic, target or region would reach students as a cell that does not work."""
        for magic in sorted(set(re.findall(r"(?m)^%%?(\w+)", self.text)) - set(_MAGICS)):
            if advice := guess(magic, _MAGICS, cutoff=0.75):
                raise self.error(f"there is no magic called '{magic}'.{advice}", f"%{magic}")
        for call in re.finditer(
            r"""(?m)^(?:status|check|hint|score)\(["']([^"']+)["']""", self.text
        ):
            self._named(call[1], call[0])
        list(self.demanded())
        marks = list(re.finditer(r"(?m)^<!-- *#(end)?region\b.*", self.text))
        for mark, after in zip_longest(marks[::2], marks[1::2]):
            if mark[1] or not (after and after[1]):
                problem = "a `<!-- #region … -->` and an `<!-- #endregion -->` go together."
                raise self.error(problem, self.text[mark.start() :])

    def is_earlier(self, unit: str) -> bool:
        return self._distance(unit) in range(-999, 0)

    def _distance(self, unit: str) -> int | None:
        """How many units after this one it is taught."""
        order = self.syllabus.outline.order
        name = match_unit(unit, order)
        return order.index(name) - order.index(self.unit.name) if name else None

    def _named(self, target: str, near: str) -> list[Exercise]:
        try:
            return self.syllabus.select([target])
        except GradkitError as error:
            if unit := match_unit(target, self.syllabus.outline.folders):
                return list(self.syllabus.written(unit).exercises)
            if exercise := self.syllabus.find_written(target):
                return [exercise]
            raise self.error(str(error), near) from None

    def _unit(self, match: re.Match[str]) -> str:
        if name := match_unit(match[2], self.syllabus.outline.folders):
            return unit_id(name)
        raise self.error(f"there is no unit '{match[2]}'.", match[0].partition("\n")[0])

    def _passage(self, match: re.Match[str]) -> str:
        distance = self._distance(self._unit(match)) or 0
        holds = distance < 0 if match[1] == "earlier" else distance > 0
        return match[3] if holds else match[4] or ""

    def _mention(self, match: re.Match[str]) -> str:
        unit = self._unit(match)
        near = {-1: "the previous unit", 1: "the next unit", None: f"gradkit's unit {unit}"}
        words = near.get(distance := self._distance(unit), f"unit {unit}")
        if self._is_secret(unit) and distance != 1 and not self.is_earlier(unit):
            words = "a later unit" if distance else "another unit"
        return words[0].upper() + words[1:] if match[1] == "Unit" else words

    def _is_secret(self, unit: str) -> bool:
        """A lecturer's own unit is not named before it is taught."""
        stock = self.syllabus.outline.layers[0].folders
        return unit != self.unit.id and not match_unit(unit, stock)

    def _tracks(self) -> Iterator[str]:
        """The rows of a table of the units, without those that may not be named yet."""
        syllabus = self.syllabus
        named = [u for u in syllabus.units() if self.is_earlier(u.id) or not self._is_secret(u.id)]
        yield "| unit | track | its checks need | its experiments also need |\n|---|---|---|---|"
        for unit in named:
            needs = Lesson(syllabus, unit).needed_units()
            spans = [syllabus.spans(ids & {u.id for u in named}) for ids in needs]
            cells = [f"{unit.id} · {unit.title}", ", ".join(syllabus.tracks_of(unit)), *spans]
            yield f"| {' | '.join(re.sub(r'([|<*_`$[])', _escaped, cell) for cell in cells)} |"

    def _listing(self, match: re.Match[str], skeleton: Mapping[str, str]) -> str:
        try:
            return f"```python\n{definition(skeleton[match[1]], match[2])}\n```"
        except LookupError:
            raise self.error(f"{match[0]} names nothing that students have.", match[0]) from None

    def _shipped(self, name: str) -> str:
        return f"{FIGURES}/{self.unit.name}/{PurePosixPath(name.removeprefix(f'{FIGURES}/'))}"

    def _images(self, markdown: str) -> Iterator[tuple[str, str]]:
        """Each local image's link and file."""
        if "![" not in markdown and "<img" not in markdown.lower():
            return
        for block in require("markdown_it", "instructor").MarkdownIt().parse(markdown):
            for token in (block, *(block.children or ())):
                links = [token.attrs["src"]] if token.type == "image" else []
                if token.type == "text" and (
                    odd := re.search(r"!\[[^\]]*\]\(.*?\)", token.content)
                ):
                    raise self.error("write each space in an image's name as %20.", odd[0])
                if token.type.startswith("html"):
                    links = re.findall(
                        r"""(?i)<img\b[^>]*?\bsrc=["']?([^"'>]+?)["'>]""", token.content
                    )
                for link in links:
                    if not (parts := urlsplit(link)).scheme and not parts.netloc:
                        yield link, unquote(parts.path)


def _escaped(match: re.Match[str]) -> str:
    return f"\\{match[0]}"
