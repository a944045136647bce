"""One probe's failure, and the way its example is laid out."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .inputs import Wrt
from .results import Evidence, Status

_LARGEST_SHOWN = 36
_MOST_ROWS = 12


class Mistake(Exception):
    """What is wrong with an answer, in a sentence for the student, and its diagnosis code."""

    def __init__(self, message: str, code: str = "value") -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Failure:
    """Why a probe failed.

    Attributes:
        cause: what is wrong, in a sentence or two.
        code: its diagnosis, if it has one.
        detail: an example or a traceback, in lines.
        where: the file and line that raised.
        origin: the function whose stub was reached.
        trait: what tells this mistake from others with its code, whatever the size of the inputs.
        hint: the level of hint that fits, where the code does not say.
        undefined: the name that a NameError missed.
        probe_error: an exception that came from the probe's own code, with its file and line.
        is_probes_fault: no answer could be to blame for that exception.
        behaviour: a digest of the result that was refused, if there was a result.
    """

    cause: str
    code: str | None = None
    detail: str = ""
    status: Status = "failed"
    evidence: Evidence | None = None
    where: tuple[str, int] | None = None
    origin: str | None = None
    trait: Hashable = None
    hint: int = 1
    undefined: str | None = None
    probe_error: str | None = None
    is_probes_fault: bool = False
    behaviour: str | None = None


def table(rows: Iterable[tuple[str, Any]]) -> str:
    """`name = value` lines with the signs aligned. A long list keeps its start and its end."""
    rows = list(rows)
    if len(rows) > _MOST_ROWS:
        rows = rows[: _MOST_ROWS - 3] + rows[-3:]
    width = max((len(name) for name, _ in rows), default=0)
    hanging = "\n" + " " * (width + 3)
    return "\n".join(f"{name:>{width}} = " + show(v).replace("\n", hanging) for name, v in rows)


def show(value: Any) -> str:
    if isinstance(value, Wrt):
        value = value.data
    if isinstance(value, np.ndarray):
        if value.size > _LARGEST_SHOWN:
            return f"an array of shape {value.shape}"
        width = max((len(number(x)) for x in value.flat), default=0)
        text = np.array2string(
            value,
            separator=", ",
            max_line_width=80,
            formatter={"float_kind": lambda x: number(x).rjust(width)},
        )
        return text.replace("\n\n", "\n")
    text = number(value) if isinstance(value, float) else repr(value)
    return text if len(text) <= 160 else f"{text[:160]}…"


def number(x: Any, digits: int = 4) -> str:
    return f"{float(x) + 0.0:.{digits}g}"


def position(index: tuple[Any, ...]) -> str:
    return f"[{', '.join(str(int(i)) for i in index)}]"
