"""Running an exercise's failing case in the student's own process, where a debugger can see it."""

import sys
from bdb import BdbQuit
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from itertools import zip_longest
from types import TracebackType
from typing import Any

from ..course import Exercise
from ..errors import GradkitError
from ..judging.failure import Mistake, table
from ..judging.observe import argument_names, instantiate
from ..judging.results import Focus, Verdict
from ..judging.rules import per_input
from ..running.truths import Truths
from ..source.work import PACKAGE

_MOST_RESULTS = 16
_NOT_FAILING = {"passed": "passes", "todo": "is not written yet"}


@dataclass(repr=False)
class Example:
    """One case of an exercise. Each input is an attribute too, as in `example.x`.

    Attributes:
        inputs: fresh arguments, by name.
        g: for an op, the upstream gradient.
        true: for an op, the true gradient of each input, by name. For anything else, the
            reference's result. None where several are right, as at a kink.
        yours: what the code returned, in the same form if it can be. None if it did not finish.
    """

    inputs: dict[str, Any] = field(default_factory=dict)
    g: Any = None
    true: Any = None
    yours: Any = None

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("inputs", ()):
            raise AttributeError(f"This example has no {name!r}. It has {', '.join(dir(self))}.")
        return self.inputs[name]

    def __dir__(self) -> list[str]:
        return [*filter(str.isidentifier, self.inputs), "inputs", "g", "true", "yours"]

    def __repr__(self) -> str:
        inputs = [row for name, x in self.inputs.items() for row in _rows(name, x)]
        inputs += [("g", self.g)] * (self.g is not None)
        pairs = zip_longest(_rows("yours", self.yours), _rows("true", self.true))
        results = [row for pair in pairs for row in pair if row and row[1] is not None]
        rows, more = inputs + results[:_MOST_RESULTS], len(results) > _MOST_RESULTS
        width = max((len(name) for name, _ in rows), default=0)
        lines = [table([(name.rjust(width), value)]) for name, value in rows]
        return "\n".join(lines + ["… `.yours` and `.true` have the rest."] * more)


def _rows(name: str, value: Any) -> list[tuple[str, Any]]:
    """A row for each part of a dict, or of a list of tensors."""
    if isinstance(value, list | tuple) and any(hasattr(part, "grad_fn") for part in value):
        value = dict(enumerate(value))
    parts = (
        {f"{name}[{k!r}]": v for k, v in value.items()}
        if isinstance(value, dict)
        else {name: value}
    )
    return [(key, part.data if hasattr(part, "grad_fn") else part) for key, part in parts.items()]


class Replay:
    """The case that a verdict shows, or else the plain one. `autograd` must be importable."""

    def __init__(self, truths: Truths, exercise: Exercise, verdict: Verdict) -> None:
        if exercise.waits_for or (verdict.probe is None and verdict.status not in _NOT_FAILING):
            raise GradkitError(f"{exercise.id} cannot be run yet. {verdict.message}")
        self.verdict, probes = verdict, exercise.code_probes
        self.probe = next((p for p in probes if p.label == verdict.probe), probes[0])
        self.focus = verdict.focus if verdict.focus and verdict.status != "todo" else Focus(run=0)
        self.case = truths.shown_case(exercise, self.probe, self.focus)
        self.target = exercise.target(import_module(PACKAGE), self.probe)
        self.example = self._example()

    @property
    def heading(self) -> str:
        name, status = self.verdict.id, self.verdict.status
        if status in _NOT_FAILING:
            return f"`{name}` {_NOT_FAILING[status]}, so this runs its plain case."
        endless = " It may never end: interrupt it to see where it is." * (status == "timeout")
        case = f'the case that it fails, from the probe "{self.probe.label}"'
        return f"Running `{name}` on {case}. {self.probe.context}".strip() + endless

    def run(self) -> str:
        """What the probe objected to as it ran, such as a deadlock, or "".

        Whatever the student's code raises is passed on. Quitting a debugger is no error.
        """
        try:
            with suppress(BdbQuit), _breakpoints():
                self._run()
        except Mistake as mistake:
            return str(mistake)
        return ""

    def _run(self) -> None:
        result = self.probe.replay(self.target, self.case.call, self.case.upstreams, self.focus)
        if not self.case.upstreams:
            self.example.yours = result
        elif self.focus.run is not None:
            self.example.yours = self._by_input(result)

    def _example(self) -> Example:
        case, run = self.case, self.focus.run or 0
        layout, upstream_layout = self.probe.layouts(self.focus)
        live = instantiate(self.target.package, case.call, layout=layout)
        names = dict(argument_names(case.target.function, live))
        if not case.upstreams:
            return Example(names, true=case.expected)
        true = self._by_input(per_input(case, case.expected[run])) if case.expected else None
        return Example(names, upstream_layout(case.upstreams[run]), true)

    def _by_input(self, result: Any) -> Any:
        names = [name for name, _ in self.case.inputs]
        parts = list(result) if isinstance(result, tuple | list | Iterator) else [result]
        return dict(zip(names, parts, strict=True)) if len(parts) == len(names) else result


def students_frames(error: BaseException) -> TracebackType | None:
    """The traceback from the first line of the student's on, if it has one."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals.get("__name__", "").partition(".")[0] != PACKAGE:
        trace = trace.tb_next
    return trace or error.__traceback__


@contextmanager
def _breakpoints() -> Iterator[None]:
    """A kernel loads debugpy, whose `breakpoint()` does nothing while no editor is attached."""
    hook, debugpy = sys.breakpointhook, sys.modules.get("debugpy")
    if debugpy and not debugpy.is_client_connected():
        sys.breakpointhook = sys.__breakpointhook__
    try:
        yield
    finally:
        sys.breakpointhook = hook
