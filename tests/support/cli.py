"""Running `gradkit` as its users do, in a process of its own."""

import os
import subprocess
import sys

from tests.support.answers import ROOT

ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}


def python(*arguments, cwd, **options):
    command = [sys.executable, *map(str, arguments)]
    options.setdefault("env", ENVIRONMENT)
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", **options)


def gradkit(*arguments, cwd, **options):
    return python("-m", "grader", *arguments, cwd=cwd, **options)
