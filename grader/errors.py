"""The error that users are meant to read."""

from importlib import import_module
from types import ModuleType


class GradkitError(Exception):
    """A problem that the user can mend. The message names the cause and the next step."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise GradkitError(
            f"This needs {module}, which could not be imported ({error}). "
            f'In your clone of gradkit, run: python -m pip install ".[{extra}]"'
        ) from error
