import json
import re
import shutil
import sys
import tomllib
import venv
from pathlib import PurePosixPath
from xml.etree import ElementTree

import pytest

from grader.instructor.bundling.bundle import make_bundle
from grader.judging.results import Report, Verdict
from grader.student.ci import annotations, junit, summary
from grader.template import workspace_files
from tests.releasing.classroom import FULL, hand_in, read_csv, right, unbroadcast_forgotten
from tests.support.answers import ROOT, write_sources
from tests.support.mul import MUL
from tests.support.notebooks import make_workspace
from tests.support.oracle import optional, program
from tests.support.releases import run

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="the CI jobs run on Linux")


def github_steps(repository):
    (path,) = repository.glob(".github/workflows/*.yml")
    (job,) = optional("yaml").safe_load(path.read_bytes())["jobs"].values()
    return [step["run"] for step in job["steps"] if "run" in step]


def gitlab_job(repository):
    (job,) = optional("yaml").safe_load((repository / ".gitlab-ci.yml").read_bytes()).values()
    return job


def test_a_students_message_stays_text_in_every_report():
    message = "100% <script>\n::error::forged\x00"
    verdict = Verdict("mul", "01", "failed", 0, 1, "shape", message=message, file="a,b.py", line=3)
    report = Report(0, [verdict, Verdict("div", "01", "todo", 0, 1)])
    assert list(annotations(report, PurePosixPath("hw"))) == [
        "::error file=hw/a%2Cb.py,line=3,title=mul%3A failed (shape)"
        "::100%25 <script>%0A::error::forged\x00"
    ]
    assert "<script>" not in summary(report)
    suites = ElementTree.fromstring(junit(report).encode())
    assert suites.get("failures") == "2"
    assert suites.find(".//failure").text == message.replace("\x00", "\ufffd")


def test_ci_installs_the_same_ranges_as_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ranges = re.findall(r'"(\w+>=[^"]+)"', workspace_files()[".ci/install.sh"].decode())
    assert ranges and set(ranges) <= set(project["dependencies"])


@posix_only
def test_a_workspace_without_a_wheel_says_what_ci_lacks(tmp_path):
    make_workspace(tmp_path)
    install = github_steps(tmp_path)[0]
    assert "GRADKIT_SOURCE" in run("sh", "-c", install, cwd=tmp_path, expect=1, GRADKIT_SOURCE="")


def test_actionlint_accepts_the_students_and_the_staffs_workflows(released, tmp_path):
    shutil.unpack_archive(make_bundle(released, "ps1", tmp_path), tmp_path / "staff")
    folders = (released / "release" / "ps1", tmp_path / "staff")
    workflows = [path for folder in folders for path in folder.glob(".github/workflows/*.yml")]
    assert len(workflows) == 2
    run(program("actionlint"), *workflows, cwd=tmp_path)


@pytest.mark.slow
@posix_only
def test_the_ci_files_commands_run_in_a_fresh_clone_of_a_release(released, tmp_path):
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    shutil.copytree(released / "release" / "ps1", origin)
    write_sources(origin, unbroadcast_forgotten())
    git = (program("git"), "-c", "user.name=a", "-c", "user.email=a@example.org")
    for command in (["init"], ["add", "."], ["commit", "-m", "Answers"], ["clone", ".", clone]):
        run(*git, *command, cwd=origin)
    venv.create(tmp_path / "venv", with_pip=True, symlinks=True)
    runner = {"PYTHONPATH": "", "PATH": f"{tmp_path / 'venv' / 'bin'}:/usr/bin:/bin"}
    github = runner | {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": tmp_path / "summary.md"}

    install, check = github_steps(clone)
    run("bash", "-ec", install, cwd=clone, **github)
    said = run("bash", "-ec", check, cwd=clone, expect=1, **github)

    assert not list(tmp_path.glob("venv/lib/*/site-packages/jupyter*"))
    (line,) = re.findall(rf"(?m)^::error file={MUL.file},line=(\d+),title=mul", said)
    lines = (clone / MUL.file).read_text(encoding="utf-8").split("\n")
    assert "g * b.data, g * a.data" in "".join(lines[int(line) - 1 : int(line) + 1])
    assert "mul: failed (shape)" in (tmp_path / "summary.md").read_text(encoding="utf-8")
    job = gitlab_job(clone)
    junit_path, quality = (clone / job["artifacts"]["reports"][k] for k in ("junit", "codequality"))
    assert ElementTree.parse(junit_path).getroot().get("failures") == "1"
    assert json.loads(quality.read_bytes())[0]["location"]["lines"]["begin"] == int(line)

    write_sources(clone, right())
    run("sh", "-ec", "\n".join(job["script"]), cwd=clone, **runner)
    assert json.loads((clone / "gradkit-report" / "results.json").read_bytes())["score"] == FULL


@pytest.mark.slow
@posix_only
def test_the_bundles_own_scripts_and_the_staffs_job_run_from_the_unpacked_zip(course, tmp_path):
    root, source = tmp_path / "autograder", tmp_path / "autograder" / "source"
    run("python", "-m", "grader", "bundle", "--out", tmp_path / "a.zip", cwd=course)
    shutil.unpack_archive(tmp_path / "a.zip", source)
    shutil.copy(source / "run_autograder", root)  # As Gradescope does.
    shutil.copytree(hand_in(course, "bo", unbroadcast_forgotten()), root / "submission")
    fresh = {"PYTHONPATH": "", "AUTOGRADER_ROOT": root}

    run("bash", source / "setup.sh", cwd=tmp_path, **fresh)
    run("bash", root / "run_autograder", cwd=tmp_path, **fresh)

    assert not list(root.glob("venv/lib/*/site-packages/jupyterlab"))
    results = json.loads((root / "results" / "results.json").read_bytes())
    assert [test["name"] for test in results["tests"] if test["status"] == "failed"] == ["mul"]

    shutil.copytree(root / "submission", source / "submissions" / "bo")
    grade = github_steps(source)[-1].replace("--sandbox require", "")
    run("bash", "-ec", grade, cwd=source, PYTHONPATH="", RUNNER_TEMP=root)
    assert float(read_csv(source / "graded" / "grades.csv")[0]["score"]) == results["score"]
    assert " ".join(grade.split()[1:]) in gitlab_job(source)["script"][-1]
