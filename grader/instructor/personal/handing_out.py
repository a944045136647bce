"""What personal tasks add to a release: a unit, a file of `autograd/` and a notebook."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ...course import Syllabus, Unit
from ...course.freezing import outline_text
from ...course.outline import EXERCISES, OUTLINE
from ...course.tasks import PERSONAL, notebook
from ...course.tasks.forms import ARITHMETIC
from ...course.tasks.pool import IN_SYLLABUS, POOL, Pool
from ...course.tasks.task import file_of, module_text
from ...errors import GradkitError
from ...source.cells import ANSWER, cell_name
from ..building.notebooks import SETUP, Cell, make_cell, notebook_text, scoring_cell
from ..building.sources import Sources
from .proving import make_pool
from .rules import read_rules

_UNIT = '''"""Each student's own tasks take these places. They are dealt from {pool}."""

from grader.course.tasks.exercises import unassigned

UNIT = unassigned({count})
'''


def pool_for(
    name: str, keys: Path, sources: Sources, asked: set[str], say: Callable[[str], None]
) -> Pool:
    """The assignment's earlier pool, if it ever had one. `asked` are its ordinary exercises."""
    _require_room(sources)
    if (keys / POOL).exists():
        return Pool.read(keys / POOL)
    ideas = set(_ideas(sources.syllabus, asked))
    if not ideas & ARITHMETIC:
        raise GradkitError(
            "Nothing was released. Personal tasks build on the rules of arithmetic, such as `mul`, "
            "which neither these units nor earlier ones teach. Leave out --personal."
        )
    say("Making and proving the personal tasks.")
    package = sources.frozen.skeleton.package
    return make_pool(name, ideas, asked - ARITHMETIC, read_rules(sources.clone), package)


def frozen_files(sources: Sources, unit: Unit, pool: Pool) -> dict[str, bytes]:
    outline = sources.frozen.outline
    code = _UNIT.format(pool=POOL, count=len(unit.exercises))
    texts = {f"units/{PERSONAL}/{EXERCISES}": code, IN_SYLLABUS: pool.to_text()}
    texts[OUTLINE] = outline_text([*outline.order, PERSONAL], outline.drop)
    return {name: text.encode() for name, text in texts.items()} | package_files(unit)


def package_files(unit: Unit) -> dict[str, bytes]:
    places = [notebook.placeholder(exercise.id) for exercise in unit.exercises]
    return {file_of(PERSONAL): module_text(PERSONAL, places).encode()}


def notebook_of(unit: Unit) -> str:
    setup = SETUP.replace("hint, score,", "hint, personal, score, show_task,")
    cells = [make_cell("markdown", notebook.INTRODUCTION), make_cell("code", setup, "setup")]
    cells += [make_cell(*cell) for cell in notebook.opening_cells()]
    return notebook_text([*cells, *_task_cells(unit)], unit.id)


def _task_cells(unit: Unit) -> Iterator[Cell]:
    for exercise in unit.exercises:
        showing, answer = notebook.cells_for(exercise.id)
        yield make_cell("code", showing)
        yield make_cell("code", answer, cell_name(ANSWER, exercise.id), solution=True)
        yield scoring_cell(exercise)


def _ideas(syllabus: Syllabus, asked: set[str]) -> Iterator[str]:
    """What is asked, and what earlier units require. An extra may never have been done."""
    units = syllabus.units()
    covered = [unit for unit in units if any(e.id in asked for e in unit.exercises)]
    earlier = (unit for unit in units[: units.index(covered[-1])] if unit not in covered)
    yield from asked
    yield from (e.id for unit in earlier for e in unit.exercises if not e.extra)


def _require_room(sources: Sources) -> None:
    names = (exercise.id for exercise in sources.syllabus.exercises())
    is_taken = PERSONAL in sources.outline.folders or file_of(PERSONAL) in sources.marked
    if is_taken or any(name.startswith(f"{PERSONAL}_") for name in names):
        raise GradkitError(
            f"Nothing was released. Personal tasks use the name '{PERSONAL}' for their unit, their "
            "file and their exercises, and your syllabus uses it too. Rename yours."
        )
