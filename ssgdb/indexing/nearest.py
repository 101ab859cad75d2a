"""Exact k-NN lists across videos, for a few shots against all: one blocked product serves both directions.

Lists are `Edges` between shot ids that hold distances in place of weights.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ssgdb.api.distances import Distance
from ssgdb.api.knn import rank_within, storable
from ssgdb.api.runtime import parallel_map, progress
from ssgdb.api.values import Array, Edges

_QUERIES, _TARGETS = 256, 4096
"""A tile of distances this large stays in the processor's cache."""


class Points(NamedTuple):
    """Shots with their prepared rows. `reach` is how near a newcomer must be to enter each one's list."""

    id: Array
    video: Array
    rows: Array
    reach: Array

    def part(self, keep: slice | Array) -> "Points":
        return Points(*(column[keep] for column in self))

    def pieces(self, size: int) -> list["Points"]:
        return [self.part(slice(start, start + size)) for start in range(0, len(self.id), size)]


def farthest_stored(weigh: Callable[[Array], Array], floor: float) -> float:
    """The largest distance whose weight is still stored, by bisection over the float32 numbers; else -1."""
    low, high = -1, int(np.finfo(np.float32).max.view(np.int32)) + 1
    while high - low > 1:
        middle = (low + high) // 2
        with np.errstate(all="ignore"):
            stored = storable(weigh(np.array([middle], np.int32).view(np.float32)), floor)[0]
        low, high = (middle, high) if stored else (low, middle)
    return -1.0 if low < 0 else float(np.int32(low).view(np.float32))


def top(lists: Edges, k: int, precedence: Callable[[Array], Array]) -> Edges:
    """Each source's k nearest, nearest first. Ties go by their video's `precedence`, then by time."""
    lists = lists[np.lexsort((lists.dst, precedence(lists.dst), lists.weight, lists.src))]
    return lists[rank_within(lists.src) < k]


def _within(distances: Array, reach: Array, k: int, axis: int) -> tuple[Array, Array, Array]:
    """Row, column and value of the entries within reach, less some that can't be among k along `axis`."""
    reach = np.expand_dims(reach, axis)
    near = distances <= reach
    if distances.shape[axis] > k and np.count_nonzero(near) > 8 * k * reach.size:
        near &= distances <= np.partition(distances, k - 1, axis=axis).take([k - 1], axis=axis)
    row, column = np.divmod(np.flatnonzero(near), distances.shape[1])
    return row, column, distances[row, column]


class _Search:
    """The lists of a few shots, as they stand after the targets seen so far."""

    def __init__(self, queries: Points, is_new: bool) -> None:
        self.queries = queries
        self.is_new = is_new
        self.lists = Edges.join()

    def meet(
        self, tiles: list[Points], distance: Distance, k: int, precedence: Callable[[Array], Array]
    ) -> Edges:
        """Take more targets in, and return the entries that the queries may earn in the targets' lists."""
        queries, forward, backward = self.queries, [self.lists], []
        for tile in tiles:
            distances = distance.between(queries.rows, tile.rows)
            if np.isin(tile.video, queries.video).any():
                distances[queries.video[:, None] == tile.video] = np.inf
            row, column, value = _within(distances, queries.reach, k, axis=1)
            forward.append(Edges(queries.id[row], tile.id[column], value))
            if self.is_new and tile.reach.max() >= 0:
                row, column, value = _within(distances, tile.reach, k, axis=0)
                backward.append(Edges(tile.id[column], queries.id[row], value))
        self.lists = top(Edges.join(forward), k, precedence)
        last = self.lists[rank_within(self.lists.src) == k - 1]
        queries.reach[np.searchsorted(queries.id, last.src)] = last.weight
        progress()
        return Edges.join(backward)


def search(
    new: Points,
    repaired: Points,
    targets: Iterable[Points],
    distance: Distance,
    k: int,
    precedence: Callable[[Array], Array],
) -> tuple[Edges, Edges]:
    """The whole lists of the new and the repaired shots, and the entries that new shots offer to others'.

    Queries must be in order of id. A target with a negative reach is offered nothing.
    """
    searches = [
        _Search(piece, points is new) for points in (new, repaired) for piece in points.pieces(_QUERIES)
    ]
    offers = []
    for points in targets:
        tiles = points.pieces(_TARGETS)
        offers += parallel_map(lambda each: each.meet(tiles, distance, k, precedence), searches)  # noqa: B023
    return Edges.join([each.lists for each in searches]), Edges.join(offers)
