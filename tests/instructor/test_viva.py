"""Viva sheets. A key is compared with what the test works out from the printed page alone."""

import ast
import csv
import html
import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import grader.cli.viva  # noqa: F401 (registers the command)
from grader.errors import GradkitError
from grader.instructor.viva import changes, marks, setting
from grader.instructor.viva.code import tidied
from grader.instructor.viva.listing import ROWS
from grader.instructor.viva.pages import sheets_page
from grader.instructor.viva.questions import Line, Question, Sheet
from grader.running.sandbox import find_sandbox
from grader.source.answers import find_definition, with_definitions
from grader.source.editing.changes import changes as every
from tests.support.answers import ROOT, STOCK, skeleton, with_answer
from tests.support.classroom import (
    FILE,
    command,
    done,
    grade,
    manifest,
    notebook,
    team,
    write,
    zipped,
)
from tests.support.oracle import optional

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
ODD = f"=a/{MARKUP}"
# It forgets the factor p.
WRONG_POWER = "slope = x.data ** (p - 1)  # a remark\nreturn g * slope"
HELPER = "\n\ndef times(u, v):\n    return u * v\n"


def only(**answers):
    """The skeleton with these answers and no others."""
    written = {
        STOCK.exercise(name): find_definition(with_answer(name, code)[FILE], name)
        for name, code in answers.items()
    }
    return {FILE: with_definitions(skeleton(), written)[FILE]}


class Viva:
    def __init__(self, results, out, *options):
        self.out = out
        self.printed = command("viva", results, "--out", out, *options)
        index = json.loads((out / "keys" / "viva.json").read_text(encoding="utf-8"))
        self.sheets = {sheet["student"]: sheet for sheet in index["sheets"]}

    def asked(self, student, kind):
        pairs = zip(*(self.sheets[student][part] for part in ("questions", "keys")), strict=True)
        return next((question, key) for question, key in pairs if question["kind"] == kind)

    def text(self, name):
        page = (self.out / name).read_text(encoding="utf-8")
        return html.unescape(re.sub("<[^>]*>", "", page))


def arrays(facts):
    return {name: np.array(ast.literal_eval(text), float) for name, text in facts}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viva")
    plain_mul = only(mul="return times(g, b.data), times(g, a.data)")
    files = {
        "ann.zip": zipped(done() | team("ann", "bo")),
        "wrong.zip": zipped(only(power=WRONG_POWER)),
        "helper.zip": zipped({FILE: plain_mul[FILE] + HELPER}),
        "book.zip": zipped({"01_arithmetic.ipynb": notebook()}),
        "odd.zip": zipped(done() | manifest(ODD)),
        "typo.zip": zipped(only(power="return g * (")),
        "loop.zip": zipped(only(power="while True:\n    pass")),
        "idle.zip": zipped(only()),
    }
    students = ["ann", "bo", "wrong", "helper", "book", ODD, "typo", "loop", "idle", "away"]
    write(folder, {"roster.csv": "\n".join(["student", *students])})
    options = ("--roster", folder / "roster.csv", "--timeout", 0.5)
    grade(write(folder / "in", files), folder / "results", *options)
    write(folder, {"results/raw/viva.secret": "fixed"})
    return folder


@pytest.fixture(scope="module")
def viva(course):
    return Viva(course / "results", course / "viva")


@pytest.fixture
def copy(course, viva, tmp_path):
    for name in ("results", "viva", "in"):
        shutil.copytree(course / name, tmp_path / name)
    return tmp_path


def test_everyone_has_a_sheet_or_a_reason(viva):
    assert set(viva.sheets) == {"ann", "bo", "wrong", "helper", "book", ODD}
    names = {path.name for path in viva.out.glob("*.html")}
    assert len(names) == 6 and {"ann.html", "book.html"} < names
    assert names == {path.name for path in viva.out.glob("keys/*.html")}
    for student in ("ann", "bo", "book"):
        kinds = [question["kind"] for question in viva.sheets[student]["questions"]]
        assert kinds == ["hand", "shape", "change"]
    for line in ("away: nothing was", "idle: they answered no", "loop: none of", "typo: none of"):
        assert line in viva.printed


