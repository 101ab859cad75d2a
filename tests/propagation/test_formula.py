import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssgdb.api import Edges, Scores, UsageError
from ssgdb.propagation import Adjacency, Contribution, Reason, propagate
from tests.propagation import plain
from tests.propagation.worlds import COUNT, MATRICES, as_dict, edges_of, runs, scores_of, seeded

CHAIN = {"chain": Adjacency.of(Edges(np.array([0, 0, 1]), np.array([1, 3, 2]), np.array([0.5, 0.7, 1])))}


@settings(seeded, max_examples=25)
@given(
    runs(negative=False),
    st.lists(st.sampled_from(list(MATRICES)), unique=True, max_size=2),
    st.sampled_from([0, 0.5, 2]),
    st.sampled_from([0, 0.2, 0.5, 1]),
)
def test_it_equals_a_double_loop(run, names, gamma, omega):
    graphs = {name: Adjacency.of(edges_of(MATRICES[name])) for name in names}
    expected = plain.formula([run.get(i, 0) for i in range(COUNT)], map(MATRICES.get, names), gamma, omega)
    found = as_dict(propagate(scores_of(run), graphs, gamma, omega).scores)
    assert found == pytest.approx({i: s for i, s in enumerate(expected) if s or i in run}, rel=1e-9, abs=0)


def test_score_goes_one_hop_along_an_edge_and_never_against_it():
    assert as_dict(propagate(scores_of({1: 4}), CHAIN).scores) == {1: 4, 2: 2}
    assert as_dict(propagate(scores_of({0: 4}), CHAIN).scores) == pytest.approx({0: 4, 1: 1, 3: 1.4})


def test_an_edge_that_weighs_just_omega_counts():
    assert set(propagate(scores_of({0: 1}), CHAIN, omega=0.7).scores.shot) == {0, 3}


def test_a_shot_listed_twice_counts_once_with_its_best_score_and_time():
    twice = Scores(np.array([1, 900, 1]), np.array([2.0, 1.0, 4.0]), np.array([7.0, 8.0, 9.0]))
    best = propagate(twice, CHAIN).scores.best(3)
    assert as_dict(best) == {1: 4, 2: 2, 900: 1}
    np.testing.assert_array_equal(best.time, [9, np.nan, 8])


def test_no_candidates_give_no_results():
    propagated = propagate(Scores.join(), CHAIN)
    assert len(propagated.scores) == 0
    assert propagated.explain(propagated.scores.shot) == []


def test_a_reason_names_the_graph_and_the_source():
    reasons = propagate(scores_of({1: 4, 2: 1}), CHAIN).explain(np.array([2, 1]))
    assert reasons == [Reason(1, [Contribution("chain", 2, [(1, 2)])]), Reason(4, [])]


@pytest.mark.parametrize(
    ("score", "options", "message"),
    [
        (-1, {}, "scores of 0 or more"),
        (np.nan, {}, "must be finite"),
        (np.inf, {}, "must be finite"),
        (1, {"gamma": -1}, "gamma is -1"),
        (1, {"gamma": np.nan}, "gamma is nan"),
        (1, {"omega": 2}, "omega is 2"),
    ],
)
def test_what_the_formula_cannot_take_is_refused(score, options, message):
    with pytest.raises(UsageError, match=message):
        propagate(scores_of({0: score}), CHAIN, **options)
