"""When running a cell saves its code. docs/students.md states the rule in three sentences."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from textwrap import indent

from ..course import Exercise
from ..course.tasks import PERSONAL
from ..course.tasks.stamps import Stamp
from ..errors import GradkitError
from ..source import answers
from ..source.cells import differs
from ..source.work import Work
from . import effects, history, saving
from .frontend import Origin
from .session import Session
from .shelf import Shelf
from .wording import listed


@dataclass(frozen=True)
class Run:
    """What a cell did. `before` is the work that it changed, if it replaced an answer."""

    outcome: saving.Outcome
    note: str = ""
    is_warning: bool = True
    before: Work | None = None


class CellRule:
    """One kernel's. It knows the codes that each cell has had in common with its file."""

    def __init__(self, session: Session) -> None:
        self.session, self.workspace = session, session.workspace
        self._held: dict[tuple[Origin, str], list[str]] = {}

    def forget(self) -> None:
        """The cells may have been read from disk again, so none is known to be up to date."""
        self._held.clear()

    def run(self, exercise: Exercise, cell: str, origin: Origin, insist: bool = False) -> Run:
        """Raises `GradkitError` for a cell that cannot be saved, or would harm another answer."""
        code, outcome = answers.tidy(cell), saving.outcome_of(self.workspace, exercise, cell)
        if answers.is_stub(answers.own_definition(code, exercise) or "", exercise):
            if outcome == "behind":
                note = f"{_in_the_file(exercise, insist)}\n\n{self._listing(exercise)}"
                return Run(outcome, note, is_warning=insist)
        elif outcome == "behind":
            if not (insist or self._may_return(exercise, code, origin)):
                return Run(outcome, self._offer(exercise, code))
            outcome = "written"
        run = self._write(exercise, code, origin, insist) if outcome == "written" else Run(outcome)
        self._held.setdefault((origin, exercise.id), []).append(code)
        return run

    def load(self, exercise: Exercise, cell: str, origin: Origin) -> str:
        """The file's answer, for the cell. What the cell holds now counts as replaced."""
        code = self._file_answer(exercise)
        for text, how in ((cell, saving.BY_LOAD), (code, "loaded into a cell")):
            if self._is_as_given(exercise, text):
                continue
            if stamp := saving.other_tasks(self.workspace, text):
                Shelf(self.workspace, stamp).keep_cell(exercise.symbol, answers.tidy(text), how)
            else:
                history.keep(self.workspace, exercise, answers.tidy(text), how)
        self._held.pop((origin, exercise.id), None)
        return code

    def losses(self, exercise: Exercise, run: Run) -> Iterator[str]:
        """What it cost to replace an answer with one that does not pass."""
        if run.before is None:
            return
        if self._share(run.before, exercise) > self._share(self.workspace.work(), exercise):
            yield (
                "The answer that this replaced earned more. To bring it back, undo your edit and "
                f"run the cell, or run `gradkit restore {exercise.id}` in a terminal."
            )
        if users := [e.id for e in effects.dependents(self.workspace, [exercise])]:
            yield f"Until this passes, it can cost marks in what runs it: {listed(users)}."

    def _is_as_given(self, exercise: Exercise, code: str) -> bool:
        """Whether it is a stub with no line of the student's, such as a comment or a helper."""
        if not answers.is_stub(code, exercise):
            return not code.strip()
        syllabus = self.workspace.syllabus.origin
        given = [exercise.skeleton, syllabus.skeleton]
        if exercise.unit == PERSONAL and (stamp := Stamp.find(code)):
            from ..course.tasks.overlay import dealt_to  # Most kernels never need all that.

            given.append(dealt_to(syllabus, stamp.students).skeleton)
        return answers.lines_of(code) <= answers.lines_of(*(s.text(exercise.file) for s in given))

    def _may_return(self, exercise: Exercise, code: str, origin: Origin) -> bool:
        """Whether code that was replaced may be saved again."""
        text, held = self.workspace.text(exercise.file), self._held.get((origin, exercise.id))
        # Where cells have no ids, a stale duplicate passes for the cell that is up to date.
        if held and not differs(text, exercise, held[-1]) and (origin.cell or code in held):
            return True
        newest = history.versions(self.workspace, exercise)[-1:]
        is_its_own = any(
            v.cell == origin.name and not differs(text, exercise, v.code) for v in newest
        )
        return is_its_own and self._gain(exercise, code) > 0

    def _write(self, exercise: Exercise, code: str, origin: Origin, insist: bool) -> Run:
        before, after = self.workspace.work(), self._work_with(exercise, code)
        was_answered = answers.is_answered(self.workspace.text(exercise.file), exercise)
        names, users = effects.side_effects(self.workspace, exercise, after)
        lowered = self._lowered(users, before, after)
        if lowered and not insist:
            raise GradkitError(
                f"Nothing was saved, because this cell also defines {listed(names)}, and with that "
                f"{listed(lowered)} would lose marks. All the answers in `{exercise.file}` share "
                "its names, so choose another name here. If you do mean to change it for all, run "
                f"this cell with `%%exercise {exercise.id} --save` as its first line."
            )
        if not saving.write_cell(self.workspace, exercise, code, origin.name):
            return Run("unchanged")
        note = f"This cell also defines {listed(names)} for {listed([e.id for e in users])}."
        note += f" That has lowered the mark of {listed(lowered)}." if lowered else ""
        return Run("written", note * bool(users), bool(lowered), before if was_answered else None)

    def _lowered(self, users: list[Exercise], before: Work, after: Work) -> list[str]:
        new = self.session.scores(after, users)
        failing = {e: score for e, score in zip(users, new, strict=True) if score < 1}
        old = self.session.scores(before, list(failing))
        return [e.id for e, score in zip(failing, old, strict=True) if score > failing[e]]

    def _offer(self, exercise: Exercise, code: str) -> str:
        gain = self._gain(exercise, code)
        worth = f" This cell's code earns {'more' if gain > 0 else 'less'} than that." * bool(gain)
        return (
            f"Nothing was saved: this code is an earlier answer of yours, and `{exercise.file}` "
            f"now has another, which is shown here and checked below.{worth}\n\n"
            f"To choose, add a word to the cell's first line and run it: `%%exercise {exercise.id} "
            f"--load` takes the file's answer, and `%%exercise {exercise.id} --save` the cell's."
            f"\n\n{self._listing(exercise)}"
        )

    def _gain(self, exercise: Exercise, code: str) -> float:
        with_code = self._share(self._work_with(exercise, code), exercise)
        return with_code - self._share(self.workspace.work(), exercise)

    def _share(self, work: Work, exercise: Exercise) -> float:
        return self.session.scores(work, [exercise])[0]

    def _work_with(self, exercise: Exercise, code: str) -> Work:
        work = self.workspace.work()
        return replace(work, sources=answers.with_definitions(work.sources, {exercise: code}))

    def _listing(self, exercise: Exercise) -> str:
        return indent(self._file_answer(exercise), "    ")

    def _file_answer(self, exercise: Exercise) -> str:
        texts = self.workspace.text(exercise.file), exercise.skeleton.text(exercise.file)
        return next(filter(None, (answers.read_answer(text, exercise) for text in texts)), "")


def _in_the_file(exercise: Exercise, insisted: bool) -> str:
    afresh = f" A stub is never saved over it: run `gradkit restore {exercise.id} --stub` for that."
    return (
        f"Your answer is in `{exercise.file}`, and that is what is checked. To edit it here, run "
        f"this cell with `%%exercise {exercise.id} --load` as its first line.{afresh * insisted}"
    )
