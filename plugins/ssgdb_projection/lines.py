"""The `projection` feature and graph: each MPEG-7 descriptor on R seeded, orthogonal lines."""

from functools import cache
from typing import Annotated

import numpy as np

from ssgdb.api import L2, Array, Extractor, Feature, KnnBuilder, Range, Rows, Shots, halving

PROJECTION = Feature("projection", per="keyframe", distance=L2)
"""Line by line, each with its four descriptors, so that the first 4 R values are a projection on R lines."""

UNITS = {"edge_histogram": 25, "colour_layout": 35, "colour_structure": 290, "homogeneous_texture": 245}
"""What each descriptor's codes are divided by, to give each a fitting share of a Euclidean distance."""

LINES = 32
Lines = Annotated[int, Range(1, 256)]


@cache
def random_lines(width: int, count: int, seed: int) -> Array:
    """`count` orthogonal columns, scaled to keep distances on average; those past `width` are zero."""
    # RandomState's stream is frozen, so stored vectors stay comparable under a later numpy.
    lines, triangle = np.linalg.qr(np.random.RandomState([seed, width]).standard_normal((count, width)).T)
    lines *= np.sign(triangle.diagonal()) * np.sqrt(width / lines.shape[1])
    return np.pad(lines, ((0, 0), (0, count - lines.shape[1])))


def extract(
    shots: Shots, *, lines: Lines = LINES, seed: Annotated[int, Range(0, 2**32 - 1)] = 0
) -> dict[str, Rows]:
    projected = []
    for name, unit in UNITS.items():
        codes = shots.dense(name)
        projected.append(codes @ random_lines(codes.shape[1], lines, seed) / unit)
    return {PROJECTION.name: np.stack(projected, axis=2).reshape(-1, lines * len(UNITS))}


def weight(distances: Array, *, scale: Annotated[float, Range(0.001, 10_000)] = 0.9) -> Array:
    return halving(distances, scale)


EXTRACTOR = Extractor("projection", extract, features=[PROJECTION], needs=list(UNITS))
BUILDER = KnnBuilder("projection", weight, feature=PROJECTION.name, k=10, scope="collection")
