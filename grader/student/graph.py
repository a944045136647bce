"""Drawing the graph behind a tensor. Anything with `.data`, `.parents` and `.grad_fn` will do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import GradkitError
from ..judging.failure import number
from .layout import Layout, Point, lay_out

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Names = Mapping[str, Any] | Iterable[tuple[str, Any]]

LIMIT = 24
_SPAN = 6  # How many ops across the neighbourhood of a tensor is.

# Fill and outline.
_INNER, _LEAF = ("#eaf1fb", "#5b84b8"), ("#e6f5e9", "#4a9a5e")
_CONSTANT, _MARKED = ("#f4f4f4", "#aaaaaa"), ("#fde3e3", "#d62f35")
_EDGE, _GRADIENT = "#777777", "#b4530a"

# In inches.
_LETTER, _LINE, _GAP = 0.075, 0.18, 0.38


def draw_graph(
    root: Any,
    names: Names = (),
    *,
    gradients: Mapping[Any, Any] | None = None,
    mark: Any = None,
    limit: int = LIMIT,
) -> Axes:
    """Draw how the tensor `root` was computed, in a new figure, with the leaves on the left.

    A box shows a tensor's op, its value or shape, and its `.grad` if it has one. Leaves are green
    and constants grey.

    Args:
        names: labels, such as `{"w": w}` or `model.named_parameters()`.
        gradients: a gradient to show for each of some tensors, in place of its `.grad`.
        mark: a tensor to show in red.
        limit: a graph of more tensors than this is cut down to those near `mark`, or `root`.
    """
    import matplotlib.pyplot as plt

    return paint(plt.figure, root, names, gradients or {}, mark, limit)


def paint(
    new_figure: Callable[..., Figure],
    root: Any,
    names: Names,
    gradients: Mapping[Any, Any],
    mark: Any,
    limit: int = LIMIT,
) -> Axes:
    """`draw_graph`, on a figure that pyplot need not know of."""
    users = users_of(root)
    if mark is not None and mark not in users:
        raise GradkitError("The tensor to mark is not in this graph. Was it computed again since?")
    shown = list(users) if len(users) <= limit else _near(root, mark, users, limit)
    labels = labels_of(names, shown)
    texts = {node: _lines(node, labels.get(node), gradients.get(node, node.grad)) for node in shown}
    layout = lay_out({node: [p for p in node.parents if p in texts] for node in shown})
    canvas = _Canvas.fit(new_figure, layout, texts.values())
    for edge in layout.edges:
        canvas.arrow(edge)
    for node, lines in texts.items():
        canvas.box(layout.places[node], lines, _MARKED if node is mark else _colours(node))
        for side, others in (-1, node.parents), (1, users[node]):
            if any(other not in texts for other in others):
                canvas.loose_end(layout.places[node], side)
    if len(shown) < len(users):
        caption = f"{len(shown)} of {len(users):,} tensors"
        canvas.ax.text(0.995, 0.01, caption, ha="right", size=8, transform=canvas.ax.transAxes)
    return canvas.ax


def is_tensor(thing: object) -> bool:
    return all(hasattr(thing, name) for name in ("data", "parents", "grad_fn"))


def users_of(root: Any) -> dict[Any, list[Any]]:
    """For each tensor in the graph, in no useful order, those that have it as a parent."""
    if not is_tensor(root):
        raise GradkitError(
            f"This needs a Tensor, but got {type(root).__name__}. Pass the tensor itself, and not "
            "its .data or .item()."
        )
    users: dict[Any, list[Any]] = defaultdict(list, {root: []})
    found = [root]
    for node in found:
        for parent in node.parents:
            if parent not in users:
                found.append(parent)
            users[parent].append(node)
    return dict(users)


def labels_of(names: Names, nodes: Iterable[Any]) -> dict[Any, str]:
    """The name of each node that has one. An array names the constants that hold it."""
    by_id = {id(thing): str(name) for name, thing in dict(names).items()}
    named = ((node, by_id.get(id(node)) or by_id.get(id(node.data))) for node in nodes)
    return {node: name for node, name in named if name}


def op_name(node: Any) -> str:
    return str(getattr(node.grad_fn, "name", "op"))


def _near(root: Any, mark: Any, users: Mapping[Any, list[Any]], limit: int) -> list[Any]:
    """The tensors closest to the centre, among those that it comes from or leads to."""
    centre = root if mark is None else mark
    reach = _SPAN if centre is root else _SPAN // 2
    found, before, after = [centre], [centre], [centre]
    for _ in range(reach):
        before = list(dict.fromkeys(parent for node in before for parent in node.parents))
        after = list(dict.fromkeys(user for node in after for user in users[node]))
        found += before + after
    return list(dict.fromkeys(found))[: max(limit, 1)]


def _colours(node: Any) -> tuple[str, str]:
    return _INNER if node.grad_fn else _LEAF if node.requires_grad else _CONSTANT


def _lines(node: Any, name: str | None, grad: Any) -> list[str]:
    if node.grad_fn:
        title = f"{name} = {op_name(node)}" if name else op_name(node)
    else:
        title = name or ("leaf" if node.requires_grad else "constant")
    lines = [title if len(title) <= 24 else f"…{title[-23:]}", _values(node.data)]
    if grad is not None:
        grad = np.asarray(grad)
        short = grad.ndim <= 1 and grad.size <= 3
        lines.append(
            f"grad {_values(grad)}" if short else f"‖grad‖ {_values(np.linalg.norm(grad))}"
        )
    return lines


def _values(array: Any) -> str:
    """A few numbers in full, or else their shape."""
    array = np.asarray(array)
    if array.ndim == 0:
        return number(array, 3)
    if array.ndim == 1 and array.size <= 3:
        return f"[{', '.join(number(x, 3) for x in array)}]"
    return f"{array.shape}{' NaN' * bool(np.isnan(array).any())}"


@dataclass(frozen=True)
class _Canvas:
    """Axes in which a column and a row are each 1. `half` is half a box, in those units."""

    ax: Axes
    half: Point
    line: float

    @staticmethod
    def fit(
        new_figure: Callable[..., Figure], layout: Layout, texts: Iterable[list[str]]
    ) -> _Canvas:
        texts = list(texts)
        width = 0.2 + _LETTER * max(len(line) for lines in texts for line in lines)
        height = 0.12 + _LINE * max(map(len, texts))
        column, row = width + _GAP, height + _GAP / 2
        points = np.array([*layout.places.values(), *(p for edge in layout.edges for p in edge)])
        (left, top), (right, bottom) = points.min(0) - 0.6, points.max(0) + np.array([0.6, 0.75])
        figure = new_figure(figsize=((right - left) * column, (bottom - top) * row))
        ax = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
        ax.set_axis_off()
        return _Canvas(ax, (width / column / 2, height / row / 2), _LINE / row)

    def box(self, place: Point, lines: list[str], colours: tuple[str, str]) -> None:
        from matplotlib.patches import Rectangle

        (x, y), (dx, dy), (fill, outline) = place, self.half, colours
        weight = 2.5 if colours is _MARKED else 1
        box = Rectangle((x - dx, y - dy), 2 * dx, 2 * dy, fc=fill, ec=outline, lw=weight, zorder=2)
        self.ax.add_patch(box)
        for i, line in enumerate(lines):
            self.ax.text(
                x,
                y + (i - (len(lines) - 1) / 2) * self.line,
                line,
                ha="center",
                va="center",
                size=9,
                weight="normal" if i else "bold",
                color=_GRADIENT if i == 2 else "black",
                parse_math=False,
            )

    def arrow(self, stops: list[Point]) -> None:
        """A curve that is level across each column, and changes row between columns."""
        from matplotlib.patches import FancyArrowPatch
        from matplotlib.path import Path

        points: list[Point] = []
        codes: list[Any] = []
        for (x0, y0), (x1, y1) in pairwise(stops):
            start, middle, end = x0 + self.half[0], (x0 + x1) / 2, x1 - self.half[0]
            points += [(start, y0), (middle, y0), (middle, y1), (end, y1)]
            codes += [Path.LINETO if codes else Path.MOVETO, *[Path.CURVE4] * 3]
        path = Path(points, codes)
        self.ax.add_patch(
            FancyArrowPatch(path=path, arrowstyle="->", mutation_scale=9, color=_EDGE)
        )

    def loose_end(self, place: Point, side: int) -> None:
        """Dots that say that the graph goes on to the left (-1) or the right (1)."""
        x, y = place[0] + side * self.half[0], place[1] + self.half[1] / 2
        end = x + side * (0.5 - self.half[0]), y + self.half[1]
        self.ax.plot([x, end[0]], [y, end[1]], ":", color=_EDGE)
