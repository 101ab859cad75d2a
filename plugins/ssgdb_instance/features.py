"""DINOv2 features: a vector for each shot, and its regions, which are clusters of alike patches."""

import numpy as np

from ssgdb import api
from ssgdb.api.models import Precision
from ssgdb.api.regions import Regions, far_apart
from ssgdb.api.stretches import Stretch, map_stretches
from ssgdb_instance import dinov2

COLOURS = 6
REGIONS = Regions("regions", count=32, width=dinov2.WIDTH + COLOURS, bits=4, centred=True)
"""A region is its patches' mean DINOv2 vector, followed by their colour, which the model mostly ignores."""

_PATCHES = 336
_ROUNDS = 4
_COLOUR_SIZE = 0.1
_OPPONENTS = np.array([[0.004, 0.004, 0.004], [0.045, -0.045, 0], [0.02, 0.02, -0.04]], np.float32)
"""Radians a step of R, G and B, for lightness, red against green, and yellow against blue."""


def look(picture: api.Picture, precision: Precision) -> tuple[api.Array, api.Array]:
    """The picture's vector, and rows x columns of patches, each a vector followed by its mean R, G and B."""
    from PIL import Image

    rows, columns = dinov2.grid(picture, _PATCHES)
    vectors = dinov2.encode(picture, rows, columns, precision)
    colours = np.asarray(Image.fromarray(picture).resize((columns, rows), Image.Resampling.BOX))
    return vectors[0], np.dstack([vectors[1:].reshape(rows, columns, -1), colours])


def cluster(vectors: api.Array, count: int) -> api.Array:
    """Spherical k-means, as a mask of clusters x vectors. No cluster is empty."""
    directions = api.unit(vectors[:, : dinov2.WIDTH])
    centres = directions[
        far_apart(directions, count, first=int((directions @ directions.sum(axis=0)).argmax()))
    ]
    for _ in range(_ROUNDS):
        nearest = (directions @ centres.T).argmax(axis=1)
        members = nearest == np.unique(nearest)[:, None]
        centres = api.unit(members.astype(np.float32) @ directions)
    return members


def regions_of(patches: api.Array, members: api.Array) -> api.Array:
    """Colours become points on circles, so that a product is high for like colours and for no others."""
    means = members.astype(np.float32) @ patches / members.sum(axis=1, keepdims=True)
    angles = means[:, dinov2.WIDTH :] @ _OPPONENTS.T
    colours = _COLOUR_SIZE * np.hstack([np.cos(angles), np.sin(angles)])
    return api.unit(np.hstack([api.unit(means[:, : dinov2.WIDTH]), colours]))


def describe(shots: api.Shots, *, precision: Precision = "int8") -> dict[str, api.Rows]:
    def summarise(stretch: Stretch) -> tuple[api.Array, api.Array]:
        wholes, grids = zip(*(look(picture, precision) for picture in stretch.pictures), strict=True)
        flat = [grid.reshape(-1, grid.shape[2]) for grid in grids]
        patches, bounds = np.concatenate(flat), api.offsets(list(map(len, flat)))
        members = cluster(patches, REGIONS.count)
        mostly_from = np.add.reduceat(members, bounds[:-1], axis=1).argmax(axis=1)
        bag = REGIONS.bag(regions_of(patches, members), stretch.numbers[mostly_from])
        return np.array(wholes)[stretch.stand_in].sum(axis=0), bag

    summaries = map_stretches(summarise, shots)
    wholes = [sum((whole for whole, _ in own), np.zeros(dinov2.WIDTH)) for own in summaries]
    return {
        "dino": api.unit(np.reshape(wholes, (-1, dinov2.WIDTH))),
        REGIONS.name: [REGIONS.row([bag for _, bag in own]) for own in summaries],
    }


EXTRACTOR = api.Extractor("dino", describe, features=[api.Feature("dino"), REGIONS.feature])
