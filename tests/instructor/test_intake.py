"""What students hand in, as far as it can be judged without running it."""

import gzip
import html
import io
import json
import os
import stat
import zipfile
from textwrap import indent

import pytest

from grader.course import all_exercises, find_unit
from grader.course.assignment import Assignment
from grader.instructor.intake import discover, read_submission
from grader.source.answers import find_definition, with_definitions
from grader.source.statements import last_named
from tests.support.answers import NOTEBOOKS, STOCK, skeleton, solved
from tests.support.classroom import (
    FILE,
    UNIT,
    done,
    manifest,
    notebook,
    tarred,
    under,
    write,
    zipped,
)
from tests.support.mul import MUL, STUB

PS1 = Assignment(STOCK, "ps1", points={exercise.id: 1 for exercise in UNIT.exercises})
WORK, WRONG = {FILE: done()[FILE]}, {FILE: done(mul="return g, g")[FILE]}
STUBS = {FILE: skeleton()[FILE]}
TEXT = WORK[FILE]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def edited(change):
    book = notebook()
    change(book)
    return book


def cell_of(book, start="%%exercise mul"):
    return next(cell for cell in book["cells"] if "".join(cell["source"]).startswith(start))


def comment_above(book):
    cell_of(book)["source"] = "# my answer\n" + cell_of(book)["source"]


def duplicate(book):
    book["cells"].insert(0, cell_of(notebook(done(mul="return g, g"))))


def strip(book):
    book["metadata"] = {"kernelspec": {"name": "conda-env-ml"}}
    book["cells"] = [
        {"cell_type": cell["cell_type"], "source": cell["source"]}
        for cell in book["cells"]
        if not "".join(cell["source"]).startswith("score(")
    ]


def retyped(kind, form):
    """The notebook with `mul` answered in a new cell, and its own left as it was handed out."""
    book = notebook(done() | {FILE: with_definitions(WORK, {MUL: STUB})[FILE]})
    book["cells"].append({"cell_type": kind, "source": form % find_definition(TEXT, "mul")})
    return book


def linking(target):
    buffer = io.BytesIO(zipped(WORK))
    with zipfile.ZipFile(buffer, "a") as archive:
        link = zipfile.ZipInfo("autograd/engine.py")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(link, target)
    return buffer.getvalue()


def at(time):
    return {"timestamp.txt": f"2026-10-{time}:00:00.000000 UTC"}


