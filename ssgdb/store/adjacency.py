"""Graphs as memory-mapped CSR, indexed by shot id. A new version reads only the videos that changed."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from sqlalchemy import Connection

from ssgdb.api.runtime import progress
from ssgdb.api.scan import map_arrays, save_arrays
from ssgdb.api.values import Array, Edges, offsets
from ssgdb.propagation import Adjacency, SpreadGraph
from ssgdb.store import edges
from ssgdb.store.caches import Caches
from ssgdb.store.database import Changed
from ssgdb.store.ledger import Graph, Ledger, read_ledger
from ssgdb.store.reader import Reader
from ssgdb.store.work import digest

Kind = Literal["all", "across", "spread"]
_SHOTS_A_READ = 20_000


def _versions(ledger: Ledger, graph: Graph, kind: Kind) -> Array:
    """A row for each video that may have entries: its first shot, its count, and the serials of its rows."""
    now = ledger.graphs.get(graph.name)
    if now is None or now.id != graph.id:
        raise Changed
    inside = ledger.written.get(graph.step, {})
    spread = ledger.written.get(graph.spread_step, {})
    rows = [
        (
            video.first_shot,
            video.shot_count,
            0 if kind == "across" else inside.get(video.id, 0),
            spread.get(video.id, 0) if kind == "spread" else now.across_serial,
        )
        for video in ledger.cut
    ]
    return np.array([row for row in rows if any(row[2:])], np.int64).reshape(-1, 4)


class GraphCache:
    """The graphs of one revision."""

    def __init__(self, reader: Reader, caches: Caches) -> None:
        self._reader = reader
        self._caches = caches
        self._adjacency: dict[str, Adjacency] = {}

    def adjacency(self, name: str) -> Adjacency:
        """All of a graph's edges."""
        if name not in self._adjacency:
            self._adjacency[name] = _adjacency(self._open(self._reader.ledger.graph(name), "all"))
        return self._adjacency[name]

    @cached_property
    def spread(self) -> dict[str, SpreadGraph]:
        """What automatic propagation reads, for every graph that has been built."""
        ledger, found = self._reader.ledger, {}
        for name, graph in ledger.graphs.items():
            if graph.across_serial or ledger.written.get(graph.spread_step):
                inside = self._open(graph, "spread")
                across = (
                    _adjacency(self._open(graph, "across"))
                    if graph.across_serial
                    else Adjacency.of(Edges.join())
                )
                found[name] = SpreadGraph(_adjacency(inside), across, inside["reached"])
        return found

    def _open(self, graph: Graph, kind: Kind) -> dict[str, Array]:
        ledger, slot = self._reader.ledger, f"{kind}/{graph.id}"
        versions = _versions(ledger, graph, kind)

        def write(folder: Path) -> None:
            before = self._caches.newest(slot)
            # In a snapshot, so that a busy ingest can't make this start over and over.
            with self._reader.database.snapshot() as connection:
                now = _versions(read_ledger(connection), graph, kind)
                if not set(map(tuple, versions.tolist())) <= set(map(tuple, now.tolist())):
                    raise Changed
                _assemble(
                    folder, versions, map_arrays(before) if before else None, _read(connection, graph, kind)
                )

        return self._caches.open(slot, digest(versions.tolist()), ledger.revision, write, map_arrays)


def _adjacency(arrays: dict[str, Array]) -> Adjacency:
    return Adjacency(arrays["indptr"], arrays["dst"], arrays["weight"])


def _read(connection: Connection, graph: Graph, kind: Kind) -> Callable[[Array], tuple[Edges, Array]]:
    def read(shots: Array) -> tuple[Edges, Array]:
        progress()
        if kind == "spread":
            return edges.read_spread(connection, graph, shots)
        return edges.read(connection, graph, shots, across=True if kind == "across" else None), shots[:0]

    return read


def _assemble(
    folder: Path,
    versions: Array,
    before: dict[str, Array] | None,
    read: Callable[[Array], tuple[Edges, Array]],
) -> None:
    size = int(versions[-1, :2].sum()) if len(versions) else 0
    lengths, reached = np.zeros(size, np.int64), np.zeros(size, bool)
    unchanged = set(map(tuple, before["versions"].tolist())) if before else set()
    dst, weight = [np.empty(0, np.int32)], [np.empty(0, np.float32)]
    waiting: list[Array] = []

    def read_waiting() -> None:
        if waiting:
            found, into = read(np.concatenate(waiting))
            sources, counts = np.unique(found.src, return_counts=True)
            lengths[sources], reached[into] = counts, True
            dst.append(found.dst)
            weight.append(found.weight)
            waiting.clear()

    for version in map(tuple, versions.tolist()):
        first, end = version[0], version[0] + version[1]
        if before and version in unchanged:
            read_waiting()
            bounds = before["indptr"][first : end + 1]
            lengths[first:end], reached[first:end] = np.diff(bounds), before["reached"][first:end]
            dst.append(before["dst"][bounds[0] : bounds[-1]])
            weight.append(before["weight"][bounds[0] : bounds[-1]])
        else:
            waiting.append(np.arange(first, end))
            if end - waiting[0][0] > _SHOTS_A_READ:
                read_waiting()
    read_waiting()
    save_arrays(folder, {"versions": versions, "indptr": offsets(lengths), "reached": reached})
    save_arrays(folder, {"dst": np.concatenate(dst)})
    save_arrays(folder, {"weight": np.concatenate(weight)})
