"""Asking Python to read a text, or some of its lines."""

import ast
import re
import warnings


def parse(text: str) -> ast.Module:
    """Parse `text`, forgiving tabs mixed with spaces. Raises SyntaxError unless it compiles."""
    try:
        return _parse_strictly(text)
    except SyntaxError as error:
        for width in (4, 8) if "\t" in text else ():
            try:
                return _parse_strictly(expand_tabs(text, width))
            except SyntaxError:
                continue
        raise error


def parse_lines(lines: list[str], start: int, stop: int) -> list[ast.stmt] | SyntaxError:
    """The statements in `lines[start:stop]`, however far in they begin, with their own numbers."""
    holder = ["class _:"] if indentation(lines[start]) else []
    shift = start - len(holder)
    try:
        body = parse("\n".join([*holder, *lines[start:stop], ""])).body
    except SyntaxError as error:
        message = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + shift), error.msg)
        return error_at(min(max((error.lineno or 0) + shift, start + 1), stop), message, error)
    if holder and len(body) > 1:
        return error_at(body[1].lineno + shift, "unindent does not match the lines above")
    nodes = body[0].body if holder and isinstance(body[0], ast.ClassDef) else body
    return [ast.increment_lineno(node, shift) for node in nodes]


def error_at(line: int, message: str, like: SyntaxError | None = None) -> SyntaxError:
    """An IndentationError, or another of the same kind as `like`."""
    return (type(like) if like else IndentationError)(message, ("<student>", line, None, None))


def compiles(text: str) -> bool:
    try:
        parse(text)
    except SyntaxError:
        return False
    return True


def expand_tabs(text: str, width: int) -> str:
    """Turn the tabs that indent lines into spaces."""
    return re.sub(r"(?m)^ *\t[ \t]*", lambda indent: indent[0].expandtabs(width), text)


def indentation(line: str) -> int:
    """How far in a line seems to begin. As in Python, a form feed starts the count again."""
    margin = line[: len(line) - len(line.lstrip())]
    return len(margin.rpartition("\f")[2].expandtabs(4))


def _parse_strictly(text: str) -> ast.Module:
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise error_at(line, "this line holds a null byte", SyntaxError())
    if "\r" in text:  # Python would count it as a line, and nothing else here does.
        text = re.sub(r"\r(?!\n)", " ", text)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            # Some errors, such as `return` outside a function, surface only in the compiler.
            compile(tree, "<student>", "exec", dont_inherit=True)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "too deeply nested") from None
    return tree
