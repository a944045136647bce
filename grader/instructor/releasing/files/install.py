"""Installs the gradkit wheel that lies beside this file into a new environment, .venv."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS = Path(".venv", "Scripts" if os.name == "nt" else "bin")


def run(*command: object, advice: str) -> None:
    if subprocess.call([str(word) for word in command], cwd=HERE):
        sys.exit(f"The installation stopped. {advice}")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may run this file)
        sys.exit("gradkit needs Python 3.11 or later. Get it from https://www.python.org.")
    wheels = sorted(HERE.glob("gradkit-*.whl"), key=os.path.getmtime)
    if not wheels:
        sys.exit("There is no gradkit-*.whl beside this file. Download the assignment again.")
    run(sys.executable, "-m", "venv", ".venv", advice="On Debian or Ubuntu, install python3-venv.")
    pip = (HERE / PROGRAMS / "python", "-m", "pip", "install", "--disable-pip-version-check")
    advice = "Check your connection, and run this again."
    # An amended assignment's wheel may have the same version as the one that it replaces.
    run(*pip, "--force-reinstall", "--no-deps", wheels[-1], advice=advice)
    run(*pip, wheels[-1], advice=advice)
    print(f"\nInstalled. To begin, run this in {HERE}:\n\n    {PROGRAMS / 'gradkit'} start\n")


if __name__ == "__main__":
    main()
