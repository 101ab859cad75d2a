import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ssgdb.api import Scores
from ssgdb.search.auto import fuse

SIGNAL = st.dictionaries(st.integers(1, 30), st.floats(0, 12))


def scores(by_shot, time=None):
    times = None if time is None else np.full(len(by_shot), float(time))
    return Scores(np.array(list(by_shot), np.int64), np.array(list(by_shot.values()), float), times)


def test_evidence_adds_up_by_weight_and_the_strongest_timed_signal_gives_the_time():
    fused = fuse(
        [(scores({1: 1, 2: 3}, time=10), 1), (scores({2: 1, 1: 1}, time=20), 2), (scores({2: 3.5}), 1)]
    )
    assert (fused.shot.tolist(), fused.score.tolist(), fused.times.tolist()) == ([1, 2], [3, 8.5], [20, 10])


def test_rare_matches_stay_near_the_top_however_loud_another_signal_is():
    noise = scores(dict(enumerate(np.linspace(9, 5, 1000))))
    top = fuse([(noise, 1), (scores({5001: 4.8, 5002: 4.4}), 1)]).best(8).shot.tolist()
    assert top[0] == 0
    assert top.index(5001) < top.index(5002)


def test_chance_matches_do_not_displace_good_ones():
    pictures = scores({1: 3.5, 2: 2.8, 3: 0.4, 4: 0.1})
    assert fuse([(pictures, 1), (scores({4: 0.5, 9: 0.4}), 1)]).best(2).shot.tolist() == [1, 2]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(SIGNAL, SIGNAL)
def test_no_shot_is_lost_or_scores_below_its_sum_and_a_lone_signal_is_unchanged(first, second):
    fused, alone = fuse([(scores(first), 1), (scores(second), 1)]), fuse([(scores(first), 1)])
    assert fused.shot.tolist() == sorted(first | second)
    assert all(fused.score >= [first.get(shot, 0) + second.get(shot, 0) for shot in fused.shot])
    assert dict(zip(alone.shot, alone.score, strict=True)) == first
