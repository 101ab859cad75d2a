"""The spread graph: how much of each shot's score should reach the others of its video, worked out once.

Raw edges are too noisy to follow. Diffusion over mutual neighbours keeps what many short paths confirm:

    A_ij = w_ij^2 (1 + 16 / |i - j|) / sqrt(r_ij r_ji)      r_ij: j's rank among i's 50 best neighbours
    S    = D^-1/2 A D^-1/2                                  D: the row sums of A
    F    = (I - 0.95 S)^-1
    W    = the 30 largest entries of F into each shot from others, scaled to sum to 1
"""

from collections.abc import Iterator

import numpy as np

from ssgdb.api import Array, Edges, smallest, strongest
from ssgdb.api.knn import rank_within

SPREAD_VERSION = "2"
NEIGHBOURS = 50
NEAR = 16
ALPHA = 0.95
KEPT = 30
WINDOW = 2400
"""Inversion is cubic, so a longer video is done in overlapping windows of this many shots."""

_NOISE = 1e-6
# Along a chain of shots F falls into denormal numbers, which are very slow. This keeps it above them.
_GROUND = 1e-14


def spread(edges: Edges, count: int) -> Edges:
    """W for one video's edges, between positions 0 to count - 1 in order of time."""
    if len(edges) == 0:
        return Edges.join()
    steps = _steps(_best_neighbours(edges, count), count)
    linked, ends = np.unique([steps.src, steps.dst], return_inverse=True)
    steps = Edges(ends[0], ends[1], steps.weight)
    found = Edges.join([_diffused(steps, window, core) for window, core in _windows(len(linked))])
    share = found.weight / np.bincount(found.src, found.weight)[found.src]
    # F is symmetric: a shot's row of largest entries names the shots that it takes its score from.
    return Edges(linked[found.dst], linked[found.src], share.astype(np.float32))


def _best_neighbours(edges: Edges, count: int) -> Edges:
    """Each shot's best edges in either direction, heaviest first, and of equal ones the nearest in time."""
    from scipy.sparse import csr_array

    matrix = csr_array((edges.weight, (edges.src, edges.dst)), shape=(count, count), dtype=np.float32)
    both = matrix.maximum(matrix.T).tocoo()
    order = np.lexsort((np.abs(both.row - both.col), -both.data, both.row))
    order = order[rank_within(both.row) < NEIGHBOURS]
    return Edges(both.row[order].astype(np.int64), both.col[order].astype(np.int64), both.data[order])


def _steps(best: Edges, count: int) -> Edges:
    """The entries of 0.95 S. Tied neighbours share the mean of their ranks."""
    tie = np.cumsum((np.diff(best.src, prepend=-1) != 0) | (np.diff(best.weight, prepend=0) != 0)) - 1
    rank = (np.bincount(tie, rank_within(best.src) + 1) / np.bincount(tie))[tie]
    _, there, back = np.intersect1d(
        best.src * count + best.dst, best.dst * count + best.src, assume_unique=True, return_indices=True
    )
    src, dst, weight = best.src[there], best.dst[there], best.weight[there].astype(np.float64)
    affinity = weight**2 * (1 + NEAR / np.abs(src - dst)) / np.sqrt(rank[there] * rank[back])
    degree = np.bincount(src, affinity)
    return Edges(src, dst, ALPHA * affinity / np.sqrt(degree[src] * degree[dst]))


def _windows(count: int) -> Iterator[tuple[range, range]]:
    """Each window, and the shots in its middle that it answers for."""
    margin = WINDOW // 6
    stride = count if count <= WINDOW else WINDOW - 2 * margin
    for start in range(0, count, stride):
        core = range(start, min(start + stride, count))
        yield range(max(start - margin, 0), min(core.stop + margin, count)), core


def _diffused(steps: Edges, window: range, core: range) -> Edges:
    """The largest entries in F's rows for `core`. A neighbour beyond the window counts by its one step."""
    near, far = _within(steps.src, window), ~_within(steps.dst, window)
    inner = steps[near & ~far]
    matrix = np.full((len(window), len(window)), _GROUND, np.float32)
    matrix[inner.src - window.start, inner.dst - window.start] -= inner.weight
    np.fill_diagonal(matrix, 1)
    rows = _inverse_off_diagonal(matrix)[core.start - window.start : core.stop - window.start]
    row, column, value = smallest(np.where(rows > _NOISE, -rows, np.inf), KEPT)
    largest = Edges(row + core.start, column + window.start, -value)
    beyond = steps[far & _within(steps.src, core) & (steps.weight > _NOISE)]
    return strongest(Edges.join([largest, beyond]), KEPT) if len(beyond) else largest


def _inverse_off_diagonal(matrix: Array) -> Array:
    """Of a positive definite matrix, by Cholesky. LAPACK works in place on the transpose, and fills half."""
    from scipy.linalg.lapack import spotrf, spotri

    half = spotri(spotrf(matrix.T, overwrite_a=True)[0], overwrite_c=True)[0].T
    np.fill_diagonal(half, 0)
    return half + half.T


def _within(positions: Array, span: range) -> Array:
    return (positions >= span.start) & (positions < span.stop)
