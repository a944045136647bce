"""Running probes in a forked copy of the worker, so that the loaded original stays as it was.

The original sleeps while its copy has the pipes, and takes them back when the copy leaves.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

_STARTED, _LEFT = b"+", b"."
_LIBRARIES = ("numpy", "scipy")
_OWN_THREADS = 2


class Copier:
    """One copy at a time.

    Attributes:
        is_copy: whether this process is the copy.
        is_untouched: whether the original has run no probe itself.
    """

    def __init__(self) -> None:
        self.is_copy = False
        self.is_untouched = True
        self._pipe = -1
        self._libraries: list[str] = []

    @property
    def can_copy(self) -> bool:
        """The libraries of macOS do not survive a fork, and nor does a thread of the student's."""
        if sys.platform != "linux" or self.is_copy or not self.is_untouched:
            return False
        return threading.active_count() <= _OWN_THREADS

    def hand_over(self, start: Callable[[], None]) -> bool:
        """Fork a copy, which calls `start`. True in the original, once that copy has left.

        False in the process that has to answer: the copy, or the original if none could be made.
        """
        if sys.platform != "linux":
            return False
        self._import_libraries()
        files = _files()
        reading, self._pipe = os.pipe()
        with open(reading, "rb", buffering=0) as pipe:
            pid = self._fork(start)
            if self.is_copy:
                return False
            os.close(self._pipe)
            code = _wait_for(pid) if pid else 0
            os.set_blocking(reading, False)
            words = (pipe.read(1 << 16) or b"").split()
        if not words:
            return False
        if words[-1] != _LEFT or _files() != files:
            os._exit(128 - code if code < 0 else code)  # As a shell reports a signal.
        self._libraries = [word.decode() for word in words[1:-1]]
        return True

    def leave(self) -> None:
        """End the copy. If it has started processes, the whole worker has to go with them."""
        try:
            os.waitpid(-1, getattr(os, "WNOHANG", 0))
        except ChildProcessError:
            names = [name for name in list(sys.modules) if _is_library(name)]
            os.write(self._pipe, b" ".join([b"", *map(str.encode, names), _LEFT]))
        os._exit(0)

    def _fork(self, start: Callable[[], None]) -> int:
        """The copy's id; 0 in the copy itself, and where the limit on processes allows none."""
        if sys.platform != "linux":
            return 0
        generator = sys.modules.get("random")
        state = generator.getstate() if generator else None
        try:
            if pid := os.fork():
                return pid
        except OSError:
            return 0
        self.is_copy = True
        if generator:
            generator.setstate(state)  # A fork seeds it anew.
        try:
            start()
        except RuntimeError:
            os._exit(1)
        os.write(self._pipe, _STARTED)
        return 0

    def _import_libraries(self) -> None:
        """What one copy had to import, such as SciPy, the next ones inherit."""
        for name in self._libraries:
            if name not in sys.modules:
                with suppress(Exception):
                    import_module(name)


def _files() -> set[str]:
    """What is in the worker's folder. As another user, it can neither look nor write there."""
    try:
        return set(os.listdir())
    except OSError:
        return set()


def _wait_for(pid: int) -> int:
    """The copy's exit code. A request to terminate is meant for the copy too."""
    signal.signal(signal.SIGTERM, lambda *_: os.kill(pid, 9))
    status = os.waitpid(pid, 0)[1]
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    return os.waitstatus_to_exitcode(status)


def _is_library(name: str) -> bool:
    package, _, part = name.partition(".")
    return package in _LIBRARIES and part.isalpha()
