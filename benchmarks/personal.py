"""Personal tasks for a generated class: that they differ, are marked rightly, and cost little.

    python -m benchmarks.personal [--students 300] [--tasks 3] [--units 01-07]

It needs Linux, PyTorch and the `instructor` extra. It exits with 1 if a target is missed.
"""

import argparse
import csv
import json
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from . import timing  # noqa: F401 (limits NumPy to one thread, here and in every child)

# isort: split
from grader.course.assignment import Assignment
from grader.course.sealed import Sealed
from grader.course.tasks import PERSONAL
from grader.course.tasks.exercises import TaskExercise
from grader.course.tasks.forms import Form
from grader.course.tasks.task import Task, file_of, module_text
from grader.files import write_atomic
from grader.instructor.building.sources import Sources
from grader.running.truths import Truths

from .batch import GRADKIT, run
from .task_answers import right_definition, seen_by_torch

NAME = "ps1"
Sets = Mapping[str, tuple[Task, ...]]


def release(course: Path, units: str, *more: object) -> float:
    command = (*GRADKIT, "release", NAME, "--units", units, "--course", course, *more)
    return run(*command, cwd=Sources.find().root)[0]


def disagreements(sealed: Sealed, sets: Sets) -> tuple[int, int]:
    """How many probes refuse PyTorch's gradients, on the secret inputs, and out of how many."""
    verdicts = []
    for student in sets:
        syllabus = sealed.assignment.dealt_to(student).syllabus
        truths = Truths(syllabus, sealed.key, sealed.key.seed)
        for exercise in syllabus.unit(PERSONAL).exercises:
            assert isinstance(exercise, TaskExercise)
            cases = ((probe, truths.case(exercise, probe)) for probe in exercise.probes)
            verdicts += [p.judge(case, seen_by_torch(exercise.task, case)) for p, case in cases]
    return sum(map(bool, verdicts)), len(verdicts)


def honest(sets: Sets) -> dict[str, str]:
    return {s: _file(tasks, list(map(right_definition, tasks))) for s, tasks in sets.items()}


def copied(sets: Sets) -> dict[str, str]:
    """In turn: another's file, another's ops, and just the rules of whoever has the same form."""
    by_form: dict[Form, list[Task]] = defaultdict(list)
    for task in (task for tasks in sets.values() for task in tasks):
        by_form[task.form].append(task)
    files, students = {}, list(sets)
    for number, (student, tasks) in enumerate(sets.items()):
        theirs = sets[students[number - 1]]
        answers = list(map(right_definition, theirs))
        if number % 3 == 2:
            twins = (
                next((t for t in by_form[a.form] if t != a), b)
                for a, b in zip(tasks, theirs, strict=True)
            )
            answers = [_with_rule_of(a, twin) for a, twin in zip(tasks, twins, strict=True)]
        files[student] = _file(tasks if number % 3 else theirs, answers)
    return files


def grade(
    course: Path, assignment: Assignment, files: Mapping[str, str]
) -> tuple[float, list[dict[str, str]]]:
    """The seconds, and the rows. Everyone has the shared exercises right."""
    shared = assignment.shared_exercises()
    solved = Sources.find().skeleton_sources([e.id for e in assignment.syllabus.with_needs(shared)])
    with tempfile.TemporaryDirectory() as folder:
        work, out = Path(folder, "work"), Path(folder, "out")
        for student, text in files.items():
            own = {e.file: f"{solved[e.file]}# {student}\n" for e in shared}
            manifest = json.dumps({"format": 1, "student": student, "assignment": NAME})
            own |= {"submission.json": manifest, "autograd/engine.py": solved["autograd/engine.py"]}
            for name, content in (own | ({file_of(PERSONAL): text} if text else {})).items():
                write_atomic(work / student / name, content)
        options = ("--course", course, "--assignment", NAME, "--sandbox", "require")
        seconds, _ = run(*GRADKIT, "grade", work, "--out", out, *options, cwd=course)
        with open(out / "grades.csv", encoding="utf-8-sig", newline="") as sheet:
            return seconds, list(csv.DictReader(sheet))


def _with_rule_of(task: Task, other: Task) -> str:
    mark = "    def backward("
    return task.definition.partition(mark)[0] + mark + right_definition(other).partition(mark)[2]


def _file(tasks: tuple[Task, ...], definitions: list[str]) -> str:
    return module_text(PERSONAL, definitions, tasks[0].stamp)


def _earned(rows: list[dict[str, str]]) -> float:
    return sum(float(v) for row in rows for k, v in row.items() if k.startswith(f"{PERSONAL}_"))


def main() -> None:
    parser = argparse.ArgumentParser(description="Try personal tasks on a generated class.")
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--tasks", type=int, default=3)
    parser.add_argument("--units", default="01-04")
    options = parser.parse_args()
    students = [f"s{number:04}" for number in range(options.students)]
    with tempfile.TemporaryDirectory() as folder:
        plain, course = Path(folder, "plain"), Path(folder, "personal")
        release(Path(folder, "warm"), options.units)  # Only the first release runs the lessons.
        before = release(plain, options.units)
        added = release(course, options.units, "--personal", options.tasks) - before
        print(f"release: {before:.0f} s without tasks, and {added:.0f} s more with them")

        sealed = Sealed.read(course, NAME)
        sets = {s: sealed.assignment.dealt_to(s).syllabus.tasks for s in students}
        ops = {(task.form, task.constants) for tasks in sets.values() for task in tasks}
        levels = Counter(sum(t.form.difficulty for t in tasks) for tasks in sets.values())
        print(f"{len(ops)} different ops among {len(students) * options.tasks} tasks")
        print(f"students by the difficulty of their set: {dict(sorted(levels.items()))}")
        refused, tried = disagreements(sealed, sets)
        print(f"PyTorch's gradients: {refused} of {tried} probes refuse them")

        files, few = honest(sets), students[: len(students) // 4]
        without, _ = grade(plain, Sealed.read(plain, NAME).assignment, dict.fromkeys(few, ""))
        small, _ = grade(course, sealed.assignment, {s: files[s] for s in few})
        large, rows = grade(course, sealed.assignment, files)
        growth = (large / len(students)) / (small / len(few))
        print(f"grading {len(few)}: {small / without:.2f}× the time without tasks")
        print(f"grading {len(students)}: {growth:.2f}× as long for each as for {len(few)}")
        print(
            f"right answers earn {_earned(rows):g} of {len(ops)}",
            Counter(r["status"] for r in rows),
        )
        _, copies = grade(course, sealed.assignment, copied(sets))
        print(f"copied answers earn {_earned(copies):g}", Counter(r["status"] for r in copies))
    is_right = len(ops) == _earned(rows) == len(students) * options.tasks
    sys.exit(not (is_right and added < 60 and growth < 1.2 and not refused + _earned(copies)))


if __name__ == "__main__":
    main()
