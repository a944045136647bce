"""The student's copy of an assignment."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import jinja2
import nbformat
from nbformat import NotebookNode

from ...course.assignment import MANIFEST, Assignment
from ...files import read_text
from ...template.files import workspace_files
from ..building.clone import Clone
from .notebooks import count_questions, fit
from .options import Options, unprovided_needs
from .settings import FILES
from .wheel import build_wheel


@dataclass(frozen=True)
class Handout:
    """One revision, ready to be proved and written.

    Attributes:
        notebooks: by their names without the suffix, as nbgrader knows them.
        files: all that a student receives, notebooks too, by path.
        total: the points for exercises and written answers together.
    """

    assignment: Assignment
    notebooks: dict[str, NotebookNode]
    files: dict[str, bytes]
    total: float


def make_handout(
    clone: Clone, generated: Mapping[str, bytes], name: str, revision: int, options: Options
) -> Handout:
    units = options.lessons()
    lessons = [nbformat.reads(generated[f"notebooks/{u.notebook}"].decode(), 4) for u in units]
    questions = sum(map(count_questions, lessons))
    assignment = options.assignment(name, revision, questions)
    notebooks = {u.name: fit(nb, u, assignment) for u, nb in zip(units, lessons, strict=True)}
    total = sum((assignment.points or {}).values()) + questions * assignment.question_points
    wheel, content = build_wheel(clone, generated)
    readme = jinja2.Template(
        read_text(FILES / "README.md.j2"), trim_blocks=True, keep_trailing_newline=True
    ).render(
        assignment=assignment,
        units=units,
        total=total,
        questions=questions if assignment.question_points else 0,
        needed=unprovided_needs(assignment),
        wheel=wheel,
    )
    texts = (
        clone.skeleton_sources(assignment.provided)
        | {f"{stem}.ipynb": nbformat.writes(nb) + "\n" for stem, nb in notebooks.items()}
        | {MANIFEST: assignment.to_text(), "README.md": readme}
        | {"install.py": read_text(FILES / "install.py")}
    )
    files = workspace_files() | clone.data_files()
    files |= {path: text.encode() for path, text in texts.items()} | {wheel: content}
    return Handout(assignment, notebooks, files, total)
