"""Mutation testing: that it finds a weak probe, and that a sample of the course has none."""

from dataclasses import replace

import pytest

from grader.instructor.mutating import trials
from tests.support.answers import CLONE, ROOT
from tests.support.cli import gradkit


def test_a_weak_set_of_probes_leaves_survivors():
    mul = CLONE.frozen.exercise("mul")
    weak = replace(mul, probes=mul.probes[:1])
    survivors = [o.change for o in trials.run(CLONE, trials.plan(CLONE, [weak])) if o.survived]
    assert any("-> return (g * b.data, unbroadcast" in change for change in survivors)
    assert not any(o.survived for o in trials.run(CLONE, trials.plan(CLONE, [mul])))


@pytest.mark.slow
def test_a_seeded_sample_has_no_unexplained_survivor():
    result = gradkit("mutate", "--sample", 300, "--seed", 0, cwd=ROOT)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "300 mutants" in result.stdout
