"""MPEG-7 Colour Layout: the low frequencies of an 8 x 8 thumbnail in Y, Cb and Cr."""

import numpy as np

from ssgdb.api import Array, Picture
from ssgdb_visual.grid import at_least, cell_sums

_ZIGZAG = sorted(range(64), key=lambda at: (sum(divmod(at, 8)), at if sum(divmod(at, 8)) % 2 else -at))
# The quantisers are piecewise linear, and finest where values are most common: corners, and codes there.
_LUMA_DC = ([0, 64, 96, 160, 192, 256], [0, 8, 16, 48, 56, 64])
_CHROMA_DC = ([64, 96, 112, 144, 160, 192], [0, 8, 16, 48, 56, 64])
_AC = ([0, 64, 128, 256], [0, 64, 96, 128])


def _thumbnail(picture: Picture) -> Array:
    """3 x 8 x 8 cell means. The reference's decimal coefficients are written as exact fractions."""
    red, green, blue = (picture[..., channel].astype(np.int32) for channel in range(3))
    luma = 299 * red + 587 * green + 114 * blue
    planes = (
        (219 * luma + 4_224_000) // 256_000,
        (987 * (1000 * blue - luma) + 257_000_000) // 2_000_000,
        (4991 * (1000 * red - luma) + 1_028_000_000) // 8_000_000,
    )
    rows, columns = (-(-np.arange(9) * side // 8) for side in picture.shape[:2])
    sums = np.array([cell_sums(plane.astype(np.uint8), rows, columns) for plane in planes])
    return sums // np.outer(np.diff(rows), np.diff(columns))


def colour_layout(picture: Picture) -> Array:
    """3 x 64 codes: for Y, Cb and Cr, the mean (0-63) and then ever finer detail (0-31)."""
    import cv2

    spectra = np.array([cv2.dct(plane) for plane in _thumbnail(at_least(picture, 8)).astype(np.float64)])
    coefficients = np.floor(spectra.reshape(3, 64)[:, _ZIGZAG] + 0.499999)
    means, detail = coefficients[:, 0] // 8, coefficients[:, 1:]
    dc = np.r_[np.interp(means[:1], *_LUMA_DC), np.interp(means[1:], *_CHROMA_DC).clip(0, 63)]
    detail[0] = np.trunc(detail[0] / 2)
    detail = detail.clip(-256, 239)
    ac = (np.sign(detail) * np.floor(np.interp(np.abs(detail), *_AC)) + 132) // 8
    return np.column_stack([dc, ac]).astype(np.uint8)
