"""Running the lessons' notebooks in a real kernel."""

import nbformat
from nbclient import NotebookClient

from grader.course import find_exercise, find_unit
from grader.instructor.building.notebooks import SETUP
from grader.source.answers import find_definition
from grader.source.cells import answer_in
from grader.student.workspace import Workspace
from tests.support.answers import solved, write_sources
from tests.support.cli import ENVIRONMENT


def make_workspace(folder, sources=None):
    workspace, _ = Workspace.create(folder)
    write_sources(folder, sources or {})
    return workspace


def read(workspace, unit):
    return nbformat.read(workspace.root / find_unit(unit).notebook, as_version=4)


def answer_cells(notebook, sources=None):
    """Type into each exercise cell its definition from `sources`, by default the solutions."""
    sources = sources or solved()
    for cell in notebook.cells:
        if found := answer_in(cell):
            exercise = find_exercise(found[0])
            code = find_definition(sources[exercise.file], exercise.symbol)
            cell.source = f"%%exercise {exercise.id}\n{code}"
    return notebook


def run(notebook, folder, allow_errors=False, **environment):
    client = NotebookClient(notebook, timeout=900, allow_errors=allow_errors)
    return client.execute(cwd=str(folder), env=ENVIRONMENT | environment)


def run_cells(folder, *sources, **environment):
    """The text that each cell shows, after the usual setup."""
    cells = [nbformat.v4.new_code_cell(source) for source in (SETUP, *sources)]
    notebook = run(nbformat.v4.new_notebook(cells=cells), folder, **environment)
    return [text_of(cell) for cell in notebook.cells[1:]]


def text_of(cell):
    outputs = cell.get("outputs", [])
    return "\n".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in outputs)


def pictures_of(cell):
    return [
        o.data["image/png"] for o in cell.get("outputs", []) if "image/png" in o.get("data", {})
    ]
