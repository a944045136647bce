"""What ten times the pasted text costs, and a huge notebook: `python -m benchmarks.pastes`."""

import json
import sys
import time
import tracemalloc
from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO
from itertools import count

from grader.course import find_exercise
from grader.running.loader import StudentImporter
from grader.source.answers import find_definition
from grader.source.cells import fill_stubs, read_notebook

# Linear cost gives 10, and quadratic cost 100.
TARGET = 20
LINES = 5_000

PASTES: dict[str, Callable[[int], str]] = {
    "log": lambda i: f"epoch {i}: loss 0.{i} (took {i} ms)\n",
    "log that runs": lambda i: f"loss = 0.{i}\n",
    "log that raises": lambda i: f"INFO: step[{i}].loss\nloss_{i}\n" * (i % 2),
    "log that prints": lambda i: f"print({i})\n",
    "traceback": lambda i: f'Traceback:\n  File "a.py", line {i}\n    f({i})\n' * (i % 3 == 0),
    "array": lambda i: f"[[{i}. 2.]\n [3. 4.]]\n" * (i % 2),
    "prose": lambda i: f"I don't know why case {i} fails, if at all.\n",
    "definitions": lambda i: f"def f{i}(x):\n    return f{i + 2}(x)\n" * (i % 2),
    "comments": lambda i: f"# {i}\n",
    "blank lines": lambda i: "\n",
    "one long line": lambda i: f"x{i} = {i}; ",
    "open brackets": lambda i: f"f({i}, [\n",
    "open quotes": lambda i: f"x = {i} '''\n" if i % 2 else f'y = "{i}\n',
}

MUL = find_exercise("mul")
GIVEN = MUL.skeleton.text(MUL.file)
ANSWER = (find_definition(GIVEN, "mul") or "").replace("raise NotImplementedError", "return str")
_serial = count()


def in_a_cell(paste: str) -> None:
    cell = {"cell_type": "code", "source": f"%%exercise mul\n{paste}\n{ANSWER}"}
    filled, _ = fill_stubs({MUL.file: GIVEN}, [{"cells": [cell]}], [MUL])
    assert find_definition(filled[MUL.file], "mul") == ANSWER


def in_a_file(paste: str) -> None:
    text = GIVEN.replace("def mul(", f"{paste}\n\ndef mul(")
    assert find_definition(text, "mul") == find_definition(GIVEN, "mul")
    importer = StudentImporter(MUL.skeleton)
    sys.meta_path.insert(0, importer)
    with redirect_stdout(StringIO()):
        importer.load({MUL.file: text})
    sys.meta_path.remove(importer)


def seconds(read: Callable[[str], None], line: Callable[[int], str], lines: int) -> float:
    """Processor time, for a text that no cache has seen."""
    paste = f"# {next(_serial)}\n" + "".join(map(line, range(lines))) + "\n"
    start = time.process_time()
    read(paste)
    return time.process_time() - start


def measure(name: str, read: Callable[[str], None]) -> float:
    short, long = (seconds(read, PASTES[name], lines) for lines in (LINES, 10 * LINES))
    place = read.__name__.replace("_", " ")
    print(f"{name} {place}: {short:.2f} s, then {long:.2f} s, or {long / short:.0f} times")
    return long / short


def measure_notebook() -> float:
    output = {"output_type": "stream", "name": "stdout", "text": ["TEXT"]}
    cell = {"cell_type": "code", "source": "train()", "outputs": [output]}
    raw = (
        json.dumps({"cells": [cell]}).encode().replace(b'"TEXT"', b'"12\\n",' * 20_000_000 + b'""')
    )
    tracemalloc.start()
    start = time.process_time()
    read_notebook(raw, "huge.ipynb")
    taken, (_, peak) = time.process_time() - start, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"a notebook of {len(raw) / 1e6:.0f} MB: {taken:.1f} s, {peak / 1e6:.2f} MB beside it")
    return peak / len(raw)


def main() -> int:
    in_a_file("")
    print(f"{LINES:,} and {10 * LINES:,} lines (target: at most {TARGET} times)")
    ratios = [measure(name, read) for name in PASTES for read in (in_a_file, in_a_cell)]
    return int(measure_notebook() > 1 or max(ratios) > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
