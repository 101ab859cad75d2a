"""Fusion for the default method: one score a shot from several searchers' scores.

A searcher that takes part scores in standard deviations above unrelated shots: 0 or no score is no evidence,
1 or 2 is what chance gives, and 4 is a probable hit. So evidence adds up, and a weak signal stays weak.
"""

from collections.abc import Sequence

import numpy as np

from ssgdb.api.fusion import pool
from ssgdb.api.values import Scores

_PROBABLE = 4.0
_PLACES_A_HIT = 3


def fuse(signals: Sequence[tuple[Scores, float]]) -> Scores:
    """The weighted sum of the signals, with the time of the one that adds most.

    In a large collection, chance alone lifts many shots of a dense signal above another's few true hits. So
    a signal's n-th probable hit also gets at least the score that stands in place 3n of the sum.
    """
    weighted = [Scores(each.shot, weight * each.score, each.time) for each, weight in signals]
    every = Scores.join(weighted)
    timed = pool([Scores(every.shot, np.where(np.isnan(every.times), -np.inf, every.score), every.time)])
    sums = np.bincount(np.searchsorted(timed.shot, every.shot), every.score, len(timed))
    falling, fused = np.sort(sums)[::-1], sums.copy()
    for signal in weighted:
        hits = signal[signal.score >= _PROBABLE]
        as_good = np.searchsorted(np.sort(-hits.score), -hits.score, side="right")
        at = np.searchsorted(timed.shot, hits.shot)
        place = np.minimum(_PLACES_A_HIT * as_good, len(falling)) - 1
        fused[at] = np.maximum(fused[at], falling[place])
    return Scores(timed.shot, fused, timed.time)
