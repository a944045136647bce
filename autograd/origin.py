"""A note of the call that made a tensor, from which `find_bug` can run that op again.

Backpropagation does not use it, and no exercise needs it.
"""

import sys
from collections.abc import Sequence
from inspect import getargs
from types import CodeType, FrameType
from typing import Any, TypeAlias

# An op's code, the names of its inputs, and their values. None if they are just its parents.
Origin: TypeAlias = tuple[CodeType, list[str], Sequence[Any] | None]

# What is known of each op. The key is the id of its rule's code, since hashing code is slow.
_known: dict[int, Origin] = {}


def note_call(rule: Any, parents: tuple[Any, ...]) -> Origin | None:
    """The call of the op that defined `rule`, if that op is calling `Tensor.from_op` now."""
    key = id(getattr(rule, "__code__", None))
    known = _known.get(key) or _meet(sys._getframe(2), key, parents)
    if known is None or (known[2] is None and len(known[1]) == len(parents)):
        return known
    code, names, _ = known
    frame = sys._getframe(2)
    if frame.f_code is not code:
        return None
    # A caller may go on to append the result to its list, which would make a cycle.
    values = map(frame.f_locals.get, names)
    return code, names, [value.copy() if type(value) is list else value for value in values]


def _meet(frame: FrameType, key: int, parents: tuple[Any, ...]) -> Origin | None:
    """An op's inputs are its arguments, and the outer variables that it uses."""
    code = frame.f_code
    if not any(id(inner) == key for inner in code.co_consts if isinstance(inner, CodeType)):
        return None
    arguments, *starred = getargs(code)
    names = [*arguments, *filter(None, starred), *code.co_freevars]
    only_parents = [id(frame.f_locals.get(name)) for name in names] == list(map(id, parents))
    _known[key] = code, names, None if only_parents else ()
    return _known[key]
