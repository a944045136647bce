"""Python's operators and NumPy's methods, as short ways to call the ops."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from .arrays import Array

if TYPE_CHECKING:
    from .engine import Tensor


@cache
def _ops() -> ModuleType:
    """The ops are built on Tensor, so Tensor can only look them up once it is in use."""
    return import_module(".ops", __package__)


def _method(op: str) -> Callable[..., Tensor]:
    """A method that calls `op` with the tensor as its first argument."""
    return lambda self, *args, **kwargs: getattr(_ops(), op)(self, *args, **kwargs)


def _unary(op: str) -> Callable[..., Tensor]:
    """A method for `-tensor` and the like. Fixed arguments make it quicker to call."""
    return lambda self: getattr(_ops(), op)(self)


def _binary(op: str) -> Callable[..., Tensor]:
    """A method for `tensor + other` and the like."""
    return lambda self, other: getattr(_ops(), op)(self, other)


def _reflected(op: str) -> Callable[..., Tensor]:
    """A method for `other + tensor` and the like, where the tensor comes second."""
    return lambda self, other: getattr(_ops(), op)(other, self)


def _comparison(name: str) -> Callable[..., Array]:
    """A method that compares values. It has no gradient, so it gives a plain array."""
    return lambda self, other: getattr(self.data, name)(
        other.data if isinstance(other, Operators) else other
    )


class Operators:
    """The part of `Tensor` that makes `a * b` mean `mul(a, b)` and `x.sum()` mean `sum(x)`."""

    data: Array

    # This makes NumPy hand `array * tensor` over to `__rmul__`.
    __array_ufunc__ = None

    __add__, __radd__ = _binary("add"), _reflected("add")
    __sub__, __rsub__ = _binary("sub"), _reflected("sub")
    __mul__, __rmul__ = _binary("mul"), _reflected("mul")
    __truediv__, __rtruediv__ = _binary("div"), _reflected("div")
    __matmul__, __rmatmul__ = _binary("matmul"), _reflected("matmul")
    __neg__, __abs__ = _unary("neg"), _unary("abs")
    __pow__ = _binary("power")
    __getitem__ = _binary("getitem")

    __lt__, __le__ = _comparison("__lt__"), _comparison("__le__")
    __gt__, __ge__ = _comparison("__gt__"), _comparison("__ge__")

    sum, mean, var, std = _method("sum"), _method("mean"), _method("var"), _method("std")
    max, min = _method("max"), _method("min")
    exp, log, sqrt = _method("exp"), _method("log"), _method("sqrt")

    def reshape(self, *shape: Any) -> Tensor:
        """`x.reshape(2, 3)` or `x.reshape((2, 3))`."""
        return _method("reshape")(self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> Tensor:
        """`x.transpose()`, `x.transpose(1, 0)` or `x.transpose((1, 0))`."""
        return _method("transpose")(self, axes[0] if len(axes) == 1 else axes or None)

    @property
    def T(self) -> Tensor:
        return self.transpose()

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[Tensor]:
        return (self[i] for i in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.data)

    def __float__(self) -> float:
        return float(self.data.item())

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("expected a NumPy array but got a Tensor: its array is `.data`")
