"""Releases for tests, and the programs that use them."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat

from tests.support.answers import CLONE
from tests.support.cli import ENVIRONMENT
from tests.support.oracle import optional

PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])


def release(course, name="ps1", amend=False, sources=CLONE, say=lambda line: None, **options):
    optional("nbgrader")
    from grader.instructor.releasing.options import Options
    from grader.instructor.releasing.release import release

    return release(sources, course, name, Options(**options), amend, say)


def run(*command, cwd, expect=0, **environment):
    """Run a program that sees this checkout's `grader`, and give all that it printed."""
    env = ENVIRONMENT | {"PATH": PATH}
    env |= {name: str(value) for name, value in environment.items()}
    words = [sys.executable if word == "python" else str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout + done.stderr


def snapshot(folder):
    """Every file's bytes, and None for every folder."""
    paths = {path.relative_to(folder).as_posix(): path for path in Path(folder).rglob("*")}
    return {name: path.read_bytes() if path.is_file() else None for name, path in paths.items()}


def cells_of(path):
    return {cell.id: cell for cell in nbformat.read(path, as_version=4).cells}


def type_into(path, **sources):
    """Replace the text of cells, named by their ids with `_` for `-`."""
    notebook = nbformat.read(path, as_version=4)
    cells = {cell.id.replace("-", "_"): cell for cell in notebook.cells}
    for name, source in sources.items():
        cells[name].source = source
    nbformat.write(notebook, path)


def gradebook(course):
    return optional("nbgrader.api").Gradebook(f"sqlite:///{course / 'gradebook.db'}")
