import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ssgdb.api import Scores
from ssgdb.api.fusion import leading, pool, round_robin, similarity, vote
from tests.plugins.drawn import by_shot, ranking

quick = settings(max_examples=50, derandomize=True, deadline=None)
orders = st.lists(st.lists(st.integers(0, 15), unique=True, max_size=10), min_size=1, max_size=4)


def listed(*shots, time=None):
    times = None if time is None else np.full(len(shots), time)
    return Scores(np.array(shots, int), -np.arange(len(shots), dtype=float), times)


@quick
@given(orders)
def test_round_robin_takes_from_each_list_in_turn(lists):
    turns = [each[place] for place in range(10) for each in lists if place < len(each)]
    assert ranking(round_robin([listed(*each) for each in lists])) == list(dict.fromkeys(turns))


def test_pooling_keeps_each_shots_best_score_and_its_time():
    pooled = pool([listed(1, 2, time=5.0), listed(2, 3, 1, time=9.0)])
    assert by_shot(pooled) == {1: 0, 2: 0, 3: -1}
    assert pooled.times.tolist() == [5, 9, 9]


def test_voting_ranks_by_lists_then_their_weights_then_round_robin():
    light, heavy, middling = listed(10, 11, 3, 2, 1), listed(20, 21, 2, 4, 1), listed(30, 3, 4, 1)
    assert ranking(vote([light, heavy, middling], [1, 3, 2])) == [1, 4, 2, 3, 20, 30, 10, 21, 11]


def test_shots_in_the_same_lists_follow_the_heavier_one():
    assert ranking(vote([listed(1, 2), listed(2, 1)], [1, 2])) == [2, 1]
    assert ranking(vote([listed(1, 2), listed(2, 1)], [2, 1])) == [1, 2]


@quick
@given(orders)
def test_a_shot_with_more_votes_never_trails(lists):
    order = ranking(vote([listed(*each) for each in lists], range(1, len(lists) + 1)))
    votes = [sum(shot in each for each in lists) for shot in order]
    assert votes == sorted(votes, reverse=True)
    assert sorted(order) == sorted(set().union(*lists))


def test_a_vote_gives_the_time_of_the_best_ranked_entry_that_has_one():
    voted = vote([listed(1, 2), listed(2, 1, time=4.0), listed(3, 2, 4, 1, time=7.0)], [1, 1, 1])
    assert voted.times.tolist() == [4, 4, 7, 7]


def test_ties_stay_tied():
    tied = Scores(np.array([7, 3, 5, 9]), np.array([2.0, 1, 1, 0]))
    assert sorted(leading(tied, 2).shot) == [3, 5, 7]
    for merged in (round_robin([tied, listed(9)]), vote([tied, listed(9)], [1, 1])):
        assert by_shot(merged)[3] == by_shot(merged)[5] < by_shot(merged)[7]


def test_similarity_is_linear_in_distance():
    assert similarity(Scores(np.arange(3), np.array([0.0, -1, -4]))).score.tolist() == [1, 0.75, 0]
    assert similarity(Scores(np.arange(2), np.zeros(2))).score.tolist() == [1, 1]
