"""The package as users get it: installed outside the checkout, beside PyPI's own `autograd`."""

import re
import tarfile
import zipfile

import pytest

from grader.course import all_units
from grader.instructor.building.skeleton import BEGIN
from tests.support.answers import skeleton
from tests.support.installs import install, make_environment, read_grades, run
from tests.support.mul import MUL, RIGHT, STUB, WRONG

pytestmark = pytest.mark.slow

# What a terminal needs. The notebook's packages are left out to show that it needs no more.
LEAN = ["numpy", "scipy", "typer", "rich", "jinja2", "pytest", "autograd"]


def assert_holds_no_solution(files):
    names = "\n".join(files)
    assert "solutions/" not in names and "tests/" not in names and "heldout/" not in names
    assert "units/01_arithmetic/exercises.py" in names
    assert not re.search(r"starter/|equivalents\.toml|lesson\.md", names)
    stubs = {
        name[name.index("autograd/") :]: data
        for name, data in files.items()
        if "autograd/" in name and name.endswith(".py")
    }
    assert {name: data.decode() for name, data in stubs.items()} == skeleton()
    assert not [n for n, data in files.items() if f"{BEGIN}\n".encode() in data]


def do_the_main_job(scripts, folder):
    gradkit, workspace = scripts / "gradkit", folder / "course"
    run(gradkit, "init", workspace, cwd=folder)
    assert len(list(workspace.glob("*.ipynb"))) == len(all_units())
    assert (workspace / ".gitignore").exists()
    text = skeleton("unbroadcast")[MUL.file]
    (workspace / MUL.file).write_text(text.replace(STUB, WRONG), encoding="utf-8")
    assert "b was broadcast" in run(gradkit, "check", "mul", cwd=workspace, code=1)
    (workspace / MUL.file).write_text(text.replace(STUB, RIGHT), encoding="utf-8")
    assert "1 passed" in run(scripts / "pytest", "-k", "[mul]", cwd=workspace)
    run(gradkit, "submit", "--student", "s1", "--out", folder / "s1.zip", cwd=workspace)
    run(gradkit, "grade", "s1.zip", "--units", "01", "--out", "marks", cwd=folder)
    assert read_grades(folder / "marks") == {"s1": (2, "graded")}
    theirs = run(
        scripts / "python",
        "-c",
        "import autograd; print(autograd.grad(lambda x: x * x)(3.0))",
        cwd=folder,
    )
    assert theirs.strip() == "6.0"
    run(scripts / "python", "-c", "import solutions", cwd=folder, code=1)


def test_the_wheel_and_a_git_install_do_the_main_job_and_hold_no_solution(repository, tmp_path):
    scripts = make_environment(tmp_path / "venv", "numpy", "scipy", "typer", "rich", "jinja2")
    install(scripts, "build", *LEAN)
    run(scripts / "python", "-m", "build", "--outdir", tmp_path, repository, cwd=tmp_path)
    (wheel,), (sdist,) = tmp_path.glob("*.whl"), tmp_path.glob("*.tar.gz")
    with zipfile.ZipFile(wheel) as archive:
        assert_holds_no_solution({name: archive.read(name) for name in archive.namelist()})
        startup = ".data/data/etc/ipython/startup/gradkit_startup.py"
        (ours,) = (name for name in archive.namelist() if name.endswith(startup))
        tops = {name.partition("/")[0] for name in archive.namelist() if name != ours}
        assert {top for top in tops if not top.endswith(".dist-info")} == {"grader"}
    with tarfile.open(sdist) as archive:
        assert_holds_no_solution(
            {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
        )
    for way, source in {"wheel": wheel, "git": f"git+{repository.as_uri()}"}.items():
        install(scripts, "--no-deps", "--force-reinstall", source)
        (tmp_path / way).mkdir()
        do_the_main_job(scripts, tmp_path / way)
