"""Imports run one way, and only `catalog` treats gradkit's own syllabus as the course."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from grader.course import catalog
from tests.support.answers import ROOT

LAYERS = ["source", "judging", "course", "running", "student", "instructor", "cli"]


def imports():
    """Each import within `grader`, as the importing module's path, the other's, and the name."""
    for path in (ROOT / "grader").rglob("*.py"):
        own = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                module = resolve_name("." * node.level + (node.module or ""), ".".join(own[:-1]))
                yield from ((own[1:], (*module.split(".")[1:], a.name)) for a in node.names)


def test_a_package_imports_only_those_before_it():
    edges = {(a[0], b[0]) for a, b in imports() if {a[0], b[0]} <= set(LAYERS)}
    assert ("running", "course") in edges and ("instructor", "student") not in edges
    assert [(a, b) for a, b in edges if LAYERS.index(a) < LAYERS.index(b)] == []


def test_the_instructors_packages_have_no_cycle():
    graph = {}
    for a, b in imports():
        if a[0] == b[0] == "instructor" and a[1] != b[1]:
            graph.setdefault(a[1], set()).add(b[1])
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("grading") < order.index("reports") < order.index("batch")


def test_gradkit_itself_never_uses_the_stock_catalogue():
    shortcuts = {"all_units", "all_exercises", "find_unit", "find_exercise", "select", "with_needs"}
    assert shortcuts <= set(vars(catalog))
    assert {a for a, b in imports() if b[-1] in shortcuts} == {("course", "__init__")}
