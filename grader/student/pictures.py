"""A failed check as a picture: yours beside the true one.

Each is on a white ground of its own, so it reads alike in light and dark themes, and none touches
pyplot or depends on the style that a notebook has chosen.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

from ..judging.results import Evidence
from .curves import draw_slopes, draw_steps, steps_of
from .heatmaps import draw_heat_maps

# Pixels drawn for each that is shown, which keeps text sharp on a fine screen.
DENSITY = 2

_STYLE = {
    "figure.dpi": 96 * DENSITY,
    "figure.constrained_layout.use": True,
    "figure.titlesize": 10,
    "font.size": 9,
    "axes.titlesize": 9,
    "text.parse_math": False,
}


def draw_evidence(evidence: Evidence) -> Figure | None:
    """Curves for an elementwise op, paths for a result in steps, and otherwise heat maps.

    None if there is nothing to see.
    """
    if evidence.yours.size == evidence.true.size == 0:
        return None
    with _own_style():
        figure = Figure()
        if evidence.wrong is None:
            draw_heat_maps(figure, evidence)
        elif evidence.x is not None:
            draw_slopes(figure, evidence)
        elif steps := steps_of(evidence):
            draw_steps(figure, steps)
        else:
            draw_heat_maps(figure, evidence)
    return figure


def to_png(figure: Figure) -> bytes:
    buffer = BytesIO()
    with _own_style():
        figure.savefig(buffer, format="png")
    return buffer.getvalue()


@contextmanager
def _own_style() -> Iterator[None]:
    with style.context(["default", _STYLE]), np.errstate(all="ignore"):
        yield
