"""Reading an answer out of its file, and writing one in.

An answer is a piece of code: an exercise's definition, with the helpers and imports that it brings.
"""

import ast
import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from textwrap import dedent, indent

from ..course import Exercise, all_exercises, find_exercise
from .splitting import expand_tabs, parse
from .statements import Statement, last_named, needed_by, statements
from .work import skeleton_text


def find_definition(text: str, symbol: str) -> str | None:
    found = last_named(text, symbol)
    return found.code if found else None


def is_stub(definition: str, exercise: Exercise) -> bool:
    """Whether the definition is unanswered. The syntax tree decides: nbgrader rewrites stubs."""
    if "NotImplementedError" not in definition:
        return False
    if definition == find_definition(skeleton_text(exercise.file), exercise.symbol):
        return True
    try:
        function = parse(definition).body[0]
    except (SyntaxError, IndexError):
        return False
    bodies = [n.body for n in ast.walk(_bare(function)) if isinstance(n, ast.FunctionDef)]
    if not any(_is_raise(statement) for body in bodies for statement in body):
        return False
    if any(len(body) == 1 and _is_raise(body[0]) for body in bodies):
        return True
    given = last_named(skeleton_text(exercise.file), exercise.symbol)
    return bool(given and given.node and ast.dump(_bare(given.node)) == ast.dump(_bare(function)))


def is_answered(text: str, exercise: Exercise) -> bool:
    """Whether the file's text holds an attempt at the exercise."""
    definition = find_definition(text, exercise.symbol)
    return definition is not None and not is_stub(definition, exercise)


def read_answer(text: str, exercise: Exercise) -> str | None:
    """The exercise's definition in its file's text, after the student's own code that it uses."""
    own = last_named(text, exercise.symbol)
    if own is None:
        return None
    return join([*needed_by([own], additions(text, exercise.file)), own])


def additions(text: str, file: str) -> list[Statement]:
    """The top-level statements of a file that the skeleton does not have in any form."""
    given = statements(skeleton_text(file))
    names, meanings = {s.name for s in given if s.name}, {s.meaning for s in given}
    top = (statement for statement in statements(text) if not statement.is_member)
    return [s for s in top if s.name not in names and s.meaning not in meanings]


def join(parts: Iterable[Statement]) -> str:
    return "\n\n\n".join(dict.fromkeys(part.code for part in parts))


def sort_out(code: str, exercise: Exercise) -> tuple[list[Statement], list[Statement]]:
    """The statements of an answer that belong in its file, and those that only try it out.

    Definitions belong, and so does whatever they use. A method may be written with or without
    its class. A stub of another exercise is left out, so that it overwrites nothing.
    """
    found = [_as_method(s, exercise) for s in statements(tidy(code))]
    given = {statement.name for statement in statements(skeleton_text(exercise.file))}
    merged = {s.name for s in found if isinstance(s.node, ast.ClassDef) and s.name in given}
    definitions = [
        s
        for s in found
        if s.name and s.name not in merged and (not s.is_member or _owner(s) in merged | given)
    ]
    definitions = [s for s in definitions if not _is_another_stub(s, exercise)]
    others = [statement for statement in found if not statement.name]
    needed = needed_by(definitions, others) + [s for s in others if _imports_everything(s)]
    kept = [s for s in found if s in definitions or s in needed]
    return kept, [statement for statement in others if statement not in kept]


def tidy(code: str) -> str:
    """Code as it is stored: indented by spaces, from the left margin."""
    code = code.replace("\r\n", "\n")
    for width in (4, 8):
        text = dedent(expand_tabs(code, width)).strip("\n")
        try:
            parse(text)
        except SyntaxError:
            continue
        return text
    return dedent(expand_tabs(code, 4)).strip("\n")


def own_definition(code: str, exercise: Exercise) -> str | None:
    """The exercise's definition within an answer."""
    kept, _ = sort_out(code, exercise)
    return next((s.code for s in reversed(kept) if s.name == exercise.symbol), None)


def write_answer(text: str, exercise: Exercise, code: str) -> str:
    """The file's text with the answer in it. All else in the file stays as it is."""
    kept, _ = sort_out(code, exercise)
    return write_statements(text, exercise.file, kept, before=exercise.symbol.partition(".")[0])


