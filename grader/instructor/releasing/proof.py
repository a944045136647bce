"""What `release` proves before it writes anything."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from ...course import Checkpoint
from ...course.key import AnswerKey
from ...course.sealed import Sealed
from ...errors import GradkitError
from ...running.checker import Checker
from ...source.work import CHECKPOINT, PACKAGE, Work
from ...streams import UTF8_PIPES
from ..building.generate import public_key
from ..building.sources import Sources
from ..building.trying import LIMITS, failing_solutions
from .handout import Handout
from .leaks import find_leaks


def prove_marks(handout: Handout, sources: Sources, sealed: Sealed) -> None:
    """The student's copy earns no mark, and the solutions all, on the hidden and public inputs."""
    syllabus, asked = sealed.assignment.syllabus, sealed.assignment.shared_exercises()
    handed_out = {
        name: content.decode()
        for name, content in handout.files.items()
        if name.startswith(f"{PACKAGE}/") and name.endswith(".py")
    }
    probe = next(filter(None, (exercise.checkpoint for exercise in asked)), None)
    checkpoint = _train(sources, probe) if probe else None
    keys: Iterable[AnswerKey] = (sealed.key, public_key(sources))
    for key in keys:
        if failures := list(failing_solutions(sources, key, asked, checkpoint)):
            raise GradkitError(
                "Nothing was released, because the solutions lose marks.\n"
                + "\n".join(failures[:3])
            )
    checker = Checker(syllabus, sealed.key, limits=LIMITS)
    stubs = checker.check(sealed.prepare(Work(handed_out)), asked).exercises
    if earning := [v.id for v in stubs if v.probes.get("plain")]:
        raise GradkitError(
            f"Nothing was released. The stubs earn marks on {', '.join(earning)}. The plain probe "
            f"at {syllabus.locate(syllabus.exercise(earning[0]))} must run the student's answer."
        )


def prove_secrecy(
    files: Mapping[str, bytes], sources: Sources, sealed: Sealed, with_answers: bool = False
) -> None:
    if leaks := find_leaks(files, sources, sealed, with_answers):
        raise GradkitError(
            "Nothing was released, because the student's copy would give something away:\n"
            + "".join(f"  {leak}\n" for leak in leaks[:20])
            + "Take it out of the lesson or file that it comes from, and release again."
        )


def _train(sources: Sources, probe: Checkpoint) -> bytes:
    """Run the capstone's solution now. A stored checkpoint would prove nothing about the code."""
    with tempfile.TemporaryDirectory(prefix="gradkit-") as folder:
        out = Path(folder) / CHECKPOINT
        command = [sys.executable, *probe.command(out)]
        done = subprocess.run(
            command,
            cwd=sources.solved_folder,
            env=os.environ | UTF8_PIPES,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            raise GradkitError(
                "Nothing was released, because the capstone's solution does not train:\n"
                f"{done.stderr.strip()[-1500:]}\nMend it, or leave it out with --skip."
            )
        return out.read_bytes()
