"""Grading a class: time and memory from 300 submissions to 3,000.

    python -m benchmarks.batch [--sizes 300 3000]

It needs Linux and the `instructor` extra.
"""

import argparse
import compileall
import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from . import timing  # noqa: F401 (limits NumPy to one thread, here and in every child)

# isort: split
from grader.course import select
from grader.course.assignment import SUBMISSION
from grader.instructor.building.sources import Sources

UNITS, NAME = "01-03", "ps1"
GRADKIT = (sys.executable, "-m", "grader")
# Each student makes some of these mistakes, since a wrong answer takes longer to judge.
SLIPS = (("g * b.data", "g * a.data"), ("unbroadcast(-g,", "unbroadcast(g,"), ("g * p *", "g *"))


class Course:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        run(
            *GRADKIT, "release", NAME, "--units", UNITS, "--course", folder, cwd=Sources.find().root
        )
        given = (folder / "release" / NAME).glob("*.ipynb")
        self.notebooks = {path.name: path.read_text(encoding="utf-8") for path in given}
        self.solved = Sources.find().skeleton_sources([exercise.id for exercise in select([UNITS])])

    def work(self, student: str) -> dict[str, str]:
        """No two students' answers are the same text, so no cache can serve one for another."""
        files = dict(self.solved)
        slips = random.Random(student).sample(SLIPS, 1)
        for file in {exercise.file for exercise in select([UNITS])}:
            files[file] = files[file].replace("### END SOLUTION", f"# {student}")
            for right, wrong in slips:
                files[file] = files[file].replace(right, wrong)
        manifest = {"format": 1, "student": student, "assignment": NAME}
        return files | self.notebooks | {SUBMISSION: json.dumps(manifest)}

    def grade(self, size: int) -> tuple[float, float]:
        zips, out = self.folder / "zips", self.folder / "out"
        zips.mkdir()
        for number in range(size):
            with ZipFile(zips / f"s{number}.zip", "w", ZIP_DEFLATED) as archive:
                for name, text in self.work(f"s{number}").items():
                    archive.writestr(name, text)
        command = ("grade", zips, "--out", out, "--course", self.folder, "--assignment", NAME)
        cost = run(*GRADKIT, *command, "--sandbox", "require", cwd=self.folder)
        with open(out / "grades.csv", encoding="utf-8", newline="") as sheet:
            rows = list(csv.DictReader(sheet))
        assert sum(row["status"] == "graded" and float(row["score"]) > 0 for row in rows) == size
        for folder in (zips, out):
            shutil.rmtree(folder)
        return cost


def run(*command: object, cwd: Path) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = status
        if status:
            log.seek(0)
            sys.exit(log.read().decode(errors="replace"))
    return seconds, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the grading of a class.")
    parser.add_argument("--sizes", type=int, nargs="*", default=[300, 3000])
    options = parser.parse_args()
    # An installed package has its bytecode, and so must a clone that is timed.
    compileall.compile_dir(Sources.find().root / "grader", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        course = Course(Path(folder) / "course")
        for size in options.sizes:
            seconds, megabytes = course.grade(size)
            each = seconds / size
            print(f"{size:5} submissions  {seconds:.1f} s, {each:.3f} s each, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
