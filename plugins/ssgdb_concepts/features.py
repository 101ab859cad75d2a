"""SigLIP vectors of keyframes, and of windows on them."""

import numpy as np

from ssgdb import api
from ssgdb.api.models import Precision
from ssgdb.api.regions import Regions, far_apart
from ssgdb.api.stretches import Stretch, map_stretches
from ssgdb_concepts import siglip

SIGLIP = api.Feature("siglip", per="keyframe", encode_text=siglip.encode_text)
WINDOWS = Regions("windows", count=9, width=siglip.WIDTH, bits=8, centred=False)
"""A bag starts with its middle keyframe as a whole; the rest are the views that differ most."""


def describe(shots: api.Shots, *, precision: Precision = "int8") -> dict[str, api.Rows]:
    wholes = np.zeros((len(shots.keyframes), siglip.WIDTH), np.float32)

    def bag(stretch: Stretch) -> api.Array:
        views = np.array([siglip.encode_picture(picture, precision) for picture in stretch.pictures])
        wholes[stretch.keyframes] = views[stretch.stand_in, 0]
        flat = views.reshape(-1, siglip.WIDTH)
        chosen = far_apart(flat, WINDOWS.count, first=0)
        return WINDOWS.bag(flat[chosen], np.repeat(stretch.numbers, views.shape[1])[chosen])

    return {WINDOWS.name: list(map(WINDOWS.row, map_stretches(bag, shots))), SIGLIP.name: wholes}


EXTRACTOR = api.Extractor("siglip", describe, features=[SIGLIP, WINDOWS.feature])
