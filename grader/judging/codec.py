"""Probe inputs and results as JSON. Unlike pickle, decoding it can run no code."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from typing import Any

import numpy as np

from .inputs import Call, Wrt

NUMERIC = "biuf"


def encode(value: Any) -> Any:
    """JSON for `value`. Whatever JSON lacks becomes an object whose one key names the type."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in NUMERIC:
        array = np.asarray(value)
        body = [array.dtype.str, array.shape, b64encode(array.tobytes()).decode("ascii")]
        return {"array" if isinstance(value, np.ndarray) else "scalar": body}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": encode(list(value))}
    if isinstance(value, dict):
        return {"dict": [encode(list(pair)) for pair in value.items()]}
    if isinstance(value, slice):
        return {"slice": encode([value.start, value.stop, value.step])}
    if value is Ellipsis:
        return {"ellipsis": None}
    if isinstance(value, Wrt):
        return {"wrt": encode(value.data)}
    if isinstance(value, Call):
        return {"call": encode([value.args, value.kwargs])}
    raise TypeError(type(value).__name__)


def decode(data: Any) -> Any:
    if isinstance(data, list):
        return [decode(item) for item in data]
    if isinstance(data, dict):
        ((kind, body),) = data.items()
        return _DECODERS[kind](body)
    return data


def _array(body: list[Any]) -> Any:
    dtype, shape, text = body
    if np.dtype(dtype).kind not in NUMERIC:
        raise ValueError(f"not a numeric dtype: {dtype}")
    return np.frombuffer(b64decode(text), dtype).reshape(shape).copy()


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "array": _array,
    "scalar": lambda body: _array(body)[()],
    "tuple": lambda body: tuple(decode(body)),
    "dict": lambda body: dict(decode(body)),
    "slice": lambda body: slice(*decode(body)),
    "ellipsis": lambda body: Ellipsis,
    "wrt": lambda body: Wrt(decode(body)),
    "call": lambda body: Call(*decode(body)),
}
