"""Finding the wrong rule in a whole model, and checking an op that is no exercise."""

import linecache
import os
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from io import BytesIO
from pathlib import Path
from textwrap import indent
from typing import Any, NoReturn

import numpy as np

from ...errors import GradkitError
from ...judging.failure import Failure
from .. import display
from ..graph import Names, labels_of, op_name, paint, users_of
from ..notebook import show
from .judge import judge
from .own_op import OwnOp
from .replay import Unmeasurable
from .search import Fault, Place, Search, place_of

__all__ = ["Finding", "check_gradient", "find_bug"]


@dataclass(frozen=True)
class Finding:
    """What `find_bug` or `check_gradient` found.

    Attributes:
        passed: nothing was found wrong.
        checked: how many rules were measured and found right.
        unchecked: for each rule that could not be measured, its op and the reason.
        node, op: the tensor at fault, and the name of the op that made it.
        diagnosis: the kind of mistake, in the checker's words; None for a rule that raised.
    """

    passed: bool
    message: str
    checked: int
    unchecked: list[str]
    node: Any = field(default=None, repr=False)
    op: str | None = None
    diagnosis: str | None = None
    file: str | None = None
    line: int | None = None

    def __bool__(self) -> NoReturn:
        raise TypeError("a Finding is neither true nor false: use its .passed")

    def _ipython_display_(self) -> None:
        """It has been shown already."""


def find_bug(
    loss: Any, names: Names = (), *, picture: str | os.PathLike[str] | None = None
) -> Finding:
    """Name the first wrong rule in the graph of `loss`, or the first value that is not finite.

    Each op is run again on float64 copies of its inputs, and its rule is compared with a
    measurement. No parameter, gradient, running statistic or random generator is changed.

    Args:
        names: labels for the drawing, such as `{"w": w}` or `model.named_parameters()`.
        picture: a file to save the drawing in. A notebook shows it anyway when there is a bug.
    """
    names = dict(names)
    search = Search(labels_of(names, users_of(loss)))
    if loss.data.size != 1:
        raise GradkitError(
            f"A loss is one number, but this has shape {loss.shape}. Try its .sum()."
        )
    if not loss.requires_grad:
        raise GradkitError(
            "This loss has no graph to look through. Compute it outside no_grad, from tensors "
            "with requires_grad=True."
        )
    fault = _first_fault(lambda: search.run(loss, np.ones_like(loss.data)))
    finding = _report(search, fault, "No bug found")
    if picture is not None or (fault and _in_notebook()):
        _draw(loss, names, finding.node, picture)
    return finding


def check_gradient(op: Callable[..., Any], /, *inputs: Any, **settings: Any) -> Finding:
    """Check the gradient of `op(*inputs, **settings)` as the checker would an exercise's.

    Tensors, arrays of floats and lists of floats among `inputs` are differentiated, as float64
    copies. Other inputs, and all `settings`, are passed as they are. `op` may be one op with a
    rule of its own, or any function that is made of ops.
    """
    own, search = OwnOp(op, inputs, settings), Search({})
    out = own.output()

    def look() -> None:
        search.run(out, search.rng.uniform(0.5, 1.5, out.shape).astype(out.dtype))
        _judge_whole(own, out, search)

    fault = _first_fault(look)
    return _report(search, fault, f"The gradient of {own.name} is right at these inputs")


def _judge_whole(own: OwnOp, out: Any, search: Search) -> None:
    """Rules that are each right still give a wrong whole, if a step goes round the graph."""
    try:
        failure = judge(own.subject(), search.rng)
    except Unmeasurable as reason:
        raise GradkitError(
            f"No gradient can be measured here: {own.name} {reason}. Try other inputs, and pass "
            "any random generator as an argument."
        ) from None
    if failure and search.checked and not search.unchecked:
        advice = "Each rule in it is right, so look for a use of .data or detach() outside a rule."
        failure = Failure(f"{failure.cause} {advice}", failure.code, failure.detail)
    if failure:
        raise Fault(out, f"The gradient of {own.name} is wrong", failure, place_of(own.op))
    search.checked += len(search.unchecked)
    search.unchecked.clear()


def _first_fault(look: Callable[[], None]) -> Fault | None:
    try:
        with np.errstate(all="ignore"):
            look()
    except Fault as fault:
        return fault
    return None


def _report(search: Search, fault: Fault | None, all_clear: str) -> Finding:
    tally = search.checked, search.unchecked
    if fault is None:
        card = display.finding_card(f"✓ {all_clear}", _summary(search), passed=True)
        show(card)
        return Finding(True, card.text, *tally)
    failure, node = fault.failure, fault.node
    text = "\n\n".join(
        filter(None, [failure.cause + _cite(fault.where), indent(failure.detail, "    ")])
    )
    card = display.finding_card(f"✗ {fault.heading}", text, passed=False)
    show(card)
    op = op_name(node) if node.grad_fn else None
    return Finding(False, card.text, *tally, node, op, failure.code, *fault.where or (None, None))


def _summary(search: Search) -> str:
    rules = "1 rule agrees" if search.checked == 1 else f"{search.checked:,} rules agree"
    lines = [f"{rules} with measurement."]
    for reason, times in Counter(search.unchecked).items():
        lines.append(f"Not measured{f' ({times} times)' * (times > 1)}: {reason}.")
    if search.unchecked:
        lines.append("`check_gradient` can try such an op by itself.")
    return "\n\n".join(lines)


def _cite(where: Place | None) -> str:
    if where is None:
        return ""
    file, line = where
    if Path(file).is_file():
        inside = Path(file).is_relative_to(Path.cwd())
        return f"\n\n`{Path(file).relative_to(Path.cwd()) if inside else file}:{line}`"
    source = linecache.getline(file, line).strip()
    place = "its cell" if _in_notebook() else file
    return f"\n\nLine {line} of {place}" + (f": `{source}`" if source else "")


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def _draw(loss: Any, names: Names, mark: Any, file: str | os.PathLike[str] | None) -> None:
    from matplotlib.figure import Figure

    figure = paint(Figure, loss, names, {}, mark).figure
    assert isinstance(figure, Figure)
    if _in_notebook():
        figure.savefig(png := BytesIO(), format="png", dpi=200)
        show(import_module("IPython.display").Image(png.getvalue(), retina=True))
    if file is not None:
        try:
            figure.savefig(file, dpi=150)
        except (OSError, ValueError) as error:
            raise GradkitError(f"The picture could not be saved as {file}: {error}") from error
