"""Two sources of right answers to generated tasks: the clone's rules, and PyTorch."""

import re
from collections.abc import Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any

from grader.course import Case
from grader.course.tasks.forms import BLOCKS, Recipe
from grader.course.tasks.task import Task
from grader.instructor.building.sources import Sources
from grader.instructor.personal.rules import read_rules, rule_of


def recipe_of(task: Task) -> Recipe:
    """A form's story tells its blocks in order."""
    stories = {block.story: block for block in BLOCKS}
    told = re.fullmatch(r"This layer (.*), then (.*?), and last (.*)\.", task.form.story)
    assert told is not None
    return stories[told[1]], stories[told[2]], stories[told[3]]


def right_definition(task: Task) -> str:
    return task.with_rule(rule_of(recipe_of(task), _rules()))


def seen_by_torch(task: Task, case: Case) -> dict[str, Any]:
    """What a worker would report of a rule that PyTorch wrote for the code as it is handed out."""
    import torch

    x, w = (torch.tensor(data, requires_grad=True) for _, data in case.inputs)
    names: dict[str, Any] = {"np": _numpy_words(), "x": x, "w": w}
    exec("\n".join(_forward_lines(task)), names)
    runs = [
        [part.numpy() for part in torch.autograd.grad(names["y"], (x, w), torch.tensor(g), True)]
        for g in case.upstreams
    ]
    return {"value": names["y"].detach().numpy(), "parents": [0, 1], "runs": runs, "changed": None}


def _forward_lines(task: Task) -> Iterator[str]:
    body = task.definition.partition("as_tensors(x, w)\n")[2].partition("\n\n")[0]
    return (line.strip().replace(".data", "") for line in body.split("\n"))


def _numpy_words() -> SimpleNamespace:
    import torch

    same = ("exp", "log", "sqrt", "abs", "tanh", "where", "sum", "mean", "cumsum")
    return SimpleNamespace(
        **{name: getattr(torch, name) for name in same},
        max=torch.amax,
        maximum=lambda a, b: torch.maximum(a, torch.as_tensor(b)),
        roll=lambda a, shift, axis: torch.roll(a, shift, axis),
    )


@cache
def _rules() -> dict[str, str]:
    return read_rules(Sources.find().clone)
