"""A run's scores as both methods take them, and on the common scale that the automatic method needs."""

from dataclasses import dataclass

import numpy as np

from ssgdb.api import Array, Scores, UsageError

LARGEST = 1e100
DEPTH = 100


def candidates(scores: Scores) -> Scores:
    """The scores in order of shot, as float64. A shot that is listed twice counts once, with its best."""
    scores = Scores(np.asarray(scores.shot, np.int64), np.asarray(scores.score, np.float64), scores.time)
    for bad in scores.score[~(np.abs(scores.score) <= LARGEST)]:
        raise UsageError(f"a score of {bad} can't be propagated; scores must be finite, within ±{LARGEST:g}")
    scores = scores[np.argsort(scores.shot)]
    if (np.diff(scores.shot) == 0).any():
        scores = scores[np.lexsort((-scores.score, scores.shot))]
        scores = scores[np.diff(scores.shot, prepend=-1) != 0]
    return scores


def carried_times(given: Scores, place: Array, count: int) -> Array | None:
    """Times for `count` results: the given ones at their `place`, and none for the other shots."""
    if given.time is None:
        return None
    time = np.full(count, np.nan)
    time[place] = given.time
    return time


@dataclass(frozen=True)
class Calibration:
    """`level` is 1 for the best candidate and 0 for the hundredth, whatever the scores' unit.

    `doubt`, from 0 to 1, is how much a run leaves to the graphs: little if it is short, or if a few of its
    scores stand far above the rest.
    """

    level: Array
    doubt: float


def calibrate(score: Array) -> Calibration:
    """A third of a level comes from rank, so that a few huge scores can't flatten all the others."""
    if len(score) == 0:
        return Calibration(score, 0.0)
    rising = np.sort(score)
    depth = min(DEPTH, len(score))
    top, below_top = rising[-1], rising[: np.searchsorted(rising, rising[-1])]
    span = top - min(rising[-depth], below_top[-1]) if len(below_top) else 1.0
    # Written so that nothing underflows, which is an error in the SQL twin of this.
    height = 2 - np.minimum(top - score + span, 3 * span) / span
    rank = len(score) - np.searchsorted(rising, score)
    length = np.log(depth) / np.log(DEPTH)
    level = 1 - (2 * length * (1 - height) + np.log(rank) / np.log(DEPTH)) / 3
    breadth = np.mean(np.sort(height)[-depth:] ** 2)
    return Calibration(level, float(length**2 * min(9 * breadth, 1)))
