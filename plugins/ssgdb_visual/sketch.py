"""`sketch`: a keyframe's colours and edges on a coarse grid, for telling whether two show the same view."""

import numpy as np

from ssgdb.api import L1, Array, Extractor, Feature, Picture, Rows, Shots, parallel_map

SKETCH = Feature("sketch", per="keyframe", distance=L1)


def sketch(picture: Picture) -> Array:
    import cv2

    return cv2.resize(picture, (8, 6), interpolation=cv2.INTER_AREA).ravel() / (8 * 6 * 3)


def extract(shots: Shots) -> dict[str, Rows]:
    rows = parallel_map(lambda keyframe: sketch(shots.picture(keyframe)), range(len(shots.keyframes)))
    return {SKETCH.name: np.array(rows)}


EXTRACTOR = Extractor("sketch", extract, features=[SKETCH])
