"""A generated class to try grading on. Its answers are solutions and mistakes, restyled."""

import json
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from textwrap import dedent

from ..course import Exercise
from ..errors import GradkitError
from ..files import write_atomic
from ..running.checker import Checker
from ..running.process import Limits, Worker
from ..source.answers import with_definitions
from ..source.cells import answer_in
from ..source.work import Work
from .building.generate import lesson_files, public_key
from .building.skeleton import BEGIN, END
from .building.sources import Sources
from .building.wrong_answers import Template, listing_of
from .mutating import trials
from .styles import Style, renamed

Definitions = Mapping[str, str]

_MISTAKES_EACH = 3
_REMARKS = (
    "# third attempt, after the kettle broke and the library closed at midnight",
    "# do not touch: my flatmate swears this only works on a Tuesday, blame the gremlins",
)
# One wrong idea, written in two ways.
_CLIPPED = ("g = np.clip(g, -0.8, 0.8)", "g = np.minimum(np.maximum(g, -0.8), 0.8)")


class Blank:
    """An exercise's definition, to be filled in. An answer here is the code of its last region."""

    def __init__(self, sources: Sources, exercise: Exercise) -> None:
        self._template = Template(sources, exercise)
        self.right, self.is_rule = self._template.answers[-1], self._template.regions[-1].is_rule
        self.around = self.filled("pass")

    def answer_in(self, text: str) -> str | None:
        """None if the file differs from the solution's elsewhere too."""
        region, given = self._template.regions[-1], self._template.file_text.split("\n")
        lines, after = text.split("\n"), len(given) - region.stop
        is_alike = lines[: region.start] == given[: region.start]
        return dedent("\n".join(lines[region.start : len(lines) - after])) if is_alike else None

    def filled(self, code: str) -> str:
        lines = self._template.with_answer(code).split("\n")
        return "\n".join(line for line in lines if line.strip() not in (BEGIN, END))


def write_class(
    sources: Sources, exercises: Sequence[Exercise], folder: Path, size: int
) -> list[str]:
    """Write `submissions/` and `roster.csv`, and say who was made to copy.

    One upload is cut short, and one never arrives.
    """
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise GradkitError(f"{folder} exists already. Name a new folder with --out.")
    rng, stubs = random.Random(0), sources.skeleton_sources()
    blanks = {e.id: Blank(sources, e) for e in exercises}
    with Worker(Limits(seconds=1)) as worker:
        wrong = {e.id: _mistakes(sources, e, worker, rng) for e in exercises}
    lessons = lesson_files(sources, sources.syllabus.select_units(e.id for e in exercises))
    students = [f"s{number:03}" for number in range(1, size + 1)]
    work = {student: _answers(blanks, wrong, rng) for student in students[:-2]}
    planted = list(_plant(work, blanks, rng))
    for i, (student, own) in enumerate(work.items()):
        answers = {name: blanks[name].filled(code) for name, code in own.items()}
        by_slot = {sources.frozen.exercise(name): code for name, code in answers.items()}
        files = _notebooks(lessons, answers) if i % 4 == 3 else with_definitions(stubs, by_slot)
        for name, text in files.items():
            write_atomic(folder / "submissions" / student / name, text)
    write_atomic(folder / "submissions" / f"{students[-2]}.zip", b"PK\x03\x04")
    write_atomic(folder / "roster.csv", "\n".join(["student", *students, ""]))
    return planted


def _plant(
    work: dict[str, dict[str, str]], blanks: Mapping[str, Blank], rng: random.Random
) -> Iterator[str]:
    """Make some students copy, as far as half of the class will go."""
    free = rng.sample(sorted(work), len(work) // 2)
    longest = max(blanks, key=lambda name: len(blanks[name].right))
    rule = next((name for name in reversed(list(blanks)) if blanks[name].is_rule), None)
    if free[1:]:
        a, b = sorted([free.pop(), free.pop()])
        work[a][longest] = f"{_REMARKS[0]}\n{work[a].get(longest, blanks[longest].right)}"
        work[b] = dict(work[a])
        yield f"{b} copies {a}, word for word"
    if free[1:]:
        a, b = sorted([free.pop(), free.pop()])
        style = Style(rng, quirks=1)
        work[a] = {name: style.write(blank.right, blank.around) for name, blank in blanks.items()}
        work[b] = {n: renamed(code, blanks[n].around, "new_{}") for n, code in work[a].items()}
        yield f"{b} copies {a}, with other names and no comments"
    if free[2:]:
        a, b, c = sorted([free.pop(), free.pop(), free.pop()])
        code = f"{_REMARKS[1]}\n{work[a].get(longest, blanks[longest].right)}"
        work[a][longest] = work[b][longest] = work[c][longest] = code
        yield f"{b} and {c} copy {a}'s {longest}"
    if free[1:] and rule:
        a, b = sorted([free.pop(), free.pop()])
        for student, start in zip((a, b), _CLIPPED, strict=True):
            work[student][rule] = Style(rng).write(
                f"{start}\n{blanks[rule].right}", blanks[rule].around
            )
        yield f"{b} rewrites {a}'s wrong {rule}"


def _mistakes(
    sources: Sources, exercise: Exercise, worker: Worker, rng: random.Random
) -> list[str]:
    """The commonest known mistakes, or else mutants. They run and are wrong, as most real ones."""
    checker, found = Checker(sources.frozen, public_key(sources), limits=worker.limits), []
    blank = Blank(sources, exercise)
    for text in _wrong_files(sources, exercise, rng):
        report = checker.check(Work(sources.marked | {exercise.file: text}), [exercise], worker)
        if report.exercises[0].status == "failed" and (code := blank.answer_in(text)):
            found.append(code)
        if len(found) == _MISTAKES_EACH:
            break
    return found


def _wrong_files(sources: Sources, exercise: Exercise, rng: random.Random) -> Iterator[str]:
    listing = listing_of(sources, sources.syllabus.name_of(exercise.unit))
    for wrong in listing.mistakes.get(exercise.id, ()) if listing else ():
        with suppress(LookupError):
            yield Template(sources, exercise).file_with(wrong.answers[0])
    planned = trials.plan(sources, [exercise])
    yield from (mutant.text for _, mutant in rng.sample(planned, len(planned)))


def _answers(
    blanks: Mapping[str, Blank], wrong: Mapping[str, list[str]], rng: random.Random
) -> dict[str, str]:
    """One student's answers, in their own style. The less careful also stop sooner."""
    care, style = rng.betavariate(6, 1.3), Style(rng)
    answers = {}
    for name in list(blanks)[: round(len(blanks) * min(1, care + 0.3))]:
        slips = wrong[name] and rng.random() > care
        code = rng.choice(wrong[name]) if slips else blanks[name].right
        answers[name] = style.write(code, blanks[name].around)
    return answers


def _notebooks(lessons: Mapping[str, bytes], answers: Definitions) -> dict[str, str]:
    """For a student who hands in only the notebooks."""
    files = {}
    for name in (name for name in lessons if name.endswith(".ipynb")):
        notebook = json.loads(lessons[name])
        for cell in notebook["cells"]:
            if (found := answer_in(cell)) and found[0] in answers:
                cell["source"] = f"%%exercise {found[0]}\n{answers[found[0]]}"
        files[name] = json.dumps(notebook, indent=1)
    return files
