"""What the list of things in common costs, in classes of generated records.

    python -m benchmarks.evidence [--sizes 300 1000] [--units 01-03]

Everyone writes the reference solutions in a style of their own, and nobody copies.
"""

import argparse
import random
import time
from collections.abc import Mapping

from . import timing  # noqa: F401 (limits NumPy to one thread)

# isort: split
from grader.course import Exercise
from grader.course.assignment import Assignment
from grader.instructor.building.sources import Sources
from grader.instructor.evidence import Collector, Given
from grader.instructor.grading.records import Checked, Record
from grader.instructor.sample import Blank
from grader.instructor.styles import Style
from grader.judging.results import Report


def record_of(student: str, definitions: Mapping[Exercise, str]) -> Record:
    code = {exercise.id: (1, text) for exercise, text in definitions.items()}
    files = {exercise.file: exercise.skeleton.text(exercise.file) for exercise in definitions}
    return Record(student, Checked(Report(0, []), code, None, files))


def measure(sources: Sources, units: str, size: int) -> str:
    blanks = {e: Blank(sources, e) for e in sources.frozen.select([units])}
    rng, records = random.Random(size), {}
    for student in map(str, range(size)):
        style = Style(rng)
        own = {
            e: blank.filled(style.write(blank.right, blank.around)) for e, blank in blanks.items()
        }
        records[student] = record_of(student, own)
    start = time.process_time()
    collector = Collector(Given(Assignment(sources.frozen, points={e.id: 1 for e in blanks})))
    for student, record in records.items():
        collector.add(record, [student])
    middle = time.process_time()
    entries = collector.finish(records.get).entries
    end = time.process_time()
    return (
        f"{size} students: {middle - start:.1f} s to read, {end - middle:.1f} s to compare, "
        f"{1000 * (end - start) / size:.0f} ms each. Listed by chance: {len(entries)}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 1000])
    parser.add_argument("--units", default="01-03")
    options = parser.parse_args()
    for size in options.sizes:
        print(measure(Sources.find(), options.units, size), flush=True)


if __name__ == "__main__":
    main()
