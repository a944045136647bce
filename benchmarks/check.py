"""How long a student waits: one exercise against importing NumPy, and the whole solved course."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from .timing import race

# isort: split
from grader.course import all_exercises
from grader.files import write_atomic
from grader.instructor.building.sources import Sources
from grader.student.workspace import Workspace


def main() -> None:
    gradkit = str(Path(sys.executable).with_name("gradkit"))
    coded = [exercise.id for exercise in all_exercises() if not exercise.capstone]
    with tempfile.TemporaryDirectory() as folder:
        workspace, _ = Workspace.create(Path(folder))
        for file, text in Sources.find().skeleton_sources(coded).items():
            write_atomic(workspace.root / file, text)
        run = partial(subprocess.run, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        rivals = {
            "numpy": partial(run, [sys.executable, "-c", "import numpy"]),
            "mul": partial(run, [gradkit, "check", "mul"]),
        }
        times = race(rivals, rounds=20)
        times |= race({"course": partial(run, [gradkit, "check", *coded])}, rounds=3)
    print(f'python -c "import numpy"  {times["numpy"]:.3f} s')
    print(f"gradkit check mul         {times['mul']:.3f} s, {times['mul'] / times['numpy']:.2f}×")
    print(f"{len(coded)} solved exercises      {times['course']:.2f} s")


if __name__ == "__main__":
    main()
