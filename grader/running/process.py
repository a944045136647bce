"""Starting, talking to and stopping a worker.

This imports no NumPy, so a command can start its worker first and load the rest meanwhile.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Self

from ..errors import GradkitError

_STARTUP_SECONDS = 120
_GRACE_SECONDS = 2
_LONGEST_REPLY = 64 << 20

# One thread, and the same order in every set, so that a check gives the same result each time.
WORKER_SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
}

# Import this very copy of `grader`, and leave the folder that holds it off the path.
_BOOT = (
    "import gc, sys; gc.disable(); sys.path.insert(0, {root!r}); import grader; del sys.path[0]; "
    "from grader.running.worker.serve import main; main({memory}, {processes})"
)


@dataclass(frozen=True)
class Limits:
    """What student code may use.

    Attributes:
        seconds: for one exercise, and for importing the package.
        memory: bytes of address space, where the system can limit it.
        processes: where the system can limit them.
        sandbox: a command that the worker's own command line is appended to.
    """

    seconds: float = 10
    memory: int | None = 2 << 30
    processes: int | None = None
    sandbox: tuple[str, ...] = ()


class Worker:
    """A process for student code. It starts at once, and again after a hang or a crash."""

    def __init__(self, limits: Limits | None = None) -> None:
        self.limits = limits or Limits()
        self._process: subprocess.Popen[bytes] | None = None
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        return self._process is not None

    def ask(self, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        """The worker's reply. Its key "stopped" is "timeout" or "crash" if the worker is gone."""
        self._await_ready()
        assert self._process is not None
        line = json.dumps(request | {"seconds": seconds}).encode("ascii") + b"\n"
        self._requests.put(line)
        reply = self._receive(seconds + _GRACE_SECONDS)
        if "stopped" in reply:
            self.close()
        return reply

    def close(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, 9)
        process.kill()
        process.wait()
        self._requests.put(b"")
        shutil.rmtree(self._folder, ignore_errors=True)

    def _start(self) -> None:
        limits = self.limits
        root = str(Path(__file__).resolve().parents[2])
        boot = _BOOT.format(root=root, memory=limits.memory, processes=limits.processes)
        self._folder = tempfile.mkdtemp(prefix="gradkit-")
        self._process = subprocess.Popen(
            [*limits.sandbox, sys.executable, "-P", "-c", boot],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self._folder,
            env=_environment(),
            start_new_session=True,
        )
        self._ready = False
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        pipes = (self._process.stdin, self._process.stdout, self._requests, self._replies)
        threading.Thread(target=_relay, args=pipes, daemon=True).start()

    def _await_ready(self) -> None:
        if self._process is None:
            self._start()
        if self._ready:
            return
        try:
            greeting = self._replies.get(timeout=_STARTUP_SECONDS)
        except Empty:
            greeting = b"it did not answer"
        if not greeting.endswith(_READY):
            self.close()
            reason = greeting.decode("utf-8", "replace").strip()[-500:]
            raise GradkitError(
                f"The checker's worker could not start: {reason}\n"
                "This is no fault of the answers. Check gradkit's installation and try again."
            )
        self._ready = True

    def _receive(self, seconds: float) -> dict[str, Any]:
        try:
            reply = json.loads(self._replies.get(timeout=seconds))
        except Empty:
            return {"stopped": "timeout"}
        except (ValueError, RecursionError):
            reply = None
        return reply if isinstance(reply, dict) else {"stopped": "crash"}


_READY = b'{"ready": true}\n'


def _relay(
    stdin: IO[bytes], stdout: IO[bytes], requests: SimpleQueue[bytes], replies: SimpleQueue[bytes]
) -> None:
    """Carry messages both ways. Pipes block without a time limit, so this has its own thread."""
    with suppress(OSError), stdin, stdout:
        greeting = b""
        while not greeting.endswith(_READY) and (line := stdout.readline()):
            greeting += line
        replies.put(greeting)
        while request := requests.get():
            stdin.write(request)
            stdin.flush()
            replies.put(stdout.readline(_LONGEST_REPLY))
    replies.put(b"")


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GRADKIT_")}
    if "PYTHONPATH" in kept:  # The worker runs in another folder.
        folders = filter(None, kept["PYTHONPATH"].split(os.pathsep))
        kept["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, folders))
    return kept | WORKER_SETTINGS
