"""The HTML of sheets and keys. They need no network, and have no script."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from .questions import Sheet

_TITLES = {"hand": "By hand", "shape": "A shape", "change": "One line changed"}


def sheets_page(sheets: Sequence[Sheet]) -> str:
    return _render(sheets, with_keys=False)


def keys_page(sheets: Sequence[Sheet]) -> str:
    return _render(sheets, with_keys=True)


def _render(sheets: Sequence[Sheet], with_keys: bool) -> str:
    """The template of a student's page never gets the keys, so it cannot print one."""
    pages = [
        {
            "student": sheet.student,
            "name": sheet.name,
            "assignment": sheet.assignment,
            "stamp": sheet.stamp,
            "questions": sheet.questions,
            "answers": sheet.keys if with_keys else None,
        }
        for sheet in sheets
    ]
    template = _environment().get_template("viva.html")
    return template.render(pages=pages, with_keys=with_keys, titles=_TITLES)


@cache
def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
