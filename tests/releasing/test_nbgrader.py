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

        page.goto(f"{url}/formgrader/submissions/{ids['ann']}/")
        expect(page.get_by_text("=Add < b>them")).to_be_visible()
        for question in ("bias-gradient", "used-twice"):
            box = page.locator(f"input#question-{question}")
            expect(box).to_have_class(re.compile("needs_manual_grade"))
            with page.expect_response(lambda response: response.request.method == "PUT"):
                box.fill("1.5")
                box.blur()
        page.screenshot(path=tmp_path / "questions.png")
    ann = grade(graded)["ann"]
    assert (float(ann["score"]), ann["status"]) == (FULL + 3, "graded")
