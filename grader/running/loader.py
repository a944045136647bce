"""Importing a student's package from its text, forgiving whatever would stop an import.

A statement that fails is skipped and reported. Where that leaves a definition missing, the
skeleton's stands in, so that other exercises can still use its forward pass. So does a given
helper that is newer than the student's file. The members of a class fail one by one too.
"""

import __future__

import ast
import copy
import os
import re
import sys
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from itertools import pairwise
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from ..source.caching import by_text
from ..source.mending import Step, is_cut_short, line_of_lost, names_of, owner_of, plan
from ..source.parsing import indentation
from ..source.skeleton import Skeleton
from ..source.splitting import Piece, is_long, split
from ..source.work import PACKAGE
from ..source.writing import is_docstring
from .bytecode import LARGEST_REMEMBERED, recalled

if TYPE_CHECKING:
    from importlib.abc import Loader
else:  # That module is slow to import, and Python asks only for the methods.
    Loader = object

# A paste must not crowd out the notes about definitions.
_MOST_STRAYS = 5
_IS_FUNCTION = 0x1  # inspect.CO_OPTIMIZED
_ON_FAILURE = "__member_failed__"


class StudentImporter(Loader):
    """Serves `autograd` from source text. `problems` lists what it had to forgive.

    `workspace` is where the text came from. A worker has none: it is only sent the text.
    """

    def __init__(self, skeleton: Skeleton, workspace: Path | None = None) -> None:
        self.skeleton, self.workspace = skeleton, workspace
        self.sources: Mapping[str, str] = {}
        self.problems: list[dict[str, Any]] = []

    def load(self, sources: Mapping[str, str]) -> ModuleType:
        self.unload()
        self.sources, self.problems = sources, []
        return import_module(PACKAGE)

    def unload(self) -> None:
        for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
            del sys.modules[name]

    def compile_ahead(self, sources: Mapping[str, str]) -> None:
        """Make a later `load` quick, for the files that are still the same by then."""
        for file, text in sources.items():
            if len(text) < LARGEST_REMEMBERED:
                _compile(text, file, file, self.skeleton.holder_of(file))
                _defined_in(self.skeleton.text(file))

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

    def create_module(self, spec: ModuleSpec) -> None:
        """An ordinary module will do."""

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None and module.__spec__.origin is not None
        file = module.__spec__.origin
        # Data files are found through `__file__`, so without a workspace they are the skeleton's.
        root = self.workspace or os.path.dirname(self.skeleton.folder)
        module.__file__ = os.path.join(root, os.path.normpath(file))
        filename = module.__file__ if self.workspace else file
        given = self.skeleton.text(file)
        text = self.sources.get(file, given)
        compiler = _compile if len(text) < LARGEST_REMEMBERED else _compile.__wrapped__
        code = compiler(text, file, filename, self.skeleton.holder_of(file))
        stubs = self.skeleton.stubs
        execution = _Execution(file, filename, text, given, vars(module), lambda: stubs(file))
        self.problems += execution.run(code)


