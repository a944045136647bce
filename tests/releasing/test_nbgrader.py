"""The real nbgrader on a release: its whole cycle, and formgrader in a browser."""

import re
import shutil
import sys

import pytest

from tests.releasing.classroom import (
    FULL,
    NOTEBOOK,
    grade,
    in_cells,
    read_csv,
    right,
    unbroadcast_forgotten,
)
from tests.support.answers import write_sources
from tests.support.jupyter import serve
from tests.support.oracle import optional, program
from tests.support.releases import PATH, cells_of, gradebook, run, type_into

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="nbgrader's exchange needs Unix"),
]


def nbgrader(*arguments, cwd, **environment):
    return run("python", "-m", "nbgrader", *arguments, cwd=cwd, **environment)


def type_in(page, box, text):
    with page.expect_response(lambda response: response.request.method == "PUT"):
        box.fill(text)
        box.blur()


def test_the_stock_cycle_gives_the_same_scores_as_gradkit_grade(course, tmp_path):
    (tmp_path / "exchange").mkdir()
    settings = (
        f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\n"
        f"c.Exchange.cache = {str(tmp_path / 'cache')!r}\n"
        "c.CourseDirectory.course_id = 'Deep_Learning_101'\n"
    )
    with (course / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write(settings)
    home = tmp_path / "home"
    write_sources(home, {"nbgrader_config.py": settings})
    released = cells_of(course / "release" / "ps1" / NOTEBOOK)

    nbgrader("generate_assignment", "ps1", "--force", cwd=course)
    assert cells_of(course / "release" / "ps1" / NOTEBOOK) == released
    nbgrader("release_assignment", "ps1", cwd=course)
    nbgrader("fetch_assignment", "ps1", cwd=home)
    assert list(home.glob("ps1/gradkit-*.whl"))
    type_into(home / "ps1" / NOTEBOOK, **in_cells(unbroadcast_forgotten()))
    nbgrader("submit", "ps1", "--student=cells", cwd=home)
    write_sources(home / "ps1", right())
    nbgrader("submit", "ps1", "--student=files", cwd=home)
    nbgrader("collect", "ps1", cwd=course)
    (course / "submitted" / "notebook" / "ps1").mkdir(parents=True)
    shutil.copy(home / "ps1" / NOTEBOOK, course / "submitted" / "notebook" / "ps1")
    nbgrader("autograde", "ps1", cwd=course)
    nbgrader("generate_feedback", "ps1", cwd=course)
    nbgrader("export", cwd=course)

    theirs = {row["student_id"]: float(row["score"]) for row in read_csv(course / "grades.csv")}
    assert FULL - 1 < theirs["cells"] == theirs["notebook"] < theirs["files"] == FULL
    page = course / "feedback" / "cells" / "ps1" / NOTEBOOK.replace(".ipynb", ".html")
    assert "was broadcast" in page.read_text(encoding="utf-8")
    bulky = (path for path in course.rglob("*") if path.suffix in (".whl", ".npz"))
    assert {path.relative_to(course).parts[0] for path in bulky} == {"source", "release"}
    assert {name: float(row["score"]) for name, row in grade(course).items()} == theirs

    shutil.rmtree(course / "submitted" / "notebook")
    nbgrader("generate_feedback", "ps1", "--force", cwd=course)
    assert "was broadcast" in page.read_text(encoding="utf-8")
    nbgrader("release_feedback", "ps1", "--student=cells", cwd=course)
    assert list(tmp_path.glob("exchange/*/feedback/*.html"))


def test_a_mark_typed_in_formgrader_joins_the_total(graded, tmp_path):
    playwright = optional("playwright.sync_api")
    expect, chromium = playwright.expect, program("chromium", "google-chrome")
    expect.set_options(timeout=90_000)
    with gradebook(graded) as book:
        ids = {s.student.id: s.id for s in book.notebook_submissions("01_arithmetic", "ps1")}
    command = [sys.executable, "-m", "jupyter_server", "--allow-root"]
    with serve(command, graded, PATH=PATH) as url, playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(90_000)
        page.set_extra_http_headers({"Authorization": "token t"})
        page.goto(f"{url}/formgrader/gradebook/ps1/01_arithmetic")
        expect(page.locator("#main-table")).to_contain_text("Submission #2")
        page.screenshot(path=tmp_path / "submissions.png")

        page.goto(f"{url}/formgrader/submissions/{ids['bo']}/")
        comment = page.locator("#answer-mul-comment")
        expect(comment).to_have_attribute("placeholder", re.compile("broadcast"))
        page.locator("#test-mul").evaluate("box => box.scrollIntoView({block: 'center'})")
        page.screenshot(path=tmp_path / "diagnosis.png")
        type_in(page, page.locator("#answer-div-comment"), "Neat.\nSee $x^2$.")
        type_in(page, page.locator("input#test-mul"), "0.75")

        page.goto(f"{url}/formgrader/submissions/{ids['ann']}/")
        expect(page.get_by_text("=Add < b>them")).to_be_visible()
        for question in ("bias-gradient", "used-twice"):
            box = page.locator(f"input#question-{question}")
            expect(box).to_have_class(re.compile("needs_manual_grade"))
            type_in(page, box, "1.5")
        page.screenshot(path=tmp_path / "questions.png")

        rows = grade(graded, late_penalty=20)
        assert (float(rows["ann"]["score"]), rows["ann"]["status"]) == (FULL + 3, "graded")
        page.goto(f"{url}/formgrader/manage_submissions/ps1")
        expect(page.locator("#main-table tr", has_text="ann")).to_contain_text("9 / 10")
        expect(page.locator("#main-table tr", has_text="bo")).to_contain_text("5.75 / 10")
        page.goto(f"{url}/formgrader/submissions/{ids['bo']}/")
        expect(page.get_by_text("The total is 4.6 of 10. Formgrader shows 5.75")).to_be_visible()
        page.screenshot(path=tmp_path / "preface.png")

        page.goto((graded / "out/feedback/ann.html").as_uri())
        expect(page.locator(".total")).to_have_text("9 / 10")
        page.goto((graded / "out/feedback/bo.html").as_uri())
        expect(page.locator(".total")).to_have_text("4.6 / 10")
        expect(page.locator("#div .comment")).to_contain_text("Neat.")
        expect(page.locator("#div .comment math")).to_be_visible()
        page.screenshot(path=tmp_path / "feedback.png", full_page=True)


def test_validate_does_not_call_an_untouched_notebook_partly_right(course):
    printed = nbgrader("validate", NOTEBOOK, cwd=course / "release" / "ps1")
    assert "mul is not passed. Not written yet" in printed and "Partial" not in printed
