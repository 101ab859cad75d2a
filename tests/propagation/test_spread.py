import numpy as np
import pytest

from ssgdb.api import Edges
from ssgdb.propagation import diffusion, spread
from tests.propagation import plain
from tests.propagation.worlds import cliques, edges_of, matrix_of, random_graph, timeline


def spread_of(matrix):
    return matrix_of(spread(edges_of(matrix), len(matrix)), len(matrix))


@pytest.mark.parametrize(
    ("count", "density", "levels"),
    [(2, 1, None), (20, 0.05, None), (90, 0.7, None), (90, 0.7, 3), (150, 0.01, 2)],
)
def test_it_equals_dense_inversion(count, density, levels):
    matrix = random_graph(count, count, density, levels)
    np.testing.assert_allclose(spread_of(matrix), plain.spread(matrix), atol=1e-4)


def test_no_edges_spread_nowhere():
    assert len(spread(Edges.join(), 1)) == 0


def test_score_reaches_a_neighbours_neighbour_but_no_unlinked_shot():
    matrix = np.zeros((6, 6))
    matrix[0, 1] = matrix[1, 2] = matrix[4, 5] = 0.8
    np.testing.assert_array_equal(spread_of(matrix) > 0, cliques([0, 0, 0, 1, 2, 2]))


def test_the_order_and_the_scale_of_the_edges_do_not_matter():
    edges = edges_of(random_graph(0, 60, 0.2, levels=4))
    shuffled = edges[np.random.default_rng(0).permutation(len(edges))]
    faint = Edges(shuffled.src, shuffled.dst, shuffled.weight * 2.0**-100)
    np.testing.assert_array_equal(matrix_of(spread(faint, 60), 60), matrix_of(spread(edges, 60), 60))


def test_a_long_video_in_windows_is_all_but_the_same_and_keeps_its_far_edges(monkeypatch):
    matrix = timeline(700)
    matrix[3, 690] = 1
    whole = spread_of(matrix)
    monkeypatch.setattr(diffusion, "WINDOW", 240)
    windowed = spread_of(matrix)
    np.testing.assert_allclose(windowed[:, 40:650], whole[:, 40:650], atol=0.01)
    np.testing.assert_allclose(windowed.sum(axis=0), 1, rtol=1e-5)
    assert np.count_nonzero(windowed, axis=0).max() == diffusion.KEPT
    assert windowed[3, 690] > 0
    assert windowed[690, 3] > 0
