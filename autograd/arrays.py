"""Names for the array types that the framework passes around."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]

# One gradient per parent, in the parents' order. An op with one parent may return it bare.
Grads: TypeAlias = Array | Sequence[Array | None]

# An op's backward pass: from the gradient of its output to the gradients of its parents.
Rule: TypeAlias = Callable[[Array], Grads]
