"""What students hand in, as far as it can be judged without running it."""

import io
import json
import os
import stat
import zipfile

import pytest

from grader.course import all_exercises, find_unit
from grader.course.assignment import Assignment
from grader.instructor.intake import discover, read_submission
from grader.source.answers import find_definition
from grader.source.statements import last_named
from tests.support.answers import STOCK, skeleton, solved
from tests.support.classroom import FILE, UNIT, done, manifest, notebook, under, write, zipped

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
NOTED = {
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
