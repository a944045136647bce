"""Making a frozen copy of a syllabus: a folder that needs no base, and that nothing can change.

It holds the ready-made probe sets of `grader.course` too, in `course/`, and its units import those.
So a later gradkit that adds a probe to a set adds none to a release.
"""

import ast
import json
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from importlib.util import resolve_name
from pathlib import Path

from .. import __version__
from ..archives import Files
from ..errors import GradkitError
from ..files import folder_files, read_text, under
from ..source.work import PACKAGE
from . import HOMES
from .key import REFERENCE
from .model import unit_id
from .outline import EXERCISES, FORMAT, OUTLINE
from .syllabus import Syllabus

API = "grader.course"
NOTEBOOKS = "notebooks"
# The folder beside the notebooks that holds the lessons' images.
FIGURES = "figures"

# The modules of `grader.course` that make probes. The rest of it runs and judges them.
SETS = ("labelled", "layers", "ops", "optimizers", "sampling")


def freeze_units(syllabus: Syllabus, names: Collection[str]) -> dict[str, bytes]:
    """The outline and the code of these units, with no skeleton, reference or notebook."""
    texts = {
        f"course/{name}.py": repoint(read_text(Path(__file__).with_name(f"{name}.py")), API, SETS)
        for name in SETS
    }
    for name in sorted(names):
        for file, text in _unit_code(syllabus, name):
            texts[f"units/{name}/{file}"] = repoint(text, None, SETS)
    ids = set(map(unit_id, names))
    drop = [name for name, exercise in syllabus.dropped.items() if exercise.unit in ids]
    texts[OUTLINE] = outline_text([name for name in syllabus.outline.order if name in names], drop)
    return {name: text.encode() for name, text in texts.items()}


def freeze(syllabus: Syllabus) -> Files:
    """The whole of a syllabus that is built, or that is frozen already."""
    if syllabus.outline.frozen:
        return folder_files(syllabus.root)
    files = freeze_units(syllabus, with_needed(syllabus, syllabus.outline.order))
    files[OUTLINE] += _tracks_text(syllabus).encode()
    for folder in (PACKAGE, REFERENCE, NOTEBOOKS):
        files |= under(folder, folder_files(syllabus.root / folder))
    return files


def with_needed(syllabus: Syllabus, names: Iterable[str]) -> set[str]:
    """These units, and those of every exercise that they need, dropped or not."""
    found = list(names)
    for name in found:
        needs = (need for exercise in syllabus.written(name).exercises for need in exercise.needs)
        needed = filter(None, (syllabus.dropped.get(need) or syllabus.get(need) for need in needs))
        homes = {syllabus.name_of(exercise.unit) for exercise in needed}
        found += homes - set(found)
    return set(found)


def outline_text(order: list[str], drop: list[str]) -> str:
    settings = {"format": FORMAT, "requires": __version__, "units": order, "drop": drop}
    settings["frozen"] = True
    return "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in settings.items())


def _tracks_text(syllabus: Syllabus) -> str:
    tracks = {
        t: [unit.name for unit in syllabus.select_units([t])] for t in syllabus.outline.tracks
    }
    quoted = partial(json.dumps, ensure_ascii=False)
    lines = [f"{quoted(track)} = {quoted(units)}\n" for track, units in tracks.items()]
    return "".join(["[tracks]\n", *lines]) if lines else ""


def repoint(text: str, package: str | None, frozen: Collection[str]) -> str:
    """`text` importing the `frozen` modules of `grader.course` from the copy, on the same lines.

    `package` is the one that the text comes from. None stands for a unit's own folder.
    """
    lines = text.split("\n")
    home = "." if package == API else "...course."
    nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ImportFrom)]
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        if node.level and package is None:
            continue
        module = resolve_name("." * node.level + (node.module or ""), package)
        if module == API or module.startswith(f"{API}."):
            first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
            before = lines[first].encode()[: node.col_offset].decode()
            after = lines[last].encode()[node.end_col_offset :].decode()
            imports = "; ".join(_import(module, alias, home, frozen) for alias in node.names)
            lines[first : last + 1] = [before + imports + after, *[""] * (last - first)]
    return "\n".join(lines)


def _import(module: str, alias: ast.alias, home: str, frozen: Collection[str]) -> str:
    inner = module.removeprefix(API).lstrip(".") or HOMES.get(alias.name, "")
    if inner in frozen:
        module = home + inner
    elif module == API and alias.name in frozen:
        module = home.removesuffix(".") or "."
    return f"from {module} import {ast.unparse(alias)}"


def _unit_code(syllabus: Syllabus, unit: str) -> Iterator[tuple[str, str]]:
    """A unit's `exercises.py` and the files beside it that it imports. No other ships."""
    files = [EXERCISES]
    for file in files:
        if (path := syllabus.outline.file(unit, file)) is None:
            continue
        yield file, (text := read_text(path))
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.ImportFrom) and node.level:
                if node.level > 1 or "." in (node.module or ""):
                    raise GradkitError(
                        f"{syllabus.outline.place(path, node.lineno)}: a unit can be released "
                        "alone, so it imports only `grader.course` and the files beside it."
                    )
                modules = [node.module] if node.module else [alias.name for alias in node.names]
                files += [f"{module}.py" for module in modules if f"{module}.py" not in files]
