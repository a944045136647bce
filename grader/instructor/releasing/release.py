"""Making an assignment, proving it, and only then putting it in the course."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...course.assignment import FROZEN, MANIFEST, Assignment, Manifest
from ...course.key import AnswerKey
from ...course.sealed import Sealed
from ...course.tasks import PERSONAL
from ...course.tasks.pool import POOL
from ...course.tasks.task import file_of
from ...errors import GradkitError
from ...versions import WHEEL
from ..building.generate import cautions
from ..building.lessons import Lesson
from ..building.skeleton import definition
from ..building.sources import Sources
from ..building.trying import undeclared_needs
from ..dates import is_past
from ..gradebook.cells import register, typed_for_other_points
from ..gradebook.connection import open_gradebook
from ..gradebook.copies import reprice
from ..gradebook.scores import note_targets
from ..personal.handing_out import pool_for
from ..written.guides import GUIDES, guides_file
from . import placing
from .handout import Handout, make_handout
from .lessons import run_lessons
from .options import Options, check_name
from .proof import prove_marks, prove_secrecy
from .record import RECORD, Record


@dataclass(frozen=True)
class Released:
    """`before` is the revision that was amended, if any."""

    assignment: Assignment
    total: float
    before: Assignment | None


def release(
    sources: Sources,
    course: Path,
    name: str,
    options: Options,
    amend: bool,
    say: Callable[[str], None],
) -> Released:
    check_name(name)
    course = course.resolve()
    if resumed := placing.finish(course, name):
        say(f"Finished the release of {name} that was interrupted.")
    before, earlier, additions = None, None, {}
    if amend or resumed:
        before = Sealed.read(course, name, verify=False)  # The key is computed again.
        earlier = Record.read(Sealed.folder(course, name) / RECORD)
        options = earlier.options.amended_by(options)
        additions = earlier.additions(course / "source" / name)
    else:
        _require_a_free_name(course, name)
    sources = Sources(sources.syllabus, _carried(sources, options))
    for caution in cautions(sources):
        say(caution)
    if shared := sources.for_every_release():
        say(f"These files of yours belong to no unit, so they ship: {', '.join(shared)}.")

    pool = None
    if options.personal:
        asked = {exercise.id for exercise in options.asked(sources.syllabus)}
        pool = pool_for(name, Sealed.folder(course, name), sources, asked, say)

    say("Building the student's copy.")
    revision = before.assignment.revision + 1 if before else 1
    handout = make_handout(sources, name, revision, options, pool)
    record = Record(replace(options, due=handout.assignment.due), sorted(handout.files))
    if resumed and before and _is_the_same(handout, before, course):
        return Released(before.assignment, handout.total, _archived(course, before))
    handout = replace(handout, files=additions | handout.files)

    say("Proving that the solutions earn every mark, the stubs none, and that nothing leaks.")
    sealed = _seal(sources, handout.assignment, before)
    prove_secrecy(handout.files, sources, sealed, bool(options.answers))
    if any(exercise.checkpoint for exercise in handout.assignment.exercises()):
        say("That includes training the capstone's solution, which can take a minute.")
    prove_marks(handout, sources, sealed)
    own = filter(sources.is_own, handout.assignment.shared_exercises())
    for caution in undeclared_needs(sources, sealed.key, own):
        say(caution)
    run_lessons(sources, handout, say)

    amended = before.assignment if before else None
    cautioned = list(_on_answers(handout, options, earlier.options if earlier else Options()))

    def enter_in_gradebook() -> None:
        with open_gradebook(course) as gradebook:
            note_targets(gradebook, course, name)
            cautioned.extend(typed_for_other_points(gradebook, name, handout.notebooks))
            register(gradebook, handout.assignment, handout.notebooks, amended)

    keys = sealed.files() | {RECORD: record.to_text().encode()}
    keys[GUIDES] = guides_file(handout.answers)
    keys |= {POOL: pool.to_text().encode()} if pool else {}
    placing.place(course, name, handout.files, keys, enter_in_gradebook)
    for caution in (*_on_formgrader(course, name, handout), *cautioned):
        say(caution)
    return Released(handout.assignment, handout.total, amended)


def _on_formgrader(course: Path, name: str, handout: Handout) -> Iterator[str]:
    try:
        if reprice(course, name, handout.notebooks):
            yield (
                "Formgrader has the new points. Whoever is marking should reload its page now. "
                "Run `gradkit grade` again before you export any marks."
            )
    except OSError as error:
        yield (
            f"Warning: formgrader may show earlier points, since {error.filename} could not be "
            f"changed: {error.strerror}. Mend that, and run `gradkit grade` before anyone marks."
        )


def _on_answers(handout: Handout, options: Options, before: Options) -> Iterator[str]:
    terms = handout.assignment
    if before.answers and not options.answers:
        yield "The model answers are out of this revision. Whoever has fetched them keeps a copy."
    if options.answers and terms.has_written_points and not (terms.due and is_past(terms.due)):
        yield (
            "Warning: this hands out the model answers to questions that carry points, and no "
            "deadline has passed. To keep them back, amend it with --no-answers first."
        )
    if whole := [
        id for id, model in handout.answers.items() if options.answers and not model.marking
    ]:
        yield f"These answers have no `### Marking` part, so students get all: {', '.join(whole)}."


def _carried(sources: Sources, options: Options) -> set[str]:
    """The units that are handed out or provided, and the earlier ones that their demos wait for."""
    sources.units  # noqa: B018 (a mistake in the syllabus comes before one in the options)
    syllabus = sources.syllabus
    lessons = [Lesson(syllabus, unit) for unit in options.lessons(syllabus)]
    provided = options.provided(syllabus)
    demanded = [e for lesson in lessons for _, e in lesson.demanded() if lesson.is_earlier(e.unit)]
    names = {syllabus.name_of(exercise.unit) for exercise in (*provided, *demanded)}
    return names | {lesson.unit.name for lesson in lessons}


def _is_the_same(handout: Handout, before: Sealed, course: Path) -> bool:
    terms = replace(handout.assignment, revision=before.assignment.revision)
    frozen = Sealed.folder(course, str(terms.name)) / FROZEN
    return terms == before.assignment and frozen.read_bytes() == handout.files[FROZEN]


def _archived(course: Path, sealed: Sealed) -> Assignment | None:
    """The revision before this one."""
    name, revision = str(sealed.assignment.name), sealed.assignment.revision
    copy = placing.archive_of(course, name, revision - 1) / placing.COPIES[0]
    with suppress(GradkitError):
        manifest = Manifest.read(copy / MANIFEST, "")
        return manifest.of(manifest.find_syllabus(copy / FROZEN, copy.glob(WHEEL), ""))
    return None


def _require_a_free_name(course: Path, name: str) -> None:
    if course.exists() and not course.is_dir():
        raise GradkitError(f"{course} is a file. Give --course a folder, which may be new.")
    for path in (path for step in ("keys", *placing.COPIES) for path in course.glob(f"{step}/*")):
        if path.name.casefold() == name.casefold():
            raise GradkitError(
                f"{path} already exists, and was left as it is. To change an assignment that "
                "gradkit released, add --amend. For a new one, choose another name."
            )


def _draw_seed() -> int:
    """Sixteen digits, so that it can be searched for, and exact as a number in any JSON reader."""
    return 10**15 + secrets.randbelow(8 * 10**15)


def _seal(sources: Sources, assignment: Assignment, before: Sealed | None) -> Sealed:
    syllabus, seed = assignment.syllabus, before.key.seed if before else _draw_seed()
    given = dict(before.given if before else {})
    for file, text in syllabus.skeleton.sources.items():
        given[file] = [*(old for old in given.get(file, []) if old != text), text]
    if assignment.personal:  # No student's file of tasks is as the release has it.
        del given[file_of(PERSONAL)]
    keyed = syllabus.with_needs(assignment.shared_exercises())
    key = AnswerKey.compute(syllabus, sources.solutions, keyed, seed, sources.clone)
    texts = sources.skeleton_sources(assignment.provided)
    provided = map(syllabus.slot, [*assignment.provided, *syllabus.dropped])
    solved = {e.id: definition(texts[e.file], e.symbol) for e in provided}
    return Sealed(assignment, key, solved, given)
