"""The Glasgow paper's distances, equations 1 to 4.

Each `prepare` folds its equation's weights into bytes, so a scan reads a quarter of what floats would take
and its sums are exact whole numbers. Rounding to bytes moves a typical distance by well under 1%.
"""

from functools import cache

import numpy as np

from ssgdb.api import Array, Distance
from ssgdb.api.scan import byte_distances
from ssgdb_visual import texture
from ssgdb_visual.grid import table

LUMA_CODES, CHROMA_CODES = 15, 6
_EDGE_STEPS = 450


def _bytes(rows: Array) -> Array:
    return np.rint(np.asarray(rows, np.float32)).astype(np.uint8)


@cache
def _edge_groups() -> Array:
    """34 x 16 averages of cells: each alone, 13 semi-global groups, and the global one five times over."""
    cells = np.arange(16).reshape(4, 4)
    squares = [cells[y : y + 2, x : x + 2].ravel() for y, x in ((0, 0), (0, 2), (2, 0), (2, 2), (1, 1))]
    groups = [*cells.reshape(16, 1), *cells.T, *cells, *squares, *[cells.ravel()] * 5]
    return np.array([np.bincount(group, minlength=16) / len(group) for group in groups], np.float32)


def _prepare_edges(codes: Array) -> Array:
    levels = _bytes(table("edge_levels") * _EDGE_STEPS).astype(np.float32)
    cells = levels[np.arange(5), codes.astype(np.uint8).reshape(-1, 16, 5)]
    return _bytes(_edge_groups() @ cells).reshape(-1, 34 * 5)


@cache
def _texture_weights() -> Array:
    """What one step of each code adds to the distance, in the reference software's weighting."""
    low, high = texture.bounds()
    weights = np.r_[0.28, 0.22, np.repeat([0.42, 1, 1, 0.08, 1, 0.32, 1, 1, 1, 1], 6)]
    return weights * (high - low) / 255 / np.r_[122.331353, 51.314701, table("texture_norm").ravel()]


def _layout(a: Array, b: Array) -> Array:
    cuts = [LUMA_CODES, LUMA_CODES + CHROMA_CODES]
    planes = zip(np.split(a, cuts, axis=1), np.split(b, cuts, axis=1), strict=True)
    luma, blue, red = (np.sqrt(byte_distances(*pair, squared=True)) for pair in planes)
    return luma + blue + red


EDGES = Distance("edge_histogram", lambda a, b: byte_distances(a, b) / _EDGE_STEPS, _prepare_edges)
"""Equation 1: L1 on the local, semi-global and, five times over, global histograms."""
TEXTURE = Distance(
    "homogeneous_texture",
    lambda a, b: byte_distances(a, b) * float(_texture_weights().max()),
    lambda codes: _bytes(codes * (_texture_weights() / _texture_weights().max()).astype(np.float32)),
)
"""Equation 2: a weighted L1."""
LAYOUT = Distance("colour_layout", _layout, _bytes)
"""Equation 3: the Euclidean distances in Y, in Cb and in Cr, added."""
CHORD = Distance(
    "squared_chord",
    lambda a, b: byte_distances(a, b, squared=True) / 255**2,
    lambda shares: _bytes(255 * np.sqrt(shares, dtype=np.float32)),
)
"""Equation 4: the squared differences of the bins' square roots."""
STRUCTURE = Distance("colour_structure", byte_distances, _bytes)
"""L1 on the codes, as in the reference software."""
