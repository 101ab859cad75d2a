"""What the MPEG-7 descriptors share: the standard's tables, and sums over a grid of cells."""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from ssgdb.api import Array, Picture


@cache
def table(name: str) -> Array:
    return np.array(json.loads(files("ssgdb_visual").joinpath("mpeg7.json").read_bytes())[name])


def at_least(picture: Picture, side: int) -> Array:
    """The picture, enlarged if its shorter side is under `side`."""
    import cv2

    factor = side / min(picture.shape[:2])
    return cv2.resize(picture, None, fx=factor, fy=factor) if factor > 1 else picture


def cell_sums(plane: Array, rows: Array, columns: Array) -> Array:
    """The sum of each cell of an 8-bit plane, between consecutive `rows` and consecutive `columns`."""
    import cv2

    corners = cv2.integral(plane)[np.ix_(rows, columns)]
    return np.diff(np.diff(corners, axis=0), axis=1)
