"""The HTML pages. They need no network, and only the class report has a script."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from ...course.assignment import Assignment
from ...files import read_text
from ...judging.results import split_message
from ...source.questions import Question
from ..evidence import NOTE, Evidence
from ..grading.ledger import ledger, points
from ..grading.marks import Marks
from ..grading.store import Store, file_stem
from ..written import pictures
from ..written.marking import Written
from .prose import embedded, to_html
from .tally import Mistake, Tally

_TEMPLATES = Path(__file__).parent / "templates"
_DOCSTRING = re.compile(r'(?s):\n[ \t]+r?""".*?"""\n')
_LEXER = PythonLexer(stripnl=False)
_FORMATTER = HtmlFormatter(nowrap=True)


def feedback_page(marks: Marks, stored: Path, marking: Path | None) -> str:
    """`stored` holds the pictures in replies, and `marking` those in comments."""

    def reply(answer: Written) -> Markup:
        text = pictures.repointed(answer.reply or "", answer.pictures, "")
        own = {name: pictures.in_folder(stored, name) for name in answer.pictures.values()}
        return to_html(text, lambda name: embedded(own.get(name)))

    def comment(text: str) -> Markup:
        def locate(name: str) -> str | None:
            return embedded(pictures.in_folder(marking, name)) if marking else None

        return to_html(text, locate, "comment")

    titles = {unit.id: unit.title for unit in marks.assignment.syllabus.units()}
    units = [(unit, list(own)) for unit, own in groupby(marks.exercises, lambda v: v.unit)]
    return _render(
        "feedback.html",
        marks=marks,
        units=units,
        titles=titles,
        ledger=ledger(marks),
        reply=reply,
        comment=comment,
    )


def class_page(
    assignment: Assignment, tally: Tally, store: Store, unread: Sequence[str], evidence: Evidence
) -> str:
    def example(mistake: Mistake) -> Any:
        """The first student's verdict and code. They are read again, so memory stays flat."""
        record = store.record(mistake.handins[mistake.students[0]])
        verdicts = record.checked.report.exercises if record else []
        verdict = next((v for v in verdicts if v.id == mistake.exercise), None)
        return verdict, record and record.checked.code.get(mistake.exercise)

    script = read_text(_TEMPLATES / "report.js")
    return _render(
        "report.html",
        assignment=assignment,
        tally=tally,
        unread=unread,
        example=example,
        evidence=evidence,
        note=NOTE,
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def reading_page(
    question: Question,
    rows: Sequence[Mapping[str, str]],
    shown: Mapping[str, Mapping[str, str]],
    folder: str,
) -> str:
    """A sheet's replies. `shown` has each row's pictures, which lie in `folder`."""

    def reply(row: Mapping[str, str]) -> Markup:
        own = shown.get(row["id"], {})
        text = pictures.repointed(row["answer"], own, "")
        return to_html(text, lambda name: folder + name if name in own.values() else None)

    return _render("replies.html", question=question, rows=rows, reply=reply)


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "points": points,
        "question": lru_cache(lambda text: to_html(text, voice="lesson")),
        "percent": lambda share: f"{100 * share:.0f}%",
        "feedback_link": lambda student: f"feedback/{quote(file_stem(student))}.html",
        "prose": _prose,
        "parts": split_message,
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
