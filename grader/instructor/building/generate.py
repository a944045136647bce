"""`gradkit build`: writing the generated files, or finding those that have drifted."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from ... import course
from ...course import Call, Wrt, all_units
from ...course.key import PUBLIC_SEED, AnswerKey
from ...errors import GradkitError
from ...files import decode as decode_text
from ...files import read_text, write_atomic
from ...judging.codec import decode
from .clone import Clone
from .notebooks import make_notebook

# A fingerprint of each file as it was last built, by which an edit is told from a stale file.
RECORD = ".generated"
REFERENCE = "grader/course/reference"
_FOLDERS = ("autograd", "notebooks", REFERENCE)


def build(clone: Clone, check: bool = False, force: bool = False) -> list[str]:
    """Bring the generated files up to date, and return those that were not.

    With `check`, nothing is written. Without `force`, no edit to a generated file is lost.
    """
    wanted = generate(clone)
    recorded = _read_record(clone.root)
    names = sorted(wanted.keys() | {name for name, _ in recorded})
    present = {n: (clone.root / n).read_bytes() for n in names if (clone.root / n).is_file()}
    stale = [name for name in names if not _same(name, present.get(name), wanted.get(name))]
    if check:
        return stale + _strays(clone.root, set(names))
    edited = [
        name
        for name in stale
        if name in present
        and not name.startswith(REFERENCE)
        and (name, _fingerprint(name, present[name])) not in recorded
    ]
    if edited and not force:
        raise GradkitError(
            f"Nothing was built, because that would overwrite what was written in "
            f"{', '.join(edited)}. Copy your answers somewhere safe, then run "
            "`gradkit build --force`."
        )
    for name in stale:
        if name in wanted:
            write_atomic(clone.root / name, wanted[name])
        else:
            (clone.root / name).unlink()
    lines = [f"{name} {_fingerprint(name, wanted[name])}\n" for name in sorted(wanted)]
    write_atomic(clone.root / RECORD, "".join(lines))
    return stale


def _require_the_clones_course(clone: Clone) -> None:
    """An installed gradkit must not build from exercises that are older than the clone's."""
    running, cloned = Path(course.__file__).parent, clone.root / "grader" / "course"
    for path in cloned.rglob("*.py"):
        twin = running / path.relative_to(cloned)
        if not twin.is_file() or read_text(twin) != read_text(path):
            raise GradkitError(
                f"{path} differs from the installed gradkit's. Use the clone's own code: "
                f"run `python -m grader` in place of `gradkit`, in {clone.root}."
            )


def generate(clone: Clone) -> dict[str, bytes]:
    """What the generated files should hold, by their paths in the clone."""
    _require_the_clones_course(clone)
    texts = clone.skeleton_sources()
    for unit in all_units():
        lesson = clone.root / "lessons" / f"{unit.name}.md"
        if not lesson.is_file():
            raise GradkitError(f"Unit {unit.id} has no lesson. Write {lesson}.")
        texts[f"notebooks/{unit.notebook}"] = make_notebook(unit, read_text(lesson), texts)
        key = AnswerKey.compute(clone.solutions, unit.exercises, PUBLIC_SEED)
        if key.entries:
            texts[f"{REFERENCE}/{unit.id}.json"] = key.to_text()
    return {name: text.encode() for name, text in texts.items()} | clone.data_files()


def _read_record(root: Path) -> set[tuple[str, str]]:
    lines = read_text(root / RECORD).splitlines() if (root / RECORD).exists() else []
    return {(name, mark) for name, _, mark in (line.rpartition(" ") for line in lines) if name}


def _strays(root: Path, known: set[str]) -> list[str]:
    """Files among the generated ones that nothing generates. They would get into the wheel."""
    paths = (path for folder in _FOLDERS for path in (root / folder).rglob("*") if path.is_file())
    names = (path.relative_to(root).as_posix() for path in paths if path.suffix != ".pyc")
    return sorted(name for name in names if name not in known and "/." not in name)


def _fingerprint(name: str, content: bytes) -> str:
    """A hash that ignores line ends, and the outputs of a notebook that was only run."""
    if name.startswith(REFERENCE):
        return "-"
    if name.endswith(".ipynb"):
        try:
            cells = json.loads(decode_text(content))["cells"]
            content = ascii(["".join(cell["source"]) for cell in cells]).encode()
        except (ValueError, KeyError, TypeError):
            pass
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _same(name: str, present: bytes | None, wanted: bytes | None) -> bool:
    if present is None or wanted is None:
        return present is wanted
    if not name.startswith(REFERENCE):
        return present.replace(b"\r\n", b"\n") == wanted.replace(b"\r\n", b"\n")
    try:
        old, new = (json.loads(text)["entries"] for text in (present, wanted))
        return old.keys() == new.keys() and all(_close(decode(old[k]), decode(new[k])) for k in new)
    except (ValueError, KeyError, TypeError):
        return False


def _close(a: Any, b: Any) -> bool:
    """Equal but for the rounding that differs from one machine to the next."""
    if type(a) is not type(b):
        return False
    if isinstance(a, Call | Wrt):
        return _close(vars(a), vars(b))
    if isinstance(a, dict):
        return _close(list(a.items()), list(b.items()))
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(_close, a, b))
    if isinstance(a, np.ndarray | float):
        rtol, atol = (1e-4, 1e-6) if np.asarray(a).dtype == np.float32 else (1e-8, 1e-10)
        return np.shape(a) == np.shape(b) and np.allclose(a, b, rtol, atol, equal_nan=True)
    return bool(a == b)
