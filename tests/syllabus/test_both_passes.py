"""An exercise that asks for an op's forward pass as well as its rule."""

import pytest

from grader.course import Syllabus
from grader.course.key import AnswerKey
from grader.instructor.building.generate import public_key
from grader.instructor.building.sources import Sources
from grader.running.checker import Checker
from grader.source.answers import find_definition, is_stub, with_definitions
from grader.source.upgrading import Upgrade
from grader.source.work import Work
from tests.support.syllabus import LESSON, OPS, UNIT, lesson, make_syllabus

HEAD = "import numpy as np\n\nfrom ..engine import Tensor, as_tensor\n\n\n"
OP = '''\
def bend(x):
    """|x| + x³."""
    x = as_tensor(x)
{}

    def backward(g):
{}

    return Tensor.from_op(y, (x,), backward)
'''
FORWARD = "    y = np.abs(x.data) + x.data**3"
RULE = "        return g * (np.sign(x.data) + 3 * x.data**2)"
BEGIN, END = "    ### BEGIN SOLUTION\n", "\n    ### END SOLUTION"
LAYOUTS = {
    "two regions": OP.format(
        BEGIN + FORWARD + END, f"    {BEGIN}{RULE}{END.replace('#', '    #', 1)}"
    ),
    "one region": OP.format(BEGIN + FORWARD, RULE).rstrip() + END + "\n",
}
EXERCISES = """
from grader.course import *

probes = [
    Gradient("plain", lambda r: call(Wrt(r.positive(3, 2)))),
    Gradient("negative", lambda r: call(Wrt(r.nonzero(6)))),
    Kink("zero", lambda r: call(Wrt([0.0, 1.0]))),
    Extreme("huge", lambda r: call(Wrt(1e50 * r.positive(2)))),
]
bend = Exercise("bend", "autograd/ops/mine.py", hints=Hints("a", "b", "c"), probes=probes)
UNIT = Unit("strides", "Both", [bend])
"""


@pytest.fixture(scope="module", params=LAYOUTS)
def sources(request, tmp_path_factory):
    files = {OPS: HEAD + LAYOUTS[request.param], UNIT: EXERCISES, LESSON: lesson("bend")}
    return Sources(
        Syllabus(make_syllabus(tmp_path_factory.mktemp("both"), files, units=["strides"]))
    )


def check(sources, code, key=None):
    bend = sources.frozen.exercise("bend")
    work = Work(with_definitions(sources.skeleton_sources(), {bend: code} if code else {}))
    return Checker(sources.frozen, key or public_key(sources)).check(work, [bend]).exercises[0]


def test_neither_pass_is_given_and_any_right_pair_passes_on_any_key(sources):
    assert "np.abs" not in sources.skeleton_sources()["autograd/ops/mine.py"]
    assert check(sources, None).status == "todo"
    other = OP.format(FORWARD, RULE.replace("np.sign(x.data)", "np.where(x.data < 0, -1, 1)"))
    hidden = AnswerKey.compute(sources.frozen, sources.solutions, sources.frozen.exercises(), 5)
    assert check(sources, other).passed and check(sources, other, hidden).passed


@pytest.mark.parametrize(
    ("forward", "rule", "said", "score"),
    [
        (
            FORWARD.replace("np.abs", "2 * np.abs"),
            RULE.replace("np.sign", "2 * np.sign"),
            "Your forward pass's result is wrong",
            0,
        ),
        (
            FORWARD.replace("np.abs", ""),
            RULE.replace("np.sign(x.data)", "1"),
            "Your forward pass's result is wrong",
            0.75,
        ),
        (FORWARD + "\n    return abs(x) + x**3", RULE, "should return one node", 0),
        (FORWARD, RULE.replace("g * ", "-g * "), "Your gradient for x has the wrong sign", 0),
        (
            FORWARD,
            RULE.replace("np.sign(x.data)", "np.sign(x.data) + 2 * (x.data == 0)"),
            "not a valid slope",
            0.75,
        ),
    ],
)
def test_a_wrong_pass_is_named_even_if_the_other_agrees_with_it(
    sources, forward, rule, said, score
):
    verdict = check(sources, OP.format(forward, rule))
    assert said in verdict.message and verdict.score == score


def test_half_an_answer_is_work_that_is_saved_and_survives_an_update(sources):
    bend = sources.frozen.exercise("bend")
    given = bend.skeleton.text(bend.file)
    half = OP.format(FORWARD, '        raise NotImplementedError("bend backward")')
    assert is_stub(find_definition(given, "bend"), bend) and not is_stub(half, bend)
    assert (check(sources, half).status, check(sources, half).score) == ("todo", 0)
    mine = with_definitions({}, {bend: half})[bend.file]
    amended = given.replace("|x|", "The sum |x|")
    ways = Upgrade(mine, [given], amended).ways(bend)
    assert "The sum" in ways[0][0].code and all(FORWARD in way[0].code for way in ways)
