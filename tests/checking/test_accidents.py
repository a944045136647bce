"""Whatever goes wrong in one answer costs that exercise alone."""

import pytest

from grader.course import find_exercise, select
from grader.running.checker import Checker
from grader.running.process import Limits
from grader.source.work import Work
from tests.support.answers import STOCK, Swap, skeleton, solved, with_answer
from tests.support.mul import MUL

UNIT = select(["01"])
RULE = "return unbroadcast(g * b.data, a.shape), unbroadcast(g * a.data, b.shape)"


def check(sources, exercises=UNIT, seconds=10):
    return Checker(STOCK, limits=Limits(seconds=seconds)).check(Work(sources), exercises)


def lost(report):
    return {verdict.id: verdict.status for verdict in report.exercises if not verdict.passed}


def edited(old, new, file=MUL.file):
    sources = solved()
    assert old in sources[file]
    return sources | {file: sources[file].replace(old, new)}


def line_of(verdict, sources):
    return sources[verdict.file].split("\n")[verdict.line - 1].strip()


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("exit()", "exit()"),
        ("import os; os._exit(0)", "ended the Python process"),
        ("import faulthandler; faulthandler._sigsegv()", "ended the Python process"),
        ("input()", "input()"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("return backward(g)", "RecursionError"),
        ("import solutions", "cannot import solutions"),
        ("return (g, ", "SyntaxError"),
        ("x = 1\n  y = 2", "IndentationError"),
        ("np.ones((1 << 20, 1 << 20, 1 << 8))", "memory"),
    ],
)
def test_an_accident_costs_one_exercise(code, words):
    report = check(with_answer("mul", code))
    assert lost(report) == {"mul": "error"}
    assert words in report.exercises[3].message


def test_an_endless_loop_is_stopped_and_its_line_is_named():
    sources = with_answer("mul", "while True: pass")
    report = check(sources, seconds=1)
    assert lost(report) == {"mul": "timeout"}
    assert line_of(report.exercises[3], sources) == "while True: pass"


@pytest.mark.slow
def test_an_endless_loop_at_import_is_for_review():
    report = check(edited("def add(", "while True: pass\ndef add("), seconds=1)
    assert set(lost(report).values()) == {"timeout"} and report.score == 0
    assert "could not be imported" in report.review[0]


def test_an_exception_shows_the_students_lines_and_none_of_the_graders():
    sources = with_answer("mul", "def helper():\n    return g[9, 9]\nreturn helper()")
    (verdict,) = check(sources, [MUL]).exercises
    assert line_of(verdict, sources) == "return g[9, 9]"
    assert "IndexError" in verdict.message and "return helper()" in verdict.message
    assert "grader" not in verdict.message and "observe" not in verdict.message


@pytest.mark.parametrize(
    "line", ["print(undefined)", "import no_such_package", "exit()", "input()", "oops oops", ")"]
)
def test_a_stray_line_is_forgiven_and_reported(line):
    report = check(edited("def add(", f"{line}\ndef add("))
    assert lost(report) == {}
    assert len(report.notes) == 1 and MUL.file in report.notes[0]


def test_a_deleted_function_is_named():
    report = check(edited("def mul(", "def renamed("))
    assert lost(report) == {"mul": "error"}
    assert "mul is missing" in report.exercises[3].message


def test_a_typo_in_a_method_spares_its_class():
    report = check(with_answer("Tensor.backward", "for in:"), select(["01-02"]))
    assert lost(report) == {"Tensor.backward": "error"}


def test_a_typo_in_given_code_costs_nothing():
    assert lost(check(edited("def as_tensor(", "def as_tensor((", "autograd/engine.py"))) == {}


def test_tabs_helper_modules_and_later_definitions_work_as_in_python():
    sources = with_answer("mul", "return g, g")
    sources["autograd/mine/tools.py"] = "def times(x, y):\n\treturn x * y\n"
    sources[MUL.file] += f"""
from ..mine.tools import times
def mul(a, b):
    a, b = as_tensors(a, b)
\tdef backward(g):
\t\t{RULE}
    return Tensor.from_op(times(a.data, b.data), (a, b), backward)
"""
    assert lost(check(sources)) == {}


