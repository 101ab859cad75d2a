"""Graphs that mean nothing, to see whether automatic propagation can ignore them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ssgdb.api import Array, Edges
from ssgdb.collection import Collection
from ssgdb.formats.edge_files import write_edges

_DEGREE, _HUBS = 20, 10


def _useless(honest: Edges, groups: Array, random: np.random.Generator) -> dict[str, Edges]:
    """Random edges, edges to a few hubs, and an honest graph with its shots shuffled, all within `groups`."""
    count, src = len(groups), np.arange(len(groups)).repeat(_DEGREE)
    first, size = np.searchsorted(groups, groups)[src], np.bincount(groups)[groups[src]]
    shuffled = np.lexsort((random.random(count), groups))

    def to(dst: Array) -> Edges:
        pairs = np.unique((src * count + dst)[src != dst])
        return Edges(pairs // count, pairs % count, random.uniform(0.5, 1, len(pairs)))

    return {
        "random": to(first + random.integers(size)),
        "hubs": to(shuffled[first + random.integers(size.clip(max=_HUBS))]),
        "shuffled": Edges(shuffled[honest.src], shuffled[honest.dst], honest.weight),
    }


def _near_copy(edges: Edges, random: np.random.Generator) -> Edges:
    kept = edges[random.random(len(edges)) < 0.9]
    return Edges(kept.src, kept.dst, kept.weight * random.uniform(0.9, 1, len(kept)))


@contextmanager
def added(collection: Collection, honest: str, *, inside: bool, times: int) -> Iterator[None]:
    """The three kinds, each `times` over as near-copies, with edges `inside` videos or anywhere."""
    random = np.random.default_rng(0)
    names, edges = collection.edges(honest)
    videos = np.array([shot.video for shot in collection.shots()])
    groups = np.cumsum(np.append(False, videos[1:] != videos[:-1])) * inside
    imported = []
    try:
        with tempfile.TemporaryDirectory() as folder:
            for kind, graph in _useless(edges, groups, random).items():
                for copy in range(times):
                    path = Path(folder, f"{kind}{copy}.csv")
                    write_edges(path, "csv", names, _near_copy(graph, random) if copy else graph)
                    collection.import_graph(path.stem, path)
                    imported.append(path.stem)
        yield
    finally:
        for name in imported:
            collection.drop_graph(name)
