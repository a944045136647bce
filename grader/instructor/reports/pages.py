"""The HTML pages. Each is one file, with no script and nothing to fetch."""

import re
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from ...course.assignment import Assignment
from ..grading.marks import Marks
from ..grading.store import file_stem
from .tally import Tally

_DOCSTRING = re.compile(r'(?s):\n[ \t]+r?""".*?"""\n')
_LEXER = PythonLexer(stripnl=False)
_FORMATTER = HtmlFormatter(nowrap=True)


def feedback_page(marks: Marks) -> str:
    titles = {unit.id: unit.title for unit in marks.assignment.syllabus.units()}
    units = [(unit, list(own)) for unit, own in groupby(marks.exercises, lambda v: v.unit)]
    page = _environment().get_template("feedback.html")
    return page.render(marks=marks, units=units, titles=titles)


def class_page(assignment: Assignment, tally: Tally) -> str:
    return _environment().get_template("report.html").render(assignment=assignment, tally=tally)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "points": lambda value: f"{value:.2f}".rstrip("0").rstrip("."),
        "percent": lambda share: f"{100 * share:.0f}%",
        "feedback_link": lambda student: f"feedback/{quote(file_stem(student))}.html",
        "prose": _prose,
        "lines": _lines,
    }
    return environment


def _prose(text: str) -> Markup:
    """Escaped text, with what stood between backticks set as code."""
    pieces = enumerate(re.split(r"`([^`\n]+)`", text))
    return Markup().join(Markup("<code>%s</code>") % p if i % 2 else p for i, p in pieces)


@lru_cache(maxsize=512)
def _lines(code: str) -> list[tuple[int, Markup]]:
    """Highlighted lines, each with its offset. The given docstring is left out."""
    found = _DOCSTRING.search(code)
    start, stop = (found.start() + 2, found.end()) if found else (0, 0)
    before, skipped = code[:start].count("\n"), code[start:stop].count("\n")
    html = highlight((code[:start] + code[stop:]).rstrip(), _LEXER, _FORMATTER)
    lines = enumerate(html.removesuffix("\n").split("\n"))
    return [(i if i < before else i + skipped, Markup(line)) for i, line in lines]
