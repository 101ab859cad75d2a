"""The low-level graphs of Barrios and Saavedra, and nearness in time."""

from functools import reduce
from typing import Annotated

import numpy as np

from ssgdb.api import MEAN_FRAME, Array, Builder, Edges, KnnBuilder, Range, Shots, halving, nearest, storable
from ssgdb_visual.sketch import SKETCH

Scale = Annotated[float, Range(0.001, 10_000)]

_MEAN_FRAME_VALUES = 12 * 9 * 3
_SAME_SKETCH = 0.35


def mean_frame_weight(distances: Array, *, scale: Scale = 15.0) -> Array:
    """Weight 0.5 where the mean frames differ by `scale` levels of 255 on average."""
    return halving(distances, scale * _MEAN_FRAME_VALUES)


def sketch_weight(distances: Array, *, scale: Scale = _SAME_SKETCH) -> Array:
    return halving(distances, scale)


def three_keyframes(
    shots: Shots,
    *,
    k: Annotated[int, Range(1, 5000)] = 10,
    scale: Scale = _SAME_SKETCH,
    floor: Annotated[float, Range(0, 1)] = 0.05,
) -> Edges:
    """Links shots whose start, middle and end are each among the other's k nearest, by their mean weight."""
    sketches = shots.dense(SKETCH.name)
    found = []
    for keyframes in (shots.first, shots.middle, shots.last):
        shown = ~shots.keyframes.blank[keyframes]
        src, dst, distance = nearest(sketches[keyframes], SKETCH.distance, k, shown)
        found.append((src * len(shots) + dst, halving(distance, scale)))
    common = reduce(np.intersect1d, (pairs for pairs, _ in found))
    weights = [weight[np.intersect1d(pairs, common, return_indices=True)[1]] for pairs, weight in found]
    edges = Edges(common // len(shots), common % len(shots), np.mean(weights, axis=0))
    return edges[storable(edges.weight, floor)]


def timeline(shots: Shots, *, reach: Annotated[int, Range(1, 1000)] = 5) -> Edges:
    """Links each shot to the `reach` shots on either side in its video, weighted 1 / their distance."""
    parts = []
    for gap in range(1, reach + 1):
        earlier = np.flatnonzero(shots.video[:-gap] == shots.video[gap:])
        weight = np.full(len(earlier), 1 / gap, np.float32)
        parts += [Edges(earlier, earlier + gap, weight), Edges(earlier + gap, earlier, weight)]
    return Edges.join(parts)


BUILDERS = (
    KnnBuilder("avgkf", mean_frame_weight, feature=MEAN_FRAME.name),
    KnnBuilder("keyframe", sketch_weight, feature=SKETCH.name),
    Builder("3kf", three_keyframes, needs=[SKETCH.name]),
    Builder("timeline", timeline),
)
