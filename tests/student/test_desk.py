"""Printing, debugging, completion and waiting, in a real kernel and in a terminal."""

import re

import numpy as np
import pytest

from grader.course import select
from grader.instructor.building.notebooks import SETUP
from grader.running.checker import Checker
from grader.running.process import Limits
from grader.source.work import Work
from grader.student import saving
from tests.support.answers import STOCK, with_answer
from tests.support.cli import gradkit
from tests.support.mul import MUL, WRONG, answering
from tests.support.notebooks import Kernel

ENDLESS = "def unbroadcast(grad, shape):\n    while True:\n        pass"


def mul(*lines):
    return "%%exercise mul\n" + answering("\n        ".join(lines))


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("mul", "return g * b.data, g * a.data"),
        ("exp", "return np.where(g.flat[0] * x.data.flat[0] > 0, g, 0) * np.exp(x.data)"),
        ("relu", "return g * (x.data > 0) + 5 * g * (x.data == 0)"),
    ],
)
def test_what_is_printed_is_the_example_that_is_shown_once(checker, worker, name, rule):
    work = Work(with_answer(name, f"print(g.ravel().tolist())\n{rule}"))
    (verdict,) = checker.check(work, select([name]), worker).exercises
    shown = re.search(r"(?s) g = (.*?)\n +yours", verdict.message)[1]
    assert verdict.output.count("\n") == 1
    np.testing.assert_allclose(eval(verdict.output), np.ravel(eval(shown)), rtol=1e-3)


def test_the_layout_that_fails_is_the_one_that_prints(checker, worker):
    rule = "print(x.data.flags.c_contiguous)\nd = np.zeros_like(x.data)\n"
    rule += "d.reshape(-1)[:] = (g * np.exp(x.data)).ravel()\nreturn d"
    (verdict,) = checker.check(Work(with_answer("exp", rule)), select(["exp"]), worker).exercises
    assert (verdict.status, verdict.output) == ("failed", "False\n")


def test_a_forgotten_breakpoint_costs_no_mark(checker, worker):
    work = Work(with_answer("exp", "breakpoint()\nreturn g * np.exp(x.data)"))
    (verdict,) = checker.check(work, select(["exp"]), worker).exercises
    assert verdict.passed and "`debug` stops there" in verdict.output


@pytest.mark.slow
def test_an_endless_loop_is_waited_for_once_and_holds_back_only_what_runs_it():
    own = "def back(g, x):\n    return g\nreturn back(g, a), back(g, b)"
    work = Work(with_answer("add", own, with_answer("unbroadcast", "while True:\n    pass")))
    checker, watched = Checker(STOCK, limits=Limits(2), hasty=True), []
    exercises = select(["unbroadcast", "add", "mul"])
    report = checker.check(work, exercises, watcher=lambda *now: watched.append(now))
    assert [verdict.status for verdict in report.exercises] == ["timeout", "blocked", "blocked"]
    assert report.exercises[1].score > 0 and "after 0.1 s" in report.exercises[2].message
    assert watched.count((0, 3, "unbroadcast")) > 2 and report.review == []


def test_gradkit_debug_stops_in_the_failing_case(workspace):
    saving.save_cell(
        workspace, MUL, answering("breakpoint()\n        return g * b.data, g * a.data")
    )
    assert "gradkit debug mul" in gradkit("check", "mul", cwd=workspace.root).stdout
    done = gradkit("debug", "mul", cwd=workspace.root, input="p b.shape == g.shape\nc\n")
    assert done.returncode == 1 and "(Pdb) False" in done.stdout and "true['b']" in done.stdout
    saving.save_cell(workspace, MUL, answering("return g * a.nothing"))
    done = gradkit("debug", "mul", "--pdb", cwd=workspace.root, input="p 'in', g.ndim > 0\nq\n")
    assert "('in', True)" in done.stdout and "grader" not in done.stdout + done.stderr


def test_a_new_kernel_runs_debugs_completes_and_is_interrupted(workspace):
    with Kernel(workspace.root) as kernel:
        assert "Run the lesson's cells from the first" in kernel.run('score("mul")')
        assert 'debug("mul")' in kernel.run(f"\n# A note.\n%%exercise mul\n{WRONG}", "a")
        assert "line 3 of" in kernel.run("# A note.\n%%exercise mul\ndef mul(a, b)")
        assert "copy it from here" in kernel.run("%%exercise mul --load", "b")
        assert kernel.reply["payload"][0]["text"] == f"%%exercise mul\n{WRONG}"

        shown = kernel.run(f"%%exercise mul\n{WRONG}\n\nx = 1\nprint(x / 0)", "a")
        assert f"line {WRONG.count(chr(10)) + 5}" in shown and "magics" not in shown
        assert kernel.run(SETUP) == ""
        kernel.run('case = debug("mul")')
        assert kernel.run("np.allclose(case.true['a'], case.g * case.b.data)") == "True"
        assert kernel.run("case.yours['b'].shape == case.g.shape != case.b.shape") == "True"
        kernel.run(mul("product = g * b.data", "return product.nothing"), "a")
        for _ in range(2):
            shown = kernel.run("%debug", typing=["p 'sees', product.shape == g.shape", "q"])
            assert "('sees', True)" in shown

        for typed, expected in [
            ("a.da|", "data"),
            ("g.resh|", "reshape"),
            ("y = 1 * g\n        y.su|", "sum"),
            ("a.data.nd|", "ndim"),
            ("return unbroa|", "unbroadcast"),
        ]:
            source = mul(typed)
            reply = kernel.at_cursor("complete", source)
            texts = [source[: reply["cursor_start"]] + match for match in reply["matches"]]
            assert source[: re.search(r"\w*\|", source).start()] + expected in texts
        method = "%%exercise Adam.step\ndef step(self):\n    self.zero_g|"
        assert "zero_grad" in str(kernel.at_cursor("complete", method)["matches"])
        assert not kernel.at_cursor("complete", "g.resh|")["matches"]
        assert "broadcast" in str(kernel.at_cursor("inspect", mul("unbroadcast|"))["data"])
        assert "Nothing was saved" in kernel.run(mul("g.sum?"), "a")
        assert "sum of the array" in str(kernel.reply["payload"])
        assert kernel.run("'g' in globals()") == "False"

        def interrupt(text):
            if "Checking unbroadcast" in text and not interrupted:
                interrupted.append(kernel.manager.interrupt_kernel())

        interrupted = []
        shown = kernel.run(f"%%exercise unbroadcast\n{ENDLESS}", "c", on_output=interrupt)
        assert shown.split("\n")[-1].startswith("Interrupted.") and "grader" not in shown
        assert kernel.reply["status"] == "error"
