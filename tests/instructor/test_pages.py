"""The feedback page and the class report, in a real browser."""

import shutil

import pytest

from tests.support.classroom import done, grade, manifest, write, zipped
from tests.support.oracle import optional

MARKUP = "<img src=x onerror=alert(1)>"
HALF_RIGHT = "return g * b.data, g * a.data"


@pytest.mark.slow
def test_the_report_leads_to_a_students_own_mistake(tmp_path):
    files = {
        "ann.zip": zipped(done()),
        "bo.zip": zipped(done(mul=f"{HALF_RIGHT}  # mine")),
        "c.zip": zipped(done(mul=f"print({MARKUP!r})\n{HALF_RIGHT}") | manifest(f"z#{MARKUP}")),
        "di.zip": b"corrupt",
    }
    batch = grade(write(tmp_path / "in", files), tmp_path / "out")
    with optional("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        fetched = []
        page.on("request", lambda request: fetched.append(request.resource_type))
        page.goto((batch.out / "report.html").as_uri())
        assert page.locator(".figures b").all_inner_texts() == ["3", "1", "0", "92%", "94%"]
        assert "di.zip is corrupt" in page.locator("section").first.inner_text()
        assert "33%" in page.locator(".rates tr", has_text="mul").inner_text()
        assert "2 students" in page.locator("summary", has_text="shape").inner_text()
        assert "# mine" in page.locator("pre.code").inner_text()

        page.get_by_role("link", name=MARKUP).click()
        assert page.locator("h1").inner_text() == f"z#{MARKUP}"
        assert page.locator(".total").inner_text() == "5.5 / 6"
        assert "def backward" in page.locator("#mul .marked").inner_text()
        assert MARKUP in page.locator("#mul .printed").inner_text()
        assert set(fetched) == {"document"}
        assert page.locator("img, script").count() == 0
