"""Putting into words what stopped a student's code: an exception, a hang, a crash or a typo."""

import ast
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..course import Exercise
from ..judging.diagnosis import HINT_FOR
from ..judging.failure import Failure

Sources = Mapping[str, str]

# What a probe's own code raises when it is handed a result of the wrong form.
MISFITS = (TypeError, ValueError, LookupError, AttributeError, RecursionError, MemoryError)

OUT_OF_MEMORY = "Your code ran out of memory. Look for something that grows without end."
TOO_LARGE = "Your code's result is far too large. Compare its shape with the docstring."

_MOST_FRAMES = 6
_PLAIN_WORDS = {
    "SystemExit": "Your code called exit(). An answer should return its result.",
    "EOFError": "Your code asked for input(), and nobody is there to type during a check.",
    "BdbQuit": (
        "Your code starts a debugger, and nobody is there to type during a check. Write "
        "`breakpoint()` instead: a check passes over it, and `debug` stops there."
    ),
    "MemoryError": OUT_OF_MEMORY,
}
_ENDINGS = {
    "crash": "Your code ended the Python process: it crashed, or it called os._exit.",
    "killed": "The system ended the Python process, as it does when memory runs out.",
    "flood": TOO_LARGE,
}


def raised(error: dict[str, Any], sources: Sources, exercise: Exercise) -> Failure:
    """An exception, with the student's own lines."""
    frames = _frames(error, exercise.file)
    where = _innermost(frames, exercise.file)
    if error["type"] == "NotImplementedError":
        cause = f"It reached `raise NotImplementedError` in {error['origin']}."
        return Failure(cause, status="error", where=where, origin=str(error["origin"]))
    if error["probe_error"] and not frames:
        return in_probe(str(error["probe_error"])[:700], bool(error["misfit"]))
    told = f"{error['type']}: {error['message']}".strip(": .")
    cause = _PLAIN_WORDS.get(error["type"], f"Your code raised {told}.")
    undefined = error["undefined"] and str(error["undefined"])[:200]
    file = frames[-1][0] if frames else ""
    lost = _lost_import(undefined, file, exercise.skeleton.text(file)) if undefined and file else ""
    cause += lost
    # NumPy says that shapes do not fit in no other way than by its message.
    hint = HINT_FOR["shape"] if "shape" in error["message"] else 1
    detail = _listing(frames, sources)
    failure = Failure(cause, detail=detail, status="error", where=where, hint=hint)
    reason = cause if error["type"] in _PLAIN_WORDS or lost else ""
    return replace(failure, undefined=undefined, raised=str(error["type"])[:50], reason=reason)


def in_probe(error: str, misfit: bool = False) -> Failure:
    """An exception from the probe's own code, given with its file and line.

    A probe has been proved on the solution, so a `misfit` comes from the result that it was handed.
    """
    if misfit:
        cause = (
            f"The probe could not use what it got from your code ({error}). Compare your "
            "result's type and shape with the docstring."
        )
        return Failure(cause, status="error", probe_error=error)
    cause = (
        f"The probe itself failed, which is no fault of your answer: {error}. "
        "Tell the author of this unit."
    )
    return Failure(cause, status="error", probe_error=error, is_probes_fault=True)


def stopped(reply: dict[str, Any], sources: Sources, home: str, seconds: float) -> Failure:
    if reply["stopped"] != "timeout":
        return Failure(_ENDINGS.get(reply["stopped"], _ENDINGS["crash"]), status="error")
    frames = _frames(reply, home)
    cause = (
        f"Your code was still running after {seconds:g} s. Look for a loop that never ends, or "
        "one over single elements."
    )
    detail = _listing(frames, sources)
    failure = Failure(cause, detail=detail, status="timeout", where=_innermost(frames, home))
    return replace(failure, trait=frames[-1][::2] if frames else None)


def stalled(failure: Failure) -> Failure:
    """A timeout in which the code was not computing."""
    cause = (
        "Your code did not finish in time, but it was hardly computing. Either it waits for "
        "something, as sleep() does, or the machine was too busy: then check it again."
    )
    return replace(failure, cause=cause)


def unloadable(problem: dict[str, Any], sources: Sources) -> Failure:
    """A definition that did not compile or is not there."""
    file, line = str(problem["file"]), problem["line"]
    if line is None:
        remedy = "Run its cell in the notebook to put it back, or use `gradkit restore`."
        cause = f"In {file}, {problem['message']}. {remedy}"
        return Failure(cause, status="error", reason=cause)
    cause = f"Python could not read this definition. {problem['message']}."
    detail = _listing([(file, int(line), "")], sources)
    return Failure(cause, detail=detail, status="error", where=(file, int(line)), reason=cause)


def note(problem: dict[str, Any]) -> str:
    place = f"{problem['file']}:{problem['line']}" if problem["line"] else problem["file"]
    return f"{place}: {problem['message']}. The rest of the file was still checked."


def _lost_import(name: str, file: str, given: str) -> str:
    """How to bring back an undefined name, if the file imported it when it was handed out."""
    for node in ast.parse(given).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [alias for alias in node.names if name == (alias.asname or alias.name)]
            if node.names:
                return f" Put `{ast.unparse(node)}` back at the top of {file}."
    return ""


def _frames(holder: dict[str, Any], home: str) -> list[tuple[str, int, str]]:
    """The last few frames. If the error lies far below the exercise, its line and the last."""
    frames = [(str(file), int(line), str(name)) for file, line, name in holder.get("frames", [])]
    own = [frame for frame in frames if frame[0] == home]
    last = frames[-_MOST_FRAMES:]
    return [own[-1], frames[-1]] if own and own[-1] not in last else last


def _innermost(frames: list[tuple[str, int, str]], home: str) -> tuple[str, int] | None:
    candidates = [frame for frame in frames if frame[0] == home] or frames
    return candidates[-1][:2] if candidates else None


def _listing(frames: list[tuple[str, int, str]], sources: Sources) -> str:
    lines = []
    for file, line, name in frames:
        lines.append(f"{file}:{line}" + (f", in {name}" if name else ""))
        lines += [
            f"    {text.strip()[:200]}"
            for text in sources.get(file, "").split("\n")[line - 1 : line]
        ]
    return "\n".join(lines)
