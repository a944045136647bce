"""Generated ops: their rules against PyTorch, their formulas, their pool and their causes."""

import itertools
import json
import os
import random
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from latex2mathml.converter import convert

from benchmarks.task_answers import recipe_of, right_definition, seen_by_torch
from grader.course import Draw, Target
from grader.course.tasks.blocks import CURVES, HEADS, PARAMETERS
from grader.course.tasks.conditioning import is_well_conditioned
from grader.course.tasks.exercises import define, probes_of
from grader.course.tasks.forms import BLOCKS, Form, blocks_within, evenly_hard, ideas_of, recipes
from grader.course.tasks.leaning import all_ideas, choose
from grader.course.tasks.overlay import with_tasks
from grader.course.tasks.owners import only_for
from grader.course.tasks.pool import Pool
from grader.course.tasks.stamps import Stamp, is_among
from grader.course.tasks.task import Task, file_of, module_text
from grader.errors import GradkitError
from grader.instructor.personal import proving
from grader.instructor.personal.rules import KINDS, read_rules, rule_of
from grader.judging.observe import observe_rule
from grader.judging.results import Report, Verdict
from grader.running.checker import Checker
from grader.source.work import Work
from tests.support.answers import ROOT, STOCK, solved
from tests.support.oracle import optional

RULES, NAMED = read_rules(ROOT), {block.id: block for block in BLOCKS}
PACKAGE = STOCK.skeleton.package
# Every block is in one of these, before the parameter and after it.
COVER = [
    order
    for head, curve, parameter in zip(HEADS, itertools.cycle(CURVES), itertools.cycle(PARAMETERS))
    for order in ((parameter, curve, head), (curve, parameter, head))
]


def task_of(*ids, name="practice_1"):
    return Task(name, Form.of(tuple(NAMED[id] for id in ids)), (0.437, 0.621, 0.758))


@pytest.mark.slow
def test_every_blocks_rule_is_pytorchs_and_needs_its_constant():
    optional("torch")
    assert {block for recipe in COVER for block in recipe} == set(BLOCKS)
    assert RULES.keys() == NAMED.keys()
    assert [id for id, rule in RULES.items() if not re.search(r"\ba\b", rule)] == []
    for recipe in COVER:
        task = task_of(*(block.id for block in recipe))
        assert recipe_of(task) == recipe
        op = define(task.name, right_definition(task), PACKAGE)
        case = probes_of(task)[0].case(Target(PACKAGE, op), Draw(np.random.default_rng(0)))
        ours = observe_rule(PACKAGE, op, case.call, case.upstreams)["runs"][0]
        for own, true in zip(ours, seen_by_torch(task, case)["runs"][0], strict=True):
            np.testing.assert_allclose(own, true, rtol=1e-9, atol=1e-12, err_msg=task.form.title)


def test_a_formula_reads_as_it_would_be_written_by_hand():
    task = task_of("adapter", "isru", "soft-pool")
    assert [line.strip() for line in task.text.split("\n") if line.startswith("    ")] == [
        "u_i = x_i + α Σ_j x_j w_ji",
        "q_i = 1 + β u_i²",
        "h_i = u_i q_i^(-0.5)",
        "p_i = exp(γ h_i)",
        "s = Σ_j p_j",
        "y = (Σ_j p_j x_j) / s",
    ]
    assert r"y &= \frac{\sum_j p_{j}\,x_{j}}{s}" in task.markdown
    assert "(D, D) for w and (B, 1) for y" in task.markdown
    for recipe in COVER[::2]:
        latex = task_of(*(block.id for block in recipe)).markdown.split("$$")[1]
        assert "\\" not in convert(latex.replace("aligned", "align*"))


def test_difficulty_counts_slopes_and_routes_and_a_pool_keeps_it_even():
    # u = α (x - w); q = 1 + β u²; h = u / q; y = γ x h. That is 8 slopes, and u and x go twice.
    assert task_of("offset", "serpentine", "gate").form.difficulty == 10
    candidates = list(recipes(blocks_within(())))[::7]
    levels = {Form.of(recipe).difficulty for recipe in evenly_hard(candidates)}
    assert max(levels) - min(levels) == 1 < len({Form.of(r).difficulty for r in candidates}) - 1