class _Execution:
    """One file being run into one namespace. `given` is the skeleton's text for it."""

    def __init__(
        self,
        file: str,
        filename: str,
        text: str,
        given: str,
        namespace: dict[str, Any],
        exercises: Callable[[], Container[str]],
    ) -> None:
        self.file, self.filename, self.text, self.namespace = file, filename, text, namespace
        self.given, self.exercises = given, exercises
        self.problems: list[dict[str, Any]] = []
        self._noted: set[str | int | None] = set()
        self._strays = 0

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def given_lines(self) -> list[str]:
        return self.given.split("\n")

    def run(self, code: CodeType | None) -> list[dict[str, Any]]:
        if code is None:
            self._run_steps()
        else:
            self._run_whole(code)
        for name in _defined_in(self.given):
            if name not in self.namespace:
                self._put_back(next(p for p in split(self.given) if p.name == name))
        return self.problems

    def _run_whole(self, code: CodeType) -> None:
        """Run the file at full speed, and go on statement by statement if it fails."""
        try:
            exec(code, self.namespace)
        except BaseException as error:
            self._run_steps(_top_level_line(error), error)

    def _run_steps(self, line: int = 0, error: BaseException | None = None) -> None:
        """Run the file from `line`, at which `error` was raised already."""
        pieces = [inner for piece in split(self.text) for inner in _with_outsiders(piece)]
        for step in plan(pieces, split(self.given)):
            own = step.own
            if own is None:
                if not names_of(step.given[0]) <= self.namespace.keys():
                    self._put_back(step.given[0])
            elif self._is_cut_short(step):
                self._execute_given(step.given[0])
            elif own.members:
                if own.stop >= line or self._has_stray_end(step, line):
                    self._run_class(own, step)
            elif own.start >= line:
                self._run_step(own, step)
            elif error and own.stop >= line:
                self._failed(step, error)

    def _run_step(self, own: Piece, step: Step) -> None:
        error = own.error or self._attempt(own.node)
        if error:
            self._failed(step, error)
        else:
            self._defined(own)

    def _run_class(self, own: Piece, step: Step) -> None:
        """Try the student's header and then the skeleton's, around the mended members."""
        given = step.given[0] if step.given else None
        members = [member for member in own.members if member.indent or member.error]
        steps = list(plan(members, given.members if given else ()))
        outsiders = {a.start: b for a, b in pairwise(own.members) if not (b.indent or b.error)}
        steps = [
            s._replace(below=outsiders.get(s.own.start, s.below)) if s.own else s for s in steps
        ]
        if step.below and not step.below.name and steps:
            steps[-1] = steps[-1]._replace(below=step.below)
        body = [node for i, member in enumerate(steps) for node in self._member(own, member, i)]
        self.namespace[_ON_FAILURE] = lambda i: self._report(steps[i], sys.exception())
        if error := own.error or self._attempt(_with_body(own.node, body)):
            self._note(_line(own), None, _told(error))
            if given is None or self._attempt(_with_body(given.node, body)):
                self._failed(step, error)
        else:
            self._defined(own)
        del self.namespace[_ON_FAILURE]

    def _member(self, holder: Piece, step: Step, number: int) -> list[ast.stmt]:
        """The statements that stand for one member in the body of its class."""
        given = [piece.node for piece in step.given if piece.node]
        if step.own is None:
            return given if self._is_wanted(holder, step.given[0]) else []
        if step.own.node is None:
            self._report(step, step.own.error)
            return given
        if self._is_cut_short(step):
            return given
        self._defined(step.own)
        return [_guarded(step.own.node, number, given)]

    def _is_wanted(self, holder: Piece, given: Piece) -> bool:
        """Whether to put back a member. One that was deleted cleanly may now be inherited."""
        name = (given.name or "").rpartition(".")[2]
        line = line_of_lost(name, self.lines, holder.members[0].start, self.given) if name else None
        if not line and all(member.node and member.indent for member in holder.members):
            return False
        self._note_lost(given, line)
        return True

    def _has_stray_end(self, step: Step, line: int) -> bool:
        """Whether the statement that failed comes right after a class, and was a line of it."""
        below = step.below
        if not (step.given and below and below.start < line <= below.stop):
            return False
        given = self.given_lines[step.given[0].start : step.given[0].stop]
        return self.lines[below.start].strip() in map(str.strip, given)

    def _is_cut_short(self, step: Step) -> bool:
        """Given code that has lost a line gives way to the skeleton's, with a note."""
        if not (step.own and is_cut_short(step, self.lines, self.given_lines)):
            return False
        if step.own.error or step.own.name in self.exercises():
            return False
        message = f"{step.own.name} has lost a line, so the given version stands in"
        self._note(step.own.start + 1, None, message)
        return True

    def _defined(self, own: Piece) -> None:
        """A sound definition is not to blame for an earlier attempt, but may be out of line."""
        if own.name and own.name in self._noted:
            self._noted.remove(own.name)
            earlier = next(p for p in reversed(self.problems) if p["owner"] == own.name)
            if earlier["line"] != own.start:  # The line just above may have been its decorator.
                earlier["owner"] = None
        line = self.lines[own.start] if own.name else ""
        if own.name and line[:1] != "\t" and indentation(line) != own.indent:
            self._note(own.start + 1, None, f"{own.name} is not indented as it should be")

    def _failed(self, step: Step, error: BaseException) -> None:
        self._report(step, error)
        if step.own and isinstance(node := step.own.node, ast.ImportFrom) and len(node.names) > 1:
            for alias in node.names:
                single = ast.ImportFrom(node.module, [alias], node.level)
                self._attempt(ast.copy_location(single, node))
        for given in step.given:
            if not names_of(given) <= self.namespace.keys():
                self._execute_given(given)

    def _report(self, step: Step, error: BaseException | None) -> None:
        assert step.own is not None and error is not None
        owner, message = owner_of(step, error), _told(error)
        if step.given and step.given[0].name and step.given[0].name not in self.exercises():
            message += f" (the given {step.given[0].name} stands in)"
        self._note(_line(step.own), owner, message)

    def _put_back(self, given: Piece) -> None:
        self._note_lost(given, line_of_lost(given.name, self.lines) if given.name else None)
        self._execute_given(given)

    def _note_lost(self, given: Piece, line: int | None) -> None:
        """Given code that is simply absent may be newer than the file, and needs no note."""
        name = given.name
        if line:
            self._note(line, name, f"{name} is not defined: this line is mistyped or misplaced")
        elif any(piece.name in self.exercises() for piece in (given, *given.members)):
            self._note(None, name, f"the definition of {name} is missing")

    def _execute_given(self, given: Piece) -> None:
        if (error := self._attempt(given.node, "<skeleton>")) and given.name:
            self._note(None, given.name, f"{given.name} could not be defined: {error}")

    def _attempt(self, node: ast.stmt | None, filename: str = "") -> BaseException | None:
        """Run one statement, and return what it raised."""
        module = ast.Module([node] if node else [], [])
        flags = __future__.annotations.compiler_flag
        try:
            exec(compile(module, filename or self.filename, "exec", flags), self.namespace)
        except BaseException as error:
            return error
        return None

    def _note(self, line: int | None, owner: str | None, message: str) -> None:
        """One note for each definition. Of those about no given one, only the first few."""
        if (owner or line) in self._noted:
            return
        if not owner or f" {owner.rpartition('.')[2]}" not in self.given:
            self._strays += 1
            if self._strays > _MOST_STRAYS:
                return
        self._noted.add(owner or line)
        self.problems.append(
            {"file": self.file, "line": line, "owner": owner, "message": message[:300]}
        )


