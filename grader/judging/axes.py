"""Saying which axes a wrongly shaped gradient has gained or lost."""

from typing import NamedTuple

import numpy as np

_SENTENCES = {
    "rearranged": " The number of elements is right, but their axes are not.",
    "broadcast": " {name} was broadcast along {axes} of your result, and that has to be undone.",
    "reduced": " Yours is reduced along {axes} of {name}, where each element needs its own value.",
    "other": "",
}


class Misfit(NamedTuple):
    how: str
    axes: tuple[int, ...] = ()

    def sentence(self, name: str) -> str:
        return _SENTENCES[self.how].format(name=name, axes=_axes(self.axes))


def find_misfit(yours: tuple[int, ...], true: tuple[int, ...], reused: bool) -> Misfit:
    """Only an input that is `reused` can have been broadcast."""
    if np.prod(yours) == np.prod(true):
        return Misfit("rearranged")
    if reused and (axes := _stretched(true, yours)):
        return Misfit("broadcast", axes)
    if axes := _dropped(true, yours) or _stretched(yours, true):
        return Misfit("reduced", axes)
    return Misfit("other")


def _stretched(small: tuple[int, ...], large: tuple[int, ...]) -> tuple[int, ...]:
    """The axes along which `small` broadcasts to `large`, if it does."""
    padded = (1,) * (len(large) - len(small)) + small
    if len(small) > len(large) or any(m not in (1, n) for m, n in zip(padded, large, strict=True)):
        return ()
    added = len(large) - len(small)
    return tuple(i for i, n in enumerate(large) if i < added or padded[i] != n)


def _dropped(full: tuple[int, ...], reduced: tuple[int, ...]) -> tuple[int, ...]:
    """The axes to remove from `full` to leave `reduced`, if there are such."""
    remaining, dropped = list(reduced), []
    for axis, n in enumerate(full):
        if remaining[:1] == [n]:
            remaining.pop(0)
        else:
            dropped.append(axis)
    return () if remaining else tuple(dropped)


def _axes(axes: tuple[int, ...]) -> str:
    if len(axes) < 2:
        return f"axis {axes[0]}" if axes else ""
    return f"axes {', '.join(map(str, axes[:-1]))} and {axes[-1]}"
