"""Running an op again on float64 copies, so that it can be measured and the model is left alone."""

import dis
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from inspect import getargs
from types import CellType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any
from unittest.mock import patch

import numpy as np

from ...course.inputs import Array
from ..graph import is_tensor

_IN_A_LOOP = "makes its nodes in a loop"
_STATEFUL = (np.ndarray, np.random.Generator, np.random.RandomState, random.Random, list, dict)


class Unmeasurable(Exception):
    """Why an op's gradient cannot be measured, in words that follow its name."""


@dataclass(frozen=True)
class Subject:
    """An op at one point, ready to be measured.

    Attributes:
        engine: the module that defines its `Tensor`.
        inputs: the name and value of each tensor that needs a gradient.
        settings: its other arguments, to show in a diagnosis.
        call: from one tensor per input to a node whose `grad_fn` is the bare rule.
    """

    engine: ModuleType
    inputs: list[tuple[str, Array]]
    settings: list[tuple[str, Any]]
    call: Callable[..., Any]

    @property
    def arrays(self) -> list[Array]:
        return [x for _, x in self.inputs]

    def value(self, arrays: Sequence[Array]) -> Array:
        tensors = (self.engine.Tensor(np.array(x), requires_grad=True) for x in arrays)
        return np.asarray(self.call(*tensors).data)


def engine_of(kind: type) -> ModuleType:
    """The module that defines the `Tensor` class of which `kind` is one."""
    return sys.modules[next(c for c in kind.__mro__ if "from_op" in vars(c)).__module__]


def bare_node(engine: ModuleType, data: Any, parents: Sequence[Any], rule: Any) -> Any:
    node = engine.Tensor(data, requires_grad=True)
    node.parents, node.grad_fn = tuple(parents), rule
    return node


@contextmanager
def same_dice() -> Iterator[None]:
    """Put the global random generators back afterwards, so that each run draws the same."""
    numpys, pythons = np.random.get_state(), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(numpys)
        random.setstate(pythons)


def parent_names(node: Any) -> list[str]:
    """What the op calls each parent."""
    names: dict[int, str] = {}
    for name, value in _variables(node).items():
        if isinstance(value, list | tuple):
            names = {id(item): f"{name}[{i}]" for i, item in enumerate(value)} | names
        names.setdefault(id(value), name)
    return [names.get(id(parent), f"parent {i}") for i, parent in enumerate(node.parents)]


def loose_arrays(node: Any) -> list[str]:
    """The op's plain float arrays. Nothing says whether they were computed from its parents."""
    return [
        name
        for name, value in _variables(node).items()
        if isinstance(value, np.ndarray | np.floating) and value.dtype.kind == "f"
    ]


def subject_of(node: Any) -> Subject:
    """The op that made `node`, on the inputs that it had."""
    variables, engine = _variables(node), engine_of(type(node))
    _demand_a_whole_op(node, variables)
    code, rule = node.grad_fn.origin[0], node.grad_fn.rule
    wanted = [parent for parent in dict.fromkeys(node.parents) if parent.requires_grad]
    names = dict(zip(node.parents[::-1], parent_names(node)[::-1], strict=True))
    outer = {name: rule.__globals__.get(name) for name in code.co_names}
    outer = {k: v for k, v in outer.items() if isinstance(v, _STATEFUL) or is_tensor(v)}

    def call(*tensors: Any) -> Any:
        # deepcopy takes what is in its memo as the finished copy.
        memo: dict[int, Any] = {id(v): v for v in variables.values() if isinstance(v, ModuleType)}
        constants = (parent for parent in node.parents if not parent.requires_grad)
        memo |= {id(c): engine.Tensor(c.data.astype(np.float64)) for c in constants}
        memo |= {id(old): new for old, new in zip(wanted, tensors, strict=True)}
        try:
            own, shared = deepcopy((variables, outer), memo)
            again = _node_again(engine, code, rule.__code__, rule.__globals__ | shared, own)
        except Unmeasurable:
            raise
        except Exception as error:
            raise Unmeasurable(f"raised {type(error).__name__} when it was run again") from error
        if again is None or {p for p in again.parents if p.requires_grad} != set(tensors):
            raise Unmeasurable("has parents that are not its own arguments")
        return again

    inputs = [(names[parent], parent.data.astype(np.float64)) for parent in wanted]
    return Subject(engine, inputs, settings_among(variables), call)


