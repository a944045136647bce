"""A probe made concrete for one seed: its inputs, and what is known about the right result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np

from ..course import Call, Draw, Exercise, Gradient, Kink, Probe, Wrt
from ..course.inputs import Array
from ..course.packages import pristine
from .codec import encode
from .numerical import H, NearKink, jacobian, slope_range
from .observe import argument_names, instantiate, target

# The third upstream gradient mixes the first two, which tests linearity. It is large, and its
# result is scaled back, so that a rule that clips is caught too.
MIX = (64.0, -128.0)


@dataclass(frozen=True)
class Case:
    """Inputs and truth. Only `request` goes to the worker.

    Attributes:
        upstreams: for an op, the gradients that its rule is called with.
        expected: the reference's result. For an op: per upstream, the flat gradient of all `Wrt`s.
        value: an op's true output.
        jacobian: (outputs, inputs), where differences give it.
        slopes: at a kink, (directions, least, greatest): see `slope_range`.
    """

    exercise: Exercise
    probe: Probe
    call: Call
    upstreams: list[Array] = field(default_factory=list)
    expected: Any = None
    value: Array | None = None
    jacobian: Array | None = None
    slopes: tuple[Array, Array, Array] | None = None

    @cached_property
    def request(self) -> dict[str, Any]:
        return {
            "do": "probe",
            "exercise": self.exercise.id,
            "probe": self.probe.label,
            "call": encode(self.call),
            "upstreams": encode(self.upstreams),
        }

    @cached_property
    def arguments(self) -> list[tuple[str, Any]]:
        return argument_names(target(pristine(), self.exercise, self.probe), self.call)

    @cached_property
    def inputs(self) -> list[tuple[str, Array]]:
        """The name and data of each `Wrt`, in the call's order."""
        return [(name, value.data) for name, value in self.arguments if isinstance(value, Wrt)]

    @cached_property
    def is_elementwise(self) -> bool:
        """Whether the op has one input, each element of which moves its own output alone."""
        if self.value is None or [x.shape for _, x in self.inputs] != [self.value.shape]:
            return False
        forward, x = _flat_forward(self.exercise, self.probe, self.call)
        y = self.value.ravel()
        # A neighbour's value is sure to lie in the op's domain. A mere copy has no curve to show.
        return not np.array_equal(x, y) and all(
            np.array_equal(forward(np.where(own, np.roll(x, 1), x)).ravel()[~own], y[~own])
            for own in np.eye(x.size, dtype=bool)
        )


def generator(exercise: Exercise, probe: Probe, seed: int) -> np.random.Generator:
    """A stream of its own for each probe, so adding one probe changes no other."""
    return np.random.default_rng([seed, crc32(exercise.id.encode()), crc32(probe.label.encode())])


def draw_case(exercise: Exercise, probe: Probe, seed: int, longest: int | None = None) -> Case:
    """A case for any probe that needs no answer key."""
    draw = Draw(generator(exercise, probe, seed), longest)
    if isinstance(probe, Kink):
        return _kink_case(exercise, probe, draw)
    if not isinstance(probe, Gradient):
        return Case(exercise, probe, probe.draw(draw))
    for _ in range(30):
        try:
            return _smooth_case(exercise, probe, draw)
        except NearKink:
            continue
    raise NearKink(f"{exercise.id}, probe '{probe.label}': every draw is on a kink or not finite")


def draw_upstreams(draw: Draw, shape: tuple[int, ...]) -> list[Array]:
    """Three gradients, clear of 0 and 1. Each element is tried with both signs."""
    signs = np.sign(draw.nonzero(*shape)) if shape else np.float64(1)
    first = np.asarray(signs * draw.uniform(1.2, 2.9, *shape))
    second = np.asarray(-signs * draw.uniform(0.3, 0.8, *shape))
    return [first, second, np.asarray(MIX[0] * first + MIX[1] * second)]


def true_value(exercise: Exercise, probe: Probe, call: Call) -> Array:
    forward, x = _flat_forward(exercise, probe, call)
    return forward(x)


def jacobian_beside_kink(case: Case) -> Array | None:
    """The Jacobian once a nudge has broken every tie; None if it is too curved to measure."""
    forward, x = _flat_forward(case.exercise, case.probe, case.call)
    try:
        return jacobian(lambda x: forward(x).ravel(), x + 4 * H * np.arange(x.size, 0, -1))
    except NearKink:
        return None


def _smooth_case(exercise: Exercise, probe: Probe, draw: Draw) -> Case:
    call = probe.draw(draw)
    forward, x = _flat_forward(exercise, probe, call)
    value = forward(x)
    matrix = jacobian(lambda x: forward(x).ravel(), x)
    upstreams = _upstreams_for(draw, value)
    expected = [g.ravel() @ matrix for g in upstreams]
    return Case(exercise, probe, call, upstreams, expected, value, jacobian=matrix)


def _kink_case(exercise: Exercise, probe: Probe, draw: Draw) -> Case:
    """After the usual upstreams come one-hot ones, which read off the student's Jacobian."""
    call = probe.draw(draw)
    forward, x = _flat_forward(exercise, probe, call)
    value = forward(x)
    directions = np.vstack([np.eye(x.size), np.ones(x.size), draw.rng.normal(size=(8, x.size))])
    slopes = (directions, *slope_range(lambda x: forward(x).ravel(), x, directions))
    one_hots = [row.reshape(value.shape) for row in np.eye(value.size)]
    upstreams = _upstreams_for(draw, value) + one_hots
    return Case(exercise, probe, call, upstreams, value=value, slopes=slopes)


def _upstreams_for(draw: Draw, value: Array) -> list[Array]:
    # An output can be longer than any input, so a small draw must not cap its shape.
    longest = None if draw.longest is None else max(value.shape, default=1)
    return draw_upstreams(Draw(draw.rng, longest), value.shape)


def _flat_forward(
    exercise: Exercise, probe: Probe, call: Call
) -> tuple[Callable[[Array], Array], Array]:
    """The skeleton's forward pass as a function of all `Wrt`s laid end to end, and that vector."""
    package = pristine()
    function = target(package, exercise, probe)
    arrays = [leaf.data for leaf in call.leaves() if isinstance(leaf, Wrt)]

    def forward(x: Array) -> Array:
        live = instantiate(package, call, requires_grad=False)
        start = 0
        for leaf in live.leaves():
            if isinstance(leaf, package.Tensor):
                leaf.data.flat = x[start : start + leaf.size]
                start += leaf.size
        with np.errstate(all="ignore"):
            return np.array(function(*live.args, **live.kwargs).data)

    return forward, np.concatenate([array.ravel() for array in arrays])