def test_floods_of_output_and_warnings_cost_nothing():
    noise = "import os; os.write(1, b'{}\\n'); np.log(-np.ones(1))"
    flood = "for i in range(50_000): print(i)"
    (verdict,) = check(with_answer("mul", f"{noise}\n{flood}\n{RULE}"), [MUL]).exercises
    assert verdict.passed and verdict.output.startswith("0\n1\n") and len(verdict.output) <= 2000


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a.data * b.data, (a, b)", "a.data + b.data, (a, b)"),
        ("a.data * b.data, (a, b)", "a.data * b.data, (a,)"),
        ("Tensor.from_op(a.data * b.data, (a, b), backward)", "div(a, div(1, b))"),
        ("Tensor.from_op(a.data * b.data, (a, b), backward)", "a.data * b.data"),
    ],
)
def test_an_altered_forward_earns_nothing(old, new):
    (verdict,) = check(edited(old, new), [MUL]).exercises
    assert (verdict.diagnosis, verdict.score) == ("forward-changed", 0)


def test_a_blocked_exercise_names_its_need_and_keeps_its_probes():
    (verdict,) = check(with_answer("unbroadcast", "return grad"), [MUL]).exercises
    assert (verdict.status, verdict.blocked_by) == ("blocked", ["unbroadcast"])
    assert verdict.score == pytest.approx(3 / 6)  # plain, zeros and constant operand


def test_a_stub_that_an_answer_reaches_blocks_it_though_undeclared():
    sources = with_answer("power", "return mul(Tensor(1.0, True), 2).grad_fn(g)")
    sources = with_answer("mul", 'raise NotImplementedError("mul backward")', sources)
    (verdict,) = check(sources, [find_exercise("power")]).exercises
    assert (verdict.status, verdict.blocked_by) == ("blocked", ["mul"])


def test_a_rule_is_checked_without_the_engine():
    assert lost(check(skeleton(*(exercise.id for exercise in UNIT)))) == {}


@pytest.mark.parametrize(
    ("code", "diagnosis", "words"),
    [
        ("return 0 * g, 0 * g", "zero", "zero everywhere"),
        ("return 2 * g * b.data, g * a.data", "scale", "factor of 2"),
        ("return g * b.data / g.size, g * a.data", "scale", "number of elements"),
        ("return g.clip(-5, 5) * b.data, g * a.data", "not-linear", "not linearly"),
        ("b.data *= 1.5\nreturn g, g", "mutates-input", "changed b"),
        ("return (g * b.data).sum(0), g * a.data", "shape", "reduced along axis 0"),
        ("return None, g * a.data", "arity", "for a is None"),
        ("return g * b.data, g * a.data", "shape", "broadcast along axis 0"),
    ],
)
def test_the_message_names_the_cause(code, diagnosis, words, checker, worker):
    (verdict,) = checker.check(Work(with_answer("mul", code)), [MUL], worker).exercises
    assert verdict.diagnosis == diagnosis and words in verdict.message


def test_a_rule_that_spoils_a_saved_array_is_caught_on_its_second_call():
    sources = edited("def mul(a: TensorLike, b: TensorLike)", "def mul(a, b, saved=np.ones(1))")
    sources = with_answer("mul", f"g = g * saved\nsaved[0] += 1\n{RULE}", sources)
    assert check(sources, [MUL]).exercises[0].diagnosis == "mutates-input"


def test_a_rule_keeps_its_line_when_a_later_probe_is_of_another_kind():
    sources = with_answer("flex_attention", Swap(" * slope", ""))
    (verdict,) = check(sources, [find_exercise("flex_attention")]).exercises
    assert line_of(verdict, sources).startswith("def backward")
