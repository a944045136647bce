"""Going through a graph for its first wrong rule, or for the place where a NaN is born."""

import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from ...judging.calls import call_of, engine_of
from ...judging.failure import Failure, number, position
from ...judging.inputs import Array
from ..graph import op_name, users_of
from .judge import judge
from .replay import Unmeasurable, loose_arrays, parent_names, same_dice, subject_of

Place = tuple[str, int]


class Fault(Exception):
    """The first thing that is wrong. `where` is the file and line to look at."""

    def __init__(self, node: Any, heading: str, failure: Failure, where: Place | None) -> None:
        super().__init__(heading)
        self.node, self.heading, self.failure, self.where = node, heading, failure, where


@dataclass
class Search:
    """One look at one graph. `unchecked` says why some rules could not be measured."""

    labels: dict[Any, str]
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    checked: int = 0
    unchecked: list[str] = field(default_factory=list)

    def run(self, root: Any, g: Array) -> None:
        """Raises a `Fault` at the first that it finds."""
        if not np.isfinite(root.data).all():
            raise _born_forward(root, self.labels)
        leaf_gradients(root, g, self._visit)

    def _visit(self, node: Any, g: Array) -> Sequence[Array | None]:
        try:
            measured = self._measure(node)
            with _preserving([] if measured else [node, *node.parents]), same_dice():
                grads = [grad if grad is None else grad.copy() for grad in node.grad_fn(g.copy())]
        except Fault:
            raise
        except Exception as error:
            raise _raised(node, error) from error
        _demand_finite(node, grads)
        return grads

    def _measure(self, node: Any) -> bool:
        try:
            failure = judge(subject_of(node), self.rng)
        except Unmeasurable as reason:
            self.unchecked.append(f"{op_name(node)} {reason}")
            return False
        if failure is None:
            self.checked += 1
            return True
        package = engine_of(type(node)).__package__
        is_own = not node.grad_fn.rule.__module__.startswith(f"{package}.")
        if is_own and (arrays := loose_arrays(node)):
            caveat = f"The measurement holds {', '.join(arrays)} constant."
            failure = Failure(f"{failure.cause} {caveat}", failure.code, failure.detail)
        raise Fault(node, f"The rule of {op_name(node)} is wrong", failure, _rule_place(node))


def leaf_gradients(
    root: Any, g: Array, run_rule: Callable[[Any, Array], Sequence[Array | None]]
) -> dict[Any, Array]:
    """Differentiate without the student's engine, and without touching any `.grad`."""
    inbox: dict[Any, list[Array]] = defaultdict(list, {root: [g]})
    for node in TopologicalSorter(users_of(root)).static_order():
        if node.grad_fn and (mail := inbox.pop(node, None)):
            grads = run_rule(node, np.asarray(sum(mail[1:], mail[0])))
            for parent, grad in zip(node.parents, grads, strict=True):
                inbox[parent] += [] if grad is None else [grad]
    return {leaf: np.asarray(sum(mail)) for leaf, mail in inbox.items() if mail}


def place_of(function: Any) -> Place | None:
    code = getattr(function, "__code__", function)
    return (code.co_filename, code.co_firstlineno) if hasattr(code, "co_filename") else None


def _rule_place(node: Any) -> Place | None:
    return place_of(getattr(node.grad_fn, "rule", node.grad_fn))


@contextmanager
def _preserving(tensors: list[Any]) -> Iterator[None]:
    """Undo whatever an untested rule writes into these tensors."""
    arrays = [a for t in tensors for a in (t.data, t.grad) if isinstance(a, np.ndarray)]
    copies = [(array, array.copy()) for array in arrays if array.flags.writeable]
    held = [(tensor, tensor.data, tensor.grad) for tensor in tensors]
    try:
        yield
    finally:
        for array, copy in copies:
            array[...] = copy
        for tensor, data, grad in held:
            tensor.data, tensor.grad = data, grad


def _raised(node: Any, error: Exception) -> Fault:
    where = _rule_place(node)
    for frame in traceback.extract_tb(error.__traceback__):
        if where and frame.filename == where[0] and frame.lineno:
            where = frame.filename, frame.lineno
    if isinstance(error, NotImplementedError):
        failure = Failure(f"It reached `raise NotImplementedError` ({error}).")
        return Fault(node, f"The rule of {op_name(node)} is not finished", failure, where)
    failure = Failure(f"It raised {type(error).__name__}: {str(error).strip('. ')}.")
    return Fault(node, f"The rule of {op_name(node)} fails", failure, where)


def _demand_finite(node: Any, grads: list[Array | None]) -> None:
    for name, parent, grad in zip(parent_names(node), node.parents, grads, strict=True):
        if grad is None or np.isfinite(grad).all():
            continue
        what, index = _first_bad(grad)
        cause = (
            f"Its gradient for {name} is {what}{_at(index)}, where {name} is "
            f"{number(parent.data[index])}. Either the op has no finite slope there, or a step in "
            "the rule overflows or divides by zero."
        )
        if not np.isfinite(node.data).all():
            cause += " Its output is not finite either, and that counts even where g is 0."
        heading = f"The first non-finite gradient comes from the rule of {op_name(node)}"
        raise Fault(node, heading, Failure(cause, "non-finite"), _rule_place(node))


def _born_forward(root: Any, labels: dict[Any, str]) -> Fault:
    """Follow the trail back from the root. An infinity off the trail, as in a mask, is harmless."""
    user = node = root
    while tainted := [parent for parent in node.parents if not np.isfinite(parent.data).all()]:
        user, node = node, max(tainted, key=lambda p: (np.isnan(p.data).any(), p.requires_grad))
    what, index = _first_bad(node.data)
    if node.grad_fn is None:
        role = "a leaf" if node.requires_grad else "a constant"
        cause = f"It is {what}{_at(index)}."
        if user is not node:
            name = parent_names(user)[[p is node for p in user.parents].index(True)]
            cause += f" It enters {op_name(user)} as {name}: look at where it came from."
        heading = f"The first non-finite value is in {labels.get(node, role)}"
        return Fault(node, heading, Failure(cause, "non-finite"), _op_place(user))
    ranges = ", and ".join(map(_range, parent_names(node), node.parents))
    cause = f"Its inputs are finite, but its output is {what}{_at(index)}. Here {ranges}."
    heading = f"The first non-finite value comes from the forward pass of {op_name(node)}"
    return Fault(node, heading, Failure(cause, "non-finite"), _op_place(node))


def _op_place(node: Any) -> Place | None:
    op = call_of(node)
    return place_of(op.code) if op else _rule_place(node)


def _range(name: str, tensor: Any) -> str:
    if not tensor.data.size:
        return f"{name} is empty"
    lo, hi = number(tensor.data.min()), number(tensor.data.max())
    return f"{name} is {lo}" if lo == hi else f"{name} runs from {lo} to {hi}"


def _first_bad(array: Array) -> tuple[str, tuple[int, ...]]:
    is_nan = np.isnan(array)
    index = tuple(np.argwhere(is_nan if is_nan.any() else np.isinf(array))[0])
    return "NaN" if is_nan.any() else "infinite", index


def _at(index: tuple[int, ...]) -> str:
    return f" at {position(index)}" if index else ""
