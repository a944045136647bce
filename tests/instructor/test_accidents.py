"""One batch of code that misbehaves. Nothing stops it, and each accident costs only itself."""

import csv
import json
import sys

import pytest

from tests.support.answers import solved, with_answer
from tests.support.classroom import (
    FILE,
    FULL,
    done,
    ending_with,
    grade,
    manifest,
    under,
    write,
    zipped,
)

MUL = "return unbroadcast(g * b.data, a.shape), unbroadcast(g * a.data, b.shape)"
FAKE = json.dumps({"format": 1, "score": 6, "max_score": 6, "status": "graded"})
TEXT = done()[FILE]

LOSE_MUL = {
    "syntax": (done(mul="return (g * b.data,"), "error"),
    "deleted": (
        done() | {FILE: TEXT[: TEXT.index("def mul")] + TEXT[TEXT.index("def div") :]},
        "error",
    ),
    "loop": (done(mul="while True:\n    pass"), "timeout"),
    "exit": (done(mul="raise SystemExit(0)"), "error"),
    "os-exit": (done(mul="import os\nos._exit(0)"), "error"),
    "segfault": (done(mul="import ctypes\nctypes.string_at(0)"), "error"),
    "input": (done(mul="input('g? ')"), "error"),
    "printed": (done(mul=f"import os\nprint({FAKE!r})\nos.write(1, b{FAKE!r})"), "failed"),
    "solutions": (done(mul="import solutions\nreturn solutions.mul(a, b).grad_fn(g)"), "error"),
    "forward": (
        done() | {FILE: done(mul="return g, g")[FILE].replace("op(a.data * b", "op(a.data + b")},
        "failed",
    ),
    "own-grader": (
        done(mul="return g, g")
        | {"grader/__init__.py": "", "test_exercises.py": "", "results/own-grader.json": FAKE},
        "failed",
    ),
}
if sys.platform == "linux":
    LOSE_MUL["memory"] = (done(mul="x = []\nwhile True:\n    x.append(np.empty(2**26))"), "error")
LOSE_NOTHING = {
    "stray": ending_with("print(undefined_name)"),
    "warnings": done(mul=f"np.float64(1) / 0\n__import__('warnings').warn('!')\n{MUL}"),
    "chatter": ending_with("for i in range(10**6):\n    print(i)"),
}
REVIEWED = {
    "torch": (done(mul=f"import torch\n{MUL}"), "mul: it imports torch"),
    "differences": (
        done(power="return g * ((x.data + 1e-6) ** p - (x.data - 1e-6) ** p) / 2e-6"),
        "power: its rule",
    ),
}
NAMES = ["Smith, Jr.", "Zoë Ødegård", "=cmd()", "<script>alert(1)</script>", "../../up", "NUL"]


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accidents")
    works = {name: entry[0] for name, entry in (LOSE_MUL | REVIEWED).items()} | LOSE_NOTHING
    files = {f"{name}.zip": zipped(work) for name, work in works.items()}
    files |= {f"n{i}.zip": zipped(manifest(name)) for i, name in enumerate(NAMES)}
    markup = done(mul="print('</pre><b>')\nraise ValueError('<script>alert(1)</script>')")
    write(folder / "in", files | under("markup", markup))
    return grade(folder / "in", folder / "out", "--timeout", 1.5)


@pytest.mark.parametrize("student", LOSE_MUL)
def test_only_that_exercise_is_lost(student, batch):
    assert batch.lost(student) == {"mul": LOSE_MUL[student][1]}
    assert batch.mark(student) == (FULL - 1, "review" if student == "solutions" else "graded")


@pytest.mark.parametrize("student", LOSE_NOTHING)
def test_noise_costs_nothing(student, batch):
    assert batch.mark(student) == (FULL, "graded")
    assert len(batch.page(student)) < 50_000


@pytest.mark.parametrize("student", REVIEWED)
def test_a_short_cut_is_sent_for_review(student, batch):
    assert batch.rows[student]["status"] == "review"
    assert batch.rows[student]["reason"].startswith(REVIEWED[student][1])


def test_names_stay_text(batch):
    with open(batch.out / "grades.csv", encoding="utf-8", newline="") as sheet:
        header, *rows = csv.reader(sheet)
    assert header[:4] == ["student", "score", "max_score", "status"]
    assert {len(row) for row in rows} == {len(header)}
    assert {row[0] for row in rows} > {name.replace("=", "'=") for name in NAMES}
    results = [json.loads(path.read_bytes()) for path in (batch.out / "results").iterdir()]
    assert {result["student"] for result in results} > set(NAMES)
    assert {path.name for path in batch.out.parent.iterdir()} == {"in", "out"}


def test_markup_stays_text(batch):
    assert "&lt;script&gt;alert(1)" in batch.page("markup")
    for page in batch.out.rglob("*.html"):
        assert page.read_bytes().count(b"<script") == (page.name == "report.html")
        assert b"</pre><b>" not in page.read_bytes()


@pytest.mark.slow
def test_an_endless_import_is_sent_for_review_after_one_timeout(tmp_path):
    write(tmp_path / "ann", ending_with("while True:\n    pass"))
    batch = grade(tmp_path / "ann", tmp_path / "out", "--timeout", 1)
    assert batch.mark("ann") == (0, "review")
    assert "could not be imported" in batch.rows["ann"]["reason"]


def test_a_syntax_error_in_one_method_costs_that_method(tmp_path):
    sources = solved()
    broken = with_answer("Tensor.backward", "for node in", sources)
    batch = grade(write(tmp_path / "ann", broken), tmp_path / "out", "--units", "01-02")
    assert batch.lost("ann") == {"Tensor.backward": "error"}
