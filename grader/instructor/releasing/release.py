"""Making an assignment, proving it, and only then putting it in the course."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ...course import find_exercise, with_needs
from ...course.assignment import Assignment, Sealed
from ...course.key import AnswerKey
from ...errors import GradkitError
from ...files import write_atomic
from ..building.clone import Clone
from ..building.generate import generate
from ..building.skeleton import definition
from ..gradebook import CONFIG, DATABASE
from ..gradebook.cells import register
from ..gradebook.connection import open_gradebook
from .changes import Changes, all_or_nothing
from .handout import Handout, make_handout
from .options import Options, check_name
from .proof import prove_marks, prove_secrecy
from .record import RECORD, Record
from .settings import config_text

# nbgrader's two folders for an assignment. Neither may hold a solution, so they are alike.
_COPIES = ("source", "release")


@dataclass(frozen=True)
class Released:
    """`before` is the revision that was amended, if any."""

    assignment: Assignment
    total: float
    before: Assignment | None


def release(
    clone: Clone, course: Path, name: str, options: Options, amend: bool, say: Callable[[str], None]
) -> Released:
    check_name(name)
    course = course.resolve()
    before, additions = None, {}
    if amend:
        before = Sealed.read(course, name)
        record = Record.read(Sealed.folder(course, name) / RECORD)
        options = record.options.amended_by(options)
        additions = record.additions(course / "source" / name)
    else:
        _require_a_free_name(course, name)
    options.lessons()
    options.assignment(name, 0, 0)  # A mistyped option is refused before the slow steps.

    say("Building the student's copy.")
    generated = generate(clone)
    revision = before.assignment.revision + 1 if before else 1
    handout = make_handout(clone, generated, name, revision, options)
    record = Record(replace(options, due=handout.assignment.due), sorted(handout.files))
    handout = replace(handout, files=additions | handout.files)

    say("Proving that the solutions earn every mark, the stubs none, and that nothing leaks.")
    sealed = _seal(clone, handout.assignment, before)
    prove_secrecy(handout.files, clone, sealed, generated)
    if any(exercise.capstone for exercise in handout.assignment.exercises()):
        say("That includes training the capstone's solution, which can take a minute.")
    prove_marks(handout.files, clone, sealed)

    amended = before.assignment if before else None
    with all_or_nothing(course) as changes:
        _write(changes, course, handout, sealed, record)
        with open_gradebook(course) as gradebook:
            register(gradebook, handout.assignment, handout.notebooks, amended)
    return Released(handout.assignment, handout.total, amended)


def _require_a_free_name(course: Path, name: str) -> None:
    if course.exists() and not course.is_dir():
        raise GradkitError(f"{course} is a file. Give --course a folder, which may be new.")
    for path in (path for step in ("keys", *_COPIES) for path in course.glob(f"{step}/*")):
        if path.name.casefold() == name.casefold():
            raise GradkitError(
                f"{path} already exists, and was left as it is. To change an assignment that "
                "gradkit released, add --amend. For a new one, choose another name."
            )


def _draw_seed() -> int:
    """Sixteen digits, so that it can be searched for, and exact as a number in any JSON reader."""
    return 10**15 + secrets.randbelow(8 * 10**15)


def _seal(clone: Clone, assignment: Assignment, before: Sealed | None) -> Sealed:
    seed = before.key.seed if before else _draw_seed()
    given = dict(before.given if before else {})
    for file, text in clone.skeleton_sources().items():
        given[file] = [*(old for old in given.get(file, []) if old != text), text]
    key = AnswerKey.compute(clone.solutions, with_needs(assignment.exercises()), seed)
    sources = clone.skeleton_sources(assignment.provided)
    provided = map(find_exercise, assignment.provided)
    solved = {
        exercise.id: definition(sources[exercise.file], exercise.symbol) for exercise in provided
    }
    return Sealed(assignment, key, solved, given)


def _write(
    changes: Changes, course: Path, handout: Handout, sealed: Sealed, record: Record
) -> None:
    name = str(handout.assignment.name)
    keys = Sealed.folder(course, name)
    changes.make_folder(keys.parent, 0o700)
    changes.make_folder(keys)
    for path in keys.glob("*.json"):
        changes.watch(path)
    archive = keys / "revisions" / str(handout.assignment.revision - 1)
    for step in _COPIES:
        if (course / step / name).exists():
            changes.move(course / step / name, archive / step)
        changes.make_folder(course / step / name)
        _write_files(course / step / name, handout.files)
        if (archive / step / ".git").exists():  # The copy is handed out as a repository.
            changes.move(archive / step / ".git", course / step / name / ".git")
    sealed.write(course)
    write_atomic(keys / RECORD, record.to_text())
    changes.watch(course / CONFIG)
    write_atomic(course / CONFIG, config_text(course))
    if not (course / DATABASE).exists():
        changes.watch(course / DATABASE)


def _write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        write_atomic(folder / name, content)
