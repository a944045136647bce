"""What `release` proves before it writes anything."""

import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ...course import all_exercises
from ...course.assignment import Sealed
from ...errors import GradkitError
from ...judging.results import Verdict
from ...running.checker import Checker
from ...running.process import Limits
from ...source.work import CHECKPOINT, PACKAGE, Work
from ..building.clone import Clone
from .leaks import find_leaks

# The proof is about marks, so a busy machine must not fail it.
_LIMITS = Limits(seconds=60)


def prove_marks(files: Mapping[str, bytes], clone: Clone, sealed: Sealed) -> None:
    """The solutions earn every mark, and the student's copy as it is handed out earns none."""
    checker, asked = Checker(sealed.key, limits=_LIMITS), sealed.assignment.exercises()
    handed_out = {
        name: content.decode()
        for name, content in files.items()
        if name.startswith(f"{PACKAGE}/") and name.endswith(".py")
    }
    stubs = checker.check(sealed.prepare(Work(handed_out)), asked)
    _refuse("The stubs earn marks", [v for v in stubs.exercises if v.passed or v.score])
    checkpoint = _train(clone) if any(exercise.capstone for exercise in asked) else None
    solved = Work(clone.skeleton_sources([exercise.id for exercise in all_exercises()]), checkpoint)
    solutions = checker.check(sealed.prepare(solved), asked)
    _refuse("The solutions lose marks", [v for v in solutions.exercises if not v.passed])


def prove_secrecy(
    files: Mapping[str, bytes], clone: Clone, sealed: Sealed, public: Mapping[str, bytes]
) -> None:
    if leaks := find_leaks(files, clone, sealed, public):
        raise GradkitError(
            "Nothing was released, because the student's copy would give something away:\n"
            + "".join(f"  {leak}\n" for leak in leaks[:20])
            + "Take it out of the lesson or file that it comes from, and release again."
        )


def _train(clone: Clone) -> bytes:
    """Run the capstone's solution now. A stored checkpoint would prove nothing about the code."""
    with tempfile.TemporaryDirectory(prefix="gradkit-") as folder:
        out = Path(folder) / CHECKPOINT
        command = [sys.executable, "-B", "-m", "solutions.robust.train", "--out", str(out)]
        done = subprocess.run(
            command, cwd=clone.root, capture_output=True, text=True, errors="replace"
        )
        if done.returncode:
            raise GradkitError(
                "Nothing was released, because the capstone's solution does not train:\n"
                f"{done.stderr.strip()[-1500:]}\nMend it, or leave it out with --skip."
            )
        return out.read_bytes()


def _refuse(finding: str, verdicts: list[Verdict]) -> None:
    if verdicts:
        raise GradkitError(
            f"Nothing was released. {finding} on {', '.join(v.id for v in verdicts)}.\n"
            f"{verdicts[0].id}: {verdicts[0].message or verdicts[0].status}\n"
            "If you changed the course, run `gradkit build` and install this clone again. "
            "Otherwise mend the exercise, or leave it out with --skip."
        )