def test_a_wrong_rule_is_keyed_by_what_it_gives_and_by_the_truth(viva):
    torch = optional("torch")
    question, key = viva.asked("wrong", "hand")
    given = arrays(question["given"])
    x, p, g = given["x"], float(given["p"]), given["g"]
    assert x.size <= 9 and (2 * x % 1 == 0).all() and (g % 1 == 0).all()
    np.testing.assert_allclose(arrays(key["answer"])["gradient for x"], g * x ** (p - 1), 5e-3)
    leaf = torch.tensor(x, requires_grad=True)
    (leaf**p).backward(torch.tensor(g))
    np.testing.assert_allclose(arrays(key["true"])["gradient for x"], leaf.grad, 5e-3)


def test_right_rules_are_keyed_as_pytorch_has_them(viva):
    torch, compared = optional("torch"), 0
    for student in ("ann", "bo", "book", ODD, "helper"):
        question, key = viva.asked(student, "hand")
        if question["exercise"] == "unbroadcast" or key["true"]:
            continue
        given = {
            n: torch.tensor(x, requires_grad=True) for n, x in arrays(question["given"]).items()
        }
        op = getattr(torch, question["exercise"].replace("power", "pow"))
        op(*(given[name] for name in ("a", "b", "x", "p") if name in given)).backward(given["g"])
        for name, value in arrays(key["answer"]).items():
            np.testing.assert_allclose(value, given[name.split()[-1]].grad, 5e-3)
            compared += 1
    assert compared >= 3


def test_the_shape_is_that_of_their_expression_on_the_stated_shapes(viva):
    question, key = viva.asked("helper", "shape")
    shapes = [ast.literal_eval(text.removeprefix("shape ")) for _, text in question["given"]]
    assert re.search(r"`(times\(g, [ab]\.data\)|u \* v)`", question["prompt"])
    assert key["answer"] == [["shape", str(np.broadcast_shapes(*shapes))]]
    assert np.broadcast_shapes(*shapes) not in shapes
    assert "def times(u, v):" in viva.text("helper.html")


def test_the_changed_line_is_one_edit_that_works_only_sometimes(viva):
    for student in ("ann", "bo", "book"):
        question, key = viva.asked(student, "change")
        theirs = tidied(done()[FILE]).split("\n")
        (changed,) = (text for _, text, is_marked in question["lines"] if is_marked)
        assert [text for _, text, _ in question["lines"] if text not in theirs] in ([changed], [])
        wrote = key["answer"][0][1]
        assert wrote != changed.strip() and wrote in map(str.strip, theirs)
        notes = dict(key["notes"])
        assert notes["It breaks when"] and "never" not in notes["It still works when"]
        assert " = " in key["example"]


def test_a_dropped_unbroadcast_is_said_to_break_on_broadcasting(course, tmp_path, monkeypatch):
    def dropping(draft):
        return (e for e in every(draft) if (e.kind, e.text) == ("extra call", "(g * a.data)"))

    monkeypatch.setattr(changes, "changes", dropping)
    viva = Viva(course / "results", tmp_path / "viva", "--student", "book")
    question, key = viva.asked("book", "change")
    assert "return (unbroadcast(g * b.data, a.shape), g * a.data)" in viva.text("book.html")
    notes = dict(key["notes"])
    assert question["exercise"] == "mul" and "gradient for b has shape" in notes["What breaks"]
    assert "b is broadcast" in notes["It breaks when"]
    assert "plain one" in notes["It still works when"]


def test_a_sheet_holds_no_answer(viva):
    answers = [viva.asked("ann", kind)[1]["answer"][0][1] for kind in ("hand", "shape", "change")]
    for name, is_key in {"ann.html": False, "keys/ann.html": True}.items():
        page = html.unescape((viva.out / name).read_text(encoding="utf-8"))
        assert [answer in page for answer in answers] == [is_key] * 3
    for name, is_key in {"print/sheets.html": False, "keys/print/keys.html": True}.items():
        assert ("It breaks when" in viva.text(name)) is is_key
    assert "slope = " in viva.text("wrong.html") and "a remark" not in viva.text("wrong.html")


