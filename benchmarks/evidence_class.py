"""Whom the report lists, in a model-written class with planted copiers. It is really graded.

    python -m benchmarks.evidence_class FOLDER

It needs the `instructor` extra.
"""

import json
import random
import runpy
import subprocess
import sys
import tomllib
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

from grader.course import Swap
from grader.files import read_text, write_atomic
from grader.instructor.building.sources import Sources
from grader.instructor.building.wrong_answers import Template, listing_of
from grader.instructor.sample import Blank
from grader.instructor.styles import Style, renamed
from grader.source.answers import with_definitions

UNITS, SIZE, SEED = "01-08,11,12", 60, 2027
HERE = Path(__file__).parent
BANK = tomllib.loads(read_text(HERE / "evidence_class.toml"))


@dataclass
class Student:
    answers: dict[str, str]
    reply: str = ""
    earlier: dict[str, str] = field(default_factory=dict)


class Class:
    def __init__(self, sources: Sources) -> None:
        self.sources, self.rng = sources, random.Random(SEED)
        self.exercises = {e.id: e for e in sources.frozen.select([UNITS])}
        self.blanks = {name: Blank(sources, e) for name, e in self.exercises.items()}
        self.known = {name: self._known(name) for name in self.exercises}
        self.slips: dict[str, list[str]] = defaultdict(list)
        self.unusual: dict[str, list[str]] = defaultdict(list)
        for name, code, _ in json.loads(read_text(HERE / "fresh_mistakes.json")):
            self.slips[name].append(code)
        for path in sorted((sources.root / "tests" / "answers").glob("u*.py")):
            for right in runpy.run_path(str(path))["ANSWERS"]:
                if right.exercise in self.exercises:
                    self.unusual[right.exercise] += self._written_out(right.exercise, right.code)
        self.longest = max(self.unusual["topological_order"], key=len)
        self.unusual["topological_order"].remove(self.longest)
        self.students = [self._independent() for _ in range(SIZE)]
        for student, reply in zip(self.students[::-1], BANK["replies"], strict=False):
            student.reply = reply

    def _written_out(self, name: str, code: object) -> list[str]:
        if not isinstance(code, str | Swap):
            return []
        text = Template(self.sources, self.exercises[name]).file_with(code)
        return list(filter(None, [self.blanks[name].answer_in(text)]))

    def _known(self, name: str) -> list[str]:
        listing = listing_of(self.sources, self.sources.syllabus.name_of(self.exercises[name].unit))
        wrongs = listing.mistakes.get(name, []) if listing else []
        return [code for wrong in wrongs for code in self._written_out(name, wrong.answers[0])]

    def _independent(self) -> Student:
        """An unusual answer goes to one student. Idioms, mistakes and comments go to any number."""
        rng, answers = self.rng, {}
        style, care, talks = Style(rng), rng.betavariate(9, 1), rng.random()
        style.talkative = 0
        for name, blank in self.blanks.items():
            code = rng.choice([blank.right, *BANK["idioms"].get(name, [])])
            if self.unusual[name] and rng.random() < 0.05:
                code = self.unusual[name].pop()
            elif rng.random() > care and name not in ("unbroadcast", "topological_order"):
                code = rng.choice(self.known[name] + self.slips[name] or [code])
            answers[name] = style.write(code, blank.around)
            if name in BANK["comments"] and rng.random() < talks:
                answers[name] = f"# {rng.choice(BANK['comments'][name])}\n{answers[name]}"
        return Student(answers)

    def plant(self) -> dict[str, tuple[int, ...]]:
        """For each disguise, the source and the copiers."""
        planted, free = {}, list(range(SIZE))

        def take(what: str, count: int = 2) -> list[Student]:
            planted[what] = tuple(free.pop(0) for _ in range(count))
            return [self.students[i] for i in planted[what]]

        def copy(a: Student, b: Student, units: str, rework: bool = False) -> None:
            style = Style(self.rng, quirks=0.3)
            for name in (e.id for e in self.sources.frozen.select([units])):
                around = self.blanks[name].around
                code = renamed(a.answers[name], around, "{}_v")
                style.temporary = "step{}"
                b.answers[name] = style.write(code, around) if rework else code

        def remark(student: Student, name: str, number: int) -> str:
            student.answers[name] = f"# {BANK['remarks'][number]}\n{student.answers[name]}"
            return student.answers[name]

        a, b = take("everything, word for word")
        b.answers = dict(a.answers)
        a, b = take("everything, renamed and without comments")
        copy(a, b, UNITS)
        a, b = take("everything, renamed and with statements reworked")
        copy(a, b, UNITS, rework=True)
        for units in ("01-03", "08", "11,12"):
            a, b = take(f"units {units}, renamed")
            copy(a, b, units)
        a, b = take("one long and unusual answer, renamed")
        a.answers["topological_order"] = self.longest
        copy(a, b, "topological_order")
        a, b = take("one short answer with its comment")
        b.answers["softmax"] = remark(a, "softmax", 0)
        a, *ring = take("a ring of four: one answer with its comment", 4)
        for b, code in zip(ring, [remark(a, "matmul", 1)] * 3, strict=True):
            b.answers["matmul"] = code
        a, *ring = take("a ring of three: unit 08, renamed", 3)
        for b in ring:
            copy(a, b, "08")
        a, b = take("two wrong results, written differently")
        a.answers |= {"tanh": "return g * (1 - y * y) * (1 - y)", "sqrt": "return g / (y + x.data)"}
        b.answers["tanh"] = "rest = 1 - y\nreturn rest**2 * (1 + y) * g"
        b.answers["sqrt"] = "below = y * (1 + y)\nreturn g / below"
        a, b = take("a written reply, lightly edited")
        a.reply, b.reply = BANK["original_reply"], BANK["edited_reply"]
        a, b = take("a comment that is only in the copier's history")
        b.earlier["conv2d"] = remark(a, "conv2d", 2)
        return planted

    def write(self, course: Path) -> None:
        stubs, lesson = self.sources.skeleton_sources(), "01_arithmetic.ipynb"
        for i, student in enumerate(self.students):
            own = {self.exercises[n]: self.blanks[n].filled(c) for n, c in student.answers.items()}
            files = with_definitions({e.file: stubs[e.file] for e in own}, own)
            files["autograd/__init__.py"] = stubs["autograd/__init__.py"]
            notebook = json.loads(read_text(course / "release" / "ps1" / lesson))
            for cell in notebook["cells"]:
                if cell["id"] == "question-bias-gradient":
                    cell["source"] = student.reply
            history = {
                name: [{"time": "", "origin": "", "code": self.blanks[name].filled(code)}]
                for name, code in student.earlier.items()
            }
            manifest = {"format": 1, "student": f"s{i:02}", "assignment": "ps1", "history": history}
            files |= {lesson: json.dumps(notebook), "submission.json": json.dumps(manifest)}
            for name, text in files.items():
                write_atomic(course / "handed-in" / f"s{i:02}" / name, text)


def gradkit(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "grader", *map(str, arguments)], check=True)


def main(folder: str) -> None:
    course, generated = Path(folder), Class(Sources.find())
    planted = generated.plant()
    terms = "--units", UNITS, "--history", "--question-points", 1
    if not (course / "release").exists():
        gradkit("release", "ps1", "--course", course, *terms)
    generated.write(course)
    where = "--course", course, "--assignment", "ps1", "--out", course / "graded"
    gradkit("grade", course / "handed-in", *where, "--jobs", 1)
    entries = json.loads(read_text(course / "graded" / "evidence.json"))["entries"]
    listed = [{int(party[0][1:]) for party in entry["parties"]} for entry in entries]
    for what, members in planted.items():
        ranks = [rank for rank, found in enumerate(listed, 1) if found >= set(members)]
        print(f"{what}: {f'entry {ranks[0]}' if ranks else 'not listed'}")
    copying = {pair for members in planted.values() for pair in combinations(members, 2)}
    others = {pair for found in listed for pair in combinations(sorted(found), 2)} - copying
    print(f"Independent pairs listed: {len(others)} of {SIZE * (SIZE - 1) // 2 - len(copying)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
