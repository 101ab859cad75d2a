"""Score propagation exactly as Barrios and Saavedra define it."""

import math
from collections.abc import Mapping

import numpy as np

from ssgdb.api import Array, Edges, Scores, UsageError
from ssgdb.propagation.adjacency import Adjacency, numbered
from ssgdb.propagation.candidates import candidates, carried_times
from ssgdb.propagation.reasons import Propagated

GAMMA = 0.5
OMEGA = 0.5


def propagate(
    scores: Scores, graphs: Mapping[str, Adjacency], gamma: float = GAMMA, omega: float = OMEGA
) -> Propagated:
    """score'_j = score_j + gamma * sum_i score_i * w(i, j), over the edges with w >= omega of all the graphs.

    The result holds the candidates, and the other shots to which something was added.
    """
    given = candidates(scores)
    _check(given, gamma, omega)
    sources = given[gamma * given.score > 0]
    sources = Scores(sources.shot, gamma * sources.score)
    flows = {name: graph.carry(sources, omega) for name, graph in graphs.items()}
    shots, place = numbered(np.concatenate([given.shot, *(flow.dst for flow in flows.values())]))
    total = np.bincount(place, np.concatenate([given.score, *(flow.weight for flow in flows.values())]))

    def into(wanted: Array) -> dict[str, Edges]:
        return {name: flow[np.isin(flow.dst, wanted)] for name, flow in flows.items()}

    return Propagated(Scores(shots, total, carried_times(given, place[: len(given)], len(shots))), {}, into)


def check_settings(gamma: float, omega: float) -> None:
    if not 0 <= gamma < math.inf:
        raise UsageError(f"gamma is {gamma}; it must be a finite number, 0 or more")
    if not 0 <= omega <= 1:
        raise UsageError(f"omega is {omega}; it must lie between 0 and 1, as edge weights do")


def _check(given: Scores, gamma: float, omega: float) -> None:
    check_settings(gamma, omega)
    if (lowest := given.score.min(initial=0)) < 0:
        raise UsageError(
            f"the paper's formula needs scores of 0 or more, and one is {lowest:g}; "
            "shift the scores, or use automatic propagation, which takes any"
        )
