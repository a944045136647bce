"""The `gradkit` command: argument parsing and printing, nothing else."""

import io
import sys

from ..errors import GradkitError


def main() -> None:
    # Each module registers its commands, in this order.
    from . import student, ci, releasing, grading, sample, authoring  # noqa: F401, I001
    from .app import app

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="gradkit")
    except GradkitError as error:
        print(f"gradkit: {error}", file=sys.stderr)
        sys.exit(2)
