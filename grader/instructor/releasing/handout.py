"""The student's copy of an assignment."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, replace

import jinja2
import nbformat
from nbformat import NotebookNode

from ... import archives
from ...course import Unit
from ...course.assignment import FROZEN, MANIFEST, Assignment, thaw
from ...course.freezing import NOTEBOOKS
from ...course.model_answers import ANSWERS, ModelAnswer, for_students, model_answers
from ...course.tasks.exercises import unassigned
from ...course.tasks.pool import Pool
from ...files import read_text, under
from ...source.questions import question_id
from ...template import workspace_files
from ..building.generate import lesson_files, public_key, reference_files
from ..building.mistakes import mistake_files
from ..building.sources import Sources
from ..personal import handing_out as tasks
from .notebooks import fit, question_ids
from .options import Options, unprovided_needs
from .settings import FILES
from .wheel import build_wheel


@dataclass(frozen=True)
class Handout:
    """One revision, ready to be proved and written.

    Attributes:
        assignment: its syllabus is the frozen one.
        notebooks: by their names without the suffix, as nbgrader knows them.
        lessons: the same, before they were fitted to the assignment.
        files: all that a student receives, notebooks too, by path.
        total: the points for exercises and written answers together.
        answers: the model answers, by their questions' ids.
    """

    assignment: Assignment
    notebooks: dict[str, NotebookNode]
    lessons: dict[str, NotebookNode]
    files: dict[str, bytes]
    total: float
    answers: dict[str, ModelAnswer]


def make_handout(
    sources: Sources, name: str, revision: int, options: Options, pool: Pool | None = None
) -> Handout:
    """`pool` is that of the personal tasks, if there are any."""
    units = options.lessons(sources.syllabus)
    shown = lesson_files(sources, units)
    lessons = {u.name: nbformat.reads(shown[u.notebook].decode(), 4) for u in units}
    questions = [id for unit in units for id in question_ids(lessons[unit.name], unit)]
    assignment = options.assignment(sources.syllabus, name, revision, questions)
    notebooks = {u.name: fit(deepcopy(lessons[u.name]), u, assignment) for u in units}
    own = [unassigned(assignment.personal)] if pool else []
    for unit in own:
        notebooks[unit.name] = fit(nbformat.reads(tasks.notebook_of(unit), 4), unit, assignment)
    shown |= {
        f"{stem}.ipynb": f"{nbformat.writes(nb)}\n".encode() for stem, nb in notebooks.items()
    }
    references = reference_files(sources, public_key(sources))
    references |= mistake_files(sources, public_key(sources))
    by_unit = {unit: _answers(sources, unit, questions) for unit in units}
    references |= {
        f"units/{unit.name}/{ANSWERS}": for_students(answers).encode()
        for unit, answers in by_unit.items()
        if options.answers
    }
    references |= tasks.frozen_files(sources, own[0], pool) if pool else {}
    frozen = archives.pack({**sources.frozen_files, **references, **under(NOTEBOOKS, shown)})
    assignment = replace(assignment, syllabus=thaw(frozen))
    written = {id: worth for id in questions if (worth := assignment.question_worth(id))}
    total = sum((assignment.points or {}).values()) + sum(written.values())
    wheel, content = build_wheel(sources.clone)
    readme = jinja2.Template(
        read_text(FILES / "README.md.j2"), trim_blocks=True, keep_trailing_newline=True
    ).render(
        assignment=assignment,
        units=[*units, *own],
        total=total,
        questions=written,
        needed=unprovided_needs(assignment),
        wheel=wheel,
        answers=options.answers,
    )
    texts = {MANIFEST: assignment.to_text(), "README.md": readme}
    texts |= {"install.py": read_text(FILES / "install.py")}
    files = sources.package_files(sources.skeleton_sources(assignment.provided) | texts)
    files |= tasks.package_files(own[0]) if pool else {}
    files |= workspace_files() | shown | {FROZEN: frozen, wheel: content}
    guides = {question_id(u.id, k): v for u, answers in by_unit.items() for k, v in answers.items()}
    return Handout(assignment, notebooks, lessons, files, total, guides)


def _answers(sources: Sources, unit: Unit, questions: list[str]) -> dict[str, ModelAnswer]:
    answers = model_answers(sources.outline, unit.name)
    return {k: v for k, v in answers.items() if question_id(unit.id, k) in questions}
