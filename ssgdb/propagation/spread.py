"""The spread graph: how far each shot's score should carry within its video, worked out once."""

import numpy as np

from ssgdb.api import Array, Edges, smallest
from ssgdb.api.knn import rank_within

SPREAD_VERSION = "1"
NEIGHBOURS = 50
ALPHA = 0.95
KEPT = 30


def spread(edges: Edges, count: int) -> Edges:
    """The spread graph of one video's edges, between positions 0 to count - 1 in order of time."""
    from scipy.linalg import inv

    if len(edges) == 0:
        return Edges.join()
    weight = np.zeros((count, count), np.float32)
    weight[edges.src, edges.dst] = edges.weight
    weight = np.maximum(weight, weight.T)
    src, dst = np.nonzero(weight)
    both = Edges(src, dst, weight[src, dst])
    both = both[np.lexsort((np.abs(src - dst), -both.weight, src))]
    both = both[rank_within(both.src) < NEIGHBOURS]
    affinity = np.zeros((count, count))
    affinity[both.src, both.dst] = 1 / _ranks(both)
    affinity *= affinity.T
    scale = np.maximum(affinity.sum(axis=1), 1e-30) ** -0.5
    field = inv(np.eye(count) - ALPHA * affinity * scale * scale[:, None])
    np.fill_diagonal(field, 0)
    dst, src, value = smallest(np.where(field > 1e-9, -field, np.inf), KEPT)
    return Edges(src, dst, (value / np.bincount(dst, value)[dst]).astype(np.float32))


def _ranks(edges: Edges) -> Array:
    tie = np.cumsum((np.diff(edges.src, prepend=-1) != 0) | (np.diff(edges.weight, prepend=0) != 0)) - 1
    return (np.bincount(tie, rank_within(edges.src) + 1) / np.bincount(tie))[tie]
