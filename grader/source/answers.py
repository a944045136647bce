"""Reading an answer out of its file, and writing one in.

An answer is a piece of code: an exercise's definition, with the helpers and imports that it brings.
"""

import ast
import copy
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from textwrap import dedent
from typing import TypeVar

from .parsing import compiles, expand_tabs, parse
from .skeleton import FLAWED, Slot
from .statements import Statement, last_named, needed_by, statements
from .writing import is_docstring
from .writing import write_statements as write_statements

S = TypeVar("S", bound=Slot)


def find_definition(text: str, symbol: str) -> str | None:
    found = last_named(text, symbol)
    return found.code if found else None


def is_stub(definition: str, exercise: Slot) -> bool:
    """Whether the definition is unanswered. The syntax tree decides: nbgrader rewrites stubs."""
    is_to_mend = FLAWED.format(exercise.symbol) in _given(exercise)
    if "NotImplementedError" not in definition and not is_to_mend:
        return False
    given = last_named(_given(exercise), exercise.symbol)
    if given and definition == given.code:
        return True
    try:
        return _is_unwritten(_bare(parse(definition).body[0]), given, exercise)
    except (SyntaxError, IndexError, RecursionError):
        return False


def _is_unwritten(function: ast.stmt, given: Statement | None, exercise: Slot) -> bool:
    if given and given.node and ast.dump(_bare(copy.deepcopy(given.node))) == ast.dump(function):
        is_to_mend = FLAWED.format(exercise.symbol) in given.code
        if is_to_mend or any(map(_is_raise, ast.walk(function))):
            return True
    bodies = [node.body for node in ast.walk(function) if isinstance(node, ast.FunctionDef)]
    # Where more than a rule is asked for, an unwritten rule leaves room for an answer.
    bodies = bodies if asked_parts(exercise) == ["backward"] else bodies[:1]
    return any(len(body) == 1 and _is_raise(body[0]) for body in bodies)


def asked_parts(exercise: Slot) -> list[str]:
    """What each stub of the skeleton's definition stands for: "forward", "backward" or ""."""
    given = find_definition(_given(exercise), exercise.symbol) or ""
    if FLAWED.format(exercise.symbol) in given:
        return ["backward"]
    return re.findall(rf'NotImplementedError\("{re.escape(exercise.symbol)} ?(\w*)"', given)


def is_answered(text: str, exercise: Slot) -> bool:
    """Whether the file's text holds an attempt at the exercise."""
    definition = find_definition(text, exercise.symbol)
    return definition is not None and not is_stub(definition, exercise)


def read_answer(text: str, exercise: Slot) -> str | None:
    """The exercise's definition in its file's text, after the student's own code that it uses."""
    own = last_named(text, exercise.symbol)
    if own is None:
        return None
    return join([*needed_by([own], additions(text, _given(exercise))), own])


def additions(text: str, skeleton: str) -> list[Statement]:
    """The top-level statements of a file that the skeleton's text does not have in any form."""
    given = statements(skeleton)
    names, meanings = {s.name for s in given if s.name}, {s.meaning for s in given}
    top = (statement for statement in statements(text) if not statement.is_member)
    return [s for s in top if s.name not in names and s.meaning not in meanings]


def join(parts: Iterable[Statement]) -> str:
    return "\n\n\n".join(dict.fromkeys(part.code for part in parts))


def sort_out(code: str, exercise: Slot) -> tuple[list[Statement], list[Statement]]:
    """The statements of an answer that belong in its file, and those that only try it out.

    Definitions belong, and so does whatever they use. A method may be written with or without
    its class. A stub of another exercise is left out, so that it overwrites nothing.
    """
    found = [_as_method(s, exercise) for s in statements(tidy(code))]
    given = {statement.name for statement in statements(_given(exercise))}
    classes = {s.name for s in found if isinstance(s.node, ast.ClassDef)}
    merged = (classes | {s.owner for s in found if s.is_member}) & given
    definitions = [
        s
        for s in found
        if s.name and s.name not in merged and (not s.is_member or s.owner in given)
    ]
    definitions = [s for s in definitions if not _is_another_stub(s, exercise)]
    others = [statement for statement in found if not statement.name]
    needed = needed_by(definitions, others) + [s for s in others if _imports_everything(s)]
    kept = set(map(id, definitions + needed))
    return [s for s in found if id(s) in kept], [s for s in others if id(s) not in kept]


def saved_part(code: str, exercise: Slot) -> frozenset[str]:
    """The text of each statement of an answer that belongs in its file."""
    return frozenset(statement.code for statement in sort_out(code, exercise)[0])


def lines_of(*texts: str) -> set[str]:
    """Without their order, their indentation and the blank ones."""
    return {line.strip() for text in texts for line in text.splitlines()} - {""}


def tidy(code: str) -> str:
    """Code as it is stored: indented by spaces, from the left margin."""
    code = code.replace("\r\n", "\n").replace("\r", "\n")
    if "\t" not in code:
        return dedent(code).strip("\n")
    narrow, wide = (dedent(expand_tabs(code, width)).strip("\n") for width in (4, 8))
    return wide if wide != narrow and not compiles(narrow) and compiles(wide) else narrow


def own_definition(code: str, exercise: Slot) -> str | None:
    """The exercise's definition within an answer."""
    kept, _ = sort_out(code, exercise)
    return next((s.code for s in reversed(kept) if s.name == exercise.symbol), None)


def write_answer(text: str, exercise: Slot, code: str) -> str:
    """The file's text with the answer in it. All else in the file stays as it is."""
    kept, _ = sort_out(code, exercise)
    return write_statements(text, _given(exercise), kept, exercise.symbol.partition(".")[0])


def with_definitions(sources: Mapping[str, str], definitions: Mapping[S, str]) -> dict[str, str]:
    """The sources with each given exercise's definition replaced."""
    result = dict(sources)
    for exercise, code in definitions.items():
        text = result.get(exercise.file, _given(exercise))
        result[exercise.file] = write_answer(text, exercise, code)
    return result


def _given(exercise: Slot) -> str:
    return exercise.skeleton.text(exercise.file)


def _as_method(statement: Statement, exercise: Slot) -> Statement:
    """In a method's cell, that method and any function that takes `self` belong to its class."""
    owner, _, method = exercise.symbol.rpartition(".")
    node = statement.node
    first = [arg.arg for arg in node.args.args[:1]] if isinstance(node, ast.FunctionDef) else []
    if owner and not statement.is_member and (statement.name == method or first == ["self"]):
        return replace(statement, name=f"{owner}.{statement.name}")
    return statement


def _is_another_stub(statement: Statement, exercise: Slot) -> bool:
    if statement.name == exercise.symbol:
        return False
    other = exercise.skeleton.stubs(exercise.file).get(statement.name or "")
    return other is not None and is_stub(statement.code, other)


def _imports_everything(statement: Statement) -> bool:
    return statement.is_import and "*" in statement.binds


def _is_raise(node: ast.AST) -> bool:
    return isinstance(node, ast.Raise) and ast.unparse(node).startswith("raise NotImplementedError")


def _bare(definition: ast.stmt) -> ast.stmt:
    """Strip its docstrings, and make every stub's `raise` read alike."""
    for node in ast.walk(definition):
        if isinstance(node, ast.FunctionDef):
            node.body = [statement for statement in node.body if not is_docstring(statement)]
        elif isinstance(node, ast.Raise) and _is_raise(node):
            node.exc = ast.Name("NotImplementedError")
    return definition
