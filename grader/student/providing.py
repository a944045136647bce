"""Provided and dropped solutions stand in a workspace only until an assignment asks for them."""

from ..course import Exercise, Syllabus
from ..course.assignment import Assignment
from ..files import read_text
from ..source.answers import find_definition, read_answer, write_answer
from . import history
from .workspace import Workspace

# The workspace's record of the answer that each provided solution replaced.
_TOPIC = "provided"


class Providing:
    """One update's part in this. It adds to `notes` what the student should know."""

    def __init__(
        self, workspace: Workspace, old: Syllabus | None, new: Assignment, notes: list[str]
    ) -> None:
        self.workspace, self.new, self.notes = workspace, new, notes
        self.replaced = {k: v for k, v in workspace.recall(_TOPIC).items() if v is not None}
        provided = workspace.manifest.terms.get("provided", ())
        self.standing = {*self.replaced, *provided, *(old.dropped if old else ())}
        self.asked_again = [e for e in new.exercises() if e.id in self.standing]

    def taken_back(self, file: str, text: str) -> str:
        """The file with the student's own answers again, in place of provided solutions."""
        if names := ", ".join(exercise.id for exercise in self._asked_in(file)):
            self.notes.append(f"No longer provided, and back as you had them: {names}.")
        for exercise in self._asked_in(file):
            text = write_answer(text, exercise, self._own(exercise))
        return text

    def set_aside(self, file: str, text: str) -> str:
        """As `taken_back`, after putting the provided solutions in the history under that name."""
        for exercise in self._asked_in(file):
            if (code := read_answer(text, exercise)) and code != self._own(exercise):
                history.keep(self.workspace, exercise, code, history.PROVIDED)
        return self.taken_back(file, text)

    def remember(self) -> None:
        """Call this before any file is written."""
        syllabus = self.new.syllabus
        for exercise in map(syllabus.slot, [*self.new.provided, *syllabus.dropped]):
            path = self.workspace.root / exercise.file
            if exercise.id not in self.standing:
                own = read_answer(read_text(path), exercise) if path.exists() else ""
                self.workspace.remember(_TOPIC, exercise.id, own or "")
            elif exercise.id not in self.replaced and exercise.id not in syllabus.dropped:
                self.workspace.remember(_TOPIC, exercise.id, self._own(exercise))

    def forget(self) -> None:
        """Call this once every file is written."""
        for exercise in self.asked_again:
            self.workspace.remember(_TOPIC, exercise.id, None)

    def _asked_in(self, file: str) -> list[Exercise]:
        return [exercise for exercise in self.asked_again if exercise.file == file]

    def _own(self, exercise: Exercise) -> str:
        """With no record, the latest answer in the history; with none, the stub."""
        saved = [version.code for version in history.own_versions(self.workspace, exercise)]
        own = self.replaced.get(exercise.id, "".join(saved[-1:]))
        return own or find_definition(exercise.skeleton.text(exercise.file), exercise.symbol) or ""