@by_text
def _defined_in(given: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\n(?:def|class) (\w+)", f"\n{given}"))


def _with_outsiders(piece: Piece) -> list[Piece]:
    """The piece, and the module's statements that were written among its members."""
    return [piece, *(member for member in piece.members if member.node and not member.indent)]


def _with_body(header: ast.stmt | None, body: list[ast.stmt]) -> ast.stmt:
    assert isinstance(header, ast.ClassDef)
    node = copy.copy(header)
    node.body = body or [ast.copy_location(ast.Pass(), header)]
    return node


def _guarded(member: ast.stmt, number: int, instead: list[ast.stmt]) -> ast.stmt:
    """`try: member`, with a handler that reports it and runs `instead`."""
    if is_docstring(member):
        return member
    guard = ast.parse(f"try: pass\nexcept: {_ON_FAILURE}({number})").body[0]
    assert isinstance(guard, ast.Try)
    guard.body = [member]
    guard.handlers[0].body += instead
    return guard


def _line(piece: Piece) -> int:
    return (piece.error.lineno if piece.error else None) or piece.start + 1


def _told(error: BaseException) -> str:
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"


@lru_cache(maxsize=512)
def _compile(text: str, file: str, filename: str, skeleton: Skeleton) -> CodeType | None:
    """None unless the file can be run as it is.

    Most files are untouched, and Python has the skeleton's bytecode already.
    """
    code = recalled.get((filename, text))
    try:
        if text and text == skeleton.text(file) and skeleton.is_on_disk:
            return code or _given_code(skeleton.folder.parent / file, filename)
        if is_long(text):
            return None
        code = code or compile(text, filename, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return code if _keeps_its_methods(code, skeleton.text(file)) else None


def _given_code(path: Path, filename: str) -> CodeType | None:
    code = SourceFileLoader(PACKAGE, str(path)).get_code(PACKAGE)
    return _renamed(code, filename) if code else None


def _keeps_its_methods(module: CodeType, given: str) -> bool:
    """Whether each given method is in its class, and nothing like a method is outside one."""
    defined = set()
    for outer in _inside(module):
        defined |= {(outer.co_name, inner.co_name) for inner in _inside(outer)}
        is_class = not outer.co_flags & _IS_FUNCTION
        if not is_class and any(f.co_varnames[:1] == ("self",) for f in (outer, *_inside(outer))):
            return False
    owner = ""
    for kind, name, method in re.findall(r"\n(?:(def|class) (\w+)|    def (\w+))", f"\n{given}"):
        owner = owner if method else name * (kind == "class")
        if owner and method and (owner, method) not in defined:
            return False
    return True


def _inside(code: CodeType) -> Iterator[CodeType]:
    return (constant for constant in code.co_consts if isinstance(constant, CodeType))


def _renamed(code: CodeType, filename: str) -> CodeType:
    inner = (_renamed(c, filename) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=filename, co_consts=tuple(inner))


def _top_level_line(error: BaseException) -> int:
    """The line of the file's own code at which `error` came out of `exec`."""
    frame = error.__traceback__.tb_next if error.__traceback__ else None
    return frame.tb_lineno if frame else 1
