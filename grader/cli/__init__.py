"""The `gradkit` command: argument parsing and printing, nothing else."""

import io
import os
import sys

from ..errors import GradkitError
from .checking import check_quickly


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        if (code := check_quickly(sys.argv[1:])) is not None:
            sys.exit(code)
        _run_any_command()
    except GradkitError as error:
        print(f"gradkit: {error}", file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:  # As in `gradkit check | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def _run_any_command() -> None:
    # Each module registers its commands, in this order.
    from . import student, ci, releasing, grading, sample, authoring  # noqa: F401, I001
    from .app import app

    app(prog_name="gradkit")
