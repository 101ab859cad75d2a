"""Exact nearest neighbours. Of equally near rows the earlier wins, so results are reproducible."""

from collections.abc import Iterator

import numpy as np

from ssgdb.api.distances import Distance
from ssgdb.api.values import Array, Edges

_CELLS = 4_000_000


def _chunks(rows: int, columns: int) -> Iterator[slice]:
    step = max(1, _CELLS // max(columns, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def rank_within(groups: Array) -> Array:
    """0, 1, 2... along each run of equal values in a sorted array."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def smallest(distances: Array, k: int) -> tuple[Array, Array, Array]:
    """Row, column and value of each row's k smallest finite entries, smallest first."""
    bound = np.full((len(distances), 1), np.finfo(distances.dtype).max, distances.dtype)
    if k < distances.shape[1]:
        bound = np.fmin(bound, np.partition(distances, k - 1, axis=1)[:, k - 1 : k])
    row, column = np.divmod(np.flatnonzero(distances <= bound), max(distances.shape[1], 1))
    value = distances[row, column]
    order = np.lexsort((value, row))
    order = order[rank_within(row) < k]
    return row[order], column[order], value[order]


def nearest(
    rows: Array, distance: Distance, k: int, among: Array | None = None
) -> tuple[Array, Array, Array]:
    """Source, neighbour and distance for each row's k nearest other rows, within the mask `among`."""
    kept = np.arange(len(rows)) if among is None else np.flatnonzero(among)
    found = [(kept[:0], kept[:0], np.empty(0, np.float32))]
    if len(kept) > 1:
        prepared = distance.prepare(rows[kept])
        for chunk in _chunks(len(kept), len(kept)):
            distances = distance.between(prepared[chunk], prepared)
            np.fill_diagonal(distances[:, chunk], np.inf)
            row, column, value = smallest(distances, k)
            found.append((kept[chunk][row], kept[column], value))
    src, dst, value = map(np.concatenate, zip(*found, strict=True))
    return src, dst, value


def strongest(edges: Edges, k: int) -> Edges:
    """Each source's k heaviest edges, in order of source, falling weight and then destination."""
    edges = edges[np.lexsort((edges.dst, -edges.weight, edges.src))]
    return edges[rank_within(edges.src) < k]


def halving(distances: Array, scale: float) -> Array:
    """A map from distance to weight: 1 at no distance, and half as much with each `scale`."""
    return np.exp2(-np.asarray(distances, np.float32) / np.float32(scale))


def storable(weight: Array, floor: float) -> Array:
    """Which weights are worth an edge."""
    return (weight >= floor) & (weight > 0)
