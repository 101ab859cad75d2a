"""Propagated scores, and why each is what it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ssgdb.api import Array, Edges, Scores
from ssgdb.api.knn import rank_within

MAX_SOURCES = 5


@dataclass(frozen=True, slots=True)
class Contribution:
    """What one graph added to a shot. `sources` are the shots with the largest parts in that.

    A rejected shot's part is negative.
    """

    graph: str
    added: float
    sources: list[tuple[int, float]]


@dataclass(frozen=True, slots=True)
class Reason:
    """A shot's final score is `own` plus what each of `graphs` added; the largest comes first."""

    own: float
    graphs: list[Contribution]


@dataclass(frozen=True)
class Propagated:
    """The scores of the candidates and of the shots that they reach, and the weight that each graph had.

    `flows(shots)` gives, for each graph, the edges into those shots, weighted by the score that each added.
    """

    scores: Scores
    weights: dict[str, float]
    flows: Callable[[Array], Mapping[str, Edges]] = field(repr=False, compare=False)

    def explain(self, shots: Array) -> list[Reason]:
        """A reason for each of these shots, which must be among `scores`."""
        wanted = np.unique(shots).astype(np.int64)
        found: dict[int, list[Contribution]] = {shot: [] for shot in wanted.tolist()}
        for graph, flow in self.flows(wanted).items():
            for shot, contribution in _contributions(graph, flow[flow.weight != 0]).items():
                found[shot].append(contribution)
        kept = self.scores[np.isin(self.scores.shot, wanted)]
        final = dict(zip(kept.shot.tolist(), kept.score.tolist(), strict=True))
        return [
            Reason(
                final[shot] - sum(part.added for part in found[shot]),
                sorted(found[shot], key=lambda part: -part.added),
            )
            for shot in np.asarray(shots).tolist()
        ]


def _contributions(graph: str, flow: Edges) -> dict[int, Contribution]:
    flow = flow[np.lexsort((flow.src, -np.abs(flow.weight), flow.dst))]
    shots, starts, counts = np.unique(flow.dst, return_index=True, return_counts=True)
    added = np.add.reduceat(flow.weight, starts)
    named = flow[rank_within(flow.dst) < MAX_SOURCES]
    sources = list(zip(named.src.tolist(), named.weight.tolist(), strict=True))
    ends = np.minimum(counts, MAX_SOURCES).cumsum().tolist()
    return {
        shot: Contribution(graph, total, sources[start:end])
        for shot, total, start, end in zip(shots.tolist(), added.tolist(), [0, *ends], ends, strict=False)
    }
