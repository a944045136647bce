"""Checking that the graph behind a result would give the right gradients.

An answer built from the framework's own ops has the right gradient if it has the right value,
whether or not the student has finished those ops' rules. So rules are run only when the graph
shows a sign of something else: a constant that moves with the inputs, or a home-made node.
"""

import ast
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..judging.calls import call_of
from ..judging.numerical import differences
from .inputs import Array, call
from .probes import Mistake
from .sampling import UNSEEDED

Compute = Callable[[], Any]

_NUDGE = 1e-7
# A kink may lie within the first step, but hardly within the second.
_STEPS = (1e-5, 1e-7)

_MOVING_CONSTANT = (
    "Part of your computation goes through `.data`, `detach` or NumPy, so the graph takes a value "
    "for a constant although it depends on the inputs. Keep that path in tensors."
)
_OWN_RULE = "It passes through a backward rule of your own, in {}: check that rule."


def check_graph(ag: ModuleType, compute: Compute, sources: Mapping[str, Any]) -> Any:
    """What `compute()` returns, provided that gradients would flow rightly from it to `sources`.

    `sources` are the float64 leaf tensors that it reads, by the names that the student knows.
    `compute` is called several times, and must depend on nothing else that changes: it makes its
    own random generator. It returns a tensor, or tuples and lists of them. Raises `Mistake`.
    """
    before = {name: source.data.copy() for name, source in sources.items()}
    result = compute()
    nodes = _nodes(ag, result)
    constants = _constants(nodes, sources)
    _check_untouched(sources, before)
    _check_reach(nodes, sources)
    rng = np.random.default_rng(0)
    directions = {source: rng.standard_normal(source.shape) for source in sources.values()}
    with _moved(directions, _NUDGE):
        nudged = _nodes(ag, compute())
        moves = _constants(nudged, sources) != constants or _a_setting_moves(ag, nodes, nudged)
    suspicion = _MOVING_CONSTANT if moves else _home_made_rule(ag, nodes)
    if suspicion and (wrong := _wrong_gradients(ag, compute, sources, directions)):
        _check_repeatable(ag, result, compute())
        raise Mistake(f"The gradient for {_listed(wrong)} would be wrong. {suspicion}")
    return result


def _outputs(ag: ModuleType, result: Any) -> list[Any]:
    if result is None:
        raise Mistake("Your result is None. Is a `return` missing?")
    outputs = [leaf for leaf in call(result).leaves() if leaf is not None]
    for output in outputs:
        if not isinstance(output, ag.Tensor):
            kind = "NumPy array" if isinstance(output, np.ndarray) else type(output).__name__
            raise Mistake(
                f"You returned a {kind} instead of a Tensor, so no gradient can flow back. "
                "Compute with tensors and ops, not with `.data`.",
                "zero",
            )
    return outputs


def _nodes(ag: ModuleType, result: Any) -> list[Any]:
    nodes = list(dict.fromkeys(_outputs(ag, result)))
    seen = set(nodes)
    for node in nodes:
        fresh = [parent for parent in dict.fromkeys(node.parents) if parent not in seen]
        seen.update(fresh)
        nodes += fresh
    return nodes


def _constants(nodes: list[Any], sources: Mapping[str, Any]) -> list[bytes]:
    known = set(sources.values())
    return [node.data.tobytes() for node in nodes if not node.parents and node not in known]


def _a_setting_moves(ag: ModuleType, nodes: list[Any], nudged: list[Any]) -> bool:
    """Some numbers and arrays that are passed to ops, such as a mean, never become nodes."""
    return len(nodes) != len(nudged) or any(
        _setting_matters(old, new)
        for old, new in zip(nodes, nudged, strict=True)
        if new.grad_fn is not None and _is_given(ag, new)
    )


def _setting_matters(old: Any, new: Any) -> bool:
    """Whether the op that made `new` would give another value with the settings of `old`.

    Comparing them is not enough, since the record shows an array as it is now: the op may have
    written to it, as to a running mean, and so may its caller.
    """
    first, second = call_of(old), call_of(new)
    if first is None or second is None or first.code is not second.code:
        return first is not second
    suspects = {k: copy(v) for k, v in first.variables.items() if _may_move(v, second.variables[k])}
    if not suspects:
        return False
    try:
        made = second.again(second.variables | suspects, {})
    except Exception:
        return True
    return made is None or not _same(made.data, new.data)


