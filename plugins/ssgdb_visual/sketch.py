"""`sketch`: a keyframe's colours and outlines on coarse grids, to tell whether two show the same view."""

import numpy as np

from ssgdb.api import L1, Array, Extractor, Feature, Picture, Rows, Shots, parallel_map

SKETCH = Feature("sketch", per="keyframe", distance=L1)

_WIDTH, _HEIGHT, _CELL = 64, 48, 16
_DIRECTIONS = 8
_FAINT = 1000  # keeps the noise of a flat picture from counting as outlines


def _colours(lab: Array) -> Array:
    """Five quantiles of L, a and b in each of three horizontal bands, which a pan hardly changes."""
    bands = np.sort(lab.reshape(_HEIGHT // _CELL, -1, 3), axis=1)
    places = (np.array([0.05, 0.25, 0.5, 0.75, 0.95]) * bands.shape[1]).astype(int)
    return (bands[:, places] * [1, 3, 3]).ravel()


def _outlines(lightness: Array) -> Array:
    """The square root of each cell's share of the gradient in each direction."""
    import cv2

    strength, angle = cv2.cartToPolar(cv2.Sobel(lightness, -1, 1, 0), cv2.Sobel(lightness, -1, 0, 1))
    direction = np.rint(angle * _DIRECTIONS / (2 * np.pi)).astype(int) % _DIRECTIONS
    cell = np.arange(_HEIGHT)[:, None] // _CELL * (_WIDTH // _CELL) + np.arange(_WIDTH) // _CELL
    sums = np.bincount(
        (cell * _DIRECTIONS + direction).ravel(), strength.ravel(), (cell.max() + 1) * _DIRECTIONS
    )
    return np.sqrt(sums / (sums.sum() + _FAINT))


def sketch(picture: Picture) -> Array:
    """Scaled so that two unrelated frames of a film are about 1 apart, 60% of that by colour."""
    import cv2

    small = cv2.resize(picture, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    return np.concatenate([_colours(lab) / 2500, _outlines(lab[..., 0]) / 11])


def extract(shots: Shots) -> dict[str, Rows]:
    rows = parallel_map(lambda keyframe: sketch(shots.picture(keyframe)), range(len(shots.keyframes)))
    return {SKETCH.name: np.array(rows)}


EXTRACTOR = Extractor("sketch", extract, features=[SKETCH])
