"""Merging ranked lists of shots, in the three ways of the Glasgow runs.

Shots that tie stay tied, and are kept or dropped together, so no result depends on their ids.
"""

from collections.abc import Sequence

import numpy as np

from ssgdb.api.values import Array, Scores

_RANK_OFFSET = 60


def _ahead(score: Array, ties: bool = False) -> Array:
    """How many scores are higher than each one; with `ties`, at least as high."""
    return np.searchsorted(np.sort(-score), -score, side="right" if ties else "left")


def reciprocal_rank(ahead: Array) -> Array:
    """A score for a place in a list: 1 for the first, 0.5 with 60 ahead."""
    return _RANK_OFFSET / (_RANK_OFFSET + ahead)


def leading(scores: Scores, count: int) -> Scores:
    """The `count` best, with any that tie with the last of them."""
    if len(scores) <= count:
        return scores
    return scores[scores.score >= np.partition(scores.score, -count)[-count]]


def pool(lists: Sequence[Scores]) -> Scores:
    """Each shot's best score in any list, with that entry's time."""
    joined = Scores.join(lists)
    joined = joined[np.lexsort((-joined.score, joined.shot))]
    return joined[np.unique(joined.shot, return_index=True)[1]]


def round_robin(lists: Sequence[Scores]) -> Scores:
    """Every list's first shot, then every list's second, and so on, passing over shots already taken."""
    turns = [
        Scores(each.shot, -(_ahead(each.score) * len(lists) + turn), each.time)
        for turn, each in enumerate(lists)
    ]
    merged = pool(turns)
    return Scores(merged.shot, reciprocal_rank(_ahead(merged.score)), merged.time)


def vote(lists: Sequence[Scores], weights: Sequence[float]) -> Scores:
    """Shots in the most lists first; of those in equally many, the ones in the heavier lists.

    Shots in the very same lists go by their weighted reciprocal ranks there. Shots in one list only come
    last, round robin from the heaviest list to the lightest. A shot has the time of its best-ranked entry.
    """
    joined = Scores.join(lists)
    place = np.concatenate([(_ahead(each.score) + _ahead(each.score, ties=True) - 1) / 2 for each in lists])
    weight = np.repeat(weights, [len(each) for each in lists])
    best = pool([Scores(joined.shot, -np.where(np.isnan(joined.times), np.inf, place), joined.time)])
    entry = np.searchsorted(best.shot, joined.shot)
    votes, mass, places, merit = (
        np.bincount(entry, part, len(best)) for part in (None, weight, place, weight * reciprocal_rank(place))
    )
    keys = np.where(votes == 1, [-mass, places], [-merit, -mass])
    keys = np.vstack([keys.round(9), -votes])
    order = np.lexsort(keys)
    tier = np.empty(len(best))
    tier[order] = np.cumsum(np.diff(keys[:, order], prepend=np.inf).any(axis=0))
    return Scores(best.shot, reciprocal_rank(_ahead(-tier)), best.time)


def similarity(found: Scores) -> Scores:
    """Scores that are negated distances, as similarities: 1 at no distance and 0 at the list's farthest."""
    farthest = max(-found.score.min(initial=0), 1e-12)
    return Scores(found.shot, 1 + found.score / farthest, found.time)
