"""Propagation written as its equations read, with loops and dense matrices, to compare the fast code with."""

import math

import numpy as np
from scipy.stats import rankdata


def formula(scores, matrices, gamma, omega):
    """`scores` has one for every shot."""
    result = list(scores)
    for weight in matrices:
        for i in range(len(scores)):
            for j in range(len(scores)):
                if weight[i, j] >= np.float32(omega):
                    result[j] += gamma * scores[i] * float(weight[i, j])
    return np.array(result)


def spread(weight):
    count = len(weight)
    weight = np.maximum(weight, weight.T).astype(float)
    rank = np.full((count, count), np.inf)
    for i in range(count):
        best = sorted(np.flatnonzero(weight[i]), key=lambda j: (-weight[i, j], abs(i - j)))[:50]
        rank[i, best] = rankdata(-weight[i, best])
    apart = np.abs(np.subtract.outer(range(count), range(count))).clip(1)
    affinity = weight**2 * (1 + 16 / apart) / np.sqrt(rank * rank.T)
    scale = np.array([total**-0.5 if total else 0 for total in affinity.sum(axis=1)])
    field = np.linalg.inv(np.eye(count) - 0.95 * affinity * np.outer(scale, scale))
    np.fill_diagonal(field, 0)
    result = np.zeros((count, count))
    for j in range(count):
        sources = [i for i in np.argsort(-field[:, j])[:30] if field[i, j] > 1e-6]
        result[sources, j] = field[sources, j] / field[sources, j].sum()
    return result


def levels(run):
    falling = sorted(run.values(), reverse=True)
    best, lower = falling[:100], [score for score in falling if score < falling[0]]
    span = best[0] - min(best[-1], lower[0]) if lower else 1
    length = math.log(len(best), 100)

    def height(score):
        return max(1 - (best[0] - score) / span, -1)

    def level(score):
        rank = sum(other >= score for other in falling)
        return 2 / 3 * (1 - length * (1 - height(score))) + 1 / 3 * (1 - math.log(rank, 100))

    doubt = length**2 * min(9 * np.mean([height(score) ** 2 for score in best]), 1)
    return {shot: level(score) for shot, score in run.items()}, doubt


def carried(inside, across, x, pool):
    """What a graph gives to each shot, what each takes from other videos, and its nearness."""
    given, taken = x @ inside, np.zeros(len(x))
    apart = np.abs(np.subtract.outer(range(len(x)), range(len(x)))).clip(1)
    nearness = (x @ (inside / apart)).sum() / given.sum() if given.any() else 0
    for i in pool:
        best = sorted(np.flatnonzero(across[i]), key=lambda j: -across[i, j])[:5]
        shares = across[i, best] / rankdata(-across[i, best], method="min")
        for j, share in zip(best, shares / (shares.sum() + 16 * inside[:, i].any()), strict=True):
            given[j] += share * x[i] ** 3
            taken[i] += 8 * share * x[j] ** 3
    return given, taken, nearness


def automatic(run, graphs, total):
    """`graphs` are pairs of matrices: the spread graph, and the edges between videos."""
    level, doubt = levels(run)
    u = np.array([level.get(shot, min(0, *level.values())) for shot in range(total)])
    x = np.maximum(u - 0.2, 0) / 0.8
    p, fit, credit = [], [], []
    for inside, across in graphs:
        given, taken, nearness = carried(inside, across, x, np.flatnonzero(u > 1e-9))
        covariance = np.cov(given, x, bias=True) * total
        p.append(given + taken)
        fit.append(max(covariance[0, 1], 0) / math.sqrt(max(covariance[0, 0] * covariance[1, 1], 1e-6)))
        beyond_chance = max(fit[-1] - 2 / math.sqrt(total), 0)
        credit.append(beyond_chance + 2 / 3 * min(nearness, 0.25) + 0.01 if p[-1].any() else 0)
    support, mean_fit = np.sqrt(x / 4), 0
    if any(credit):
        weights = np.minimum(2 * np.array(credit) / max(credit), 1) ** 3
        weights /= weights.sum()
        support, mean_fit = weights @ np.sqrt(p + x / 4), weights @ fit
    final = u + np.maximum(u, 0) ** 4 / 2 + (5.3 * doubt * math.sqrt(mean_fit + 1e-4) + 0.02) * support
    return {shot: final[shot] for shot in range(total) if shot in run or any(row[shot] for row in p)}
