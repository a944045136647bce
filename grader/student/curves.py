"""Yours and the true one as lines: an elementwise op's slope, or a result step by step."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..judging.failure import number, position
from ..judging.inputs import Array
from ..judging.results import Evidence, Sweep

_TRUE: dict[str, Any] = {"color": "#8fc1e8", "linewidth": 5, "markersize": 9, "label": "true"}
_YOURS: dict[str, Any] = {"color": "#b34700", "linewidth": 1.4, "markersize": 4, "label": "yours"}
_RED = "#c00000"
_NOT_FINITE, _OFF_SCALE = "yours is NaN or ∞", "yours is off the scale"
_FEWEST_IN_A_BAND = 5

# Yours may stretch a view to this many times the true one's size. Beyond, it goes off the edge.
_STRETCH = 10
_LARGEST = 1e300


class Steps(NamedTuple):
    """A result with a row per step and a column per named element. `failed` is a row."""

    numbers: Array
    names: list[str]
    yours: Array
    true: Array
    failed: int


def draw_slopes(figure: Figure, evidence: Evidence) -> None:
    """Gradient over upstream against x: a sweep's curve, or else the probe's own points."""
    assert evidence.x is not None and evidence.upstream is not None and evidence.wrong is not None
    figure.set_size_inches(6.6, 2.9)
    ax, sweep = figure.subplots(), evidence.sweep
    x, g, wrong = evidence.x.ravel(), evidence.upstream.ravel(), evidence.wrong.ravel()
    yours, true = evidence.yours.ravel() / g, evidence.true.ravel() / g
    if sweep is None:
        dotted, view, where = np.full(x.size, True), _view(true, yours), ""
    else:
        # A mistake at a single input, such as a kink, leaves no trace in a curve.
        dotted = wrong & (sweep.wrong.sum() < _FEWEST_IN_A_BAND)
        view = _view(_clear_of_poles(sweep.true, true), np.append(sweep.yours, yours[dotted]))
        where = f", where g = {number(sweep.g, 3)}"
        _draw_sweep(ax, sweep, view)
    if dotted.any():
        ax.plot(x[dotted], _within(true[dotted], view), "o", **_TRUE)
        ax.plot(x[dotted], _within(yours[dotted], view), "o", **_YOURS)
        _mark(ax, x[wrong], yours[wrong], view)
    ax.set(xlabel="x", ylabel="slope", ylim=view, title=f"The slope: gradient / g{where}")
    _finish(figure, ax)


def _clear_of_poles(swept: Array, probed: Array) -> Array:
    """The slopes to keep in view. A pole between the probe's points would flatten the rest."""
    return np.append(swept[np.abs(swept) <= max(3 * np.abs(probed).max(), 2)], probed)


def _draw_sweep(ax: Axes, sweep: Sweep, view: tuple[float, float]) -> None:
    defined = np.where(np.isfinite(sweep.true), sweep.yours, np.nan)
    ax.plot(sweep.x, _within(sweep.true, view), **_TRUE)
    ax.plot(sweep.x, _within(defined, view), **_YOURS)
    finite = np.isfinite(sweep.yours)
    for label, part, colour in (("wrong", finite, "#fbeaea"), (_NOT_FINITE, ~finite, "0.8")):
        if (where := sweep.wrong & part).any():
            ax.fill_between(sweep.x, *view, where=where, label=label, linewidth=0, color=colour)
    if np.abs(sweep.x).max() > 100:
        ax.set_xscale("asinh")
        ax.xaxis.set_major_formatter(lambda value, _: number(value))


def steps_of(evidence: Evidence) -> Steps | None:
    """The history as a table, if its parts are "step 1", "step 2" and so on."""
    yours, true = evidence.history or ({}, {})
    matches = [re.fullmatch(r"step (\d+)", str(key)) for key in true]
    if len(true) < 2 or not all(matches):
        return None
    numbers = np.array([int(match[1]) for match in matches if match])
    rows = [[dict(_elements(result.get(key))) for key in true] for result in (yours, true)]
    names = list(rows[1][0])
    mine, right = (np.array([[row.get(n, np.nan) for n in names] for row in r]) for r in rows)
    failed = [f"{key}," in f"{evidence.name}," for key in true]
    return Steps(numbers, names, mine, right, failed.index(True)) if names and any(failed) else None


