"""How many faces a keyframe shows, by OpenCV's frontal-face cascade."""

import threading
from pathlib import Path
from typing import Any

import numpy as np

from ssgdb import api
from ssgdb.api import models
from ssgdb.api.stretches import Stretch, map_stretches

_LONG_SIDE = 320
_turn = threading.Lock()  # a cascade keeps the picture that it is working on


@models.once
def _cascade() -> Any:
    import cv2
    from cv2.data import haarcascades

    return cv2.CascadeClassifier(str(Path(haarcascades) / "haarcascade_frontalface_alt2.xml"))


def _count(picture: api.Picture) -> int:
    import cv2

    scale = min(1.0, _LONG_SIDE / max(picture.shape))
    size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
    grey = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    with _turn:
        return len(_cascade().detectMultiScale(grey, scaleFactor=1.2, minNeighbors=3))


def count_faces(shots: api.Shots) -> dict[str, api.Rows]:
    counts = np.zeros((len(shots.keyframes), 1))

    def fill(stretch: Stretch) -> None:
        counts[stretch.keyframes, 0] = np.take(list(map(_count, stretch.pictures)), stretch.stand_in)

    map_stretches(fill, shots)
    return {"faces": counts}


EXTRACTOR = api.Extractor(
    "faces", count_faces, features=[api.Feature("faces", per="keyframe", distance=api.L1)]
)
