"""The automatic method: graphs earn weight by agreeing with each other about this query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ssgdb.api import Array, Edges, Scores
from ssgdb.propagation.adjacency import Adjacency, numbered
from ssgdb.propagation.candidates import candidates, carried_times
from ssgdb.propagation.reasons import Propagated


@dataclass(frozen=True)
class SpreadGraph:
    """`inside` is the spread graph, `reached` says by id where it has an edge in; `across` links videos."""

    inside: Adjacency
    across: Adjacency
    reached: Array


def propagate_auto(
    scores: Scores,
    graphs: Mapping[str, SpreadGraph],
    total: int,
    relevant: Array | Sequence[int] = (),
    rejected: Array | Sequence[int] = (),
) -> Propagated:
    """Scores for the candidates and the shots that they reach, in a collection of `total` shots."""
    given = candidates(scores)
    given = given[~np.isin(given.shot, rejected)]
    if len(given) == 0 or not graphs:
        return Propagated(given, dict.fromkeys(graphs, 0.0), lambda _: {})
    top = given.best(100).score
    level = 1 - np.log(len(top)) / np.log(100) * (top[0] - given.score) / (top[0] - top[-1] + 1e-12)
    strength = np.maximum(level, 0) ** 4
    seeds = Scores(given.shot, strength)[strength > 0]
    flows = []
    for graph in graphs.values():
        lengths, dst, weight = graph.inside.rows(seeds.shot)
        flows.append(Edges(np.repeat(seeds.shot, lengths), dst, np.repeat(seeds.score, lengths) * weight))
    shots, place = numbered(np.concatenate([given.shot, *(flow.dst for flow in flows)]))
    own, *places = np.split(place, np.cumsum([len(given), *map(len, flows)])[:-1])
    x = np.bincount(own, strength, len(shots))
    p = np.array([np.bincount(at, flow.weight, len(shots)) for at, flow in zip(places, flows, strict=True)])
    rows = np.vstack([p, x])
    covariance = rows @ rows.T - np.outer(rows.sum(axis=1), rows.sum(axis=1)) / total
    deviation = np.sqrt(covariance.diagonal().clip(1e-30))
    agreement = (covariance / np.outer(deviation, deviation)).clip(0)
    np.fill_diagonal(agreement, 0)
    weights = (agreement[:-1, :-1].sum(axis=1) + 0.01 * agreement[-1, :-1]) ** 3 + 1e-12
    weights /= weights.sum()
    gain = 6 * np.sqrt(weights @ agreement[-1, :-1]) * (1 - 0.9 * weights @ weights) + 0.001
    for row, graph in zip(p, graphs.values(), strict=True):
        alone = own[~(np.append(graph.reached, False).take(given.shot, mode="clip"))]
        row[alone] = x[alone]
    support = weights @ p
    final = np.full(len(shots), min(0, level.min()) / 2)
    final[own] = level / 2 + strength
    final += gain * support**0.15
    share = Scores(shots, gain * np.maximum(support, 1e-300) ** -0.85)[np.argsort(shots)]

    def into(wanted: Array) -> dict[str, Edges]:
        kept = (flow[np.isin(flow.dst, wanted)] for flow in flows)
        return {
            name: Edges(f.src, f.dst, w * f.weight * share.score[np.searchsorted(share.shot, f.dst)])
            for name, w, f in zip(graphs, weights, kept, strict=True)
        }

    result = Scores(shots, final, carried_times(given, own, len(shots)))[~np.isin(shots, rejected)]
    return Propagated(result, dict(zip(graphs, weights.tolist(), strict=True)), into)
