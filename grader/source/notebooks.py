"""Reading a notebook's JSON without paying for its outputs.

Short lines of output take over ten times their size as Python strings, and `json` cannot skip
a value. So the outputs are cut out of the bytes first, and `json` reads what is left.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from ..errors import GradkitError
from ..files import decode, detect_encoding

Notebook = dict[str, Any]

# The keys that lead to what is skipped. Items of a list have none.
_SKIPPED = ([b"", b"cells", b"", b"outputs"], [b"", b"worksheets"])
_DEEPEST = 1000
_LONGEST_KEY = 200


def read_notebook(raw: bytes, name: str, outputs: bool = False) -> Notebook:
    """The notebook. Each cell's list of outputs is empty unless `outputs` are asked for."""
    try:
        notebook = json.loads(decode(raw if outputs else _without_outputs(raw)))
        _check_form(notebook, name)
    except (ValueError, RecursionError) as error:
        reason = error.msg if isinstance(error, json.JSONDecodeError) else error
        raise GradkitError(
            f"{name} is not a whole notebook ({reason}). It may have been cut short: save or "
            "upload it again."
        ) from error
    for holder in (notebook, *notebook["cells"]):
        if not isinstance(holder.get("metadata", {}), dict):
            holder["metadata"] = {}
    return dict(notebook)


def _check_form(notebook: Any, name: str) -> None:
    keys = notebook if isinstance(notebook, dict) else {}
    if "worksheets" in keys and "cells" not in keys:
        raise GradkitError(
            f"{name} is in the old notebook format 3. Open it in Jupyter and save it again."
        )
    if not isinstance(keys.get("cells"), list):
        raise ValueError("it has no cells")
    if not all(isinstance(cell, dict) for cell in keys["cells"]):
        raise ValueError("its cells are not objects")


def _without_outputs(raw: bytes) -> bytes:
    if detect_encoding(raw[:4]).startswith("utf-16"):
        raw = decode(raw).encode("utf-8", "replace")
    kept, position = [], 0
    for start, stop in _outputs(raw):
        kept += [raw[position:start], b"[]"]
        position = stop
    return b"".join([*kept, raw[position:]])


def _outputs(raw: bytes) -> Iterator[tuple[int, int]]:
    """Where each value to skip lies. One that never ends is an error."""
    path: list[bytes] = []
    position = 0
    while (at := _next_bracket(raw, position, 0)) is not None and len(path) < _DEEPEST:
        key = _key().search(raw, max(position - 1, at - _LONGEST_KEY, 0), at)
        position = at + 1
        if raw[at] in b"]}":
            del path[-1:]
        elif [*path, name := key[1] if key else b""] in _SKIPPED:
            position = _end_of_value(raw, position)
            yield at, position
        else:
            path.append(name)


def _end_of_value(raw: bytes, position: int) -> int:
    depth = 1
    while 0 < depth < _DEEPEST and (at := _next_bracket(raw, position, 3)) is not None:
        depth += 1 if raw[at] in b"[{" else -1
        position = at + 1
    if depth:
        raise ValueError("it ends inside a cell's output")
    return position


def _next_bracket(raw: bytes, position: int, levels: int) -> int | None:
    """The next bracket outside strings, passing over values nested up to `levels` deep."""
    passed = _filler(levels).match(raw, position)
    at = passed.end() if passed else position
    return at if at < len(raw) and raw[at] in b"[]{}" else None


@cache
def _filler(levels: int) -> re.Pattern[bytes]:
    """The repeats are possessive, so that matching keeps no record of where it has been."""
    nested = rb"|[\[{]" + _filler(levels - 1).pattern + rb"[\]}]" if levels else b""
    return re.compile(rb'(?>[^"\[\]{}]++|"(?>[^"\\]++|\\.)*+"' + nested + rb")*+")


@cache
def _key() -> re.Pattern[bytes]:
    return re.compile(rb'[{,]\s*"(\w+)"\s*:\s*\Z')
