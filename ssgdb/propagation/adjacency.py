"""A graph laid out so that reading some shots' edges costs nothing for the other shots."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ssgdb.api import Array, Edges, Scores, offsets, ranges


@dataclass(frozen=True)
class Adjacency:
    """Shot i's edges are `dst[indptr[i]:indptr[i + 1]]`. An id past the end has none."""

    indptr: Array
    dst: Array
    weight: Array

    @classmethod
    def of(cls, edges: Edges) -> Adjacency:
        edges = edges[np.lexsort((edges.dst, -edges.weight, edges.src))]
        return cls(
            offsets(np.bincount(edges.src)), edges.dst.astype(np.int32), edges.weight.astype(np.float32)
        )

    def rows(self, ids: Array, limit: int | None = None) -> tuple[Array, Array, Array]:
        """How many edges each shot has, up to `limit`; then their destinations and weights, end to end."""
        starts = self.indptr.take(ids, mode="clip")
        lengths = self.indptr.take(ids + 1, mode="clip") - starts
        if limit is not None:
            lengths = np.minimum(lengths, limit)
        at = ranges(starts, lengths)
        return lengths, self.dst.take(at), self.weight.take(at)

    def carry(self, sources: Scores, lightest: float = 0.0) -> Edges:
        """These shots' edges, down to the `lightest`, each weight multiplied by its source's score."""
        lengths, dst, weight = self.rows(sources.shot)
        carried = Edges(np.repeat(sources.shot, lengths), dst, np.repeat(sources.score, lengths) * weight)
        # Weights are stored in single precision, where 0.7 is less than the double 0.7.
        kept = weight >= np.float32(lightest)
        return carried if kept.all() else carried[np.flatnonzero(kept)]


def numbered(ids: Array) -> tuple[Array, Array]:
    """The distinct ids, in no order, and each entry's place among them: `np.unique` without the sort.

    The table is never cleared or scanned, so only the entries that `ids` name cost anything.
    """
    ids = ids.astype(np.intp, copy=False)
    table = np.empty(ids.max(initial=0) + 1, np.int32)
    entry = np.arange(len(ids), dtype=np.int32)
    table[ids] = entry
    distinct = ids.compress(table.take(ids) == entry)
    table[distinct] = entry[: len(distinct)]
    return distinct, table.take(ids).astype(np.intp)