ALIKE = {
    "a submit zip": {"ann.zip": zipped(done() | manifest("ann", "ps1"))},
    "a folder": under("ann", WORK),
    "a git checkout": under(
        "ann", WORK | {".git/HEAD": "", "env/pyvenv.cfg": ""} | under("env/lib", WRONG)
    ),
    "a checkout of the course": under("ann", STUBS | under("workspace", WORK)),
    "a tar": {"ann.tar": tarred(WORK, "")},
    "a tar.xz": {"cy.tar.xz": tarred(under("ps1", WORK), "xz")},
    "a tar.bz2 in a zip": {"ann.zip": zipped({"a.tbz": tarred(WORK, "bz2")})},
    "a tar that is called a zip": {"ann.zip": tarred(WORK)},
    "a zip with no extension": {"ann": zipped(WORK)},
    "a zip that is called a PDF": {"lee_1_2_a.pdf": zipped(WORK)},
    "a compressed notebook": {"ann.ipynb.gz": gzip.compress(json.dumps(notebook()).encode())},
    "a notebook with no extension": {"ann/Untitled": notebook()},
    "a notebook that is called a zip": {"ann.zip": notebook()},
    "Notepad's suffix": {"ann/arithmetic.py.txt": TEXT},
    "another case of the name": under("submitted/ann/PS1", WORK),
    "a zip in a zip": {"ann.zip": zipped({"inner.ZIP": zipped(WORK)})},
    "extra nesting": {"ann.zip": zipped(under("Users/ann/autograd/ps1", WORK))},
    "__MACOSX": {"ann.zip": zipped(WORK | under("__MACOSX", WRONG) | {"._a.ipynb": b"\0"})},
    "backslashes": {"ann.zip": zipped({FILE.replace("/", "\\"): TEXT})},
    "a flattened package": {"ann/autograd/arithmetic.py": TEXT},
    "only notebooks": {"ann/01_arithmetic.ipynb": notebook()},
    "only loose files": {"ann/arithmetic.py": TEXT},
    "a renamed file": {"leeann_1_2_arithmetic-1.py": TEXT},
    "a file of answers": {"ann/answers.py": TEXT[TEXT.index("def unbroadcast") :]},
    "a renamed notebook": {"ann/ps1 (1).ipynb": notebook()},
    "Canvas's suffix": {"leeann_1_2_01_arithmetic-1.ipynb": notebook()},
    "a comment above the magic": {"ann/a.ipynb": edited(comment_above)},
    "a duplicated cell": {"ann/a.ipynb": edited(duplicate)},
    "no metadata, tests or kernel": {"ann/a.ipynb": edited(strip)},
    "an autosave": {"ann/a.ipynb": notebook(), "ann/.ipynb_checkpoints/z.ipynb": "{"},
    "CRLF and a BOM": {f"ann/{FILE}": ("\ufeff" + TEXT.replace("\n", "\r\n")).encode()},
    "a Latin-1 comment": {f"ann/{FILE}": (TEXT + "# déjà vu\n").encode("latin-1")},
    "tabs": {f"ann/{FILE}": TEXT.replace("\n        ", "\n\t\t").replace("\n    ", "\n\t")},
    "a manifest's own points": under("ann", WORK | {"gradkit.json": {"points": {"mul": 99}}}),
    "other assignments beside it": under("submitted/ann/ps1", WORK)
    | under("submitted/ann/ps2", WRONG),
}
COPY = "autograd/ops/arithmetic (1).py"
NO_MUL = with_definitions(WORK, {MUL: STUB})
ANSWER = find_definition(TEXT, "mul")
NOTED = {
    "a second copy beside the stub": (under("ann", STUBS | {COPY: TEXT}), "counted in place of"),
    "a second copy and no first": (
        under("ann", {"autograd/engine.py": skeleton()["autograd/engine.py"], COPY: TEXT}),
        "counted in place of",
    ),
    "one answer in a second copy": (
        under("ann", NO_MUL | {COPY: TEXT}),
        "mul: its answer was found",
    ),
    "an answer in the wrong file": (
        under("ann", NO_MUL | {"autograd/mine.py": ANSWER}),
        "found in autograd/mine.py",
    ),
    "an answer above its stub": (
        {f"ann/{FILE}": NO_MUL[FILE].replace(STUB, f"{ANSWER}\n\n\n{STUB}")},
        f"found in {FILE}",
    ),
    "a Markdown cell": (
        {"ann.ipynb": retyped("markdown", "Mine:\n```python\n%s\n```")},
        "a Markdown cell",
    ),
    "a raw cell": ({"ann.ipynb": retyped("raw", "%%%%exercise mul\n%s")}, "a raw cell"),
    "no magic": ({"ann.ipynb": retyped("code", "%s\n\nprint(1)")}, "a code cell of ann.ipynb"),
    "a misspelt magic": ({"ann.ipynb": retyped("code", "%%%%exercize mul\n%s")}, "a code cell"),
    "a text file": (under("ann", NO_MUL | {"notes.txt": f"Sorry!\n\n{ANSWER}"}), "ann/notes.txt"),
    "a text entry": (
        {"lee_1_2_a.zip": zipped(NO_MUL), "lee_1_text.html": f"<pre>{html.escape(ANSWER)}</pre>"},
        "lee_1_text.html",
    ),
    "a file that cannot be read": (under("ann", WORK | {"a/b.pdf": "%PDF"}), "ann/a/b.pdf."),
    "files and cells disagree": (
        under("ann", WORK | {"a.ipynb": notebook(done(mul="return g, g"))}),
        "The file counted",
    ),
    "cells fill stubs": (under("ann", STUBS | {"a.ipynb": notebook()}), "the notebook's counted"),
    "twice on Canvas": (
        {"lee_1_99_b.zip": zipped(WRONG), "lee_LATE_1_100_a.zip": zipped(WORK)},
        "the later, lee_LATE_1_100_a.zip, counts",
    ),
    "a notebook twice": (
        {"lee_1_99_a.ipynb": notebook(done(mul="return g")), "lee_1_100_a-1.ipynb": notebook()},
        "Handed in twice",
    ),
    "twice in the exchange": (
        under("ann+ps1+2026-10-02 09:00:00.0 UTC", WORK | at("01 01"))
        | under("ann+ps1+2026-10-01 23:00:00.0 UTC", WRONG | at("09 09")),
        "Handed in twice",
    ),
    "a corrupt zip, then a good one": (
        {"lee_1_1_a.zip": b"PK", "lee_1_2_a-1.zip": zipped(WORK)},
        "corrupt",
    ),
    "an old zip in the workspace": (under("ann", WORK | {"a.zip": zipped(WRONG)}), "second copy"),
}
REVIEWED = {
    "truncated JSON": ({"ann.ipynb": json.dumps(notebook())[:900]}, "not a whole notebook"),
    "a truncated manifest": (under("ann", WORK | {"submission.json": '{"st'}), "not valid JSON"),
    "an empty file": ({"ann.zip": b""}, "0 bytes"),
    "an empty zip": ({"ann.zip": zipped({})}, "holds no files"),
    "a corrupt zip": ({"ann.zip": zipped(WORK)[:500]}, "corrupt"),
    "a corrupt member": (
        {"ann.zip": zipped(WORK)[:200] + b"x" * 9 + zipped(WORK)[209:]},
        "corrupt",
    ),
    "a tar that is cut short": ({"ann.tar": tarred(WORK | {"b": "x"}, "")[:512]}, "corrupt"),
    "a tar.gz that is cut short": ({"ann.tar.gz": tarred(WORK)[:400]}, "corrupt"),
    "a tar that leaves": ({"ann.tgz": tarred(WORK | {"../x.py": ""})}, "leads outside"),
    "a link on Canvas": ({"ngcy_13_link.html": "<a href='https://example.org'>"}, "link.html"),
    "a PDF": ({"lee_1_2_report.pdf": "%PDF"}, "only: lee_1_2_report.pdf"),
    "the wrong assignment": ({"ann.zip": zipped(WORK | manifest("ann", "ps2"))}, "'ps2'"),
    "another unit's answers": (
        {"ann.ipynb": notebook(solved(), find_unit("03"))},
        "has answers to exp, log",
    ),
    "another course's notebook": ({"ann.ipynb": {"cells": []}}, "wrong assignment"),
    "twice, with no record": (
        {"a.zip": zipped(WORK | manifest("ann")), "b.zip": zipped(WRONG | manifest("ann"))},
        "nothing records which is the later",
    ),
    "a notebook after a zip": (
        {"lee_1_99_a.zip": zipped(WRONG), "lee_1_100_a.ipynb": notebook()},
        "came later and differs",
    ),
    "a path that leaves": ({"ann.zip": zipped(WORK | {"../../x.py": ""})}, "leads outside"),
    "an absolute path": ({"ann.zip": zipped(under("a", WORK) | {"/x.py": ""})}, "leads outside"),
    "a hidden way out": ({"ann.zip": zipped(WORK | {".a/../../x.py": ""})}, "leads outside"),
    "a link that leaves": ({"ann.zip": linking("../../solutions/engine.py")}, "leads outside"),
}


