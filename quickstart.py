"""Set up a virtual environment in this clone, then start the course, grade a sample class or test.

python quickstart.py start [DIR] [JupyterLab's options]
python quickstart.py sample
python quickstart.py test [pytest's options]

The environment is `.venv`, or the folder that GRADKIT_VENV names.
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = Path(os.environ.get("GRADKIT_VENV") or ROOT / ".venv").resolve()
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# For each job: what to install, and the module to run with its arguments.
JOBS = {
    "start": (".", ["grader", "start"]),
    "sample": (".", ["grader", "sample"]),
    "test": (".[test,instructor]", ["pytest", "-n", "auto", "-m", "not slow"]),
}


def set_up(requirement: str) -> None:
    """Install `requirement`, unless that was done since pyproject.toml last changed."""
    digest = hashlib.sha256(
        f"{requirement} {ROOT}".encode() + (ROOT / "pyproject.toml").read_bytes()
    )
    stamp = VENV / f"gradkit-{digest.hexdigest()[:12]}.installed"
    if stamp.exists():
        return
    print(f"Installing gradkit into {VENV}. This takes a minute or two, once.", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", VENV]):
        sys.exit("Could not make a virtual environment. On Debian or Ubuntu, install python3-venv.")
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "-e", requirement], cwd=ROOT):
        sys.exit("The installation failed: pip's reason is above. Mend that and run this again.")
    stamp.touch()


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before anything is installed)
        sys.exit(f"gradkit needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        sys.exit(__doc__)
    requirement, job = JOBS[sys.argv[1]]
    set_up(requirement)
    # With the environment on the path, JupyterLab's terminal has the `gradkit` command.
    path = os.pathsep.join([str(PYTHON.parent), os.environ.get("PATH", "")])
    command = [str(PYTHON), "-m", *job, *sys.argv[2:]]
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | {"PATH": path}) as child:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the child to answer.
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
        sys.exit(child.wait())


if __name__ == "__main__":
    main()
