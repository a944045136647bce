"""Running a probe on code that reports the value of each of its expressions."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import ModuleType
from typing import Any

import numpy as np

from ...judging.codec import encode
from .substituting import substituted

# The code calls this with an expression's number and its value, and gets the value back.
WATCH = "__watch__"

_MOST_EVENTS = 3000
_MOST_ELEMENTS = 32
_MOST_ITEMS = 8


@contextmanager
def watched(
    module: ModuleType, texts: dict[str, str], seconds: float, reply: dict[str, Any]
) -> Iterator[None]:
    """`texts` replace definitions, by symbol. Puts a "trace" into `reply`.

    That lists [number, facts] in the order of computing. The facts have the "shape" of an array
    or tensor and whether it "is_mask", and the "value" of anything small and plain.
    """
    trace: list[Any] = []
    reply["trace"] = trace

    def watch(number: int, value: Any) -> Any:
        if len(trace) < _MOST_EVENTS:
            trace.append([number, _facts(value)])
        return value

    vars(module)[WATCH] = watch
    with ExitStack() as stack:
        for symbol, text in texts.items():
            stack.enter_context(substituted(module, symbol, text, seconds))
        yield


def _facts(value: Any) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    with suppress(Exception):
        if isinstance(array := _unwrapped(value), np.ndarray | np.generic):
            facts |= {"shape": array.shape, "is_mask": array.dtype.kind == "b"}
        facts["value"] = encode(_small(value))
    return facts


def _unwrapped(value: Any) -> Any:
    return value.data if hasattr(type(value), "from_op") else value


def _small(value: Any) -> Any:
    value = _unwrapped(value)
    if isinstance(value, tuple | list) and len(value) <= _MOST_ITEMS:
        return (list if isinstance(value, list) else tuple)(map(_small, value))
    if isinstance(value, tuple | list | dict) or np.size(value) > _MOST_ELEMENTS:
        raise ValueError("too large to print")
    return value[:200] if isinstance(value, str) else value
