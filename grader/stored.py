"""Opening the JSON files that gradkit stores, each of which has a format number."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import GradkitError
from .files import decode

_SIGNS_OF_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


class DamagedFile(GradkitError):
    """A stored file that no version of gradkit could read."""


@contextmanager
def opened(
    source: Path | bytes,
    newest: int,
    advice: str = "Restore it from a backup.",
    name: str = "",
    unnumbered: bool = False,
) -> Iterator[dict[str, Any]]:
    """The file's object. A field that the `with` block misses or cannot use counts as damage.

    `name` is what to call a source that is bytes. With `unnumbered`, format 1 may go unsaid.
    """
    name = name or str(source)
    try:
        data = json.loads(decode(source if isinstance(source, bytes) else source.read_bytes()))
        if not isinstance(data, dict):
            raise ValueError("it is no JSON object")
        check_format(data.get("format", 1 if unnumbered else None), newest, name)
        yield data
    except _SIGNS_OF_DAMAGE as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        reason = f"not valid JSON: {error}" if isinstance(error, json.JSONDecodeError) else reason
        raise DamagedFile(f"{name} is damaged ({reason}). {advice}".strip()) from error


def check_format(found: object, newest: int, name: str) -> None:
    if type(found) is not int or found < 1:
        raise ValueError("it has no format number")
    if found > newest:
        raise GradkitError(
            f"{name} has format {found}, and this gradkit reads up to {newest}. Upgrade gradkit."
        )
