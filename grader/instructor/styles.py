"""Writing an answer as another person might, for a generated class. What it computes stays."""

from __future__ import annotations

import ast
import random
import re
from collections.abc import Callable, Iterator
from typing import cast

_NAMINGS = ("{}", "{}", "{}_", "my_{}", "the_{}", "{}1", "cur_{}")
_TEMPORARIES = ("t{}", "tmp{}", "part{}", "term{}", "res{}")
_METHODS = ("sum", "mean", "reshape", "transpose")
_FLIPPED = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE, ast.Eq: ast.Eq}
_OPPOSITE = {ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn, ast.NotIn: ast.In}
_COMMENTS = (
    "chain rule",
    "apply the chain rule",
    "multiply the local derivative by the upstream gradient",
    "compute the gradient with respect to each input",
    "make sure that the shapes match",
    "the result must have the same shape as the input",
    "see the hint",
    "using the formula from the lesson",
    "TODO: check the edge cases",
    "this passes all the checks now",
    "not sure if there is a simpler way to do this",
    "my solution",
)

Block = list[ast.stmt]


class Style:
    """One person's habits. Their `quirks`, from 0 to 1, say how unusual their code is."""

    def __init__(self, rng: random.Random, quirks: float | None = None) -> None:
        self.rng = rng
        self.quirks = rng.uniform(0.1, 0.7) if quirks is None else quirks
        self.naming, self.temporary = rng.choice(_NAMINGS), rng.choice(_TEMPORARIES)
        self.talkative = rng.choice((0, 0, 0.2, 0.6))
        self._habits = {way: rng.random() ** 0.5 * self.quirks for way in _WAYS}
        self._count = 0

    def write(self, code: str, around: str) -> str:
        """`around` is the given code, whose names must stay."""
        self._count = 0
        tree = ast.parse(code)
        tree.body = self._block(tree.body)
        text = renamed(ast.unparse(ast.fix_missing_locations(tree)), around, self.naming)
        comment = self.rng.choice(_COMMENTS)
        return f"# {comment}\n{text}" if self.rng.random() < self.talkative else text

    def _block(self, block: Block) -> Block:
        for way, habit in self._habits.items():
            for i in reversed(range(len(block))):
                if self.rng.random() < habit:
                    block = [*block[:i], *(way(block[i], block[i + 1 :]) or block[i:])]
        written = []
        for statement in block:
            for name in ("body", "orelse"):
                if inner := getattr(statement, name, None):
                    setattr(statement, name, self._block(inner))
            respelling = _Respelling(self.rng, self.quirks * 0.7)
            if isinstance(statement, ast.If | ast.While):
                statement.test = cast(ast.expr, respelling.visit(statement.test))
            elif isinstance(statement, ast.For):
                statement.iter = cast(ast.expr, respelling.visit(statement.iter))
            elif not hasattr(statement, "body"):
                respelling.generic_visit(statement)
            written += [*self._temporaries(statement), statement]
        return written

    def _temporaries(self, statement: ast.stmt) -> Iterator[ast.stmt]:
        if isinstance(statement, ast.Return | ast.Assign | ast.Expr) and statement.value:
            yield from self._named_parts(statement.value)
        elif isinstance(statement, ast.For):
            yield from self._named_parts(statement.iter)

    def _named_parts(self, node: ast.expr) -> Iterator[ast.stmt]:
        def named(part: ast.expr) -> ast.expr:
            found.extend(self._named_parts(part))
            if not isinstance(part, ast.BinOp | ast.Call) or self.rng.random() > self.quirks / 2:
                return part
            self._count += 1
            name = ast.Name(self.temporary.format(self._count), ast.Store())
            found.append(ast.Assign([name], part))
            return ast.Name(name.id, ast.Load())

        found: Block = []
        if isinstance(node, ast.BinOp):
            node.left, node.right = named(node.left), named(node.right)
        elif isinstance(node, ast.Call):
            node.args = list(map(named, node.args))
        elif isinstance(node, ast.Tuple):
            node.elts = list(map(named, node.elts))
        return iter(found)


def renamed(code: str, around: str, naming: str) -> str:
    """With its own variables named after a pattern such as "my_{}", and without its comments."""
    tree = ast.parse(code)
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    own -= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    own -= set(re.findall(r"\w+", re.sub(r'(?s)""".*?"""', "", around)))
    for name in names:
        name.id = naming.format(name.id) if name.id in own else name.id
    return ast.unparse(tree)


class _Respelling(ast.NodeTransformer):
    def __init__(self, rng: random.Random, chance: float) -> None:
        self.rng, self.chance = rng, chance

    def visit(self, node: ast.AST) -> ast.AST:
        node = self.generic_visit(node)
        return _respelt(node) if self.rng.random() < self.chance else node


