"""MPEG-7 Colour Structure: for each colour, the share of 8 x 8 windows that hold it at least once."""

from functools import cache

import numpy as np

from ssgdb.api import Array, Picture
from ssgdb_visual.grid import at_least, table

_WINDOW = 8
# The HMMD colour space in five slices, from grey to vivid.
_LEAST_DIFF = np.array([0, 6, 20, 60, 110])
_HUES = np.array([1, 4, 16, 16, 16])
_SUMS = np.array([32, 8, 4, 4, 4])
_FIRST_BIN = np.array([224, 192, 128, 64, 0])
_TURN = 6 * 256
_CODES = ([0, 1e-12, 0.037, 0.08, 0.195, 0.32, 1], [0, 1, 26, 46, 81, 116, 256])


@cache
def _bin_tables() -> tuple[Array, Array]:
    """A colour's bin is the sum of two look-ups by max - min: one with its hue, and one with its min."""
    diff = np.arange(256)[:, None]
    part = np.searchsorted(_LEAST_DIFF, diff, side="right") - 1
    least, sums = _LEAST_DIFF[part], _SUMS[part]
    hue = (120 * np.arange(_TURN) + diff) // (2 * diff).clip(1) % 360
    by_hue = _FIRST_BIN[part] + hue * _HUES[part] // 360 * sums
    middle = np.arange(256) + (diff + 1) // 2
    by_min = np.minimum(sums - 1, (2 * middle - least) * sums // (2 * (255 - least)))
    return by_hue.astype(np.uint8).ravel(), by_min.astype(np.uint8).ravel()


def _bins(pixels: Array) -> Array:
    red, green, blue = (pixels[..., channel].astype(np.int16) for channel in range(3))
    high, low = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    diff = high - low
    # The hue, in steps of 60 / diff degrees.
    turn = np.where(green == high, 2 * diff + blue - red, 4 * diff + red - green)
    turn = np.where(red == high, green - blue + 6 * diff * (green < blue), turn)
    by_hue, by_min = _bin_tables()
    row = diff.astype(np.int32)
    return by_hue.take(row * _TURN + turn) + by_min.take(row * 256 + low)


def _windows_holding(bins: Array) -> Array:
    """How many windows hold each bin, in a strip of at most 64 columns.

    Each row becomes one word per bin, with a bit for each column. A window is then three ORs across and
    three down, for 57 windows at a time.
    """
    height, width = bins.shape
    words = np.zeros((height, 256), np.uint64)
    bits = np.uint64(1) << np.arange(width, dtype=np.uint64)
    np.add.at(words.ravel(), (np.arange(height)[:, None] * 256 + bins).ravel(), np.tile(bits, height))
    for step in (1, 2, 4):
        words = words[:-step] | words[step:]
        words |= words >> np.uint64(step)
    words &= np.uint64(2 ** (width - _WINDOW + 1) - 1)
    return np.bitwise_count(words).sum(axis=0, dtype=np.int32)


def colour_structure(picture: Picture, colours: int = 256) -> Array:
    """A code from 0 to 255 for each of 256, 128, 64 or 32 colours."""
    picture = at_least(picture, _WINDOW)
    height, width = picture.shape[:2]
    step = 2 ** max(0, int(np.floor(np.log2(height * width) / 2 - 7.5)))
    bins = _bins(picture[: height // step * step : step, : width // step * step : step])
    down, across = (side - _WINDOW + 1 for side in bins.shape)
    strips = (bins[:, left : left + 64] for left in range(0, across, 65 - _WINDOW))
    counts = np.sum([_windows_holding(strip) for strip in strips], axis=0)
    if colours != 256:
        counts = np.bincount(table(f"structure_{colours}").ravel(), counts)
    return np.interp(counts / (down * across), *_CODES).clip(0, 255).astype(np.uint8)