def test_questions_differ_by_student_seed_and_secret_and_by_nothing_else(viva, copy):
    def asked(run, student="bo"):
        return run.sheets[student]["questions"]

    def again(name, student, *options):
        return Viva(copy / "results", copy / name, "--student", student, *options)

    for mine, mates in zip(asked(viva), asked(viva, "ann"), strict=True):
        assert mine != mates
    assert asked(again("same", "BO")) == asked(viva)
    assert asked(again("resit", "ann", "--seed", 1), "ann") != asked(viva, "ann")
    (copy / "results/raw/viva.secret").unlink()
    assert asked(again("new", "ann"), "ann") != asked(viva, "ann")
    assert len((copy / "results/raw/viva.secret").read_text(encoding="utf-8")) > 30


def test_marks_come_back_and_an_unfilled_row_stops_grading(copy):
    def regrade():
        return grade(copy / "in", copy / "results", "--timeout", 0.5, "--adjustments", path)

    path, grades = copy / "viva/marks.csv", copy / "results/grades.csv"
    before, text = grades.read_bytes(), path.read_text(encoding="utf-8")
    assert f"'{ODD},bonus,,Viva" in text and "away" not in text
    path.write_text(text := text.replace("ann,bonus,,", "ann,bonus,2.5,"), encoding="utf-8")
    with pytest.raises(GradkitError, match=r"marks\.csv, line 2"):
        regrade()
    assert grades.read_bytes() == before
    text = text.replace(f"{ODD},bonus,,", f"{ODD},bonus,-1,")
    path.write_text(re.sub(r"(?m)^(.*,,Viva)$", r"#\1", text), encoding="utf-8")
    graded = regrade()
    assert [graded.mark(student)[0] for student in ("ann", "bo", f"'{ODD}")] == [8.5, 6, 5]

    other = (
        write(copy, {"other.csv": "student;exercise;score;reason\nann;bonus;2,5;Viva\n"})
        / "other.csv"
    )
    options = copy / "in", copy / "results", "--timeout", 0.5, "--adjustments", other
    alone = grade(*options)
    assert alone.mark(f"'{ODD}")[0] == 6 and "no longer count" in alone.printed
    both = grade(*options, "--adjustments", path)
    assert both.mark("ann")[0] == 11
    assert "counts twice" in both.printed and "no longer count" not in both.printed
    assert grade(*options[:4]).mark("ann")[0] == 11


def test_a_later_run_keeps_marks_and_removes_what_is_stale(copy):
    path = copy / "viva/marks.csv"
    typed = "student;exercise;score;reason\nann;bonus;2,5;très bien".encode("cp1252")
    path.write_bytes(typed)
    write(copy, {"in/idle.zip": zipped(done()), "in/wrong.zip": zipped(done()), "viva/x.html": ""})
    grade(copy / "in", copy / "results", "--timeout", 0.5)
    run = Viva(
        copy / "results", copy / "viva", "--student", "idle", "--student", "helper", "--seed", 1
    )
    assert path.read_bytes() == typed + b"\nidle;bonus;;Viva\n"
    assert set(run.sheets) == {"ann", "bo", "helper", "book", ODD, "idle"}
    assert not list(run.out.rglob("wrong.html")) and (run.out / "x.html").exists()
    assert "Viva: ann" in run.text("print/sheets.html")
    assert "Viva: wrong" not in run.text("print/sheets.html")
    for listed in (r"again:\n  helper\n", r"Removed.*\n  wrong\n", r"left alone:\n.*x\.html"):
        assert re.search(listed, run.printed)


def test_no_id_makes_its_row_a_comment(tmp_path):
    marks.write_template(tmp_path / "m.csv", ["#7"], "ps1")
    with open(tmp_path / "m.csv", encoding="utf-8", newline="") as file:
        assert list(csv.reader(file))[1] == ["bonus", "#7", "", "Viva"]


@pytest.mark.parametrize(
    ("out", "complaint"),
    [
        ("results", "holds the results"),
        ("results/feedback/viva", "files that `grade` writes"),
        ("workspace/viva", "students receive"),
        ("in", "holds other files"),
        ("in/ann.zip", "is a file"),
    ],
)
def test_an_unfit_folder_is_refused(course, out, complaint):
    write(course, {"workspace/gradkit.json": "{}"})
    with pytest.raises(GradkitError, match=complaint):
        Viva(course / "results", course / out)
    assert not list((course / out).glob("keys"))


