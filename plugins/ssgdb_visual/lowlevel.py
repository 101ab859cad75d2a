"""The Glasgow run UG-AnLLF: a full scan by each feature, examples merged round robin, features by voting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ssgdb.api import Array, Cache, Example, Index, Query, Scores, Searcher, Shots, UsageError
from ssgdb.api.fusion import leading, round_robin, similarity, vote
from ssgdb.api.scan import Arrays, array_cache, closest

FEATURES = ("edge_histogram", "homogeneous_texture", "colour_layout", "rgb_histogram", "hsv_histogram")
_DEPTH = 1000


@dataclass(frozen=True)
class Ballot:
    """One feature's list of shots, and its weight in the vote."""

    shots: Scores
    weight: float


def depth(query: Query) -> int:
    """How long each list is: as in the paper, so that asking for fewer hits does not change the vote."""
    return max(query.top, _DEPTH)


def _prepared(name: str, shots: Shots) -> Arrays:
    feature = shots.feature(name)
    if feature.per == "keyframe":
        keyframes = rows = np.flatnonzero(~shots.keyframes.blank)
    else:
        rows = np.flatnonzero(~shots.blank)
        keyframes = shots.middle[rows]
    return {
        "keyframes": keyframes.astype(np.int32),
        "rows": feature.distance.prepare(shots.dense(name)[rows]),
    }


def prepared(feature: str) -> Cache[Arrays]:
    """A dense feature's rows in the form that its distance compares, without those of blank keyframes."""
    return array_cache(f"prepared-{feature}", partial(_prepared, feature), [feature])


def _scans(example: Example, feature: str, index: Index) -> Iterator[tuple[Shots, Array, Array]]:
    distance = example.shots.feature(feature).distance
    wanted = distance.prepare(example.vector(feature)[None])
    for shots, arrays in index.cached(prepared(feature)):
        if len(arrays["rows"]):
            yield shots, arrays["keyframes"], distance.between(wanted, arrays["rows"])[0]


def frames(example: Example, feature: str) -> Array:
    """The example's row, and those of its shot's other keyframes."""
    context = example.context
    if context is None or context.feature(feature).per == "shot":
        return example.vector(feature)[None]
    others = ~context.keyframes.blank
    if context is example.shots:
        others[example.keyframe] = False
    return np.vstack([example.vector(feature), context.dense(feature)[others]])


def diversity(distances: Array) -> float:
    """Equations 5 and 6: the summed deviation of the examples' pairwise distances, scaled to run 0 to 1."""
    pairs = distances[np.triu_indices(len(distances), 1)].astype(np.float64)
    if len(pairs) == 0 or np.ptp(pairs) == 0:
        return 0.0
    normalised = (pairs - pairs.min()) / np.ptp(pairs)
    return float(np.abs(normalised - normalised.mean()).sum())


def merged(lists: Sequence[Scores], query: Query) -> Scores:
    """The examples' lists as one."""
    return lists[0] if len(lists) == 1 else leading(round_robin(lists), depth(query))


def ballot(query: Query, index: Index, feature: str) -> Ballot:
    if not index.has(feature) or query.examples[0].shots.feature(feature).kind != "dense":
        raise UsageError(
            f"features: {feature!r} is not a dense feature of this collection; "
            f"choose among {', '.join(FEATURES)}, colour_structure or one that was imported"
        )
    lists = [
        similarity(closest(_scans(each, feature, index), query, depth(query))) for each in query.examples
    ]
    rows = np.vstack([frames(example, feature) for example in query.examples])
    distance = query.examples[0].shots.feature(feature).distance
    return Ballot(merged(lists, query), diversity(distance(rows, rows)))


def elect(ballots: Sequence[Ballot]) -> Scores:
    """The vote. Too few frames to show diversity, as with one picture, leave the features equal."""
    if len(ballots) == 1:
        return ballots[0].shots
    weights = [each.weight for each in ballots]
    return vote([each.shots for each in ballots], weights if any(weights) else [1.0] * len(ballots))


def search(query: Query, index: Index, *, features: tuple[str, ...] = FEATURES) -> Scores:
    """`features` may name any dense features. One feature and one example give similarities, not ranks."""
    if not features:
        raise UsageError(f"features: name at least one, such as {FEATURES[0]}")
    if not query.examples:
        return Scores.join()
    return elect([ballot(query, index, feature) for feature in dict.fromkeys(features)])


CACHES = [prepared(feature) for feature in FEATURES]
SEARCHER = Searcher("lowlevel", search, uses=["examples"], needs=FEATURES, caches=CACHES)
