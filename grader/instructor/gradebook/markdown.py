"""Text for nbgrader's pages, which run whatever HTML, link or macro their Markdown holds."""

import re
from collections.abc import Collection
from textwrap import indent

_ACTIVE_MACROS = (
    "href|require|style|class|cssId|data|unicode|mmlToken|bbox|def|let|(?:re)?newcommand"
)


def harmless(markdown: str, attachments: Collection[str] = ()) -> str:
    """A space keeps a tag or a link from opening, and changes the meaning of no formula or code."""

    def link(found: re.Match[str]) -> str:
        return found[0] if found[1] in attachments else f"] {found[0][1:]}"

    markdown = re.sub(r"<(?=[A-Za-z/!?])", "< ", markdown)
    markdown = re.sub(rf"\\(?=(?:{_ACTIVE_MACROS})(?![A-Za-z]))", r"\\ ", markdown)
    return re.sub(r"\](?:\(attachment:([\w.]+)\)|[(:])", link, markdown)


def with_its_lines(comment: str) -> str:
    """A marker's Markdown, in which each line stays a line."""
    return "  \n".join(harmless(comment).splitlines())


def verbatim(text: str) -> str:
    """An indented block stays text."""
    return indent("\n".join(text.splitlines()), "    ")
