"""Fusion for the default method: one score a shot from several searchers' scores."""

from collections.abc import Sequence

import numpy as np

from ssgdb.api.values import Scores


def fuse(signals: Sequence[tuple[Scores, float]], total: int) -> Scores:
    """The weighted sum of the signals, with the time of the one that adds most."""
    every = Scores.join([Scores(each.shot, weight * each.score, each.time) for each, weight in signals])
    shots, owner = np.unique(every.shot, return_inverse=True)
    strongest = np.lexsort((-every.score, np.isnan(every.times), owner))
    first = strongest[np.searchsorted(owner[strongest], np.arange(len(shots)))]
    return Scores(shots, np.bincount(owner, every.score, len(shots)), every.times[first])
