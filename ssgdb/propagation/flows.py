"""What the graphs carry from a query's best shots: inside their videos, and one hop to other videos."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssgdb.api import Array, Edges, Scores, offsets
from ssgdb.api.knn import rank_within
from ssgdb.propagation.adjacency import Adjacency, numbered

HOPS = 5
"""How many of a shot's edges to other videos count."""
TAKING = 8.0
"""A shot takes this many times more from its neighbours in other videos than it gives to them.

Taking is the better evidence: a hub is everyone's neighbour, but has no more neighbours than any other shot.
Giving finds the shots that the search did not score.
"""
HOME = 16.0
"""The weight that a shot's own video has beside those edges, if it has neighbours there."""


@dataclass(frozen=True)
class SpreadGraph:
    """`inside` is the spread graph, and `reached` says by id which shots it has an edge into.

    `across` holds the graph's own edges between videos, each shot's heaviest first.
    """

    inside: Adjacency
    across: Adjacency
    reached: Array


@dataclass(frozen=True)
class Arrivals:
    """What each graph (a row) carries to each of `shots` (a column).

    `given` leaves out of `total` what was taken from other videos. Only well-scored shots take, so by that
    part even a random graph seems to fit the scores. `nearness` is each graph's mean, over what it carries
    inside videos, of 1 / how many shots apart the two ends are.
    """

    shots: Array
    places: Array
    given: Array
    total: Array
    nearness: Array
    edges: Sequence[Edges]
    columns: Sequence[Array]

    def shares(self, wanted: Array, amounts: Array) -> list[Edges]:
        """Each graph's edges into the wanted shots, with `amounts` split among them by what they carry."""
        asked, found = np.isin(self.shots, wanted), []
        for edges, columns, total, amount in zip(self.edges, self.columns, self.total, amounts, strict=True):
            kept, at = edges[asked[columns]], columns[asked[columns]]
            found.append(Edges(kept.src, kept.dst, kept.weight / total[at] * amount[at]))
        return found


def arrivals(graphs: Sequence[SpreadGraph], pool: Scores, listed: Array) -> Arrivals:
    """`pool` has the shots that may be relevant, in order of id, and how much each gives: 0 or more.

    The `listed` shots get a column even if nothing arrives; `places` says which.
    """
    seeds = pool[pool.score > 0]
    inside = [graph.inside.carry(seeds) for graph in graphs]
    hops = [_hop(graph, pool) if len(graph.across.dst) else [] for graph in graphs]
    edges = [Edges.join([near, *far]) if far else near for near, far in zip(inside, hops, strict=True)]
    shots, place = numbered(np.concatenate([listed, *(each.dst for each in edges)]))
    places, *columns = np.split(place, len(listed) + offsets(list(map(len, edges)))[:-1])
    given, total = np.zeros((2, len(graphs), len(shots)))
    for row, (each, at, far) in enumerate(zip(edges, columns, hops, strict=True)):
        end = len(each) - (len(far[1]) if far else 0)
        given[row] = total[row] = np.bincount(at[:end], each.weight[:end], len(shots))
        np.add.at(total[row], at[end:], each.weight[end:])
    return Arrivals(shots, places, given, total, np.array(list(map(_nearness, inside))), edges, columns)


def _nearness(inside: Edges) -> float:
    return (
        np.sum(inside.weight / np.abs(inside.src - inside.dst)) / inside.weight.sum() if len(inside) else 0.0
    )


def _hop(graph: SpreadGraph, pool: Scores) -> list[Edges]:
    """What the pool gives, and what it takes.

    An edge's share goes by its weight over its rank, which ties have in common. No diffusion has confirmed
    these edges, so strengths are cubed: little but the surest hits crosses.
    """
    lengths, dst, weight = graph.across.rows(pool.shot, HOPS)
    owner = np.repeat(np.arange(len(pool)), lengths)
    ties = np.cumsum((np.diff(owner, prepend=-1) != 0) | (np.diff(weight, prepend=0) != 0))
    share = weight / (1.0 + rank_within(owner) - rank_within(ties))
    home, known = np.zeros(len(pool)), pool.shot < len(graph.reached)
    home[known] = HOME * graph.reached[pool.shot[known]]
    share /= (np.bincount(owner, share, len(pool)) + home)[owner]
    src, place = pool.shot[owner], np.searchsorted(pool.shot, dst).clip(max=len(pool) - 1)
    sure = pool.score**3
    given = Edges(src, dst, share * sure[owner])
    taken = Edges(dst, src, TAKING * share * sure[place] * (pool.shot[place] == dst))
    return [given[given.weight > 0], taken[taken.weight > 0]]