def test_ideas_and_kinds_of_mistake_are_the_syllabuss_own():
    assert all_ideas() <= {exercise.id for exercise in STOCK.exercises()}
    first = {exercise.id for exercise in STOCK.select(["00-01"])}
    words = " ".join(block.steps for block in blocks_within(first))
    assert not re.search(r"[a-z]{2}|@", words) and NAMED["gaussian"] in blocks_within({"exp"})
    assert "softmax" in ideas_of(NAMED["quiet"])
    files = [json.loads(path.read_bytes()) for path in ROOT.glob("reference/[01]*.mistakes.json")]
    rows = (row for file in files for rows in file["exercises"].values() for row in rows)
    assert {kind.id for kind in KINDS} - {row.get("id") for row in rows} == set()


@pytest.fixture(scope="module")
def pool():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(proving, "_MOST_FORMS", 4)
        patch.setattr(proving, "_FEWEST_FORMS", 4)
        return proving.make_pool("ps1", all_ideas(), {"mean", "sum"}, RULES, PACKAGE, seed=0)


def test_a_pool_holds_no_right_rule_and_no_line_of_a_task_to_derive(pool):
    blocks = [
        {block for form in forms for block in recipe_of(Task("t_1", form, ()))}
        for forms in (pool.to_derive, pool.to_mend)
    ]
    assert blocks[0].isdisjoint(blocks[1]) and not any(form.flawed for form in pool.to_derive)
    for form in pool.to_mend:
        right = rule_of(recipe_of(Task("t_1", form, ())), RULES)
        assert sum(a != b for a, b in zip(right, form.flawed, strict=True)) == 1
    for form in (*pool.to_derive, *pool.to_mend):
        assert bool(re.search(r"\b(mean|sum)\(", " ".join(form.steps))) == (not form.flawed)


def test_a_set_follows_from_the_id_alone_and_grows_at_its_end(pool, tmp_path):
    sets = [pool.deal((f"s{number}",), 2) for number in range(300)]
    assert len({(task.form, task.constants) for tasks in sets for task in tasks}) == 600
    (tmp_path / "pool").write_text(pool.to_text(), encoding="utf-8")
    eight = Pool.read(tmp_path / "pool").deal(("s7",), 8)
    assert eight[:2] == sets[7] and len({task.form for task in eight}) == 8
    assert [bool(task.form.flawed) for task in eight] == [False, True] * 4
    for one, other, is_same in [
        (" ＡNN ", "ann", True),
        ("007", "7", True),
        ("ann", "anne", False),
    ]:
        a, b = (pool.deal((id,), 1)[0].constants for id in (one, other))
        assert (a == b) == is_same
    assert replace(pool, salt="other").deal(("s7",), 2) != sets[7]


@pytest.mark.parametrize("seed", ["0", "1"])
def test_units_of_tasks_have_one_order_in_every_process(seed):
    """A set of the two names runs one way under the first seed, and the other under the second."""
    code = """
from grader.course.syllabus import Syllabus
from grader.course.tasks.forms import BLOCKS, Form, recipes
from grader.course.tasks.overlay import with_tasks
from grader.course.tasks.task import Task
form = Form.of(next(iter(recipes(BLOCKS))))
tasks = tuple(Task(name, form, (0.4, 0.5, 0.6)) for name in ("practice_1", "personal_1"))
print(*with_tasks(Syllabus.stock(), tasks).outline.order[-2:])
"""
    env = os.environ | {"PYTHONHASHSEED": seed}
    printed = subprocess.check_output([sys.executable, "-c", code], env=env, text=True, cwd=ROOT)
    assert printed.split() == ["personal", "practice"]


def test_the_proof_refuses_a_wrong_rule_and_leaves_out_an_unsound_form():
    recipe = tuple(NAMED[id] for id in ("offset", "serpentine", "gate"))
    assert proving.Prover(RULES, PACKAGE, random.Random(0)).prove(recipe, False)
    rules = RULES | {"gate": RULES["gate"].replace("a * x", "x")}
    with pytest.raises(GradkitError, match="gate is wrong"):
        proving.Prover(rules, PACKAGE, random.Random(0)).prove(recipe, False)
    rng = np.random.default_rng(0)
    # A square has no negative side, and an exponential of a cube of a quotient is huge.
    assert not is_well_conditioned(task_of("prototype", "log-ramp", "gate"), rng)
    assert not is_well_conditioned(task_of("divisor", "cubic", "z-loss"), rng)


@pytest.mark.parametrize("id", ["o'neil", 'a"""b\\', "李雷", "a # Made for", "$(rm) <b>"])
def test_any_id_stays_text_in_a_stamp(pool, id):
    (task,) = pool.deal((id,), 1)
    assert Stamp.find(task.definition) == Stamp((id,), "ps1")
    assert callable(define(task.name, task.definition, PACKAGE))


