"""Printing for staff what students wrote."""

import sys

_MOST_LISTED = 20


def printable(text: str) -> str:
    """Students choose file names and error messages, and must not steer the terminal with them."""
    return "".join(character if character.isprintable() else " " for character in text)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_list(lines: list[str], title: str) -> None:
    if lines:
        print(f"{title}:")
    for line in lines[:_MOST_LISTED]:
        print(f"  {printable(line)}")
    if len(lines) > _MOST_LISTED:
        print(f"  and {len(lines) - _MOST_LISTED} more")