def _elements(value: Any, name: str = "") -> Iterator[tuple[str, float]]:
    """Each number in nested dicts, lists and arrays, with its name. Anything else is left out."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _elements(item, f"{name} {key}".strip())
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _elements(item, f"{name}[{index}]")
    elif isinstance(value, np.ndarray):
        for place, item in np.ndenumerate(value):
            yield name + (position(place) if place else ""), float(item)
    elif isinstance(value, int | float):
        yield name, float(min(max(value, -_LARGEST), _LARGEST))


def draw_steps(figure: Figure, steps: Steps) -> None:
    """The element that is furthest off against the step and, given two, their path in the plane."""
    gaps = np.nan_to_num(np.abs(steps.yours - steps.true)[steps.failed], nan=np.inf)
    worst = np.argsort(-gaps, kind="stable")[:2]
    figure.set_size_inches(4.4 + 2 * len(worst), 3)
    *planes, ax = figure.subplots(1, len(worst), squeeze=False).flat
    for plane in planes:
        _draw_path(plane, steps, np.sort(worst))
    yours, true = steps.yours[:, worst[0]], steps.true[:, worst[0]]
    order, view = np.argsort(steps.numbers), _view(true, yours)
    ax.plot(steps.numbers[order], _within(true, view)[order], "o-", **_TRUE)
    ax.plot(steps.numbers[order], _within(yours, view)[order], "o-", **_YOURS)
    first = [steps.failed]
    _mark(ax, steps.numbers[first], yours[first], view, "first wrong step")
    ax.set(xlabel="step", ylabel=_title(steps.names[worst[0]]), ylim=view, title="Step by step")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    _finish(figure, ax)


def _draw_path(ax: Axes, steps: Steps, columns: Array) -> None:
    views = [_view(steps.true[:, column], steps.yours[:, column]) for column in columns]
    for table, look in ((steps.true, _TRUE), (steps.yours, _YOURS)):
        x, y = (_within(table[:, c], view) for c, view in zip(columns, views, strict=True))
        ax.plot(x, y, "o-", **look)
    for row in (0, -1):
        point = steps.true[row, columns[0]], steps.true[row, columns[1]]
        ax.annotate(f"step {steps.numbers[row]}", point, (6, 6), textcoords="offset points", size=8)
    across, up = (_title(steps.names[column]) for column in columns)
    ax.set(xlabel=across, ylabel=up, xlim=views[0], ylim=views[1], title="The path")
    ax.locator_params(nbins=5)
    ax.grid(alpha=0.25)


def _title(name: str) -> str:
    return f"result{name}" if name[:1] in ("", "[") else name


def _view(true: Array, yours: Array) -> tuple[float, float]:
    """Limits that hold the true values, and as much of yours as leaves them legible."""
    true, yours = (np.clip(a[np.isfinite(a)], -_LARGEST, _LARGEST) for a in (true, yours))
    lo, hi = (true.min(), true.max()) if true.size else (0.0, 0.0)
    size = max(abs(lo), abs(hi)) or 1.0
    near = np.clip(yours, lo - _STRETCH * size, hi + _STRETCH * size)
    lo, hi = near.min(initial=lo), near.max(initial=hi)
    margin = 0.1 * (hi - lo if hi - lo > 1e-9 * size else size)
    return float(lo - margin), float(hi + margin)


def _within(values: Array, view: tuple[float, float]) -> Array:
    """Values that matplotlib can draw. A line to one that was 1e300 still leaves the view."""
    reach = 100 * (view[1] - view[0])
    return np.where(np.isfinite(values), np.clip(values, view[0] - reach, view[1] + reach), np.nan)


def _mark(
    ax: Axes, x: Array, yours: Array, view: tuple[float, float], label: str = "wrong"
) -> None:
    """Ring the wrong points, and put an upright line where there is no point to ring."""
    visible, finite = (view[0] <= yours) & (yours <= view[1]), np.isfinite(yours)
    if visible.any():
        ax.plot(x[visible], yours[visible], "o", ms=12, mfc="none", color=_RED, label=label)
    for why, where, dashes in ((_OFF_SCALE, finite & ~visible, "--"), (_NOT_FINITE, ~finite, ":")):
        if where.any():
            ax.vlines(x[where], *view, color=_RED, linestyle=dashes, label=why)


def _finish(figure: Figure, ax: Axes) -> None:
    ax.grid(alpha=0.25)
    handles, labels = ax.get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries.keys(), loc="outside right center", frameon=False)
