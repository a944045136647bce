"""Running each lesson on the solutions before it is released."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from ... import __version__, template
from ...errors import GradkitError
from ...files import write_atomic, write_files
from ...source.cells import ANSWER, TEST
from ..building.lessons import Lesson
from ..building.sources import Sources
from .handout import Handout

_CELL_SECONDS = 900
_RAN = Path(".gradkit", "lessons-run")


def run_lessons(sources: Sources, handout: Handout, say: Callable[[str], None]) -> None:
    """A lesson that ran is not run again until its code, the solutions or gradkit change."""
    solved = sources.package_files(sources.marked)
    for name, notebook in handout.lessons.items():
        cells = list(_code_cells(notebook))
        code = ascii([__version__, sources.solved_folder.name, *(cell.source for cell in cells)])
        receipt = sources.root / _RAN / sha256(code.encode()).hexdigest()[:32]
        if receipt.exists():
            continue
        say(f"Running lesson {name} on the solutions.")
        with tempfile.TemporaryDirectory(prefix="gradkit-", ignore_cleanup_errors=True) as folder:
            write_files(Path(folder), handout.files | solved)
            _run(Lesson(sources.syllabus, sources.syllabus.unit(name)), cells, folder)
        with suppress(GradkitError):
            write_atomic(receipt, name)


def _code_cells(notebook: NotebookNode) -> Iterator[NotebookNode]:
    """A demo runs as a plain cell, so that nothing excuses it. Exercises are proved apart."""
    for cell in notebook.cells:
        if cell.cell_type == "code" and not cell.id.startswith((ANSWER, TEST)):
            yield nbformat.v4.new_code_cell(re.sub(r"\A%%demo\b.*\n?", "", cell.source))


def _run(lesson: Lesson, cells: list[NotebookNode], folder: str) -> None:
    # With no other kernels to find, the kernel is this very Python.
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    started: list[NotebookNode] = []
    client = NotebookClient(
        nbformat.v4.new_notebook(cells=cells),
        km=kernel,
        timeout=_CELL_SECONDS,
        on_cell_start=lambda cell, cell_index: started.append(cell),
    )
    try:
        client.execute(cwd=folder, env=_environment(), cleanup_kc=True, stderr=subprocess.DEVNULL)
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        source = started[-1].source if started else ""
        raise GradkitError(
            "Nothing was released, because a lesson does not run on the solutions. "
            f"{lesson.place(source, _failing_line(error, source))}: {_reason(error)}.\n"
            "Mend that cell, and release again."
        ) from None


def _reason(error: Exception) -> str:
    if isinstance(error, CellExecutionError):
        return f"{error.ename}: {error.evalue}"[:1000].strip(": .")
    if isinstance(error, CellTimeoutError):
        return f"the cell was still running after {_CELL_SECONDS} s"
    return "the cell ended Python"


def _failing_line(error: Exception, source: str) -> str:
    found = re.search(r"Cell In\[\d+\], line (\d+)", re.sub(r"\x1b\[[\d;]*m", "", str(error)))
    return "".join(source.split("\n")[int(found[1]) - 1 :][:1]) if found else ""


def _environment() -> dict[str, str]:
    """The kernel imports this very gradkit, and is no part of an nbgrader run."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("NBGRADER_", "GRADKIT_"))}
    folders = [str(template.HERE.parents[1]), *kept.get("PYTHONPATH", "").split(os.pathsep)]
    return kept | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, filter(None, folders)))}
