"""What a kernel can learn of the page that it serves, and how it shows things there."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

# IPython's InteractiveShell, which is imported by the kernel and never by gradkit.
Shell = Any


class Origin(NamedTuple):
    """The cell that is running. Each part is empty if the front end does not tell it.

    `page` changes when the browser's page is reloaded, or the notebook is opened again.
    """

    notebook: str = ""
    cell: str = ""
    page: str = ""

    @property
    def name(self) -> str:
        """What stays the same from one day to the next."""
        return f"{self.notebook}#{self.cell}"


def shell() -> Shell | None:
    ipython = sys.modules.get("IPython")
    return ipython and ipython.get_ipython()


def show(thing: object, updatable: bool = False, **metadata: str) -> Any:
    """Display `thing` in a notebook, or else print it. Gives a handle if it can be updated."""
    if not shell():
        print(thing)
        return None
    display = import_module("IPython.display").display
    return display(thing, display_id=updatable or None, metadata=metadata or None)


def origin() -> Origin:
    request, path = _request(), notebook_path()
    # VS Code's id is an address that holds the notebook's whole path.
    cell = str(request.get("metadata", {}).get("cellId") or "").rpartition("#")[2]
    return Origin(path.name if path else "", cell, request.get("header", {}).get("session", ""))


def notebook_path() -> Path | None:
    """Where the notebook was when its kernel started."""
    names = getattr(shell(), "user_ns", {})
    found = names.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME")
    return Path(found) if isinstance(found, str) and found.endswith(".ipynb") else None


def has_a_person() -> bool:
    """Whether the notebook is on a screen, and not being run by a script."""
    can_type = _request().get("content", {}).get("allow_stdin")
    return bool(can_type and (origin().cell or notebook_path() or "google.colab" in sys.modules))


def _request() -> dict[str, Any]:
    return getattr(shell(), "parent_header", None) or {}
