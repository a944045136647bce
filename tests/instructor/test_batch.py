"""A batch as a whole: its files, resuming, and where it can run."""

import json
import multiprocessing
import os
import subprocess
import sys
import time

import pytest

from grader.course.assignment import Assignment
from grader.course.sealed import Sealed
from grader.errors import GradkitError
from grader.instructor.batch import recording
from grader.instructor.batch.conditions import Conditions, choose_assignment
from grader.instructor.batch.run import Batch, Request
from grader.instructor.batch.settings import Settings
from grader.instructor.batch.submission_checker import SubmissionChecker
from grader.instructor.intake import read_submission
from grader.judging.results import Report
from grader.source.answers import find_definition
from tests.support.answers import STOCK, key_for
from tests.support.classroom import (
    FILE,
    FULL,
    UNIT,
    Graded,
    done,
    grade,
    notebook,
    seal,
    write,
    zipped,
)
from tests.support.cli import ENVIRONMENT, gradkit, python
from tests.support.oracle import optional

HALF_RIGHT = "return g * b.data, g * a.data"
PAIR = {"ann.zip": zipped(done()), "bo.zip": zipped(done(mul=HALF_RIGHT))}
SEED = 8675309424242


@pytest.fixture
def examined(monkeypatch):
    """The work that is really checked, as opposed to found among earlier results."""
    seen, check = [], SubmissionChecker.check
    monkeypatch.setattr(SubmissionChecker, "check", lambda *a: seen.append(a[1]) or check(*a))
    return seen


def published(out):
    files = [*out.glob("results/*.json"), *out.rglob("*.html"), out / "grades.csv"]
    return {path.relative_to(out): path.read_bytes() for path in files}


def a_class(folder, size):
    answers = [f"# {n}\n{HALF_RIGHT if n % 2 else 'return g, g'}" for n in range(size)]
    return write(folder, {f"s{n}.zip": zipped(done(mul=code)) for n, code in enumerate(answers)})


def start(*arguments, cwd):
    command = [sys.executable, "-m", *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, cwd=cwd, env=ENVIRONMENT, **quiet)


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_result_is_what_check_prints_and_more(tmp_path):
    write(tmp_path / "bo", done(mul=HALF_RIGHT) | {"gradkit.json": {"format": 1}})
    checked = json.loads(gradkit("check", "01", "--json", cwd=tmp_path / "bo").stdout)
    result = grade(tmp_path / "bo", tmp_path / "out").result("bo")
    for ours, theirs in zip(result.pop("exercises"), checked.pop("exercises"), strict=True):
        assert theirs.items() <= ours.items()
    assert checked.items() <= result.items()
    assert (result["student"], result["revision"], result["review"]) == ("bo", 0, [])


@pytest.mark.slow
def test_a_second_run_checks_only_what_is_missing_or_changed(tmp_path, examined):
    folder, out = write(tmp_path / "in", PAIR), tmp_path / "in" / "out"
    first = published(grade(folder, out).out)
    written = (out / "results/ann.json").stat().st_mtime_ns
    (out / "results/bo.json").unlink()
    assert published(grade(folder, out).out) == first
    assert len(examined) == 2

    write(folder, {"bo.zip": PAIR["ann.zip"]})
    assert "bo: total: 5.5/6 graded -> 6/6 graded" in grade(folder, out).printed
    assert (len(examined), (out / "results/ann.json").stat().st_mtime_ns) == (3, written)

    write(out, {"raw/ann.json": '{"format": 1, "stu'})
    assert grade(folder, out).mark("ann") == (FULL, "graded")
    assert grade(folder, out, "--units", "mul").mark("ann") == (1, "graded")
    assert len(examined) == 6


@pytest.mark.slow
def test_an_unchanged_submission_is_not_even_read_again(tmp_path, monkeypatch):
    read = []
    monkeypatch.setattr(
        recording, "read_submission", lambda *a: read.append(a[0].student) or read_submission(*a)
    )
    folder = write(tmp_path / "in", PAIR | {"cy/a.ipynb": notebook()})
    first = published(grade(folder, tmp_path / "out").out)
    assert published(grade(folder, tmp_path / "out").out) == first
    grade(write(folder, {"cy/notes.txt": "Hello"}), tmp_path / "out")
    assert read == ["ann", "bo", "cy", "cy"]


