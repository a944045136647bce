"""Importing a student's package from its text, forgiving whatever would stop an import.

A statement that fails is skipped and reported. Where that leaves a definition missing, the
skeleton's stands in, so that other exercises can still use its forward pass. So does a given
helper that is newer than the student's file.
"""

import __future__

import ast
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ..source.skeleton import Skeleton
from ..source.splitting import Piece, parse, split
from ..source.work import PACKAGE


class StudentImporter(MetaPathFinder, Loader):
    """Serves `autograd` from source text. `problems` lists what it had to forgive.

    `workspace` is where the text came from. A worker has none: it is only sent the text.
    """

    def __init__(self, skeleton: Skeleton, workspace: Path | None = None) -> None:
        self.skeleton, self.workspace = skeleton, workspace
        self.sources: Mapping[str, str] = {}
        self.problems: list[dict[str, Any]] = []

    def load(self, sources: Mapping[str, str]) -> ModuleType:
        for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
            del sys.modules[name]
        self.sources, self.problems = sources, []
        return import_module(PACKAGE)

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top = fullname.partition(".")[0]
        if top == "solutions" and self.workspace is None:
            raise ModuleNotFoundError("an answer cannot import solutions", name=fullname)
        if top != PACKAGE:
            return None
        stem = fullname.replace(".", "/")
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if file in self.sources or self.skeleton.text(file):
                return ModuleSpec(fullname, self, origin=file, is_package=file != f"{stem}.py")
        if any(file.startswith(f"{stem}/") for file in self.sources):
            return ModuleSpec(fullname, self, origin=f"{stem}/__init__.py", is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None and module.__spec__.origin is not None
        file = module.__spec__.origin
        # Data files are found through `__file__`, so without a workspace they are the skeleton's.
        module.__file__ = str((self.workspace or self.skeleton.folder.parent) / file)
        filename = module.__file__ if self.workspace else file
        given = self.skeleton.text(file)
        text = self.sources.get(file, given)
        code = _compile(text, file, filename, self.skeleton)
        self.problems += _Execution(file, filename, text, given, vars(module)).run(code)


class _Execution:
    """One file being run into one namespace. `given` is the skeleton's text for it."""

    def __init__(
        self, file: str, filename: str, text: str, given: str, namespace: dict[str, Any]
    ) -> None:
        self.file, self.filename, self.text, self.namespace = file, filename, text, namespace
        self.given = given
        self.problems: list[dict[str, Any]] = []

    def run(self, code: CodeType | None) -> list[dict[str, Any]]:
        if code is None:
            self._run_pieces()
        else:
            self._run_whole(code)
        for name in re.findall(r"(?m)^(?:def|class) (\w+)", self.given):
            if name not in self.namespace:
                if re.search(rf'NotImplementedError\("{name}\b', self.given):
                    self._note(None, name, f"the definition of {name} is missing")
                self._stand_in(name)
        return self.problems

    def _run_whole(self, code: CodeType) -> None:
        """Run the file at full speed, and go on statement by statement if it fails."""
        try:
            exec(code, self.namespace)
        except BaseException as error:
            line = _top_level_line(error)
            rest = [node for node in parse(self.text).body if (node.end_lineno or 0) >= line]
            self._failed(rest[0], error)
            self._run_each(rest[1:])

    def _run_pieces(self) -> None:
        try:
            self._run_each(parse(self.text).body)
            return
        except SyntaxError:
            pieces = list(split(self.text))
        for piece in pieces:
            if piece.error:
                self._did_not_compile(piece, piece.error)
            else:
                self._run_each(self._with_members_mended(node, pieces) for node in piece.nodes)

    def _run_each(self, nodes: Iterable[ast.stmt]) -> None:
        for node in nodes:
            try:
                self._execute(node, self.filename)
            except BaseException as error:
                self._failed(node, error)

    def _execute(self, node: ast.stmt, filename: str) -> None:
        flags = __future__.annotations.compiler_flag
        exec(compile(ast.Module([node], []), filename, "exec", flags), self.namespace)

    def _failed(self, node: ast.stmt, error: BaseException) -> None:
        name = getattr(node, "name", None)
        self._note(node.lineno, name, f"{type(error).__name__}: {error}")
        self._stand_in(name)
        if isinstance(node, ast.ImportFrom) and len(node.names) > 1:
            self._import_one_by_one(node)

    def _import_one_by_one(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            single = ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node)
            try:
                self._execute(single, self.filename)
            except ImportError:
                continue

    def _did_not_compile(self, piece: Piece, error: SyntaxError) -> None:
        line = min(max(error.lineno or 0, piece.start + 1), piece.stop)
        self._note(line, piece.owner, f"{type(error).__name__}: {error.msg}")
        self._stand_in(piece.name)

    def _with_members_mended(self, node: ast.stmt, pieces: list[Piece]) -> ast.stmt:
        """Give a class the skeleton's version of each member that did not compile."""
        given = _definition(self.given, getattr(node, "name", None))
        if isinstance(node, ast.ClassDef) and isinstance(given, ast.ClassDef):
            broken = {piece.name for piece in pieces if piece.error}
            node.body[:0] = [
                member
                for member in given.body
                if f"{node.name}.{getattr(member, 'name', '')}" in broken
            ]
        return node

    def _stand_in(self, name: str | None) -> None:
        given = _definition(self.given, name)
        if given is not None and name not in self.namespace:
            try:
                self._execute(given, "<skeleton>")
            except Exception as error:
                self._note(None, name, f"{name} could not be defined: {error}")

    def _note(self, line: int | None, owner: str | None, message: str) -> None:
        self.problems.append(
            {"file": self.file, "line": line, "owner": owner, "message": message[:300]}
        )


@lru_cache(maxsize=256)
def _compile(text: str, file: str, filename: str, skeleton: Skeleton) -> CodeType | None:
    """Most files are untouched, and Python has the skeleton's bytecode already."""
    try:
        if text and text == skeleton.text(file):
            given = SourceFileLoader(PACKAGE, str(skeleton.folder.parent / file)).get_code(PACKAGE)
            return _renamed(given, filename) if given else None
        return compile(text, filename, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _renamed(code: CodeType, filename: str) -> CodeType:
    inner = (_renamed(c, filename) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=filename, co_consts=tuple(inner))


def _definition(text: str, name: str | None) -> ast.stmt | None:
    nodes = ast.parse(text).body if name else []
    return next((node for node in nodes if getattr(node, "name", None) == name), None)


def _top_level_line(error: BaseException) -> int:
    """The line of the file's own code at which `error` came out of `exec`."""
    frame = error.__traceback__.tb_next if error.__traceback__ else None
    return frame.tb_lineno if frame else 1