def test_bad_input_says_what_to_do(copy):
    with pytest.raises(GradkitError, match="Did you mean 'book'"):
        Viva(copy / "results", copy / "new", "--student", "boook")
    with pytest.raises(GradkitError, match="holds no results"):
        Viva(copy / "in", copy / "new")
    shutil.rmtree(copy / "results/raw/assignment")
    with pytest.raises(GradkitError, match="Run `gradkit grade` again"):
        Viva(copy / "results", copy / "new")


def test_a_method_gets_one_line_with_its_variables(tmp_path):
    write(tmp_path / "in/ann", skeleton("Adam.step"))
    grade(tmp_path / "in", tmp_path / "results", "--units", "08")
    write(tmp_path, {"results/raw/viva.secret": "fixed"})
    question, key = Viva(tmp_path / "results", tmp_path / "viva").asked("ann", "hand")
    expression, variables = question["prompt"].split("`")[1], {"np": np}
    for i, (name, value) in enumerate(sorted(arrays(question["given"]).items(), reverse=True)):
        expression = re.sub(rf"(?<![\w'.]){re.escape(name)}(?![\w'])", f"_{i}", expression)
        variables[f"_{i}"] = value
    np.testing.assert_allclose(
        arrays(key["answer"])["its value"], eval(expression, variables), 5e-3
    )


def test_a_long_rule_is_cut_to_fit_and_no_shape_that_values_decide_is_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(setting, "_ORDER", ("shape",))
    steps = "for _ in range(1):\n" + "    print()\n" * 30 + "    n = g[g > 0].T\n"
    write(tmp_path / "in/ann", only(power=steps + "return g * p * x.data ** (p - 1)"))
    grade(tmp_path / "in", tmp_path / "results")
    write(tmp_path, {"results/raw/viva.secret": "fixed"})
    question, _ = Viva(tmp_path / "results", tmp_path / "viva").asked("ann", "shape")
    assert len(question["lines"]) <= 20 and "g[g > 0]" not in question["prompt"]


def test_student_code_sees_the_results_only_without_the_sandbox(tmp_path):
    if problem := find_sandbox("auto", (), ROOT).problem:
        (pytest.fail if os.environ.get("GRADKIT_FULL_TESTS") else pytest.skip)(problem)
    paths = [str(tmp_path / name) for name in ("results/grades.csv", "viva")]
    code = f"import os\nreturn g * (10 + sum(map(os.path.exists, {paths!r})))"
    write(tmp_path / "in/ann", only(power=code))
    grade(tmp_path / "in", tmp_path / "results")
    write(tmp_path, {"results/raw/viva.secret": "fixed"})
    for mode, factor in {"require": 10, "off": 12}.items():
        viva = Viva(tmp_path / "results", tmp_path / "viva", "--sandbox", mode)
        question, key = viva.asked("ann", "hand")
        gradient = arrays(key["answer"])["gradient for x"]
        np.testing.assert_array_equal(gradient, factor * arrays(question["given"])["g"])
        assert ("No sandbox" in viva.printed) is (mode == "off")


def test_the_fullest_sheet_prints_on_one_page_and_text_stays_text(viva, tmp_path):
    def pages(path):
        page.goto(Path(path).as_uri())
        return [len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=f))) for f in ("A4", "Letter")]

    def filled(rows):
        lines = [Line(n + 1, MARKUP.ljust(100, "x")) for n in range(rows // 3)]
        questions = [Question("hand", "mul", "Work it out. " * 15, lines)] * 3
        sheet = Sheet(ODD, "name " * 50, "ps1", 0, "", questions, [])
        return write(tmp_path, {"full.html": sheets_page([sheet])}) / "full.html"

    with optional("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        assert pages(viva.out / "print/sheets.html") == [6, 6]
        assert page.locator("h1").first.inner_text() == f"Viva: {ODD}"
        assert pages(filled(ROWS)) == [1, 1]
        assert (
            page.locator("img").count() == 0
            and MARKUP in page.locator(".listing").first.inner_text()
        )
        assert pages(filled(2 * ROWS)) == [2, 2]
