"""The list in a batch's results, and in the sample class."""

import json
import re

import pytest

import grader.cli.sample  # noqa: F401 (registers the command)
from tests.support.answers import ROOT
from tests.support.classroom import command, done, grade, team, under, write

REMARK = "# my <script>alert(1)</script> cat walked over the keyboard at midnight"
COPIED = f"{REMARK}\nreturn unbroadcast(g * b.data, a.shape), unbroadcast(g * a.data, b.shape)"


def entries(out):
    return json.loads((out / "evidence.json").read_text(encoding="utf-8"))["entries"]


def published(out):
    paths = [out / "grades.csv", *out.glob("results/*"), *out.glob("feedback/*")]
    return {path.name: path.read_bytes() for path in paths}


@pytest.mark.slow
def test_only_staff_see_the_list_and_every_run_gives_the_same(tmp_path):
    handins, out = tmp_path / "in", tmp_path / "out"
    write(handins, under("ann", done(mul=COPIED) | team("ann", "al")) | under("cy", done()))
    alone = grade(handins, out)
    assert entries(out) == [] and "in common" not in alone.printed
    before = published(out)

    write(handins, under("bo", done(mul=COPIED)))
    graded = grade(handins, out)
    assert [entry["parties"] for entry in entries(out)] == [[["al", "ann"], ["bo"]]]
    assert "in common: 1." in graded.printed
    after = published(out)
    assert set(before.pop("grades.csv").splitlines()) < set(after["grades.csv"].splitlines())
    assert before.items() < after.items()
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "2 of 3 submissions have it" in page and "no verdict" in page
    assert "&lt;script&gt;alert" in page and "<script>alert" not in page

    first = (out / "evidence.json").read_bytes()
    (out / "evidence.json").unlink()
    grade(handins, out, "--student", "bo")
    assert (out / "evidence.json").read_bytes() == first


@pytest.mark.slow
def test_the_samples_copiers_are_the_whole_list(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    printed = command("sample", "--students", 20, "--no-browser", "--out", tmp_path)
    lines = re.findall(r"(?m)^  s\d+ .*(?:cop|rewrites).*", printed)
    planted = sorted(sorted(re.findall(r"s\d{3}", line)) for line in lines)
    listed = [[party[0] for party in e["parties"]] for e in entries(tmp_path / "graded")]
    assert len(planted) == 4 and sorted(listed) == planted