def test_anothers_tasks_say_nothing_about_the_shared_exercises():
    shared, task = (
        Verdict("mul", "01", "passed", 1, 1),
        Verdict("personal_1", "personal", "passed", 1, 1),
    )
    assert not only_for(["bo"], "ann", Report(0, [shared])).review
    report = only_for(["bo", "bo"], "ann", Report(0, [shared, task]))
    assert report.score == 1 and "the work of 'bo'. They" in report.review[0]


def test_an_address_stands_for_its_name_but_not_the_other_way_round():
    assert is_among("Ann", ["4711", "ann@example.edu"])
    assert not is_among("ann@elsewhere.org", ["4711", "ann"])


TASK = task_of("temperature", "isru", "response")
BY_ENGINE = """\
        from . import ops
        a, b = Tensor(x.data, True), Tensor(w.data, True)
        v = a / (1 + 0.437 * b**2)
        k = v * (1 + 0.621 * v**2) ** -0.5
        (k / (1 + 0.758 * ops.mean(k**2, axis=-1, keepdims=True))).backward(g)
        return a.grad, b.grad
"""


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("", "", None),
        (" + ds * 2 * 0.758 * h / h.shape[1]", "", "You treat `s` as a constant"),
        (" / h.shape[1]", "", "through `s`, you treat the mean as a sum"),
        (
            "dh * q**(-0.5) + ",
            "",
            "`u` is used more than once, and you leave out its route through `h`",
        ),
        ("q**(-1.5)", "q**(-0.5)", "through `h`, you do not lower the exponent"),
        ("dt * 2 * 0.437", "dt * 2", "through `t`, you leave out the factor `0.437`"),
        ("dt * 2 * 0.437", "dt * 2 * 0.473", "You have 0.473 where the forward pass has 0.437"),
        ("q**(-1.5)", "q**0.5", "you raise the exponent"),
        ("dt * 2 * 0.437 * w.data", "dt * 2 * 0.437 * w", "`w.data`"),
        ("x.data / t**2", "x.data / t", "through `u`, you do not square the denominator"),
        ("ds = -np", "ds = np", "A sign is wrong on the way back through `s` or `y`"),
        ("/ h.shape[1]", "/ len(h)", "you divide by the number of rows"),
        ("/ h.shape[1]", "/ h.size", "you divide by the size of x"),
        ("dh = g / s", "dh = 1 / s", "one term is not multiplied by g"),
        ("-0.5 * dh", "-0.5 * g * dh", "multiply by g a second time"),
        ("2 * 0.621", "1.24202", "a rounded constant"),
        ("return dx, dw", "return dw, dx", "in the wrong order. It should be x, w"),
        ("        ds = ", BY_ENGINE + "        ds = ", "builds a graph of tensors"),
    ],
)
def test_a_slip_is_named_from_the_forward_pass_alone(worker, old, new, cause):
    verdict = verdict_on(TASK, old, new, worker)
    assert verdict.passed == (cause is None) and (cause or "") in verdict.message


@pytest.mark.parametrize(
    ("blocks", "old", "new", "cause"),
    [
        ("adapter softsign gate", "w.data.T", "w.data", "do not transpose `w`"),
        ("offset softsign gate", "sign(u)", "sign(x.data)", "the abs at `x`, and not at `u`"),
        ("gain lorentzian gate", "dh / q", "dh / h", "the log at `h`, and not at `q`"),
    ],
)
def test_a_slip_that_takes_other_blocks_is_named(worker, blocks, old, new, cause):
    assert cause in verdict_on(task_of(*blocks.split()), old, new, worker).message


def verdict_on(task, old, new, worker):
    rule = right_definition(task)
    assert old in rule
    syllabus = with_tasks(STOCK, (task,))
    file = {file_of("practice"): module_text("practice", [rule.replace(old, new, 1)])}
    report = Checker(syllabus).check(Work(solved() | file), syllabus.select([task.name]), worker)
    return report.exercises[0]


def test_practice_keeps_to_what_is_done_and_leans_toward_mistakes():
    def share(word, ideas, mistakes):
        tasks = (choose("practice_1", ideas, mistakes, random.Random(n))[0] for n in range(25))
        return sum(word in " ".join(task.form.steps) for task in tasks) / 25

    ideas = {"exp", "mean", "sum"}
    assert share("mean(", {"exp"}, {"mean": ["not-divided"]}) == 0
    assert share("mean(", ideas, {"mean": ["count-of-all"]}) > 0.7 > 0.5 > share("mean(", ideas, {})
