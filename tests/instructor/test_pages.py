"""The feedback page and the class report, in a real browser."""

import re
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

        page.locator("#everyone").get_by_role("link", name=MARKUP).click()
        assert page.locator("h1").inner_text() == f"z#{MARKUP}"
        assert page.locator(".total").inner_text() == "5.5 / 6"
        assert "def backward" in page.locator("#mul .marked").inner_text()
        assert MARKUP in page.locator("#mul .printed").inner_text()
        assert set(fetched) == {"document"}
        assert page.locator("img, script").count() == 0


def test_the_report_groups_mistakes_by_behaviour_and_names_the_costliest(tmp_path):
    answers = {
        "ann": "return g * a.data, g * b.data",
        "bo": "da, db = a.data * g, b.data * g\nreturn da, db",
        "cy": "return g * a.data, g * a.data",
    }
    files = {f"{name}.zip": zipped(done(mul=code)) for name, code in answers.items()}
    batch = grade(
        write(tmp_path / "in", files | {"di.zip": zipped(done(div="return g"))}), tmp_path / "out"
    )
    report = (batch.out / "report.html").read_text(encoding="utf-8")
    commonest = report.partition("The commonest mistakes")[2].partition("</details>")[0]
    assert re.findall(r'href="feedback/(\w+)\.html#mul"', commonest) == ["ann", "bo"]
    assert 'href="feedback/cy.html#mul"' in report
    losses = report.partition("Where most marks were lost")[2].partition("</table>")[0]
    assert re.findall(r'<code>(\w+)</code></td><td class="number">(\d+)', losses) == [
        ("mul", "3"),
        ("div", "1"),
    ]


@pytest.mark.slow
def test_a_class_of_300_is_sorted_and_searched_with_no_network(tmp_path):
    roster = "student,name\n" + "".join(f"s{n},Zoë {n % 7}x\n" for n in range(300))
    totals = "student,exercise,score\n" + "".join(
        f"s{n},total,{n * 7 % 300 / 50}\n" for n in range(300)
    )
    write(tmp_path, {"in/s0.zip": b"", "r.csv": roster, "a.csv": totals})
    lists = ("--roster", tmp_path / "r.csv", "--adjustments", tmp_path / "a.csv")
    batch = grade(tmp_path / "in", tmp_path / "out", *lists)
    with optional("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        page.goto((batch.out / "report.html").as_uri())
        shown = page.locator("#everyone tbody tr:visible a")
        page.get_by_role("button", name="Student").click()
        assert shown.all_inner_texts() == [f"s{n}" for n in range(300)]
        for _ in range(2):
            page.get_by_role("button", name="Score").click()
        best_first = sorted(range(300), key=lambda n: -(n * 7 % 300))
        assert shown.all_inner_texts() == [f"s{n}" for n in best_first]
        page.get_by_role("searchbox").fill("3X zoe")
        assert shown.all_inner_texts() == [f"s{n}" for n in best_first if n % 7 == 3]