def _may_move(old: Any, new: Any) -> bool:
    holds_floats = isinstance(old, np.ndarray) and old.dtype.kind == "f"
    return holds_floats or (isinstance(old, float | np.ndarray) and not _same(old, new))


def _same(a: Any, b: Any) -> bool:
    return np.asarray(a).tobytes() == np.asarray(b).tobytes()


def _home_made_rule(ag: ModuleType, nodes: list[Any]) -> str:
    own = (node for node in nodes if node.grad_fn is not None and not _is_given(ag, node))
    return next((_OWN_RULE.format(_maker(node)[1]) for node in own), "")


def _maker(node: Any) -> tuple[str, str]:
    """The module and the function in which the rule of `node` was written."""
    rule = getattr(node.grad_fn, "rule", node.grad_fn)
    function = getattr(rule, "__qualname__", "your answer").partition(".<")[0]
    return getattr(rule, "__module__", None) or "", function


def _is_given(ag: ModuleType, node: Any) -> bool:
    """Whether one of the framework's own ops made `node`."""
    module, function = _maker(node)
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module.startswith(f"{ag.__name__}.") and function in _ops_in(file)


@cache
def _ops_in(file: str) -> frozenset[str]:
    """The functions that make a node. In a worker, a module's file is the untouched skeleton's."""
    text = Path(file).read_text(encoding="utf-8") if Path(file).is_file() else ""
    return frozenset(
        node.name
        for node in ast.parse(text).body
        if isinstance(node, ast.FunctionDef)
        and any(getattr(inner, "attr", "") == "from_op" for inner in ast.walk(node))
    )


def _check_untouched(sources: Mapping[str, Any], before: Mapping[str, Array]) -> None:
    for name, source in sources.items():
        if not np.array_equal(source.data, before[name]):
            raise Mistake(
                f"Your code changed {name}, which the rest of the network still needs. Make a new "
                "tensor: `+=`, `*=` and `[...] =` on `.data` write in place.",
                "mutates-input",
            )


def _check_repeatable(ag: ModuleType, first: Any, second: Any) -> None:
    pairs = zip(_outputs(ag, first), _outputs(ag, second), strict=True)
    if not all(np.allclose(a.data, b.data, equal_nan=True) for a, b in pairs):
        raise Mistake(UNSEEDED)


def _check_reach(nodes: list[Any], sources: Mapping[str, Any]) -> None:
    reached = set(nodes)
    if missed := [name for name, source in sources.items() if source not in reached]:
        them = "it" if len(missed) == 1 else "them"
        raise Mistake(
            f"The graph of your result does not reach {_listed(missed)}, so no gradient would. "
            f"Either you left {them} out, or the path is cut by `.data`, `detach` or NumPy.",
            "zero",
        )


def _wrong_gradients(
    ag: ModuleType, compute: Compute, sources: Mapping[str, Any], directions: Mapping[Any, Array]
) -> list[str]:
    """The sources for which backpropagation and differences disagree along their direction."""
    outputs, rng = _outputs(ag, compute()), np.random.default_rng(1)
    upstreams = [rng.standard_normal(output.shape) for output in outputs]
    for source in sources.values():
        source.grad = None
    for output, g in zip(outputs, upstreams, strict=True):
        if output.requires_grad:
            output.backward(g.copy())

    def loss(outputs: list[Any]) -> Array:
        return np.asarray(sum(np.sum(y.data * g) for y, g in zip(outputs, upstreams, strict=True)))

    def line(source: Any, step: float) -> Array:
        with _moved({source: directions[source]}, step):
            return loss(_outputs(ag, compute()))

    def agrees(source: Any) -> bool:
        claimed = 0.0 if source.grad is None else np.sum(source.grad * directions[source])
        slopes = (differences(partial(line, source), loss(outputs), h).slope for h in _STEPS)
        return any(np.isclose(claimed, slope, rtol=1e-5, atol=1e-6) for slope in slopes)

    return [name for name, source in sources.items() if not agrees(source)]


@contextmanager
def _moved(directions: Mapping[Any, Array], step: float) -> Iterator[None]:
    originals = {source: source.data for source in directions}
    for source, direction in directions.items():
        source.data = np.asarray(source.data + step * direction)
    try:
        yield
    finally:
        for source, data in originals.items():
            source.data = data


def _listed(names: list[str]) -> str:
    shown = names if len(names) <= 5 else [*names[:4], f"{len(names) - 4} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
