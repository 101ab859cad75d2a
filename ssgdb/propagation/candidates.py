"""A run's scores as both methods take them."""

import numpy as np

from ssgdb.api import Array, Scores, UsageError


def candidates(scores: Scores) -> Scores:
    """The scores in order of shot, as float64. A shot that is listed twice counts once, with its best."""
    scores = Scores(np.asarray(scores.shot, np.int64), np.asarray(scores.score, np.float64), scores.time)
    for bad in scores.score[~np.isfinite(scores.score)]:
        raise UsageError(f"a score of {bad} can't be propagated; give every shot a finite score")
    scores = scores[np.lexsort((-scores.score, scores.shot))]
    return scores[np.diff(scores.shot, prepend=-1) != 0]


def carried_times(given: Scores, place: Array, count: int) -> Array | None:
    """Times for `count` results: the given ones at their `place`, and none for shots that only edges found."""
    if given.time is None:
        return None
    time = np.full(count, np.nan)
    time[place] = given.time
    return time
