"""The automatic method: every graph supports the shots near a query's best, as far as it fits the query.

    x_i  = max(0, u_i - 0.2) / 0.8                      u: the level of the shot's own score
    p_gj = what graph g carries from x to shot j
    r_g  = max(0, corr(p_g, x))                         over all N shots
    c_g  = max(0, r_g - 2 / sqrt N) + 2/3 min(nearness_g, 1/4) + 0.01
    w_g  = min(1, 2 c_g / max c)^3                      scaled to sum to 1
    G    = 5.3 doubt sqrt(sum w_g r_g + 0.0001) + 0.02
    f_j  = u_j + max(0, u_j)^4 / 2 + G sum_g w_g sqrt(p_gj + x_j / 4)

A graph is judged by the query and by time, never by other graphs, so copies can't vouch for each other.
`ssg.propagate_auto` is the same in SQL.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ssgdb.api import Array, Edges, Scores
from ssgdb.propagation.candidates import calibrate, candidates, carried_times
from ssgdb.propagation.flows import Arrivals, SpreadGraph, arrivals
from ssgdb.propagation.reasons import Propagated

SEED_LEVEL = 0.2
OWN_SUPPORT = 0.25
"""A shot supports itself a little, so that a good one with no neighbours holds its place."""
GAIN, LEAST_GAIN = 5.3, 0.02
REJECTION = 0.25
"""What a rejected shot takes from its neighbours, beside what a relevant one gives."""


def propagate_auto(
    scores: Scores,
    graphs: Mapping[str, SpreadGraph],
    total: int,
    relevant: Array | Sequence[int] = (),
    rejected: Array | Sequence[int] = (),
) -> Propagated:
    """New scores for the candidates and the shots that they reach, in a collection of `total` shots.

    `relevant` shots come first and spread in full. `rejected` ones are left out, and lower their neighbours.
    """
    given, confirmed = _with_feedback(
        candidates(scores), np.asarray(relevant, int), np.asarray(rejected, int)
    )
    # A judged shot may have been an example, whose score against itself says nothing of the others.
    calibration = calibrate(given.score[~confirmed])
    level = np.ones(len(given))
    level[~confirmed] = calibration.level
    strength = np.maximum(level - SEED_LEVEL, 0) / (1 - SEED_LEVEL)
    pool = Scores(given.shot, strength)[level > 1e-9]

    support = arrivals(list(graphs.values()), pool, given.shot)
    shots, own = support.shots, support.places
    x = np.bincount(own, strength, len(shots))
    total = max(total, 1)
    fit = _correlations(support.given, x, total)
    weights = _weights(fit, support, total)
    gain = GAIN * calibration.doubt * np.sqrt(weights @ fit + 1e-4) + LEAST_GAIN

    final = np.full(len(shots), level.min(initial=0), np.float64)
    final[own] = level + np.maximum(level, 0) ** 4 / 2 + gain * np.sqrt(OWN_SUPPORT * strength)
    added = gain * weights[:, None] * (np.sqrt(support.total + OWN_SUPPORT * x) - np.sqrt(OWN_SUPPORT * x))
    final += added.sum(axis=0)
    parts, shown = [(support, added)], np.isin(shots, rejected, invert=True)
    if len(rejected):
        sources = np.union1d(pool.shot, rejected)
        against = arrivals(list(graphs.values()), Scores(sources, np.isin(sources, rejected) * 1.0), shots)
        lost = -REJECTION * gain * weights[:, None] * np.sqrt(against.total)
        final += lost.sum(axis=0)[against.places]
        parts.append((against, lost))
    final[own[confirmed]] += final.max(initial=0) - final.min(initial=0)

    def flows(wanted: Array) -> dict[str, Edges]:
        shares = (each.shares(wanted, amounts) for each, amounts in parts)
        return dict(zip(graphs, map(Edges.join, zip(*shares, strict=True)), strict=True))

    result = Scores(shots, final, carried_times(given, own, len(shots)))[shown]
    return Propagated(result, dict(zip(graphs, weights.tolist(), strict=True)), flows)


def _with_feedback(given: Scores, relevant: Array, rejected: Array) -> tuple[Scores, Array]:
    """The candidates with the relevant shots and without the rejected, and which of them are relevant."""
    if len(relevant) or len(rejected):
        unscored = np.setdiff1d(relevant, given.shot)
        given = candidates(Scores.join([given, Scores(unscored, np.zeros(len(unscored)))]))
        given = given[~np.isin(given.shot, rejected)]
    return given, np.isin(given.shot, relevant)


def _correlations(p: Array, x: Array, total: int) -> Array:
    """Pearson's r of each row with x, over `total` shots of which the others are all 0. Never below 0."""
    sums = p.sum(axis=1)
    variances = (np.einsum("gj,gj->g", p, p) - sums**2 / total) * (x @ x - x.sum() ** 2 / total)
    return np.maximum(p @ x - sums * x.sum() / total, 0) / np.sqrt(np.maximum(variances, 1e-6))


def _weights(fit: Array, support: Arrivals, total: int) -> Array:
    """Graphs half as good as the best count equally, which does better than ranking them.

    One candidate gives nothing to fit; but a graph that means something links shots that are close in time.
    """
    carries = support.total.any(axis=1)
    if not carries.any():
        return np.zeros(len(fit))
    beyond_chance = np.maximum(fit - 2 / np.sqrt(total), 0)
    credit = carries * (beyond_chance + 2 / 3 * np.minimum(support.nearness, 0.25) + 0.01)
    weights = np.minimum(2 * credit / credit.max(), 1) ** 3
    return weights / weights.sum()
