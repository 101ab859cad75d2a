"""One thing followed soon by another."""

import numpy as np

from ssgdb.api.values import Array, Scores, ranges

SOON_SECONDS = 30.0


def _strength(scores: Array) -> Array:
    """From 0 for the list's median, or for no match in a short list of matches, to 1 for its best."""
    floor = np.median(scores) if len(scores) > 20 else min(scores.min(), 0)
    return np.clip((scores - floor) / max(scores.max() - floor, 1e-12), 0.01, 1)


def followed(
    first: Scores, second: Scores, first_at: dict[str, Array], second_at: dict[str, Array]
) -> tuple[Scores, Array]:
    """The shots of `first` that a shot of `second` follows within SOON_SECONDS, and each one's best follower.

    Both lists are in order of id, with their shots' `start`, `end` and `video` (a number that rises with
    the ids). A pair scores the geometric mean of its two strengths, so both must match, less up to a
    quarter for the wait between them.
    """
    if not len(first) or not len(second):
        return Scores.join(), first.shot[:0]
    apart = max(first_at["end"].max(), second_at["end"].max()) + 2 * SOON_SECONDS
    ends = first_at["video"] * apart + first_at["end"]  # One clock for all videos, with room between them.
    starts = second_at["video"] * apart + second_at["start"]
    low = np.searchsorted(second.shot, first.shot, side="right")
    counts = np.maximum(np.searchsorted(starts, ends + SOON_SECONDS, side="right") - low, 0)
    a, b = np.repeat(np.arange(len(first)), counts), ranges(low, counts)
    wait = np.maximum(starts[b] - ends[a], 0) / SOON_SECONDS
    score = np.sqrt(_strength(first.score)[a] * _strength(second.score)[b]) * (1 - wait / 4)
    ranked = np.lexsort((b, -score, a))
    best = ranked[np.diff(a[ranked], prepend=-1) != 0]
    return Scores(first.shot[a[best]], score[best], first.times[a[best]]), second.shot[b[best]]
