"""Starting, talking to and stopping a worker.

This imports no NumPy, so a command can start its worker first and load the rest meanwhile.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Self

from ..errors import GradkitError
from .clock import STRETCH

_STARTUP_SECONDS = 120
_GRACE_SECONDS = 2
_STEP_SECONDS = 0.25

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
        reply: bytes of JSON for one probe's result.
        deadline: the `time.monotonic` at which all checking stops, whoever used the time.
    """

    seconds: float = 10
    memory: int | None = 2 << 30
    processes: int | None = None
    sandbox: tuple[str, ...] = ()
    reply: int = 64 << 20
    deadline: float | None = None

    def keep_deadline(self) -> None:
        if self.deadline is not None and time.monotonic() >= self.deadline:
            raise PastDeadline


class PastDeadline(Exception):
    """The time for all checks together has run out."""


class Worker:
    """A process for student code. It starts at once, and again after a hang or a crash."""

    def __init__(self, limits: Limits | None = None) -> None:
        self.limits = limits or Limits()
        self._process: subprocess.Popen[bytes] | None = None
        self._has_probed = False
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        return self._process is not None

    def ask(self, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        """The worker's reply. If the worker is gone, the key "stopped" says why.

        That is "timeout", "crash", "killed" (from outside) or "flood" (too long a reply). The key
        "time" is a reading of the worker's `Stopwatch`.
        """
        self.limits.keep_deadline()
        self._await_ready()
        self._has_probed |= request["do"] == "probe"
        return self._exchange(request | {"seconds": seconds}, seconds)

    def rewind(self) -> bool:
        """Undo all that probes did since the last load, if the worker can. It may stop instead."""
        if self.running and self._has_probed:
            self._has_probed = self._exchange({"do": "rewind"}, 0) != {"rewound": True}
        return self.running and not self._has_probed

    def close(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        if sys.platform != "win32":
            process.terminate()  # It then waits for its copy, for which a container may never wait.
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STEP_SECONDS)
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
        self._ready = self._has_probed = False
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        pipes = (self._process.stdin, self._process.stdout, self._requests, self._replies)
        threading.Thread(target=_relay, args=(*pipes, limits.reply), daemon=True).start()

    def _await_ready(self) -> None:
        if self._process is None:
            self._start()
        if self._ready:
            return
        if (greeting := self._next_line(_STARTUP_SECONDS)) is None:
            greeting = b"it did not answer"
        if not greeting.endswith(_READY):
            self.close()
            reason = greeting.decode("utf-8", "replace").strip()[-500:]
            raise GradkitError(
                f"The checker's worker could not start: {reason}\n"
                "This is no fault of the answers. Check gradkit's installation and try again."
            )
        self._ready = True

    def _exchange(self, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        """The worker keeps the time. The wait here ends only one that is frozen or broken."""
        self._requests.put(json.dumps(request).encode("ascii") + b"\n")
        line = self._next_line(STRETCH * seconds + _GRACE_SECONDS)
        if line is None:
            reply = {"stopped": "timeout", "time": [seconds, seconds]}
        elif len(line) >= self.limits.reply:
            reply = {"stopped": "flood"}
        else:
            reply = _parse(line) if line else self._last_words(seconds)
        if "stopped" in reply:
            self.close()
        return reply

    def _next_line(self, seconds: float) -> bytes | None:
        """Wait in short steps, so that a freeze of this process uses up only one of them."""
        while seconds > 0:
            with suppress(Empty):
                return self._replies.get(timeout=_STEP_SECONDS)
            seconds -= _STEP_SECONDS
            try:
                self.limits.keep_deadline()
            except PastDeadline:
                self.close()
                raise
        return None

    def _last_words(self, seconds: float) -> dict[str, Any]:
        """A reply for a worker that ended without one, from the signal that ended it."""
        assert self._process is not None
        if sys.platform != "win32":
            with suppress(subprocess.TimeoutExpired):
                code = self._process.wait(_GRACE_SECONDS)
                if code in (-signal.SIGPROF, 128 + signal.SIGPROF):
                    return {"stopped": "timeout", "time": [seconds, 0]}
                if code in (-signal.SIGKILL, 128 + signal.SIGKILL):
                    return {"stopped": "killed"}
        return {"stopped": "crash"}


def _parse(line: bytes) -> dict[str, Any]:
    try:
        reply = json.loads(line)
    except (ValueError, RecursionError):
        reply = None
    return reply if isinstance(reply, dict) else {"stopped": "crash"}


_READY = b'{"ready": true}\n'


def _relay(
    stdin: IO[bytes],
    stdout: IO[bytes],
    requests: SimpleQueue[bytes],
    replies: SimpleQueue[bytes],
    longest: int,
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
            replies.put(stdout.readline(longest))
    replies.put(b"")


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GRADKIT_")}
    if "PYTHONPATH" in kept:  # The worker runs in another folder.
        folders = filter(None, kept["PYTHONPATH"].split(os.pathsep))
        kept["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, folders))
    return kept | WORKER_SETTINGS
