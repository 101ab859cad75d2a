import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssgdb.api import Scores
from ssgdb.propagation import propagate_auto
from tests.propagation import plain
from tests.propagation.worlds import (
    COUNT,
    MATRICES,
    VIDEO,
    as_dict,
    cliques,
    random_graph,
    ranking,
    runs,
    scores_of,
    seeded,
    split,
    spread_graph,
    timeline,
)

GRAPHS = {name: spread_graph(matrix, VIDEO) for name, matrix in MATRICES.items()}
DENSE = {name: split(matrix, VIDEO) for name, matrix in MATRICES.items()}
judged = st.lists(st.integers(0, COUNT - 1), max_size=4)

SHOTS = 400
PLACE = np.random.default_rng(0).permutation(40).repeat(10) % 20
"""Scenes of ten shots, and each place is seen in two."""
STORY = {"place": spread_graph(cliques(PLACE)), "time": spread_graph(timeline(SHOTS))}


def noisy_search(seed):
    """For a place: its shots score 1.5 standard deviations above the others."""
    wanted = seed % 20 == PLACE
    return Scores(np.arange(SHOTS), np.random.default_rng(seed).normal(size=SHOTS) + 1.5 * wanted), wanted


def precision(graphs):
    found = []
    for scores, wanted in map(noisy_search, range(20)):
        found.append(wanted[ranking(propagate_auto(scores, graphs, SHOTS))[:20]].mean())
    return np.mean(found)


@seeded
@given(runs(), st.lists(st.sampled_from(list(GRAPHS)), unique=True))
def test_it_equals_the_equations_on_dense_matrices(run, names):
    found = propagate_auto(scores_of(run), {name: GRAPHS[name] for name in names}, COUNT)
    assert as_dict(found.scores) == pytest.approx(
        plain.automatic(run, map(DENSE.get, names), COUNT), abs=1e-7
    )


@seeded
@given(runs())
def test_neither_the_unit_of_the_scores_nor_an_empty_graph_matters(run):
    expected = as_dict(propagate_auto(scores_of(run), GRAPHS, COUNT).scores)
    rescaled = scores_of({shot: 1024 * score for shot, score in reversed(run.items())})
    found = propagate_auto(rescaled, {"empty": spread_graph(np.zeros((3, 3))), **GRAPHS}, COUNT)
    assert as_dict(found.scores) == pytest.approx(expected)
    assert found.weights["empty"] == 0


@seeded
@given(runs())
def test_without_edges_the_order_and_its_ties_stay(run):
    found = as_dict(propagate_auto(scores_of(run), {}, COUNT).scores)
    before, after = np.array([(run[shot], found[shot]) for shot in run]).T
    np.testing.assert_array_equal(np.greater.outer(after, after), np.greater.outer(before, before))


@seeded
@given(runs(), judged, judged)
def test_relevant_shots_lead_rejected_ones_are_gone_and_reasons_add_up(run, relevant, rejected):
    found = propagate_auto(scores_of(run), GRAPHS, COUNT, relevant, rejected)
    best, confirmed = found.scores.best(COUNT), set(relevant) - set(rejected)
    assert set(best.shot[: len(confirmed)]) == confirmed
    assert set(run) - set(rejected) <= set(best.shot) <= set(range(COUNT)) - set(rejected)
    unscored = set()
    for shot, score, reason in zip(best.shot, best.score, found.explain(best.shot), strict=True):
        assert reason.own + sum(part.added for part in reason.graphs) == pytest.approx(score)
        for source, part in (each for graph in reason.graphs for each in graph.sources):
            assert source in (rejected if part < 0 else {*run, *confirmed})
        if shot not in run and shot not in confirmed:
            unscored.add(round(reason.own, 6))
    assert len(unscored) <= 1, "all that tells unscored shots apart is what the graphs added"


def test_no_candidates_give_no_results():
    found = propagate_auto(Scores.join(), GRAPHS, COUNT)
    assert len(found.scores) == 0
    assert found.weights == dict.fromkeys(GRAPHS, 0)


def test_graphs_that_fit_improve_a_noisy_search():
    assert precision(STORY) > precision({}) + 0.2


def test_useless_graphs_leave_most_of_the_gain_even_in_threes():
    hubs = random_graph(5, SHOTS, 0.9) * (np.arange(SHOTS) % 40 == 7)
    shuffled = cliques(np.random.default_rng(1).permutation(PLACE))
    useless = list(map(spread_graph, [random_graph(4, SHOTS, 0.05), hubs, shuffled]))
    graphs = STORY | {f"useless{n}": graph for n, graph in enumerate(3 * useless)}
    assert precision(graphs) - precision({}) > 0.8 * (precision(STORY) - precision({}))
    weights = propagate_auto(scores_of({15: 1}), graphs, SHOTS).weights
    assert weights["place"] + weights["time"] > 0.6


def test_one_candidate_stays_first_and_its_scene_follows():
    order = ranking(propagate_auto(scores_of({15: -3}), STORY, SHOTS))
    assert order[0] == 15
    assert set(order[:10]) == set(range(10, 20))


@pytest.mark.parametrize("hits", [[33], [33, 205], [33, 34, 205, 371]])
def test_rare_hits_stay_above_noise_that_follows_the_graphs(hits):
    random = np.random.default_rng(0)
    score = 0.7 * random.normal(size=20)[PLACE] + 0.7 * random.normal(size=SHOTS)
    score[hits] = np.linspace(8, 6, len(hits))
    assert set(ranking(propagate_auto(Scores(np.arange(SHOTS), score), STORY, SHOTS))[: len(hits)]) == set(
        hits
    )


@seeded
@given(st.integers(2, 15), st.integers(0, 1000), st.booleans())
def test_in_a_tiny_collection_hits_stay_above_all_else(count, seed, others_scored):
    random = np.random.default_rng(seed)
    hits = set(random.permutation(count)[: random.integers(1, min(count, 5))].tolist())
    run = {i: (i in hits) + 0.1 * random.random() for i in range(count) if others_scored or i in hits}
    graphs = {"time": timeline(count), "looks": random_graph(seed, count, random.random())}
    found = propagate_auto(scores_of(run), {name: spread_graph(m) for name, m in graphs.items()}, count)
    assert set(ranking(found)[: len(hits)]) == hits


def test_edges_between_videos_find_unscored_shots_and_lift_badly_scored_ones():
    graphs = {"object": spread_graph(cliques(np.arange(200) // 4), video=np.arange(200))}
    assert set(ranking(propagate_auto(scores_of({5: 1}), graphs, 200))) == {4, 5, 6, 7}
    score = np.random.default_rng(0).normal(size=200)
    score[4:8] = 5, 4, 3, 1.5
    scores = Scores(np.arange(200), score)
    assert 7 not in scores.best(8).shot
    assert set(ranking(propagate_auto(scores, graphs, 200))[:4]) == {4, 5, 6, 7}


def test_feedback_moves_a_judged_shots_scene_up_or_down():
    scores, _ = noisy_search(0)
    shot = 10 * np.flatnonzero(PLACE[::10] == 7)[0] + 5

    def place_of_scene(**feedback):
        order = ranking(propagate_auto(scores, STORY, SHOTS, **feedback))
        return np.mean([order.index(shot + step) for step in (-2, -1, 1, 2)])

    assert place_of_scene(relevant=[shot]) + 10 < place_of_scene() < place_of_scene(rejected=[shot]) - 10


def test_propagating_does_not_import_scipy():
    code = "import sys, ssgdb.propagation; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
