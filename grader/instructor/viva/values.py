"""Numbers as a person reads them, and whether they can be worked with on paper."""

from typing import Any

import numpy as np

from ...judging.failure import show
from ...judging.inputs import Array, Wrt, call

_DIGITS = 3


def numbers_in(value: Any) -> Array:
    leaves = (leaf.data if isinstance(leaf, Wrt) else leaf for leaf in call(value).leaves())
    kinds = np.ndarray | np.generic | int | float
    found = [np.ravel(leaf).astype(float) for leaf in leaves if isinstance(leaf, kinds)]
    return np.concatenate([np.zeros(0), *found])


def is_round(value: Any) -> bool:
    """Whether three digits say all of each number in it."""
    return all(
        abs(x) < 1e-12 or (abs(x) < 1000 and abs(float(f"{x:.{_DIGITS}g}") - x) <= 1e-9 * abs(x))
        for x in numbers_in(value)
    )


def alike(a: Any, b: Any) -> bool:
    """Equal but for the error of central differences."""
    if not all(isinstance(x, np.ndarray | np.generic | int | float) for x in (a, b)):
        return False
    return np.shape(a) == np.shape(b) and bool(np.allclose(a, b, 1e-5, 1e-7))


def written(value: Any) -> str:
    value = value.data if isinstance(value, Wrt) else value
    if isinstance(value, np.ndarray | np.generic | float):
        array = np.asarray(value)
        if array.dtype.kind == "f":
            array = np.where(abs(array) < 1e-12, 0.0, array)
        text = show(array, _DIGITS)
        return " ".join(text.split()) if text.count("\n") > 3 else text
    if isinstance(value, tuple | list):
        items = ", ".join(" ".join(written(item).split()) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    return show(value)


def outlined(value: Any) -> str:
    """An array's shape in place of its values."""
    value = value.data if isinstance(value, Wrt) else value
    if isinstance(value, list | tuple) and any(isinstance(item, np.ndarray) for item in value):
        return f"[{', '.join(map(outlined, value))}]"
    return of_shape(value.shape) if isinstance(value, np.ndarray) else written(value)


def of_shape(shape: tuple[int, ...]) -> str:
    return f"shape {shape}"