def read(folder, files=None):
    (handin,) = discover([write(folder, files or {})], PS1)
    return read_submission(handin, PS1)


def meaning(sources):
    """Unit 01's rules, without their docstrings, which tabs change."""
    definitions = [last_named(sources[FILE], exercise.id) for exercise in UNIT.exercises]
    return [" ".join(d.code.split('"""')[-1].split()) for d in definitions]


@pytest.mark.parametrize("files", ALIKE.values(), ids=ALIKE)
def test_every_form_gives_the_same_work(files, tmp_path):
    submission = read(tmp_path, files)
    assert submission.review == []
    assert meaning(submission.work.sources) == meaning(WORK)


@pytest.mark.parametrize(("files", "note"), NOTED.values(), ids=NOTED)
def test_the_right_copy_counts_and_it_is_noted(files, note, tmp_path):
    submission = read(tmp_path, files)
    assert submission.review == []
    assert meaning(submission.work.sources) == meaning(WORK)
    assert note in " ".join(submission.notes)


@pytest.mark.parametrize(("files", "cause"), REVIEWED.values(), ids=REVIEWED)
def test_what_cannot_be_trusted_is_sent_for_review(files, cause, tmp_path):
    assert cause in " ".join(read(tmp_path, files).review)


DOUBTED = {
    "a PDF": (NO_MUL | {"rest.pdf": "%PDF"}, "cannot read rest.pdf"),
    "a screenshot": (NO_MUL | {"mul.png": b"\x89PNG"}, "cannot read mul.png"),
    "another name": (NO_MUL | {"a.py": ANSWER.replace("mul", "my_Mul2")}, "was not counted"),
    "a rule alone": (NO_MUL | {"a.py": "def backward(g):\n    return g, g"}, "without its op"),
    "a 7z without its name": (NO_MUL | {"rest": b"7z\xbc\xaf"}, "cannot read rest"),
    "a folder of solutions": (NO_MUL | {"solutions/arithmetic.py": TEXT}, "was not counted"),
    "another assignment's workspace": (
        NO_MUL | under("old", WORK | manifest("ann", "ps0")),
        "was not counted",
    ),
    "an answer that does not compile": (NO_MUL | {"a.txt": ANSWER + "("}, "was not counted"),
    "a rule without its op": (
        {
            "a.ipynb": notebook(NO_MUL)
            | {"cells": [{"cell_type": "code", "source": "%%exercise mul\nreturn g"}]}
        },
        "no definition of mul",
    ),
    "a wrong answer, and another file": (WRONG | {COPY: TEXT}, "has another answer"),
    "an answer after the stub's line": (
        {FILE: NO_MUL[FILE].replace('backward")\n', 'backward")\n        return g, g\n')},
        "comes after",
    ),
}


