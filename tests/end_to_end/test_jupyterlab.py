"""`gradkit start`, with a real JupyterLab in a real browser. Screenshots go to `tmp_path`."""

import sys

import pytest

from tests.support.answers import skeleton
from tests.support.jupyter import serve
from tests.support.mul import MUL, RIGHT, WRONG
from tests.support.notebooks import make_workspace
from tests.support.oracle import optional, program

pytestmark = pytest.mark.slow

SETTINGS = {
    "notebook-extension/tracker": '{"windowingMode": "none"}',
    "apputils-extension/notification": '{"fetchNews": "false", "checkForUpdates": false}',
    "apputils-extension/themes": '{"adaptive-theme": true}',
}


@pytest.fixture
def lab(tmp_path):
    sources = skeleton("square", "numerical_gradient", "unbroadcast")
    workspace = make_workspace(tmp_path / "workspace", sources)
    for name, text in SETTINGS.items():
        path = tmp_path / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    environment = {
        "JUPYTERLAB_SETTINGS_DIR": str(tmp_path / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(tmp_path / "layouts"),
    }
    with serve([sys.executable, "-m", "grader", "start"], workspace.root, **environment) as url:
        yield workspace, f"{url}/?token=t"


def run_cell(page, cell, text=None):
    cell.locator(".cm-content").click()
    if text:
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(text)
    page.keyboard.press("ControlOrMeta+Enter")


def test_a_wrong_answer_is_diagnosed_and_the_mended_one_passes(lab, tmp_path):
    workspace, url = lab
    playwright = optional("playwright.sync_api")
    expect = playwright.expect
    expect.set_options(timeout=90_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program("chromium", "google-chrome"))
        page = browser.new_page(viewport={"width": 1280, "height": 1100})
        page.set_default_timeout(90_000)
        page.goto(url)
        expect(page.locator(".jp-Notebook h1")).to_contain_text("Arithmetic")
        expect(page.locator(".jp-Notebook mjx-container").first).to_be_visible()
        expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle")
        page.screenshot(path=tmp_path / "lesson.png")

        run_cell(page, page.locator(".jp-CodeCell", has_text="%load_ext grader"))
        index = [
            *map(str.strip, page.locator(".jp-CodeCell .cm-line:first-child").all_text_contents())
        ].index("%%exercise mul")
        cell = page.locator(".jp-CodeCell").nth(index)
        run_cell(page, cell, f"%%exercise mul\n{WRONG}")
        expect(cell.locator(".gradkit")).to_contain_text("b was broadcast along axis 0")
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            light = str(theme == "light").lower()
            expect(page.locator("body")).to_have_attribute("data-jp-theme-light", light)
            expect(page.locator("#jupyterlab-splash")).to_have_count(0)
            cell.screenshot(path=tmp_path / f"diagnosis-{theme}.png")

        run_cell(page, cell, f"%%exercise mul\n{RIGHT}")
        expect(cell.locator(".gradkit")).to_contain_text("mul: passed")
        page.screenshot(path=tmp_path / "passed.png")
    assert RIGHT in workspace.text(MUL.file)