def write_statements(text: str, file: str, parts: list[Statement], before: str = "") -> str:
    """Put each part in place of its namesake in `text`. New ones go above `before`, or last."""
    incoming = {part.meaning for part in parts}
    for part in parts:
        text = _place(text, file, part, before, incoming)
    return text


def with_definitions(sources: Mapping[str, str], definitions: Mapping[str, str]) -> dict[str, str]:
    """The sources with each given exercise's definition replaced."""
    result = dict(sources)
    for name, code in definitions.items():
        exercise = find_exercise(name)
        text = result.get(exercise.file, skeleton_text(exercise.file))
        result[exercise.file] = write_answer(text, exercise, code)
    return result


def exercises_in(file: str) -> dict[str, Exercise]:
    """The exercises of one file, by symbol."""
    return {exercise.symbol: exercise for exercise in all_exercises() if exercise.file == file}


def _place(text: str, file: str, part: Statement, before: str, incoming: set[str]) -> str:
    if not part.name and any(s.meaning == part.meaning for s in statements(text)):
        return text
    lines = text.split("\n")
    if old := _namesake(text, part, incoming):
        if old.code != part.code:
            lines[old.start : old.stop] = indent(part.code, " " * old.indent).split("\n")
    elif part.is_member:
        return _add_method(text, file, part)
    elif part.is_import:
        lines.insert(_after_imports(text), part.code)
    elif anchor := last_named(text, before):
        lines[anchor.start : anchor.start] = [part.code, "", ""]
    else:
        return f"{text.rstrip()}\n\n\n{part.code}\n"
    return "\n".join(lines)


def _namesake(text: str, part: Statement, incoming: set[str]) -> Statement | None:
    if part.name:
        return last_named(text, part.name)
    rivals = (s for s in statements(text) if not s.name and s.meaning not in incoming)
    same = [s for s in rivals if s.binds == part.binds and s.is_import == part.is_import]
    return same[-1] if same and part.binds else None


def _add_method(text: str, file: str, method: Statement) -> str:
    owner = last_named(text, _owner(method))
    if owner is None:
        restored = f"{text.rstrip()}\n\n\n{find_definition(skeleton_text(file), _owner(method))}\n"
        return _place(restored, file, method, "", set())
    siblings = [s for s in statements(text) if s.is_member and owner.start < s.start < owner.stop]
    lines = text.split("\n")
    margin = " " * (siblings[0].indent if siblings else 4)
    lines[owner.stop : owner.stop] = ["", indent(method.code, margin)]
    return "\n".join(lines)


def _after_imports(text: str) -> int:
    """The line after the docstring and imports that open a file."""
    line = 0
    for statement in statements(text):
        if not (statement.is_import or _is_docstring(statement.node)):
            break
        line = statement.stop
    return line


def _owner(method: Statement) -> str:
    return (method.name or "").partition(".")[0]


def _as_method(statement: Statement, exercise: Exercise) -> Statement:
    """In a method's cell, that method and any function that takes `self` belong to its class."""
    owner, _, method = exercise.symbol.rpartition(".")
    node = statement.node
    first = [arg.arg for arg in node.args.args[:1]] if isinstance(node, ast.FunctionDef) else []
    if owner and not statement.is_member and (statement.name == method or first == ["self"]):
        return replace(statement, name=f"{owner}.{statement.name}")
    return statement


def _is_another_stub(statement: Statement, exercise: Exercise) -> bool:
    if statement.name == exercise.symbol or "NotImplementedError" not in statement.code:
        return False
    other = exercises_in(exercise.file).get(statement.name or "")
    return other is not None and is_stub(statement.code, other)


def _imports_everything(statement: Statement) -> bool:
    return statement.is_import and "*" in statement.binds


def _is_raise(node: ast.stmt) -> bool:
    return isinstance(node, ast.Raise) and ast.unparse(node).startswith("raise NotImplementedError")


def _is_docstring(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _bare(definition: ast.stmt) -> ast.stmt:
    """A copy without docstrings, in which every stub's `raise` reads alike."""
    definition = copy.deepcopy(definition)
    for node in ast.walk(definition):
        if isinstance(node, ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
        elif isinstance(node, ast.Raise) and _is_raise(node):
            node.exc = ast.Name("NotImplementedError")
    return definition
