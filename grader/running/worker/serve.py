"""The worker's main loop: one JSON request a line in, one JSON reply a line out."""

import gc
import json
import os
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Iterable
from types import FrameType, ModuleType
from typing import Any, BinaryIO

import numpy as np

from ...course import Mistake, Syllabus
from ...judging.codec import decode, encode
from ...source.work import PACKAGE
from ..accidents import MISFITS
from ..loader import StudentImporter
from .confine import Printed, limit_resources, take_streams
from .lenders import LenderGuard

Reply = dict[str, Any]


class Server:
    def __init__(self, replies: BinaryIO) -> None:
        self.replies = replies
        self.syllabus: Syllabus | None = None
        self.importer: StudentImporter | None = None
        self.guard = LenderGuard()
        self.package = ModuleType(PACKAGE)
        self.deadline = float("inf")
        self.sending = threading.Lock()

    def send(self, reply: Reply) -> None:
        with self.sending:
            self.replies.write(json.dumps(reply).encode("ascii") + b"\n")
            self.replies.flush()

    def watch_the_clock(self, thread: int) -> None:
        """At the deadline, say which line is running and stop."""
        while time.monotonic() < self.deadline:
            time.sleep(0.05)
        stack = traceback.walk_stack(sys._current_frames()[thread])
        self.send({"stopped": "timeout", "frames": _student_frames(reversed(list(stack)))})
        os._exit(1)

    def answer(self, request: dict[str, Any]) -> Reply:
        printed = Printed()
        warnings.simplefilter("ignore")
        np.seterr(all="ignore")
        self.deadline = time.monotonic() + request["seconds"]
        reply: Reply = {}
        try:
            if request["do"] == "load":
                self._load(request)
            else:
                self._probe(request, reply)
        except Mistake as mistake:
            reply["mistake"] = [str(mistake), mistake.code]
        except BaseException as error:
            reply["raised"] = _describe(error, self.syllabus)
        self.deadline = float("inf")
        reply["borrowed"] = self.guard.take()
        problems = self.importer.problems[:50] if self.importer else []
        return reply | {"output": printed.text, "problems": problems}

    def _load(self, request: dict[str, Any]) -> None:
        self.syllabus = Syllabus.load(request["syllabus"])
        others = [finder for finder in sys.meta_path if finder not in (self.guard, self.importer)]
        self.importer = StudentImporter(self.syllabus.skeleton)
        sys.meta_path[:] = [self.guard, self.importer, *others]
        self.package = self.importer.load(request["sources"])

    def _probe(self, request: dict[str, Any], reply: Reply) -> None:
        assert self.syllabus is not None
        exercises = self.syllabus.written(request["unit"]).exercises
        probes = {(e.id, probe.label): (e, probe) for e in exercises for probe in e.probes}
        if (request["exercise"], request["probe"]) not in probes:
            reply["stale"] = True
            return
        exercise, probe = probes[request["exercise"], request["probe"]]
        if code := getattr(exercise.definition_in(self.package), "__code__", None):
            reply["where"] = [code.co_filename, code.co_firstlineno]
        call, upstreams = decode(request["call"]), decode(request["upstreams"])
        seen = probe.observe(exercise.target(self.package, probe), call, upstreams)
        if upstreams:
            reply["where"] = seen.pop("rule", reply.get("where"))
        reply["seen"] = encode(seen)


def _describe(error: BaseException, syllabus: Syllabus | None) -> Reply:
    stack = list(traceback.walk_tb(error.__traceback__))
    try:
        message = str(error)[:500]
    except Exception:
        message = ""
    return {
        "type": type(error).__name__,
        "message": message,
        "frames": _student_frames(stack),
        "origin": stack[-1][0].f_code.co_qualname.partition(".<")[0],
        "undefined": str(error.name) if isinstance(error, NameError) else None,
        "probe_error": syllabus.loader.describe(error) if syllabus else None,
        "misfit": isinstance(error, MISFITS),
    }


def _student_frames(stack: Iterable[tuple[FrameType, int]]) -> list[tuple[str, int, str]]:
    """The innermost distinct frames that are in the student's files, outermost first."""
    frames = [(f.f_code.co_filename, line or 1, f.f_code.co_name) for f, line in stack]
    theirs = [frame for frame in frames if frame[0].startswith(f"{PACKAGE}/")]
    return list(dict.fromkeys(reversed(theirs)))[39::-1]


def main(memory: int | None, processes: int | None) -> None:
    requests, replies = take_streams()
    server = Server(replies)
    watcher = threading.Thread(target=server.watch_the_clock, args=(threading.get_ident(),))
    watcher.daemon = True
    watcher.start()
    limit_resources(memory, processes)
    # What is imported by now lives to the end, and a long chain of tensors is no garbage either.
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    server.send({"ready": True})
    pid = os.getpid()
    for line in requests:
        reply = server.answer(json.loads(line))
        if os.getpid() != pid:  # Student code forked, and only the original may answer.
            break
        server.send(reply)
    os._exit(0)
