from itertools import combinations, pairwise

import numpy as np
import pytest
from matplotlib import pyplot as plt

import solutions as ag
from grader import GradkitError, draw_graph
from grader.student.layout import lay_out


@pytest.fixture(autouse=True)
def off_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def words(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.texts]


def test_boxes_show_names_ops_values_shapes_and_gradients():
    w, batch = ag.Tensor(2.0, requires_grad=True), np.ones((2, 4))
    product = w * batch
    (loss := product.sum()).backward()
    ax = draw_graph(loss, {"$w_{$": w, "batch": batch, "L": loss}, gradients={product: 3 * batch})
    assert sorted(words(ax)) == sorted(
        ["L = sum", "16", "mul", "(2, 4)", "‖grad‖ 8.49", "$w_{$", "2", "grad 8", "batch", "(2, 4)"]
    )


def test_a_large_graph_is_cut_down_to_the_neighbours_of_the_mark():
    nodes = [ag.Tensor(0.0, requires_grad=True)]
    for _ in range(3000):
        nodes.append(nodes[-1] + 1)
    ax = draw_graph(nodes[-1], mark=nodes[1500], limit=12)
    assert {"1.5e+03", "10 of 6,001 tensors"} <= set(words(ax))
    assert "3e+03" not in words(ax)
    assert [patch.get_linewidth() for patch in ax.patches].count(2.5) == 1


def test_a_mark_from_another_graph_is_refused():
    with pytest.raises(GradkitError, match="not in this graph"):
        draw_graph(ag.Tensor(1), mark=ag.Tensor(1))


@pytest.mark.parametrize("seed", range(10))
def test_edges_run_rightward_and_nothing_overlaps(seed):
    rng = np.random.default_rng(seed)
    layout = lay_out({n: rng.integers(n, size=2).tolist() if n > 2 else [] for n in range(15)})
    boxes = layout.places.values()
    assert all(b[0] - a[0] == 1 for edge in layout.edges for a, b in pairwise(edge))
    assert all(a[0] != b[0] or abs(a[1] - b[1]) > 0.99 for a, b in combinations(boxes, 2))
    bends = [bend for edge in layout.edges for bend in edge[1:-1]]
    assert all(a[0] != b[0] or abs(a[1] - b[1]) > 0.6 for a in bends for b in boxes)
