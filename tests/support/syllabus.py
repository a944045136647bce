"""A lecturer's folder, written from the docs, and the commands that run in it."""

import json
import shutil
from contextlib import chdir

from grader.cli import authoring, releasing, student  # noqa: F401 (these register the commands)
from tests.support.answers import ROOT
from tests.support.classroom import command, write

ORDER = ["00", "01", "02", "03", "strides", "04"]
OPS, UNIT, LESSON = "solutions/ops/mine.py", "units/strides/exercises.py", "units/strides/lesson.md"

SOLUTIONS = '''\
"""The lecturer's ops."""

import numpy as np

from ..engine import Tensor, as_tensor


def cube(x):
    """x³ for each element."""
    x = as_tensor(x)

    def backward(g):
        ### BEGIN SOLUTION
        return 3 * g * x.data**2
        ### END SOLUTION

    return Tensor.from_op(x.data**3, (x,), backward)


def strides_of(shape):
    """The steps, in elements, along each axis of a row-major array."""
    ### BEGIN SOLUTION
    return [int(np.prod(shape[i + 1 :])) for i in range(len(shape))]
    ### END SOLUTION
'''

EXERCISES = """\
from grader.course import Exercise, Gradient, Hints, Reference, Unit, Wrt, call

FILE = "autograd/ops/mine.py"
HINTS = Hints("A nudge on strides.", "The shapes.", "The derivation.")

CUBE = Exercise(
    "cube",
    FILE,
    hints=HINTS,
    probes=[
        Gradient("plain", lambda r: call(Wrt(r.positive(3, 4)))),
        # more probes
    ],
)
STRIDES_OF = Exercise(
    "strides_of",
    FILE,
    hints=HINTS,
    probes=[Reference("plain", lambda r: call((2, 3, 4)))],
)

UNIT = Unit("strides", "Strides", [CUBE, STRIDES_OF])
"""

NEGATIVE = 'Gradient("negative", lambda r: call(Wrt(-r.positive(3)))),'
CUBE = SOLUTIONS[SOLUTIONS.index("def cube") : SOLUTIONS.index("\n\n\ndef strides_of")]
# Right for positive x alone.
HALF_RIGHT_CUBE = CUBE.replace("x.data**2", "x.data * np.abs(x.data)")


def fence(code):
    return f"```python\n{code}\n```\n\n"


def lesson(*exercises, text="", title="Strides"):
    cells = ["%setup", *(f"%%exercise {name}" for name in exercises)]
    return f"# {title}\n\n{''.join(map(fence, cells))}{text}\n"


def outline(base=ROOT, units=ORDER, **settings):
    settings = {"format": 1, "base": str(base), "units": units} | settings
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())


def make_syllabus(folder, files=None, **settings):
    own = {OPS: SOLUTIONS, UNIT: EXERCISES, LESSON: lesson("cube", "strides_of")}
    return write(folder, {"syllabus.toml": outline(**settings)} | own | (files or {}))


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def inside(folder, *arguments):
    """What `gradkit` prints there. A `GradkitError` comes through."""
    with chdir(folder):
        return command(*arguments)


def copy_clone(folder):
    """What a lecturer's base needs, to be edited as `git pull` would."""
    for name in ("grader", "solutions", "units", "starter"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("syllabus.toml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder
