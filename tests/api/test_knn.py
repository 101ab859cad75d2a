import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ssgdb import api
from ssgdb.api import knn

METRICS = [(api.COSINE, "cosine"), (api.L1, "cityblock"), (api.L2, "euclidean")]


@pytest.mark.parametrize(("distance", "metric"), METRICS)
def test_distances_are_scipys(distance, metric):
    a, b = np.random.default_rng(0).normal(size=(2, 40, 24)).astype(np.float16)
    assert distance(a, b) == pytest.approx(cdist(a.astype(float), b.astype(float), metric), abs=1e-3)


@pytest.mark.parametrize(("distance", "_"), METRICS)
def test_a_pairs_distance_does_not_depend_on_its_company(distance, _):
    rows = np.random.default_rng(1).normal(size=(300, 384)).astype(np.float16)
    together = distance(rows, rows)
    assert (together == together.T).all()
    for size in (1, 7, 33):
        assert (
            distance(rows[5 : 5 + size], rows[90 : 90 + 3 * size]) == together[5:, 90:][:size, : 3 * size]
        ).all()


@pytest.mark.parametrize("seed", range(10))
def test_nearest_equals_sorting_with_ties_to_the_earlier_row(seed, monkeypatch):
    monkeypatch.setattr(knn, "_CELLS", 100)
    random = np.random.default_rng(seed)
    count, k = random.integers(0, 30), random.integers(1, 12)
    rows, among = random.integers(0, 3, (count, 3)), random.random(count) < 0.8
    expected = [
        (i, j, d)
        for i in np.flatnonzero(among)
        for d, j in sorted((abs(rows[i] - rows[j]).sum(), j) for j in np.flatnonzero(among) if j != i)[:k]
    ]
    assert list(zip(*api.nearest(rows, api.L1, k, among), strict=True)) == expected


def test_tfidf_edges_weigh_rare_terms_above_common_ones():
    terms = api.Terms.of(
        [{"the": 1, "whale": 1}, {"the": 1, "whale": 1}, {"the": 1, "ship": 1}, {}, {"the": 1}]
    )
    edges = api.cosine_edges(api.tfidf(terms.counts), k=5, floor=0.01)
    weight = {(s, d): w for s, d, w in zip(edges.src, edges.dst, edges.weight, strict=True)}
    common, rare, rarest = np.log(5 / 4), np.log(5 / 2), np.log(5)
    assert weight[0, 1] == pytest.approx(1)
    assert weight[0, 2] == pytest.approx(common**2 / np.hypot(common, rare) / np.hypot(common, rarest))
    assert 3 not in {*edges.src, *edges.dst}


def test_best_scores_break_ties_by_id():
    best = api.Scores(np.array([9, 4, 7, 2]), np.array([1.0, 1.0, 3.0, 0.0])).best(2)
    assert best.shot.tolist() == [7, 4]
