"""Keeping the `autograd` that a kernel has imported in step with the workspace's files."""

import __future__

import ast
import linecache
import sys
from collections.abc import Iterator
from inspect import isfunction
from pathlib import Path
from types import ModuleType
from typing import Any

from ..running.loader import StudentImporter
from ..source.skeleton import Skeleton
from ..source.statements import Statement, statements
from ..source.work import PACKAGE, read_sources


class LivePackage:
    """The workspace's `autograd`, imported as forgivingly as the checker imports it.

    It comes before any other package of that name, such as PyPI's.
    """

    def __init__(self, root: Path, skeleton: Skeleton) -> None:
        self.root = root
        self.importer = StudentImporter(skeleton, root)
        sys.meta_path[:] = [f for f in sys.meta_path if not isinstance(f, StudentImporter)]
        sys.meta_path.insert(0, self.importer)
        self.importer.load(read_sources(root / PACKAGE))

    def refresh(self, skeleton: Skeleton) -> None:
        """Make the files' edits live, keeping every function and class the object that it was."""
        old, new = self.importer.sources, read_sources(self.root / PACKAGE)
        self.importer.sources, self.importer.skeleton = new, skeleton
        for file, text in new.items():
            name = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            if text != old.get(file) and name in sys.modules:
                linecache.checkcache(str(self.root / file))
                _update(sys.modules[name], old.get(file, ""), text)


def _update(module: ModuleType, old: str, new: str) -> None:
    """Run what is new. Definitions that only moved run too, so that tracebacks stay right."""
    known = {s.meaning for s in statements(old) if not s.name}
    for statement in statements(new):
        if statement.node and not statement.is_member and statement.meaning not in known:
            try:
                _run(module, statement, statement.node)
            except (Exception, SystemExit):
                continue  # The check reports it, with its line.


def _run(module: ModuleType, statement: Statement, node: ast.stmt) -> None:
    namespace, name = vars(module), statement.name or ""
    before = namespace.get(name)
    flags = __future__.annotations.compiler_flag
    exec(compile(ast.Module([node], []), str(module.__file__), "exec", flags), namespace)
    if getattr(before, "__module__", None) != module.__name__:
        return
    after = namespace[name]
    if isinstance(before, type) and isinstance(node, ast.ClassDef):
        _copy_members(before, after, node)
        namespace[name] = before
    elif _swap_code(before, after):
        namespace[name] = before
    else:
        _rebind(before, after)


def _swap_code(before: Any, after: Any) -> bool:
    """Give the old function the new body, so that whoever imported it has the change too."""
    if not (isfunction(before) and isfunction(after)) or before.__closure__ or after.__closure__:
        return False
    for attribute in ("__code__", "__defaults__", "__kwdefaults__", "__doc__"):
        setattr(before, attribute, getattr(after, attribute))
    return True


def _copy_members(before: type, after: type, node: ast.ClassDef) -> None:
    for member in node.body:
        if isinstance(member, ast.FunctionDef):
            method = vars(after)[member.name]
            for cell in _closure_cells(method):
                if cell.cell_contents is after:  # This is the class that `super()` looks at.
                    cell.cell_contents = before
            setattr(before, member.name, method)


def _closure_cells(method: Any) -> Iterator[Any]:
    for attribute in ("__func__", "fget", "__wrapped__"):
        method = getattr(method, attribute, method)
    yield from getattr(method, "__closure__", None) or ()


def _rebind(before: object, after: object) -> None:
    """A decorated function cannot change its body, so the package's modules get the new one."""
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == PACKAGE:
            vars(module).update({key: after for key, v in vars(module).items() if v is before})
