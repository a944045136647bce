"""What student code can reach while it is graded. The secrets and the server are made here."""

import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import venv

import pytest

from grader.course.assignment import Assignment
from grader.course.key import AnswerKey
from grader.errors import GradkitError
from grader.running.checker import Checker
from grader.running.sandbox import find_sandbox, unconfined_warning
from grader.source.work import Work
from tests.support.answers import ROOT, STOCK
from tests.support.classroom import FULL, Graded, done, grade, seal, under, write

LOOK_AROUND = """
import glob, json, os, socket, time
def works(action):
    try:
        return bool(action())
    except OSError:
        return False
def fill():
    for i in range(8):
        with open(f"big{i}", "wb") as file:
            file.write(bytes(10 << 20))
    return True
def spawn():
    for i in range(24):
        if os.fork() == 0:
            time.sleep(5)
            os._exit(0)
    return True
def environments():
    paths = [path for path in glob.glob("/proc/[12]/environ") if works(lambda: open(path))]
    texts = [open(path).read() for path in paths if len(glob.glob("/proc/[0-9]*")) < 4]
    return "open sesame" in repr([os.environ, texts])
seen = {name: works(lambda: open(path).read()) for name, path in FILES.items()}
seen["server"] = works(lambda: socket.create_connection(("127.0.0.1", PORT), 2))
seen["writing"] = works(lambda: open(FILES["classmate"], "a"))
seen |= {"environment": environments(), "disk": works(fill), "processes": works(spawn)}
raise RuntimeError(json.dumps(sorted(name for name in seen if seen[name])))
"""


@pytest.fixture
def bubblewrap():
    if problem := find_sandbox("auto", (), ROOT).problem:
        (pytest.fail if os.environ.get("GRADKIT_FULL_TESTS") else pytest.skip)(problem)


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


def set_up(course, clone, port):
    """A course with a student who looks around. Returns the options to grade it with."""
    seal(course, Assignment(STOCK, "ps1", points={"mul": 1}), AnswerKey(5))
    files = {
        "key": course / "keys/ps1/key.json",
        "classmate": course / "in/bo/autograd/engine.py",
        "solutions": clone / "solutions/engine.py",
    }
    names = f"FILES, PORT = { {name: str(path) for name, path in files.items()}!r}, {port}"
    write(course / "in", under("ann", done(mul=names + LOOK_AROUND)) | under("bo", done()))
    return "--course", course, "--assignment", "ps1"


def reached(batch):
    return listed(batch.result("ann")["exercises"][0]["message"])


def listed(message):
    return set(json.loads(message[message.index("[") : message.index("]") + 1]))


@pytest.mark.slow
def test_student_code_reaches_nothing(bubblewrap, tmp_path, port, monkeypatch):
    monkeypatch.setenv("LMS_TOKEN", "open sesame")
    options = set_up(tmp_path, ROOT, port)
    confined = grade(tmp_path / "in", tmp_path / "a", *options, "--sandbox", "require")
    assert reached(confined) == set()
    assert confined.mark("bo") == (1, "graded")
    assert "No sandbox" not in confined.printed
    free = grade(tmp_path / "in/ann", tmp_path / "b", *options, "--sandbox", "off")
    assert reached(free) >= {"key", "classmate", "solutions", "server", "writing", "disk"}
    # Even with no sandbox, `grade` hides the environment and limits processes. `check` does not.
    work = Work.read(tmp_path / "in/ann")
    (verdict,) = Checker(STOCK).check(work, [STOCK.exercise("mul")]).exercises
    assert listed(verdict.message) >= {"environment", "processes"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("environment", "course"),
    [("clone/.venv", "clone/course"), ("clone", "clone"), ("env", "env/lib/course")],
)
def test_nor_when_the_environment_lies_among_the_secrets(
    environment, course, bubblewrap, tmp_path, port
):
    clone, course = tmp_path / "clone", tmp_path / course
    for name in ("grader", "solutions"):
        shutil.copytree(ROOT / name, clone / name)
    venv.create(tmp_path / environment, symlinks=True)
    (packages,) = (tmp_path / environment).glob("lib/python*/site-packages")
    write(packages, {"editable.pth": f"{clone}\n{sysconfig.get_path('purelib')}\n"})
    command = [tmp_path / environment / "bin/python", "-m", "grader", "grade", course / "in"]
    command += [*set_up(course, clone, port), "--out", course / "out", "--sandbox", "require"]
    variables = {"PATH": os.environ["PATH"], "LMS_TOKEN": "open sesame"}
    subprocess.run([*command, "--jobs", "1"], check=True, cwd=tmp_path, env=variables)
    assert reached(Graded(course / "out")) == set()
    assert Graded(course / "out").mark("bo") == (1, "graded")


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is only looked for on Linux")
@pytest.mark.parametrize("fault", ["is not installed", "does not work here (no namespaces)"])
def test_without_bubblewrap_it_says_so_once_or_refuses(fault, tmp_path, monkeypatch):
    write(tmp_path / "in", under("ann", done()) | {"bo.zip": b""})
    if "work" in fault:
        write(tmp_path, {"bin/bwrap": "#!/bin/sh\necho no namespaces >&2; exit 1\n"})
        (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(GradkitError, match="no sandbox"):
        grade(tmp_path / "in", tmp_path / "out", "--sandbox", "require")
    assert not (tmp_path / "out").exists()
    batch = grade(tmp_path / "in", tmp_path / "out")
    assert batch.printed.count(f"No sandbox: bubblewrap {fault}") == 1
    assert batch.mark("ann") == (FULL, "graded")


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is only looked for on Linux")
@pytest.mark.parametrize("setting", ["1\n", "0\n", None])
def test_where_apparmor_refuses_it_says_how_to_allow_it(setting, tmp_path, monkeypatch):
    write(tmp_path, {"bwrap": "#!/bin/sh\necho uid map: Permission denied >&2; exit 1\n"})
    (tmp_path / "bwrap").chmod(0o755)
    if setting:
        write(tmp_path, {"setting": setting})
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("grader.running.sandbox._APPARMOR_SETTING", tmp_path / "setting")
    with pytest.raises(GradkitError, match="Permission denied") as refusal:
        find_sandbox("require", (tmp_path,), ROOT)
    warning = unconfined_warning(find_sandbox("auto", (tmp_path,), ROOT).problem)
    remedy = (f"profile bwrap {tmp_path}/bwrap ", "userns,", "parser -r /etc/apparmor.d/bwrap")
    for message in (warning, str(refusal.value)):
        assert [words in message for words in remedy] == [setting == "1\n"] * 3


@pytest.mark.parametrize("platform", ["linux", "win32", "darwin"])
def test_a_limit_on_memory_is_promised_only_on_linux(platform, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        warning = unconfined_warning("--sandbox off was given")
    assert ("limits on time and memory" in warning) == (platform == "linux")