@pytest.mark.parametrize(("files", "cause"), DOUBTED.values(), ids=DOUBTED)
def test_an_answer_that_may_lie_elsewhere_is_doubted(files, cause, tmp_path):
    doubts = read(tmp_path, under("ann", files)).doubts
    assert cause in doubts["mul"] and list(doubts) == ["mul"]


def test_a_method_is_known_by_its_docstring_or_its_class(tmp_path):
    step = find_definition(solved()["autograd/optim/adam.py"], "Adam.step")
    bare = "def step(self):\n    self.done = True"
    cells = [step, f"class SGD(Optimizer):\n{indent(bare, '    ')}"]
    book = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    (handin,) = discover([write(tmp_path, {"ann.ipynb": book})], Assignment(STOCK))
    notes = read_submission(handin, Assignment(STOCK)).notes
    assert sorted(note.partition(":")[0] for note in notes) == ["Adam.step", "SGD.step"]


def test_nothing_that_was_handed_out_is_taken_for_an_answer(tmp_path):
    """Not even where the lessons' cells have been touched."""
    books = {path.name: json.loads(path.read_bytes()) for path in NOTEBOOKS.glob("*.ipynb")}
    for cell in (cell for book in books.values() for cell in book["cells"]):
        cell["source"] = "".join(cell["source"]) + "\n# seen"
    (handin,) = discover([write(tmp_path, under("ann", skeleton() | books))], Assignment(STOCK))
    submission = read_submission(handin, Assignment(STOCK))
    assert (submission.notes, submission.doubts) == (["No exercise was answered."], {})


