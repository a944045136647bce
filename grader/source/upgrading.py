"""Carrying a student's file over to a new version of the given code.

An answer may lean on changes that the student made around it, so there are several ways to do
that. The checker picks among them, in `running.upgrading`.
"""

import ast
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import reduce
from textwrap import indent

from . import answers
from .skeleton import Slot
from .statements import Statement, inner_function, last_named, statements


def upgrades(text: str, olds: Sequence[str], new: str, slots: Sequence[Slot]) -> list[str]:
    """Versions of `new` with the student's work in them, the one that takes most from `new` first.

    Their rules alone are kept; then their whole answers; then every function that they have; and
    last their own text, changed line by line. What `new` has just as all the `olds` had it, the
    texts that the file was handed out with, stays as the student left it.
    """
    mine = [s for s in statements(text) if s.name and s is last_named(text, s.name)]
    functions = [s for s in mine if not isinstance(s.node, ast.ClassDef)]
    given = {statement.name for statement in statements(new)}
    answered = {slot.symbol: slot for slot in slots if answers.is_answered(text, slot)}
    settled = [s for s in functions if olds and _is_settled(s, olds, new)]
    own = [s for s in functions if s.name in answered or (s.is_member and s.name not in given)]
    whole = answers.write_statements(with_additions(text, new), new, [*own, *settled])
    rules = whole
    for name in answered.keys() - {statement.name for statement in settled}:
        rules = _graft_rule(rules, new, answered[name])
    stubs = {name for slot in slots[:1] for name in slot.skeleton.stubs(slot.file)}
    others = [s for s in functions if s.name not in stubs]
    found = [rules, whole, answers.write_statements(whole, new, others)] if answered else [whole]
    return [*found, patched(text, olds, new)] if olds and answered else found


def with_additions(text: str, new: str) -> str:
    """`new` with the helpers, constants and imports of `text`, each above what it was above."""
    top = [statement for statement in statements(text) if not statement.is_member]
    taken = {name for statement in statements(new) for name in statement.binds}
    for i, statement in enumerate(top):
        if statement.binds - taken:
            below = next((s.name for s in top[i:] if s.name and s.name in taken), "")
            new = answers.write_statements(new, new, [statement], below)
    return new


def patched(text: str, olds: Sequence[str], new: str) -> str:
    return reduce(lambda text, old: patch(text, old, new) if old != new else text, olds, text)


def patch(text: str, old: str, new: str) -> str:
    """Make in `text` each change from `old` to `new` whose lines the student left as they were."""
    mine, before, after = (version.split("\n") for version in (text, old, new))
    blocks = SequenceMatcher(None, before, mine, autojunk=False).get_matching_blocks()
    changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    for kind, start, stop, first, last in reversed(changes):
        shifts = [b - a for a, b, size in blocks if size and a <= start and stop <= a + size]
        if kind == "equal" or not shifts:
            continue
        at, lines = start + shifts[0], after[first:last]
        already = lines in (mine[at : at + len(lines)], mine[max(at - len(lines), 0) : at])
        if not (kind == "insert" and already):
            mine[at : at + stop - start] = lines
    return "\n".join(mine)


def _is_settled(definition: Statement, olds: Sequence[str], new: str) -> bool:
    versions = [last_named(text, definition.name or "") for text in (*olds, new)]
    return all(versions) and len({version.code for version in versions if version}) == 1


def _graft_rule(text: str, new: str, slot: Slot) -> str:
    """`text` with the new docstring and forward pass around the student's own rule."""
    theirs, given = last_named(text, slot.symbol), last_named(new, slot.symbol)
    rule, stub = (op and inner_function(op, "backward") for op in (theirs, given))
    if not (given and rule and stub) or answers.asked_parts(slot) != ["backward"]:
        return text
    lines = given.code.split("\n")
    lines[stub.start : stub.stop] = indent(rule.code, " " * stub.indent).split("\n")
    return answers.write_answer(text, slot, "\n".join(lines))
