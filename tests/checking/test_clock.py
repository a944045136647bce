"""Time that the machine stole is not the student's."""

import os
import signal
import sys
import threading
import time

import pytest

from grader.running import clock
from grader.running.checker import Checker
from grader.running.process import Limits, Worker
from grader.source.work import Work
from tests.support.answers import STOCK, solved, with_answer
from tests.support.mul import MUL

RULE = "return unbroadcast(g * b.data, a.shape), unbroadcast(g * a.data, b.shape)"
posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals")


def check(sources, seconds, worker=None):
    return Checker(STOCK, limits=Limits(seconds)).check(Work(sources), [MUL], worker)


@pytest.mark.parametrize(
    ("ticks", "spent", "doubtful"),
    [
        pytest.param([(0.05, 0.05)] * 200, 10, 0, id="computing"),
        pytest.param([(0.05, 0.025)] * 200, 5, 0, id="half a processor"),
        pytest.param([(0.05, 0.05), (12, 0), (0.05, 0.05)], 0.12, 0.02, id="frozen"),
        pytest.param([(0.05, 0)] * 205, 10, 10, id="waiting"),
        pytest.param([(0.05, 0.0025)] * 1000, 10, 7.5, id="starved"),
        pytest.param([(12, 12)], 12, 11.5, id="a pause that is charged as computing"),
    ],
)
def test_what_the_stopwatch_counts(ticks, spent, doubtful, monkeypatch):
    now = [0, 0]
    monkeypatch.setattr(clock, "monotonic", lambda: now[0])
    monkeypatch.setattr(clock, "process_time", lambda: now[1])
    stopwatch = clock.Stopwatch()
    for wall, cpu in ticks:
        now[:] = now[0] + wall, now[1] + cpu
        stopwatch.tick()
    assert stopwatch.read() == pytest.approx((spent, doubtful), abs=1e-9)


@pytest.mark.slow
@posix
def test_a_frozen_worker_loses_nothing_and_is_not_run_again(tmp_path):
    log = tmp_path / "log"
    code = f"""import os, time
with open({str(log)!r}, "a") as log:
    log.write(f"{{os.getpid()}} ")
while not os.path.exists({str(log)!r} + ".thawed"):
    time.sleep(0.01)
time.sleep(0.005)
{RULE}"""

    def freeze():
        while not (log.exists() and log.read_text()):
            time.sleep(0.01)
        pid = int(log.read_text().split()[0])
        os.kill(pid, signal.SIGSTOP)
        time.sleep(2.5)
        (tmp_path / "log.thawed").touch()
        os.kill(pid, signal.SIGCONT)

    threading.Thread(target=freeze, daemon=True).start()
    report = check(with_answer("mul", code), seconds=2)
    assert report.passed and len(set(log.read_text().split())) == 1


@pytest.mark.slow
@posix
@pytest.mark.parametrize("name", ["SIGSTOP", "SIGKILL"])
def test_a_worker_that_is_lost_once_is_replaced(name, tmp_path):
    once = f"""import os, signal
if not os.path.exists({str(tmp_path / "done")!r}):
    open({str(tmp_path / "done")!r}, "w").close()
    os.kill(os.getpid(), signal.{name})
"""
    report = check(with_answer("mul", once + RULE), seconds=0.3)
    assert (tmp_path / "done").exists() and report.passed and report.review == []


@posix
def test_and_so_is_one_that_is_lost_during_the_import(tmp_path):
    sources = solved()
    sources[MUL.file] += f"""
import os
if not os.path.exists({str(tmp_path / "done")!r}):
    open({str(tmp_path / "done")!r}, "w").close()
    os.kill(os.getpid(), 9)
"""
    assert check(sources, seconds=10).passed and (tmp_path / "done").exists()


@pytest.mark.parametrize(
    ("code", "status", "unsettled"),
    [
        ("while True: pass", "timeout", False),
        ("import time; time.sleep(1e9)", "timeout", True),
        ("import os; os.read(os.pipe()[0], 1)", "timeout", True),
        pytest.param("import os; os.kill(os.getpid(), 9)", "error", True, marks=posix),
        pytest.param("9**9**9**9", "timeout", False, marks=[posix, pytest.mark.slow]),
    ],
)
def test_what_could_be_the_machines_fault_is_for_review(code, status, unsettled):
    report = check(with_answer("mul", code), seconds=0.4)
    assert (report.exercises[0].status, report.unsettled) == (status, unsettled)
    assert list(report.about.values()) == ["mul"] * unsettled


def test_past_the_deadline_nothing_is_silently_wrong():
    limits = Limits(deadline=time.monotonic())
    with Worker(limits) as worker:
        report = Checker(STOCK, limits=limits).check(Work(solved()), [MUL], worker)
    assert report.unsettled and report.review[0].endswith("Not checked, and so given 0: mul.")
