"""Bringing a new or amended release into a workspace, keeping all that the student wrote."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from textwrap import indent
from zipfile import BadZipFile, ZipFile

from ..course import Exercise
from ..course.assignment import MANIFEST, Assignment
from ..errors import GradkitError
from ..files import decode, write_atomic
from ..running.checker import Checker
from ..source import answers
from ..source.cells import read_notebook
from ..source.statements import inner_function, last_named, statements
from ..source.work import PACKAGE, Work
from ..template.files import folder_files
from .merging import merge_notebooks
from .saving import keep_replaced
from .workspace import STATE, Workspace


@dataclass
class Update:
    """What an update did. `backup` holds the earlier copy of each file that it changed."""

    assignment: Assignment
    backup: Path
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def update(workspace: Workspace, release: Path) -> Update:
    """Every file is merged before any is written, so a bad release changes nothing."""
    files = _read_release(release, workspace)
    assignment = Assignment.from_text(decode(files[MANIFEST]), f"{release}'s {MANIFEST}")
    _refuse_older(workspace.assignment, assignment)
    backup = workspace.root / STATE / "backups" / f"{datetime.now():%Y%m%d-%H%M%S-%f}"
    result = Update(assignment, backup)
    merged = {name: _merge(workspace, name, data, result) for name, data in files.items()}
    merged[MANIFEST] = merged.pop(MANIFEST)  # Written last, so an interrupted update can be rerun.
    for name, data in merged.items():
        _install(workspace, name, data, result)
    return result


def _read_release(release: Path, workspace: Workspace) -> dict[str, bytes]:
    try:
        if release.is_dir():
            files = folder_files(release)
        else:
            with ZipFile(release) as archive:
                files = {e.filename: archive.read(e) for e in archive.infolist() if not e.is_dir()}
    except (OSError, BadZipFile) as error:
        raise GradkitError(f"{release} is not a folder or a whole zip. Fetch it again.") from error
    manifests = [name for name in files if name.rpartition("/")[2] == MANIFEST]
    if not manifests or release.resolve() == workspace.root:
        raise GradkitError(
            f"{release} is not a new release. Name the folder or zip that your course gave out, "
            f"which holds a {MANIFEST}, and run this inside your own workspace."
        )
    top = min(manifests, key=len).removesuffix(MANIFEST)
    inside = {name.removeprefix(top): data for name, data in files.items() if name.startswith(top)}
    return {name: data for name, data in inside.items() if _belongs(name)}


def _belongs(name: str) -> bool:
    parts = set(name.replace("\\", "/").split("/"))
    return ":" not in name and not parts & {"", "..", ".git", ".venv", "__MACOSX", STATE}


def _refuse_older(current: Assignment, new: Assignment) -> None:
    if new.name == current.name and new.revision < current.revision:
        raise GradkitError(
            f"This is revision {new.revision} of {new.name}, and the workspace already has "
            f"revision {current.revision}. Nothing was changed."
        )


def _merge(workspace: Workspace, name: str, new: bytes, result: Update) -> bytes:
    path = workspace.root / name
    if not path.is_file() or (old := path.read_bytes()) == new:
        return new
    if _is_code(name):
        return _merge_code(workspace, name, decode(new), result.assignment).encode()
    if name == ".gitignore":
        lines = dict.fromkeys(f"{decode(old)}\n{decode(new)}".split("\n"))
        return "".join(f"{line}\n" for line in lines if line).encode()
    if not name.endswith(".ipynb"):
        return new
    fresh = read_notebook(new, f"The release's {name}")
    try:
        mine = read_notebook(old, name)
    except GradkitError:
        result.notes.append(f"{name} could not be read, so the release's took its place.")
        return new
    merged = merge_notebooks(mine, fresh)
    return old if merged == mine else (json.dumps(merged, indent=1) + "\n").encode()


def _install(workspace: Workspace, name: str, data: bytes, result: Update) -> None:
    path = workspace.root / name
    if not path.is_file():
        result.added.append(name)
    elif (old := path.read_bytes()) == data:
        return
    else:
        write_atomic(result.backup / name, old)
        if _is_code(name):
            keep_replaced(workspace, name, decode(old), decode(data), "replaced by an update")
        result.changed.append(name)
    write_atomic(path, data)


def _is_code(name: str) -> bool:
    return name.startswith(f"{PACKAGE}/") and name.endswith(".py")


def _merge_code(workspace: Workspace, file: str, new: str, assignment: Assignment) -> str:
    """The release's file with the student's answers in it.

    An answer may lean on changes that the student made to the given code, and those cannot be
    told from given code that the release has changed. So the checker decides: the merge that
    scores best wins, and of equals the one that takes most from the release.
    """
    old = workspace.text(file)
    mine = [
        exercise
        for exercise in answers.exercises_in(file).values()
        if answers.is_answered(old, exercise) and exercise.id not in assignment.provided
    ]
    merges = list(dict.fromkeys(_merges(file, old, new, mine)))
    if len(merges) == 1:
        return merges[0]
    checker, sources = Checker(), dict(workspace.work().sources)
    return max(merges, key=lambda text: checker.check(Work(sources | {file: text}), mine).score)


def _merges(file: str, old: str, new: str, mine: list[Exercise]) -> Iterator[str]:
    """Keep the rules alone; then whole definitions; then every definition that the student has."""
    definitions = [s for s in statements(old) if s is last_named(old, s.name or "")]
    given = {statement.name for statement in statements(new)}
    helpers = [s for s in definitions if s.is_member and s.name not in given]
    base = _with_additions(file, old, new)
    own = [s for s in definitions if s.name in {exercise.symbol for exercise in mine}]
    whole = answers.write_statements(base, file, [*helpers, *own])
    rules = whole
    for exercise in mine:
        rules = _graft_rule(rules, new, exercise) if exercise.kind == "backward" else rules
    yield from (rules, whole)
    if mine:
        exercises = answers.exercises_in(file)
        functions = [s for s in definitions if isinstance(s.node, ast.FunctionDef)]
        yield answers.write_statements(
            whole, file, [s for s in functions if s.name not in exercises]
        )


def _with_additions(file: str, old: str, new: str) -> str:
    """`new` with the student's helpers, constants and imports, each above what it was above."""
    top = [statement for statement in statements(old) if not statement.is_member]
    taken = {name for statement in statements(new) for name in statement.binds}
    for i, statement in enumerate(top):
        if statement.binds - taken:
            below = next((s.name for s in top[i:] if s.name and s.name in taken), "")
            new = answers.write_statements(new, file, [statement], below)
    return new


def _graft_rule(text: str, new: str, exercise: Exercise) -> str:
    """`text` with the release's docstring and forward pass around the student's own rule."""
    theirs, given = last_named(text, exercise.symbol), last_named(new, exercise.symbol)
    rule, stub = (op and inner_function(op, "backward") for op in (theirs, given))
    if not (given and rule and stub):
        return text
    lines = given.code.split("\n")
    lines[stub.start : stub.stop] = indent(rule.code, " " * stub.indent).split("\n")
    return answers.write_answer(text, exercise, "\n".join(lines))