@pytest.mark.parametrize("name", [None, "checkpoint.npz", "best.npz"])
def test_the_shipped_images_are_never_taken_for_the_checkpoint(name, tmp_path):
    files = WORK | ({name: b"weights"} if name else {}) | {"z/data/fashion.npz": b"images"}
    (handin,) = discover([write(tmp_path, under("ann", files))], PS1)
    submission = read_submission(handin, Assignment(STOCK, "ps1", points={"train_robust": 5}))
    assert submission.work.checkpoint == (b"weights" if name else None)


@pytest.mark.parametrize("count", [1, 10_001])
def test_too_much_is_refused_unread(count, tmp_path, monkeypatch):
    buffer = io.BytesIO(zipped(WORK))
    with zipfile.ZipFile(buffer, "a") as archive:
        for number in range(count):
            archive.writestr(f"data/{number}.py", "")
        archive.filelist[-1].file_size = 201 * 10**6 if count == 1 else 0
    monkeypatch.delattr(zipfile.ZipFile, "open")
    submission = read(tmp_path, {"ann.zip": buffer.getvalue()})
    assert ("200 MB" if count == 1 else "10,000 files") in submission.review[0]
    assert submission.work.sources == {}


@posix_only
def test_links_and_pipes_in_folders(tmp_path):
    folder = write(tmp_path, under("in/ann", WORK) | under("in/bo", STUBS) | under("in/cy", WORK))
    (folder / "in/ann/loop").symlink_to(".")
    (folder / "in/bo/autograd/copy.py").symlink_to(f"../../ann/{FILE}")
    os.mkfifo(folder / "in/cy/autograd/pipe.py")
    (folder / "in/di").symlink_to(write(tmp_path / "elsewhere", WORK))
    found = {h.student: read_submission(h, PS1).review for h in discover([folder / "in"], PS1)}
    assert found["ann"] == []
    assert "leads outside" in found["bo"][0]
    assert "not an ordinary file" in found["cy"][0]
    assert "leads outside" in found["di"][0]


def test_every_file_of_a_renamed_package_finds_its_place(tmp_path):
    files = {name.replace("autograd/", "ann/mine/"): text for name, text in solved().items()}
    sources = read(tmp_path, files).work.sources
    assert [e.file for e in all_exercises() if sources[e.file] != solved()[e.file]] == []


def test_the_checkpoint_comes_along_under_any_name_that_an_lms_gives_it(tmp_path):
    files = {"lee_1_2_a.zip": zipped(solved()), "lee_1_3_checkpoint-1.npz": b"weights"}
    (handin,) = discover([write(tmp_path, files)], Assignment(STOCK))
    assert read_submission(handin, Assignment(STOCK)).work.checkpoint == b"weights"


def test_a_helper_in_another_cell_comes_along(tmp_path):
    book = notebook(done(mul="return both(g, a, b)"))
    book["cells"].append({"cell_type": "code", "source": "def both(g, a, b):\n    return g, g"})
    sources = read(tmp_path, {"ann.ipynb": book}).work.sources
    assert find_definition(sources[FILE], "both")


def test_someone_who_only_did_other_assignments_is_absent(tmp_path):
    assert read(tmp_path, under("submitted/ann/ps0", WORK | at("01 01"))).absent


def test_only_the_exchange_says_when(tmp_path):
    assert read(tmp_path / "a", under("submitted/ann/ps1", WORK | at("02 09"))).time.day == 2
    assert read(tmp_path / "b", {"lee_1_2_a.zip": zipped(WORK | at("02 09"))}).time is None
