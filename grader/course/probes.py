"""The kinds of probe. Each is a labelled case, and its kind says what judges the result."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from .inputs import Call, Draw, call


class Mistake(Exception):
    """What is wrong with an answer, in a sentence for the student, and its diagnosis code."""

    def __init__(self, message: str, code: str = "value") -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Probe:
    """One labelled case.

    Attributes:
        label: a few words, such as "broadcast". An exercise's first probe is "plain".
        draw: makes the arguments from a seeded `Draw`. It runs in the checker.
        run: `run(autograd, *args, **kwargs)` exercises the student's code in the worker. By
            default the exercise's own function is called. It may raise `Mistake`. Arrays among
            the arguments must come out unchanged, so it copies those that it means to update.
        until: completes "Right until …", as in "an index repeats".
        advice: a sentence for a student whose first failure is here. Never the answer.
    """

    label: str
    draw: Callable[[Draw], Call]
    _: KW_ONLY
    run: Callable[..., Any] | None = None
    until: str = ""
    advice: str = ""


@dataclass(frozen=True)
class Gradient(Probe):
    """An op's rule, judged by central differences of the untouched forward pass.

    The op must return one node whose parents include every `Wrt`. Inputs that happen to fall
    near a kink or a tie are drawn again.
    """


@dataclass(frozen=True)
class Kink(Probe):
    """An op's rule exactly on a kink or a tie, where any valid subgradient passes.

    Each output must be locally convex or concave in the inputs, as with max, abs and clip.
    """


@dataclass(frozen=True, kw_only=True)
class Extreme(Probe):
    """An op's rule where differences fail, judged by the reference's gradients."""

    rtol: float = 1e-5
    atol: float = 1e-7


@dataclass(frozen=True, kw_only=True)
class Reference(Probe):
    """Any result, judged by the reference's.

    The result may nest lists and dicts. A dict's keys name its parts to the student, in order:
    `{"step 1": …, "step 2": …}` can yield "right for step 1, wrong for step 2".
    """

    rtol: float = 1e-6
    atol: float = 1e-9


@dataclass(frozen=True, kw_only=True)
class Property(Probe):
    """A result with several right answers.

    `holds(result, *args, **kwargs)` runs in the checker and raises `Mistake` if it is wrong.
    """

    holds: Callable[..., None]


@dataclass(frozen=True)
class Checkpoint(Probe):
    """The capstone's trained weights, judged by their accuracy on test images. It has no inputs.

    Attributes:
        worst, overall: the accuracies that earn full credit. Below them, the credit falls in a
            straight line to nothing at chance.
        share: the part of the points that the checkpoint earns alone. The other probes divide
            the rest, and the credit scales both parts.
    """

    draw: Callable[[Draw], Call] = lambda r: call()
    _: KW_ONLY
    worst: float
    overall: float
    share: float
