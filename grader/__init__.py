"""gradkit: the course, its checker, and the tools of students and instructors.

The names below are the public Python interface. Each is imported when it is first used, which
keeps the command line and the checker's worker quick to start.
"""

from importlib import import_module
from typing import Any

from .streams import use_utf8 as _use_utf8

__version__ = "0.4.0"

_HOMES = {
    "GradkitError": "errors",
    "check": "student.notebook",
    "check_gradient": "student.debug",
    "debug": "student.notebook",
    "draw_graph": "student.graph",
    "exercise_tests": "student.testing",
    "explain": "student.notebook",
    "find_bug": "student.debug",
    "hint": "student.notebook",
    "load_ipython_extension": "student.magics",
    "personal": "student.task_cells",
    "practice": "student.task_cells",
    "progress": "student.notebook",
    "score": "student.notebook",
    "show_task": "student.task_cells",
    "status": "student.notebook",
    "submit": "student.notebook",
    "use_workspace": "student.notebook",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    _use_utf8()  # A script prints what these give, or they print it themselves.
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
