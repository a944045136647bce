"""Seeded property tests of the pieces that everything else stands on."""

import ast
import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader.course import Wrt, call
from grader.instructor.building.skeleton import make_skeleton, regions
from grader.judging.codec import decode, encode
from solutions import unbroadcast

quick = settings(max_examples=100, deadline=None, derandomize=True, database=None)


@quick
@given(arrays.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=3, max_dims=4))
def test_unbroadcast_is_the_adjoint_of_broadcasting(shapes):
    shape, full = shapes.input_shapes[0], shapes.result_shape
    grad = np.asarray(np.random.default_rng(0).normal(size=full))
    source = np.broadcast_to(np.arange(np.prod(shape, dtype=int)).reshape(shape), full)
    expected = np.bincount(source.ravel(), grad.ravel(), np.prod(shape, dtype=int)).reshape(shape)
    result = unbroadcast(grad, shape)
    assert np.shape(result) == shape
    np.testing.assert_allclose(result, expected, atol=1e-12)


LINES = ["x = SECRET", "# SECRET", "", "if g:\n    return SECRET", "y = (\n    SECRET,\n)"]
FRAMES = {
    "f{n}": ("def f{n}(g):\n    '''Given.'''\n    given = 1\n{region}\n", 4),
    "op{n}": ("def op{n}(x):\n    def backward(g):\n{region}\n\n    return backward\n", 8),
    "C{n}.m": ("class C{n}:\n    @staticmethod\n    def m(g):\n{region}\n    given = 2\n", 8),
}


@quick
@given(st.lists(st.tuples(st.sampled_from(sorted(FRAMES)), st.lists(st.sampled_from(LINES)))))
def test_a_skeleton_keeps_all_given_code_and_no_answer(definitions):
    source = expected = ""
    for n, (name, lines) in enumerate(definitions):
        frame, depth = FRAMES[name]
        body = "\n".join(["### BEGIN SOLUTION", *lines, "z = SECRET", "### END SOLUTION"])
        region = "\n".join((" " * depth + line).rstrip() for line in body.split("\n"))
        what = name.format(n=n) + " backward" * name.startswith("op")
        source += frame.format(n=n, region=region)
        expected += frame.format(n=n, region=f'{" " * depth}raise NotImplementedError("{what}")')
    assert make_skeleton(source) == expected
    whole = make_skeleton(source, solved=[region.symbol for region in regions(source)])
    assert ast.dump(ast.parse(whole)) == ast.dump(ast.parse(source)) and "SOLUTION" not in whole


def test_the_codec_keeps_types_that_json_lacks():
    index = (slice(None, 3, -1), Ellipsis, None, np.array([[True]]), np.int64(-1))
    sent = call(Wrt(np.float32([np.nan, 1e-40])), index, by={1: [np.inf, "x"]})
    got = decode(json.loads(json.dumps(encode(sent))))
    np.testing.assert_array_equal(got.args[0].data, sent.args[0].data, strict=True)
    assert repr((got.args[1], got.kwargs)) == repr((index, sent.kwargs))
