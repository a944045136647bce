"""Each student's answers in one file, for a similarity checker such as MOSS or JPlag."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ..course import Exercise
from ..course.assignment import Assignment
from ..errors import GradkitError
from ..files import write_atomic
from ..source.answers import is_answered, read_answer
from ..source.questions import Question
from .grading.store import file_stem
from .intake import Handin, Submission, read_submission
from .written.replies import read_reply


def export_answers(
    handins: Iterable[Handin], assignment: Assignment, questions: Sequence[Question], out: Path
) -> Iterator[Submission]:
    """Write `code/STUDENT.py`, `written/STUDENT.txt` and `given/given.py`, the code all share."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise GradkitError(
            f"{out} is in use, and old files would be compared too. Name a new folder."
        )
    exercises = assignment.shared_exercises()
    stubs = {exercise.file: exercise.skeleton.text(exercise.file) for exercise in exercises}
    write_atomic(out / "given" / "given.py", _code(stubs, exercises))
    for handin in handins:
        submission = read_submission(handin, assignment)
        sources, stem = submission.work.sources, file_stem(handin.student)
        answered = [e for e in exercises if is_answered(sources.get(e.file, ""), e)]
        if answered:
            write_atomic(out / "code" / f"{stem}.py", _code(sources, answered))
        replies = (read_reply(q, submission.notebooks.values(), {}) for q in questions)
        if texts := [reply.text for reply in replies if reply and reply.text]:
            write_atomic(out / "written" / f"{stem}.txt", "\n\n".join(texts) + "\n")
        yield submission


def _code(sources: Mapping[str, str], exercises: Iterable[Exercise]) -> str:
    return "\n\n".join(f"# {e.id}\n{read_answer(sources[e.file], e)}\n" for e in exercises)
