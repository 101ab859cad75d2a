"""Distances between dense features.

A pair's distance must not depend on the other rows in the call, or a graph updated video by video would
differ from one built at once. Float32 matrix products do depend on them, so each one here avoids that.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ssgdb.api.values import Array


def _floats(rows: Array) -> Array:
    return np.ascontiguousarray(rows, np.float32)


@dataclass(frozen=True)
class Distance:
    """`prepare` maps stored rows, each by itself, to the form that `between` compares pair by pair."""

    name: str
    between: Callable[[Array, Array], Array]
    prepare: Callable[[Array], Array] = _floats

    def __call__(self, a: Array, b: Array) -> Array:
        """The float32 matrix of distances from each row of `a` to each row of `b`."""
        if len(a) == 0 or len(b) == 0:
            return np.empty((len(a), len(b)), np.float32)
        return self.between(self.prepare(a), self.prepare(b))


def unit(rows: Array) -> Array:
    """Rows scaled to length 1, as float32; a zero row stays zero."""
    rows = _floats(rows)
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), np.float32(1e-30))


# Whole-numbered vectors of this length have products under 2**24, which float32 sums exactly in any order.
_GRID = 4000


def _cosine(a: Array, b: Array) -> Array:
    distance = a @ b.T
    distance *= np.float32(-1 / _GRID**2)
    distance += 1
    return np.maximum(distance, 0, out=distance)


def _l1(a: Array, b: Array) -> Array:
    import faiss

    return faiss.pairwise_distances(a, b, faiss.METRIC_L1)


def _with_squares(rows: Array) -> Array:
    rows = np.asarray(rows, np.float64)
    return np.column_stack([rows, np.einsum("ij,ij->i", rows, rows), np.ones(len(rows))])


def _l2(a: Array, b: Array) -> Array:
    # |a|^2 - 2ab + |b|^2 in one product; float64 holds sums of half-precision products all but exactly.
    squared = (np.column_stack([-2 * a[:, :-2], a[:, -1], a[:, -2]]) @ b.T).astype(np.float32)
    return np.sqrt(np.maximum(squared, 0, out=squared), out=squared)


COSINE = Distance("cosine", _cosine, lambda rows: np.rint(unit(rows) * _GRID))
"""One minus the cosine, to within 0.001."""
L1 = Distance("l1", _l1)
L2 = Distance("l2", _l2, _with_squares)
DISTANCES = {distance.name: distance for distance in (COSINE, L1, L2)}
