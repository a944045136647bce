"""Graphs for the engine's probes. They are built from rules of their own, and from no exercise.

A graph is written as `{"u": "x", "y": "u x C"}`: each inner node with its parents, in the order
of computing. Any other name is a leaf, and a capital one is a constant.
"""

from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import numpy as np

from grader.course import Array, Mistake

Graph = dict[str, str]
Op = Callable[[ModuleType, list[Any]], Any]

LINE = {"u": "x", "y": "u"}

_LOOKS_PER_NODE = 40


def chain(depth: int) -> Graph:
    return {f"n{i + 1}": f"n{i}" if i else "x" for i in range(depth)}


def ladder(rungs: int) -> Graph:
    """Diamonds end to end, with 2**rungs routes from the leaf to the root."""
    graph: Graph = {}
    top = "x"
    for i in range(rungs):
        graph |= {f"l{i}": top, f"r{i}": top, f"n{i}": f"l{i} r{i}"}
        top = f"n{i}"
    return graph


def leaf_names(graph: Graph) -> list[str]:
    return sorted({name for parents in graph.values() for name in parents.split()} - set(graph))


def describe(graph: Graph) -> str:
    return ", ".join(f"{name} = f({', '.join(parents.split())})" for name, parents in graph.items())


def bend(ag: ModuleType, parents: list[Any]) -> Any:
    """An op with a different slope for each parent, and none near 0."""
    total = sum((i + 2) * parent.data for i, parent in enumerate(parents))
    slope = 1 + np.cos(total) / 2

    def backward(g: Array) -> list[Array]:
        return [(i + 2) * slope * g for i in range(len(parents))]

    return ag.Tensor.from_op(total + np.sin(total) / 2, parents, backward)


def relay(ag: ModuleType, parents: list[Any]) -> Any:
    """An op whose rule hands the very same array to every parent."""
    total = sum(parent.data for parent in parents)
    return ag.Tensor.from_op(total, parents, lambda g: [g] * len(parents))


def build(ag: ModuleType, graph: Graph, value: Array, op: Op = bend) -> dict[str, Any]:
    """Every tensor by name, with the root last. The leaves hold `value`, `value + 1` and so on."""
    nodes = {
        name: ag.Tensor(value + i, requires_grad=name.islower())
        for i, name in enumerate(leaf_names(graph))
    }
    for name, parents in graph.items():
        nodes[name] = op(ag, [nodes[parent] for parent in parents.split()])
    return nodes


def forbid_wasted_work(ag: ModuleType, nodes: Iterable[Any]) -> None:
    """Make a walk that would take far too long on a large graph stop and say why."""
    nodes = list(nodes)
    look = _allowance(
        _LOOKS_PER_NODE * len(nodes),
        "Your code comes back to the same tensors again and again. It follows every route through "
        "the graph, and each diamond doubles their number. Remember where you have been.",
    )
    compare = _allowance(
        _LOOKS_PER_NODE * len(nodes),
        "Your code searches a list for a tensor, which compares it with every entry. That would "
        "take minutes on a graph of 100,000 ops. A set or a dict finds it at once.",
    )

    def parents(node: Any) -> Any:
        look()
        return vars(node)["parents"]

    def equals(node: Any, other: Any) -> bool:
        compare()
        return node is other

    members = {
        "parents": property(parents, lambda node, new: vars(node).update(parents=new)),
        "__eq__": equals,
        "__hash__": object.__hash__,
    }
    watched = type("Tensor", (ag.Tensor,), members)
    for node in nodes:
        node.__class__ = watched


def _allowance(times: int, complaint: str) -> Callable[[], None]:
    left = iter(range(times))

    def spend() -> None:
        if next(left, None) is None:
            raise Mistake(complaint)

    return spend