def settings_among(variables: dict[str, Any]) -> list[tuple[str, Any]]:
    """The numbers, flags and constant arrays."""
    plain = {k: v.data if is_tensor(v) and not v.requires_grad else v for k, v in variables.items()}
    simple = (int, float, str, slice, np.ndarray, np.generic, type(None))
    return [
        (name, value)
        for name, value in plain.items()
        if all(isinstance(v, simple) for v in (value if isinstance(value, tuple) else [value]))
    ]


def _variables(node: Any) -> dict[str, Any]:
    origin = getattr(node.grad_fn, "origin", None)
    if origin is None:
        return {}
    _, names, values = origin
    pairs = zip(names, node.parents if values is None else values, strict=True)
    # An iterator is used up by now. It can only have been the parents, as in concat.
    return {name: list(node.parents) if isinstance(v, Iterator) else v for name, v in pairs}


def _demand_a_whole_op(node: Any, variables: dict[str, Any]) -> None:
    """Refuse a function that is less than an op, or more, such as a whole training script."""
    if getattr(node.grad_fn, "origin", None) is None or not hasattr(
        node.grad_fn.rule, "__globals__"
    ):
        raise Unmeasurable("does not define its rule in the function that calls from_op")
    if all(name.startswith("parent ") for name in parent_names(node)):
        raise Unmeasurable("has parents that are not its own arguments")
    if ".0" in variables:  # The hidden argument of a comprehension.
        raise Unmeasurable(_IN_A_LOOP)
    is_helper = node.grad_fn.origin[0].co_name.startswith("_")
    for name in loose_arrays(node):
        if is_helper or np.may_share_memory(variables[name], node.data):
            raise Unmeasurable(f"is handed {name}, a part of its forward pass, ready-made")


def _is_in_a_loop(frame: FrameType) -> bool:
    return any(start < frame.f_lasti < end for start, end in _loops(frame.f_code))


@lru_cache(maxsize=256)
def _loops(code: CodeType) -> list[tuple[int, int]]:
    return [(i.offset, i.argval) for i in dis.get_instructions(code) if i.opname == "FOR_ITER"]


class _Made(BaseException):
    """Stops an op as soon as it has made its node."""


def _node_again(
    engine: ModuleType,
    code: CodeType,
    rule: CodeType,
    namespace: dict[str, Any],
    variables: dict[str, Any],
) -> Any:
    """Run `code` until it makes a node with `rule`, and give that node."""
    from_op = engine.Tensor.from_op

    def intercept(data: Any, parents: Sequence[Any], backward: Any) -> Any:
        if getattr(backward, "__code__", None) is not rule:
            return from_op(data, parents, backward)
        if _is_in_a_loop(sys._getframe(1)):
            raise Unmeasurable(_IN_A_LOOP)
        raise _Made(bare_node(engine, data, parents, backward))

    cells = tuple(CellType(variables[name]) for name in code.co_freevars)
    names, star, stars = getargs(code)
    args = [variables[name] for name in names[: code.co_argcount]]
    kwargs = {name: variables[name] for name in names[code.co_argcount :]}
    try:
        with same_dice(), patch.object(engine.Tensor, "from_op", staticmethod(intercept)):
            function = FunctionType(code, namespace, closure=cells)
            function(
                *args, *variables.get(star or "", ()), **kwargs, **variables.get(stars or "", {})
            )
    except _Made as made:
        return made.args[0]
    return None
