"""Telling what a piece of Python or a notebook holds."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from ...course import Exercise, Syllabus
from ...source.answers import S, is_answered
from ...source.parsing import parse


def answered(sources: Mapping[str, str], exercises: Iterable[S]) -> Iterator[S]:
    """Those of the exercises whose stub has been replaced."""
    for exercise in exercises:
        text = sources.get(exercise.file)
        if text and text != exercise.skeleton.text(exercise.file) and is_answered(text, exercise):
            yield exercise


def function_in(code: str) -> ast.FunctionDef | None:
    try:
        return next((n for n in parse(code).body if isinstance(n, ast.FunctionDef)), None)
    except SyntaxError:
        return None


@lru_cache(maxsize=512)
def meaning(code: str) -> str:
    """Equal for functions that differ only in their docstring, comments and layout."""
    if (function := function_in(code)) is None:
        return code
    return "".join(map(ast.dump, function.body[bool(ast.get_docstring(function)) :]))


def top_level_names(text: str) -> set[str]:
    return set(re.findall(r"(?m)^(?:def|class) +(\w+)", text))


def exercises_in(text: str, syllabus: Syllabus) -> set[Exercise]:
    """The exercises that Python text defines, or has `%%exercise` cells for."""
    names = top_level_names(text) | set(re.findall(r"%%exercise +([\w.]+)", text))
    return {e for e in syllabus.exercises() if e.id in names or e.symbol.partition(".")[0] in names}