def _respelt(node: ast.AST) -> ast.AST:
    match node:
        case ast.BinOp(left, ast.Pow(), ast.Constant(2)):
            return _expression("({0}) * ({0})", left)
        case ast.BinOp(left, ast.Div(), ast.Constant(2)):
            return _expression("0.5 * ({})", left)
        case ast.BinOp(left, ast.Div(), right):
            return _expression("({}) * (1 / ({}))", left, right)
        case ast.BinOp(left, ast.Mult(), right):
            return ast.BinOp(right, ast.Mult(), left)
        case ast.UnaryOp(ast.USub(), ast.Name() as name):
            return _expression("-1 * {}", name)
        case ast.Compare(left, [op], [right]) if type(op) in _FLIPPED:
            return ast.Compare(right, [_FLIPPED[type(op)]()], [left])
        case ast.Compare(left, [ast.NotIn()], [right]):
            return _expression("not ({}) in ({})", left, right)
        case ast.List([], ast.Load()):
            return _expression("list()")
        case ast.Set([element]):
            return _expression("set([{}])", element)
        case ast.Subscript(ast.Name() as name, ast.UnaryOp(ast.USub(), ast.Constant(1))):
            return ast.Subscript(name, _expression("len({}) - 1", name), node.ctx)
        case ast.Call(ast.Name("reversed"), [items]):
            return _expression("list({})[::-1]", items)
        case ast.Call(ast.Attribute(items, "append"), [item]):
            return _expression("({}).extend([{}])", items, item)
        case ast.Attribute(value, "ndim"):
            return _expression("len(({}).shape)", value)
        case ast.Call(ast.Attribute(value, name), args, keywords) if name in _METHODS:
            if ast.unparse(value) != "np" and len(args) < 2:
                return ast.Call(_expression(f"np.{name}"), [value, *args], keywords)
        case ast.Call(ast.Name("tuple") as name, [ast.GeneratorExp(element, loops)]):
            return ast.Call(name, [ast.ListComp(element, loops)], [])
    return node


def _expression(form: str, *parts: ast.expr) -> ast.expr:
    return ast.parse(form.format(*map(ast.unparse, parts)), mode="eval").body


def _negated(test: ast.expr) -> ast.expr:
    if isinstance(test, ast.Compare) and len(test.ops) == 1 and type(test.ops[0]) in _OPPOSITE:
        return ast.Compare(test.left, [_OPPOSITE[type(test.ops[0])]()], test.comparators)
    return ast.UnaryOp(ast.Not(), test)


def _with_else(first: ast.stmt, rest: Block) -> Block | None:
    match first:
        case ast.If(test, [ast.Continue()], []) if rest:
            return [ast.If(_negated(test), rest, [])]
        case ast.If(test, [*_, ast.Return()] as body, []) if rest:
            return [ast.If(test, body, rest)]
    return None


def _turned_round(first: ast.stmt, rest: Block) -> Block | None:
    if isinstance(first, ast.If) and first.orelse:
        return [ast.If(_negated(first.test), first.orelse, first.body), *rest]
    return None


def _as_branches(first: ast.stmt, rest: Block) -> Block | None:
    match first:
        case ast.Assign(targets, ast.IfExp(test, yes, no)):
            return [ast.If(test, [ast.Assign(targets, yes)], [ast.Assign(targets, no)]), *rest]
    return None


def _one_at_a_time(first: ast.stmt, rest: Block) -> Block | None:
    match first:
        case ast.Assign([ast.Name(name) as one, other], value):
            return [
                ast.Assign([one], value),
                ast.Assign([other], ast.Name(name, ast.Load())),
                *rest,
            ]
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values) as value):
            used = {ast.unparse(node) for node in ast.walk(value) if isinstance(node, ast.expr)}
            if len(targets) == len(values) and used.isdisjoint(map(ast.unparse, targets)):
                return [*(ast.Assign([t], v) for t, v in zip(targets, values, strict=True)), *rest]
    return None


def _by_index(first: ast.stmt, rest: Block) -> Block | None:
    match first:
        case ast.For(ast.Tuple([i, item]), ast.Call(ast.Name("enumerate"), [items]), body, []):
            name = f"all_{ast.unparse(i)}"
            listed = ast.Assign([ast.Name(name, ast.Store())], _expression("list({})", items))
            take = ast.Assign([item], _expression(f"{name}[{{}}]", i))
            return [
                listed,
                ast.For(i, _expression(f"range(len({name}))"), [take, *body], []),
                *rest,
            ]
    return None


# Each takes a statement and those after it, and gives them anew if it applies.
_WAYS: tuple[Callable[[ast.stmt, Block], Block | None], ...] = (
    _with_else,
    _turned_round,
    _as_branches,
    _one_at_a_time,
    _by_index,
)
