"""Two arrays side by side as heat maps, with the wrong cells marked."""

import math
import textwrap

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ..judging.failure import number
from ..judging.inputs import Array
from ..judging.results import Evidence

_MOST_ROWS, _MOST_COLUMNS = 12, 8
_CELL_WIDTH, _CELL_HEIGHT = 0.62, 0.3  # Inches.
_WIDEST = 8.5
_LETTERS_PER_INCH = 13
_COLOURS = colormaps["PuOr_r"].with_extremes(bad="0.8")

Window = tuple[range, range]


def draw_heat_maps(figure: Figure, evidence: Evidence) -> None:
    """Yours and the true one on one colour scale and, if their shapes agree, their difference."""
    yours, true, wrong = evidence.yours.astype(float), evidence.true, evidence.wrong
    scale = _largest(true) or _largest(yours)
    if wrong is None:
        panels = [(f"yours {yours.shape}", yours, scale), (f"true {true.shape}", true, scale)]
        remark = "the shapes differ"
    else:
        gap = np.where(wrong, yours - true, 0)
        panels = [("yours", yours, scale), ("true", true, scale)]
        panels.append(("yours − true", gap, _largest(gap)))
        remark = f"{wrong.sum()} of {wrong.size} wrong (framed in red)"
    windows = [_window(array, wrong) for _, array, _ in panels]
    frame = max(len(rows) for rows, _ in windows), max(len(columns) for _, columns in windows)
    for ax, (title, array, limit), window in zip(
        _lay_out(figure, len(panels), frame), panels, windows, strict=True
    ):
        is_whole = math.prod(map(len, window)) == array.size
        ax.set_title(title if is_whole else f"{title} (part)", loc="left")
        _draw_axes(ax, array.shape, window, frame)
        _draw_cells(ax, array, limit or 1, wrong, window)
    heading = f"The {evidence.name.removeprefix('the ')}: {remark}"
    figure.suptitle(textwrap.fill(heading, int(_LETTERS_PER_INCH * figure.get_figwidth())))


def _largest(array: Array) -> float:
    return float(np.abs(array[np.isfinite(array)]).max(initial=0))


def _as_matrix(array: Array) -> Array:
    """The last axis runs across, and all the others down."""
    return array.reshape(math.prod(array.shape[:-1]), array.shape[-1] if array.ndim else 1)


def _window(array: Array, wrong: Array | None) -> Window:
    """The rows and columns to show: all that fit, around the first wrong cell."""
    first = np.argwhere(_as_matrix(wrong))[0] if wrong is not None and wrong.any() else (0, 0)
    rows, columns = _as_matrix(array).shape
    return _around(first[0], rows, _MOST_ROWS), _around(first[1], columns, _MOST_COLUMNS)


def _around(index: int, length: int, most: int) -> range:
    start = max(min(index - 1, length - most), 0)
    return range(start, min(start + most, length))


def _lay_out(figure: Figure, count: int, frame: tuple[int, int]) -> list[Axes]:
    """Room for `count` panels of `frame` cells: in a row, or in a column if that is too wide."""
    height, width = _CELL_HEIGHT * max(frame[0], 1) + 0.55, _CELL_WIDTH * max(frame[1], 2) + 0.5
    down, across = (1, count) if count * width <= _WIDEST else (count, 1)
    figure.set_size_inches(max(across * width, 4.5), down * height + 0.35)
    return list(figure.subplots(down, across, squeeze=False).flat)


def _draw_axes(ax: Axes, shape: tuple[int, ...], window: Window, frame: tuple[int, int]) -> None:
    rows, columns = window
    if len(shape) > 1:
        labels = [",".join(map(str, np.unravel_index(row, shape[:-1]))) for row in rows]
        ax.set_yticks(range(len(rows)), labels)
    else:
        ax.set_yticks([])
    shown = columns if shape else range(0)
    ax.set_xticks(range(len(shown)), map(str, shown))
    ax.set(xlim=(-0.5, max(frame[1], 2) - 0.5), ylim=(max(frame[0], 1) - 0.5, -0.5))
    ax.xaxis.tick_top()
    ax.tick_params(length=0, labelsize=7.5, labelcolor="0.35")
    ax.spines[:].set_visible(False)


def _draw_cells(ax: Axes, array: Array, limit: float, wrong: Array | None, window: Window) -> None:
    if array.size == 0:
        ax.text(-0.4, 0, "no elements", va="center", style="italic")
        return
    chosen = np.ix_(*window)
    values = _as_matrix(array)[chosen]
    # The palest part of the colour map alone, on which black numbers stay legible.
    colours = _COLOURS(0.5 + 0.28 * np.clip(values / limit, -1, 1))
    ax.imshow(colours, aspect="auto", interpolation="nearest")
    for (row, column), value in np.ndenumerate(values):
        ax.text(column, row, _label(value), ha="center", va="center", size=7.5, in_layout=False)
    if wrong is not None:
        for row, column in np.argwhere(_as_matrix(wrong)[chosen]):
            corner = (column - 0.46, row - 0.42)
            ax.add_patch(Rectangle(corner, 0.92, 0.84, fill=False, edgecolor="#c00000", lw=1.5))


def _label(value: float) -> str:
    """As many digits as fit in a cell."""
    if np.isnan(value):
        return "NaN"
    return next(text for digits in (4, 3, 2, 1) if len(text := number(value, digits)) <= 8)