DAMAGE = {
    "emptied": lambda text: "",
    "one character changed": lambda text: text.replace('"score": 1', '"score": 0', 1),
    "another shape": lambda text: '{"format": 1, "exercises": [1], "checked": [], "people": 3}',
}


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_result_is_mended_or_named(damage, tmp_path):
    folder, out = write(tmp_path / "in", {"ann.zip": PAIR["ann.zip"]}), tmp_path / "out"
    first = published(grade(folder, out).out)
    for path in (out / "raw/ann.json", out / "results/ann.json", out / "people.json"):
        path.write_text(damage(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(GradkitError, match=r"ann\.json is damaged"):
        grade(write(tmp_path / "late", {"cy.zip": b""}), out)
    assert published(grade(folder, out).out) == first


def test_a_deleted_record_is_missed(tmp_path):
    out = grade(write(tmp_path / "in", {"ann.zip": b""}), tmp_path / "out").out
    (out / "raw/ann.json").unlink()
    assert "ann has no mark" in grade(write(tmp_path / "late", {"cy.zip": b""}), out).printed


@pytest.mark.parametrize("name", ["key.json", "gradkit.json", "provided.json", "gradkit.syllabus"])
def test_one_changed_character_in_a_key_is_named(name, tmp_path):
    seal(tmp_path, Assignment(STOCK, "ps1", 1, {"mul": 1}), key_for(UNIT.exercises, SEED))
    path = tmp_path / "keys/ps1" / name
    if name.endswith(".json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
        assert Sealed.read(tmp_path, "ps1").key.seed == SEED
    head, _, tail = path.read_bytes().rpartition(b"1")
    path.write_bytes(head + b"2" + tail)
    with pytest.raises(GradkitError, match=f"{name} is missing or damaged"):
        Sealed.read(tmp_path, "ps1")


def test_a_key_whose_checksums_are_gone_is_not_trusted(tmp_path):
    seal(tmp_path, Assignment(STOCK, "ps1", 1, {"mul": 1}), key_for(UNIT.exercises, SEED))
    (tmp_path / "keys/ps1/checksums.json").unlink()
    with pytest.raises(GradkitError, match=r"checksums\.json.*--amend"):
        Sealed.read(tmp_path, "ps1")


def test_a_file_that_may_be_a_missing_students_is_listed_and_holds_their_mark(tmp_path):
    write(tmp_path, {"in/ann.zip": b"", "in/di.zip": b"", "in/bo.jpg": b"\xff\xd8\xff"})
    write(tmp_path, {"in/roster.csv": "student\nann\nbo\ncy"})
    batch = grade(tmp_path / "in", tmp_path / "out", "--roster", tmp_path / "in/roster.csv")
    assert (batch.mark("bo")[1], batch.mark("cy")[1]) == ("review", "missing")
    for text in (batch.printed, (batch.out / "report.html").read_text(encoding="utf-8")):
        assert "bo.jpg" in text.partition("Not read")[2] and "roster.csv" not in text


def test_a_doubt_about_an_answer_holds_only_while_it_does_not_pass(tmp_path):
    copy = {"autograd/ops/arithmetic (1).py": done(mul="return g, 2 * g")[FILE]}
    files = {"ann.zip": zipped(done() | copy), "bo.zip": zipped(done(mul=HALF_RIGHT) | copy)}
    batch = grade(write(tmp_path / "in", files), tmp_path / "out")
    assert (batch.mark("ann"), batch.mark("bo")) == ((6, "graded"), (5.5, "review"))
    assert grade(tmp_path / "in", tmp_path / "out", "--waive", "mul").mark("bo") == (5, "graded")


def test_latecomers_join_and_removed_submissions_leave(tmp_path):
    out = grade(write(tmp_path / "in", {"ann.zip": b"", "bo_1_9_a.zip": b""}), tmp_path / "out").out
    late = write(tmp_path / "late", {"cy.zip": b"", "bo_1_8_older.zip": zipped({})})
    batch = grade(late, out)
    assert list(batch.rows) == ["1", "ann", "cy"]
    assert "bo_1_9_a.zip" in batch.rows["1"]["reason"]
    (tmp_path / "in/ann.zip").unlink()
    assert "ann's submission is no longer there" in grade(tmp_path / "in", out).printed
    assert list(batch.rows) == ["1", "cy"]
    assert not (out / "feedback/ann.html").exists()


def test_a_fault_in_the_grader_is_no_zero_and_is_not_kept(tmp_path, monkeypatch):
    write(tmp_path, {"ann.zip": PAIR["ann.zip"]})
    with monkeypatch.context() as patch:
        patch.setattr(SubmissionChecker, "check", lambda *arguments: 1 / 0)
        assert grade(tmp_path / "ann.zip", tmp_path / "out").mark("ann") == (0, "review")
    assert grade(tmp_path / "ann.zip", tmp_path / "out").mark("ann") == (FULL, "graded")


@pytest.mark.slow
def test_a_result_that_the_machine_may_have_caused_is_not_kept(tmp_path, examined, monkeypatch):
    write(tmp_path, {"ann.zip": PAIR["ann.zip"]})
    with monkeypatch.context() as patch:
        patch.setattr(Report, "unsettled", True)
        grade(tmp_path / "ann.zip", tmp_path / "out")
    for _ in range(2):
        grade(tmp_path / "ann.zip", tmp_path / "out")
    assert len(examined) == 2


def test_a_release_uses_its_own_points_key_and_provided_code_and_keeps_its_seed(tmp_path):
    terms = Assignment(STOCK, "ps1", 2, {"mul": 10, "div": 5}, provided=("unbroadcast",))
    provided = {"unbroadcast": find_definition(done()[FILE], "unbroadcast")}
    key = key_for(UNIT.exercises, SEED)
    seal(tmp_path, terms, key, provided)
    work = done(unbroadcast="return None", div="return g, g")
    write(tmp_path / "ann", work | {"gradkit.json": {"format": 1, "points": {"mul": 99}}})
    batch = grade(tmp_path / "ann", tmp_path / "out", "--course", tmp_path, "--assignment", "ps1")
    result = batch.result("ann")
    assert (result["score"], result["max_score"], result["revision"]) == (10, 15, 2)
    assert not [f for f in batch.out.rglob("*.*") if str(SEED).encode() in f.read_bytes()]
    with pytest.raises(GradkitError, match="holds the results of 'ps1'"):
        grade(tmp_path / "ann", tmp_path / "out")


def test_it_needs_no_optional_package(tmp_path):
    write(tmp_path / "in", {"ann.ipynb": notebook()})
    absent = "jupyterlab nbgrader nbformat jupytext dask distributed matplotlib IPython solutions"
    code = f"import sys; sys.modules.update(dict.fromkeys({absent.split()})); "
    code += "from grader.cli import main; main()"
    arguments = ("-c", code, "grade", "in", "--out", "out", "--units", "01")
    assert python(*arguments, cwd=tmp_path).returncode == 0
    assert Graded(tmp_path / "out").mark("ann") == (FULL, "graded")
    refused = python(*arguments, "--scheduler", "tcp://127.0.0.1:1", cwd=tmp_path)
    assert (refused.returncode, "[cluster]" in refused.stderr) == (2, True)


@pytest.mark.slow
def test_a_parallel_batch_that_is_killed_resumes_to_the_same_files(tmp_path):
    folder, out = a_class(tmp_path / "in", 10), tmp_path / "out"
    arguments = ("grade", folder, "--out", out, "--units", "01", "--jobs", 2)
    with start("grader", *arguments, cwd=tmp_path) as batch:
        wait_for(lambda: len(list(out.glob("results/*.json"))) >= 2)
        batch.kill()
    assert not (out / "grades.csv").exists()
    assert "Results kept from earlier runs" in gradkit(*arguments, cwd=tmp_path).stdout
    assert published(out) == published(grade(folder, tmp_path / "alone").out)


@pytest.mark.slow
def test_a_batch_outlives_one_of_its_own_processes(tmp_path):
    folder, pool = a_class(tmp_path / "in", 5), []
    settings = (Conditions(choose_assignment(["01"], None, None)), Settings())
    batch = Batch(Request([folder], tmp_path / "out", *settings, jobs=2), lambda warning: None)
    before = set(multiprocessing.active_children())
    for _ in batch.run():
        if not pool:
            pool = [child for child in multiprocessing.active_children() if child not in before]
            pool[0].kill()
    assert {row["status"] for row in Graded(tmp_path / "out").rows.values()} == {"graded"}


@pytest.mark.slow
def test_a_cluster_gives_the_same_files_when_a_worker_is_stopped_halfway(tmp_path):
    distributed = optional("distributed")
    folder, out = a_class(tmp_path / "in", 12), tmp_path / "out"
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **loopback) as cluster:
        address = cluster.scheduler_address
        worker = ("distributed.cli.dask_worker", address, "--host", "127.0.0.1", "--nthreads", 1)
        worker += ("--no-nanny", "--no-dashboard", "--local-directory", tmp_path / "dask")
        processes = [start(*worker, cwd=os.sep) for _ in range(2)]
        try:
            wait_for(lambda: len(cluster.scheduler.workers) == 2)
            arguments = ("grade", folder, "--out", out, "--units", "01", "--scheduler", address)
            processes.append(start("grader", *arguments, cwd=tmp_path))
            wait_for(lambda: len(list(out.glob("results/*.json"))) >= 4)
            processes[0].kill()
            assert processes[2].wait(300) == 0
        finally:
            for process in processes:
                process.kill()
                process.wait()
    assert published(out) == published(grade(folder, tmp_path / "local").out)
