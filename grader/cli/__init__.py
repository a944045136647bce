"""The `gradkit` command: argument parsing and printing, nothing else."""

import gc
import os
import sys

from ..errors import GradkitError
from ..streams import use_utf8


def main() -> None:
    use_utf8(errors="replace")
    try:
        if (code := _check(sys.argv[1:])) is not None:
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


def _check(arguments: list[str]) -> int | None:
    """As `check_quickly`. The worker takes longest to be ready, so it starts before all else."""
    if arguments[:1] != ["check"]:
        return None
    from ..running.launching import launch_early

    is_elsewhere = any(word.startswith("--workspace") for word in arguments)
    launch_early(None if is_elsewhere else os.getcwd())
    gc.set_threshold(100_000)  # Imports make many objects, and no garbage.
    from .checking import check_quickly

    code = check_quickly(arguments)
    gc.freeze()  # Python need not look for garbage on its way out either.
    return code


def _run_any_command() -> None:
    # Each module registers its commands, in this order.
    from . import student, tasks, ci, releasing, grading, viva, sample, authoring  # noqa: F401, I001
    from .app import app

    app(prog_name="gradkit")
