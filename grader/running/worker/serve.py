"""The worker's main loop: one JSON request a line in, one JSON reply a line out."""

import gc
import inspect
import json
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from time import sleep
from types import FrameType, ModuleType
from typing import Any, BinaryIO

import numpy as np

from ...course import Exercise, Mistake, Syllabus
from ...judging.codec import decode, encode
from ...judging.results import Focus
from ...source.work import PACKAGE
from ..accidents import MISFITS
from ..clock import TICK, Stopwatch
from ..loader import StudentImporter
from .confine import Printed, leave_folder, limit_computing, limit_resources, take_streams
from .copying import Copier
from .lenders import LenderGuard
from .preloading import expect, rehearse

Reply = dict[str, Any]


class Server:
    def __init__(self, replies: BinaryIO) -> None:
        self.replies = replies
        self.syllabus: Syllabus | None = None
        self.importer: StudentImporter | None = None
        self.guard = LenderGuard()
        self.package = ModuleType(PACKAGE)
        self.copier = Copier()
        self.pid = os.getpid()
        self.printed: Printed | None = None
        self.timed: tuple[Stopwatch, float] | None = None
        self.sending = threading.Lock()

    def send(self, reply: Reply) -> None:
        with self.sending:
            self.replies.write(json.dumps(reply).encode("ascii") + b"\n")
            self.replies.flush()

    def start_watching(self) -> None:
        """Each process needs a thread of its own for that."""
        self.pid, self.sending = os.getpid(), threading.Lock()
        threading.Thread(target=self._watch, args=(threading.get_ident(),), daemon=True).start()

    def _watch(self, thread: int) -> None:
        """When the time is used up, say which line is running and stop."""
        while True:
            sleep(TICK)
            if timed := self.timed:
                stopwatch, seconds = timed
                stopwatch.tick()
                if (time := stopwatch.read())[0] >= seconds and timed is self.timed:
                    break
        stack = traceback.walk_stack(sys._current_frames()[thread])
        frames = _student_frames(reversed(list(stack)))
        output = self.printed.text if self.printed else ""
        self.send({"stopped": "timeout", "frames": frames, "time": time, "output": output})
        os._exit(1)

    def handle(self, request: dict[str, Any]) -> Reply:
        """A copy that is told to rewind leaves. The reply then comes from the original."""
        copier = self.copier
        if request["do"] == "rewind":
            if copier.is_copy:
                copier.leave()
            return {"rewound": copier.is_untouched}
        if request["do"] == "probes":
            return self._answer_each(request["each"], request["seconds"])
        if request["do"] == "probe":
            if request["copy"] and copier.can_copy and self._hand_over(request["unit"]):
                return {"rewound": True}
            copier.is_untouched = False
        return self.answer(request)

    def _answer_each(self, requests: list[dict[str, Any]], seconds: float) -> Reply:
        """They share the time, and follow a probe that this very process has run."""
        replies = []
        for request in requests:
            replies.append(reply := self.answer(request | {"seconds": max(seconds, 0.1)}))
            seconds -= reply["time"][0]
            if "seen" not in reply or os.getpid() != self.pid:
                break
        return {"each": replies}

    def _hand_over(self, unit: str) -> bool:
        assert self.syllabus is not None
        with suppress(Exception):  # The copy meets the same error, and reports it.
            self.syllabus.written(unit)
        return self.copier.hand_over(self.start_watching)

    def answer(self, request: dict[str, Any]) -> Reply:
        self.printed = printed = Printed()
        warnings.simplefilter("ignore")
        np.seterr(all="ignore")
        stopwatch = Stopwatch()
        self.timed = stopwatch, request["seconds"]
        limit_computing(request["seconds"])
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
        self.timed = None
        limit_computing(None)
        reply["time"] = stopwatch.read()
        reply["borrowed"] = self.guard.take()
        problems = self.importer.problems[:50] if self.importer else []
        return reply | {"output": printed.text, "problems": problems}

    def _load(self, request: dict[str, Any]) -> None:
        self.syllabus = Syllabus.load(request["syllabus"])
        if tasks := request.get("tasks"):
            from ...course.tasks.overlay import WithTasks
            from ...course.tasks.task import Task

            self.syllabus = WithTasks(self.syllabus, list(map(Task.from_json, tasks)))
        others = [finder for finder in sys.meta_path if finder not in (self.guard, self.importer)]
        self.importer = StudentImporter(self.syllabus.skeleton)
        sys.meta_path[:] = [self.guard, self.importer, *others]
        self.package = self.importer.load(request["sources"])

    def _probe(self, request: dict[str, Any], reply: Reply) -> None:
        assert self.syllabus is not None
        exercises = self.syllabus.written(request["unit"]).exercises
        exercise = next((e for e in exercises if e.id == request["exercise"]), None)
        probes = exercise.probes if exercise else ()
        probe = next((probe for probe in probes if probe.label == request["probe"]), None)
        if exercise is None or probe is None:
            reply["stale"] = True
            return
        if code := getattr(inspect.unwrap(exercise.definition_in(self.package)), "__code__", None):
            reply["where"] = [code.co_filename, code.co_firstlineno]
        target = exercise.target(self.package, probe)
        call, upstreams = decode(request["call"]), decode(request["upstreams"])
        if focus := request.get("focus"):
            probe.replay(target, call, upstreams, Focus(*focus))
            return
        with self._circumstances(request, exercise, reply):
            if request.get("stages"):
                reply["seen"] = encode(probe.stages(target, call))
                return
            seen = probe.observe(target, call, upstreams)
        if upstreams:
            reply["where"] = seen.pop("rule", reply.get("where"))
        reply["seen"] = encode(seen)

    def _circumstances(
        self, request: dict[str, Any], exercise: Exercise, reply: Reply
    ) -> AbstractContextManager[None]:
        """Only the search for a cause and a viva ask for any, so they are imported late."""
        if watch := request.get("watch"):
            from .watching import watched

            return watched(sys.modules[exercise.module], watch, request["seconds"], reply)
        if instead := request.get("instead"):
            from .substituting import substituted

            return substituted(sys.modules[exercise.module], *instead)
        if request.get("inspect") and self.importer:
            from .inspecting import inspected

            file, is_rule = exercise.file, exercise.kind == "backward"
            text = self.importer.sources.get(file, given := exercise.skeleton.text(file))
            return inspected(file, text, given, is_rule, reply)
        return nullcontext()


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


def main(memory: int | None, processes: int | None, near: str | None = None) -> None:
    """`near` is a folder in the workspace that will probably be checked."""
    requests, replies = take_streams()
    server = Server(replies)
    server.start_watching()
    limit_resources(memory, processes)
    # What is imported by now lives to the end, and a long chain of tensors is no garbage either.
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    folder = os.getcwd()
    try:
        server.send({"ready": True})
        if near:
            expect(near)
        for request in map(json.loads, requests):
            if request["do"] == "rehearse":
                rehearse(request["syllabus"], request["sources"])
                continue
            reply = server.handle(request)
            if os.getpid() != server.pid:  # Student code forked, and its child may not answer.
                break
            server.send(reply)
    finally:
        if os.getpid() == server.pid:
            leave_folder(folder)
        os._exit(0)  # Not even a thread of the student's is waited for.
