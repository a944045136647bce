"""Steps as mathematics: in LaTeX for a notebook, and in plain text for a docstring."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from .formulas import REDUCTIONS, Steps, operands, operation

GREEK = {"alpha": "α", "beta": "β", "gamma": "γ"}

# How tightly a term holds together. A sum over j reaches to the end of its product.
_SUM, _OPEN, _PRODUCT, _POWER, _ATOM = range(5)

# For each construct, its plain form and its form in LaTeX.
_FORMS = {
    "brackets": ("({0})", r"\left({0}\right)"),
    "index": ("{0}_{1}", "{0}_{{{1}}}"),
    "mul": ("{0} {1}", r"{0}\,{1}"),
    "div": ("{0} / {1}", r"\frac{{{0}}}{{{1}}}"),
    "power": ("{0}^{1}", "{0}^{{{1}}}"),
    "sqrt": ("√({0})", r"\sqrt{{{0}}}"),
    "abs": ("|{0}|", r"\left|{0}\right|"),
    "exp": ("exp({0})", r"\exp\left({0}\right)"),
    "log": ("log({0})", r"\log\left({0}\right)"),
    "tanh": ("tanh({0})", r"\tanh\left({0}\right)"),
    "maximum": ("max({0}, {1})", r"\max\left({0},\,{1}\right)"),
    "where": (
        "{1} if {0}, else {2}",
        r"\begin{{cases}}{1} & \text{{if }} {0} \\ {2} & \text{{otherwise}}\end{{cases}}",
    ),
    "sum": ("Σ_j {0}", r"\sum_j {0}"),
    "mean": ("(1/D) Σ_j {0}", r"\frac{{1}}{{D}}\sum_j {0}"),
    "max": ("max_j {0}", r"\max_j {0}"),
    "cumsum": ("Σ_(j ≤ i) {0}", r"\sum_{{j \le i}} {0}"),
    "previous": ("(i-1 mod D)", r"(i-1) \bmod D"),
}
_RAISED = {"2": "²", "3": "³", "4": "⁴"}


class _Term(NamedTuple):
    text: str
    hold: int = _ATOM


def equations(steps: Steps, latex: bool) -> Iterator[tuple[str, str]]:
    """The two sides of each step."""
    writer = _Writer(per_row(steps), latex)
    for name, step in steps.items():
        yield writer.name(name, "i"), writer.term(step, "i").text


def per_row(steps: Steps) -> set[str]:
    """The steps that give one number for a whole row."""
    found: set[str] = set()

    def is_single(node: ast.expr) -> bool:
        if isinstance(node, ast.Name):
            return node.id in found or node.id in GREEK
        return operation(node) in REDUCTIONS or all(map(is_single, operands(node)))

    for name, step in steps.items():
        found |= {name} if is_single(step) else set()
    return found


class _Writer(NamedTuple):
    unindexed: set[str]
    latex: bool

    def name(self, name: str, index: str) -> str:
        if name in GREEK:
            return f"\\{name} " if self.latex else GREEK[name]
        if name in self.unindexed:
            return name
        return self._form("index", name, index)

    def term(self, node: ast.expr, index: str) -> _Term:
        match node:
            case ast.Constant(value):
                return _Term(str(value))
            case ast.Name(name):
                return _Term(self.name(name, index))
            case ast.Compare(left, _, [right]):
                return _Term(f"{self._held(left, index)} > {self._held(right, index)}", _SUM)
            case ast.UnaryOp(operand=operand):
                return _Term(f"-{self._held(operand, index, _PRODUCT)}", _PRODUCT)
            case ast.BinOp(left, _, right):
                return self._binary(operation(node), left, right, index)
        return self._call(operation(node), operands(node), index)

    def _binary(self, name: str, left: ast.expr, right: ast.expr, i: str) -> _Term:
        if name in ("add", "sub"):
            sign = "+" if name == "add" else "-"
            return _Term(f"{self._held(left, i)} {sign} {self._held(right, i, _OPEN)}", _SUM)
        if name == "matmul":
            product = self._form("mul", self._held(left, "j"), self._held(right, "ji"))
            return _Term(self._form("sum", product), _OPEN)
        if name == "power":
            exponent = self._held(right, i, _SUM if self.latex else _ATOM)
            base = self._held(left, i, _ATOM)
            base = self._form("brackets", base) if isinstance(left, ast.Call) else base
            if not self.latex and exponent in _RAISED:
                return _Term(base + _RAISED[exponent], _POWER)
            return _Term(self._form(name, base, exponent), _POWER)
        if name == "div" and self.latex:
            return _Term(self._form(name, self._held(left, i), self._held(right, i)), _POWER)
        last = self._held(right, i, _OPEN if name == "mul" else _POWER)
        hold = _OPEN if name == "mul" and self.term(right, i).hold == _OPEN else _PRODUCT
        return _Term(self._form(name, self._held(left, i, _PRODUCT), last), hold)

    def _call(self, name: str, args: list[ast.expr], index: str) -> _Term:
        if name == "roll":
            return self.term(args[0], self._form("previous"))
        if name in (*REDUCTIONS, "cumsum"):
            return _Term(self._form(name, self._held(args[0], "j", _PRODUCT)), _OPEN)
        return _Term(self._form(name, *(self._held(arg, index) for arg in args)))

    def _held(self, node: ast.expr, index: str, at_least: int = _SUM) -> str:
        text, hold = self.term(node, index)
        return text if hold >= at_least else self._form("brackets", text)

    def _form(self, name: str, *parts: str) -> str:
        return _FORMS[name][self.latex].format(*parts)
