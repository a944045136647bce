"""Virtual environments that know nothing of the checkout."""

import csv
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import PackageNotFoundError, distribution
from importlib.util import cache_from_source
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
# nbgrader runs `alembic` by name, and a borrowed library comes without its commands.
_ENVIRONMENT["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])


def run(*command, cwd, code=0, errors=False):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=_ENVIRONMENT, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stderr if errors else done.stdout


def make_environment(folder, *borrowed):
    """The new environment's folder of commands.

    It has pip, the `borrowed` requirements, all that those require, and nothing else. They are the
    tests' own copies, linked with their bytecode, which is much quicker than installing them.
    One that the tests lack is left out.
    """
    run(sys.executable, "-m", "venv", "--without-pip", folder, cwd=folder.parent)
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    libraries = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for found in _required_by(["pip", *borrowed]):
        names = {str(file) for file in found.files if file.parts[0] != ".."}
        for name in names | {cache_from_source(name) for name in names if name.endswith(".py")}:
            if os.path.isfile(source := found.locate_file(name)):
                _link(source, libraries / name)
    return scripts


def _required_by(requirements):
    """The installed distributions that pip would choose for these."""
    found, seen, waiting = {}, set(), list(map(Requirement, requirements))
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        try:
            found[name] = distribution(name)
        except PackageNotFoundError:
            continue
        for extra in {"", *wanted.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                needs = map(Requirement, found[name].requires or ())
                waiting += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
    return found.values()


def _link(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if not target.exists():
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)


def install(scripts, *requirements):
    run(
        scripts / "python", "-m", "pip", "install", "-q", "--no-compile", *requirements, cwd=scripts
    )


def install_for_a_lecturer(folder, clone):
    """An environment with the clone's gradkit, and only what its `instructor` extra declares."""
    project = tomllib.loads((clone / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needs = (*project["dependencies"], *project["optional-dependencies"]["instructor"])
    scripts = make_environment(folder, *needs)
    install(scripts, "--no-deps", "--no-build-isolation", clone)
    return scripts


def read_grades(results):
    with open(results / "grades.csv", encoding="utf-8-sig", newline="") as sheet:
        return {
            row["student"]: (float(row["score"]), row["status"]) for row in csv.DictReader(sheet)
        }
