"""Making the pool of a release: every form in it is proved first."""

import random
import secrets
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from types import ModuleType

import numpy as np

from ...course.inputs import Draw
from ...course.tasks.blocks import CURVES, HEADS, PARAMETERS, Block
from ...course.tasks.conditioning import is_well_conditioned
from ...course.tasks.exercises import define, probes_of
from ...course.tasks.forms import (
    ARITHMETIC,
    Form,
    Recipe,
    blocks_within,
    evenly_hard,
    ideas_of,
    recipes,
)
from ...course.tasks.pool import Pool
from ...course.tasks.task import CONSTANTS, Task
from ...errors import GradkitError
from ...judging.cases import Case
from ...judging.numerical import ATOL, RTOL
from ...judging.observe import Target, observe_rule
from ...judging.rules import judge_rule
from .rules import KINDS, RULES, Lines, rule_of, with_mistake

_MOST_FORMS, _FEWEST_FORMS = 100, 25
# The right rule must pass with a tenth of the tolerance, and the flawed fail with 1,000 times it.
_STRICT, _LAX = 0.1, 1000
_CORNERS = list(product((CONSTANTS[0], CONSTANTS[-1]), repeat=3))


def make_pool(
    name: str,
    ideas: Collection[str],
    latest: Collection[str],
    rules: Mapping[str, str],
    package: ModuleType,
    seed: int | None = None,
) -> Pool:
    """From the `ideas` alone. Each form to derive has one of the `latest`, if enough do."""
    rng = random.Random(seed)
    halves = _halves(blocks_within(ideas), latest, rng)
    prover, forms = Prover(rules, package, rng), []
    for blocks, is_to_mend in zip(halves, (False, True), strict=True):
        candidates = list(recipes(blocks))
        topical = [r for r in candidates if any(ideas_of(block) & {*latest} for block in r)]
        found = prover.forms(topical, is_to_mend)
        forms.append(found if len(found) >= _FEWEST_FORMS else prover.forms(candidates, is_to_mend))
    if min(map(len, forms)) < _FEWEST_FORMS:
        raise GradkitError(
            "Too few personal tasks could be proved. Nothing was released: try again."
        )
    return Pool(name, secrets.token_hex(8), *forms)


def _halves(
    blocks: list[Block], latest: Collection[str], rng: random.Random
) -> tuple[list[Block], list[Block]]:
    """The blocks to derive, and those to mend.

    A rule to mend is mostly right, so it must show neither a block that somebody has to derive
    nor the rule of one of the `latest` exercises.
    """

    def kinship(block: Block) -> tuple[int, list[str]]:
        stage = next(i for i, s in enumerate((PARAMETERS, CURVES, HEADS)) if block in s)
        return stage, sorted(ideas_of(block) - ARITHMETIC)

    asked = [block for block in blocks if not ideas_of(block).isdisjoint(latest)]
    rest = [block for block in blocks if block not in asked]
    ordered, first = sorted(rng.sample(rest, len(rest)), key=kinship), rng.randrange(2)
    return [*asked, *ordered[first::2]], ordered[1 - first :: 2]


class Prover:
    """Tries each form at every corner of its constants' range, and on every probe inside it."""

    def __init__(self, rules: Mapping[str, str], package: ModuleType, rng: random.Random) -> None:
        self.rules, self.package, self.rng = rules, package, rng
        self.numbers = np.random.default_rng(rng.getrandbits(64))
        self._planted: Counter[str] = Counter()

    def forms(self, candidates: Sequence[Recipe], is_to_mend: bool) -> tuple[Form, ...]:
        even = evenly_hard(candidates)
        proved = (self.prove(recipe, is_to_mend) for recipe in self.rng.sample(even, len(even)))
        return tuple(islice(filter(None, proved), _MOST_FORMS))

    def prove(self, recipe: Recipe, is_to_mend: bool) -> Form | None:
        """None for a form that is not fit to be set."""
        form, rule = Form.of(recipe), rule_of(recipe, self.rules)
        inside = tuple(self.rng.choices(CONSTANTS, k=3))
        tasks = [Task("task_1", form, constants) for constants in (inside, *_CORNERS)]
        if not all(is_well_conditioned(task, self.numbers) for task in tasks):
            return None
        trials = [(task, self._cases(task, every=task is tasks[0])) for task in tasks]
        if not all(self._verdicts(trials, rule, _LAX)):
            names = ", ".join(block.id for block in recipe)
            raise GradkitError(f"Nothing was released. In {RULES}, one of {names} is wrong.")
        if not all(self._verdicts(trials, rule, _STRICT)):
            return None
        plain = [(task, cases[:1]) for task, cases in trials]
        return next(self._flawed(form, rule, plain), None) if is_to_mend else form

    def _cases(self, task: Task, every: bool) -> list[Case]:
        target = Target(self.package, define(task.name, task.definition, self.package))
        probes = probes_of(task)[: None if every else 1]
        return [probe.case(target, Draw(self.numbers)) for probe in probes]

    def _flawed(
        self, form: Form, rule: Lines, trials: list[tuple[Task, list[Case]]]
    ) -> Iterator[Form]:
        """The kinds that were planted least come first, or a few would fill the pool."""
        shuffled = self.rng.sample(KINDS, len(KINDS))
        for kind in sorted(shuffled, key=lambda kind: self._planted[kind.clue]):
            ways = list(with_mistake(rule, kind))
            for lines in self.rng.sample(ways, len(ways)):
                if all(passed is False for passed in self._verdicts(trials, lines, _LAX)):
                    self._planted[kind.clue] += 1
                    yield replace(form, flawed=lines, clue=kind.clue)

    def _verdicts(
        self, trials: list[tuple[Task, list[Case]]], rule: Lines, slack: float
    ) -> Iterator[bool | None]:
        """Whether it passes each case. None where it raises or has a wrong shape."""
        for task, cases in trials:
            op = define(task.name, task.with_rule(rule), self.package)
            for case in cases:
                try:
                    seen = observe_rule(self.package, op, case.call, case.upstreams)
                except ValueError:
                    yield None
                    continue
                failure = judge_rule(case, seen, slack * RTOL, slack * ATOL)
                yield None if failure and failure.code == "shape" else failure is None
