"""MPEG-7 Edge Histogram: how common five kinds of edge are in each cell of a 4 x 4 grid."""

import numpy as np

from ssgdb.api import Array, Picture
from ssgdb_visual.grid import at_least, cell_sums, table

_BLOCKS = 1100
_WEAKEST = 11
_KINDS = 5


def edge_histogram(picture: Picture) -> Array:
    """80 codes from 0 to 7: by cell, vertical, horizontal, 45 degree, 135 degree and undirected edges."""
    picture = at_least(picture, 70)
    height, width = picture.shape[:2]
    grey = ((picture[..., 0].astype(np.uint16) + picture[..., 1] + picture[..., 2]) // 3).astype(np.uint8)
    half = max(1, int(np.sqrt(height * width // _BLOCKS)) // 2)
    rows, columns = (np.arange(side // (2 * half) * 2 + 1) * half for side in (height, width))
    quarters = cell_sums(grey, rows, columns)
    a, b, c, d = quarters[::2, ::2], quarters[::2, 1::2], quarters[1::2, ::2], quarters[1::2, 1::2]
    strengths = np.abs(
        [a + c - b - d, a + b - c - d, 2**0.5 * (a - d), 2**0.5 * (b - c), 2 * (a - b - c + d)]
    )
    kind = np.where(strengths.max(axis=0) < _WEAKEST * half**2, _KINDS, strengths.argmax(axis=0))
    cell = 4 * (4 * rows[:-1:2, None] // height) + 4 * columns[:-1:2] // width
    counts = np.bincount((cell * (_KINDS + 1) + kind).ravel(), minlength=16 * (_KINDS + 1)).reshape(16, -1)
    shares = counts[:, :_KINDS] / counts.sum(axis=1, keepdims=True).clip(1)
    return np.abs(shares[..., None] - table("edge_levels")).argmin(axis=-1).ravel()
