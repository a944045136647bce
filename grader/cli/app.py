"""The application that commands register with.

A command imports what it needs inside its own body, so that the others start quickly.
"""

from typing import Annotated

import typer

from .. import __version__

STUDENTS, INSTRUCTORS, AUTHORS = "For students", "For instructors", "For course authors"

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

Targets = Annotated[
    list[str] | None,
    typer.Argument(help="Exercise ids, units (03) or ranges (01-03).", metavar="[TARGET]..."),
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gradkit {__version__}")
        raise typer.Exit


@app.callback()
def gradkit(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Write a deep-learning framework's backward passes, and be told what is wrong and why."""
