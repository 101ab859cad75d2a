"""The Glasgow paper's low-level features: four MPEG-7 descriptors and two colour histograms."""

from typing import Literal

import numpy as np

from ssgdb.api import Array, Extractor, Feature, Picture, Rows, Shots, parallel_map
from ssgdb_visual import distances, texture
from ssgdb_visual.edges import edge_histogram
from ssgdb_visual.layout import colour_layout
from ssgdb_visual.structure import colour_structure

_BINS = 32

MPEG7 = (
    Feature("edge_histogram", per="keyframe", distance=distances.EDGES),
    Feature("colour_layout", per="keyframe", distance=distances.LAYOUT),
    Feature("colour_structure", per="keyframe", distance=distances.STRUCTURE),
    Feature("homogeneous_texture", per="keyframe", distance=distances.TEXTURE),
)
HISTOGRAMS = (
    Feature("rgb_histogram", per="keyframe", distance=distances.CHORD),
    Feature("hsv_histogram", per="keyframe", distance=distances.CHORD),
)


def mpeg7(picture: Picture, colours: int) -> list[Array]:
    """The four descriptors. Texture sees the whole picture shrunk, where the reference reads one corner."""
    import cv2

    luma, *chroma = colour_layout(picture)
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    patch = cv2.resize(grey, (texture.SIDE, texture.SIDE), interpolation=cv2.INTER_AREA)
    return [
        edge_histogram(picture),
        np.concatenate(
            [luma[: distances.LUMA_CODES], *(codes[: distances.CHROMA_CODES] for codes in chroma)]
        ),
        colour_structure(picture, colours),
        texture.homogeneous_texture(patch),
    ]


def histograms(picture: Picture) -> list[Array]:
    """In RGB and in HSV, each channel's share of pixels in each of 32 bins."""
    import cv2

    return [
        np.ravel([cv2.calcHist([space], [channel], None, [_BINS], [0, 256]) for channel in range(3)])
        / (space.size // 3)
        for space in (picture, cv2.cvtColor(picture, cv2.COLOR_RGB2HSV_FULL))
    ]


def extract(shots: Shots, *, colours: Literal["32", "64", "128", "256"] = "64") -> dict[str, Rows]:
    """`colours` is the length of the colour structure descriptor."""

    def describe(keyframe: int) -> list[Array]:
        picture = shots.picture(keyframe)
        return mpeg7(picture, int(colours)) + histograms(picture)

    rows = parallel_map(describe, range(len(shots.keyframes)))
    return {each.name: np.array([row[at] for row in rows]) for at, each in enumerate(MPEG7 + HISTOGRAMS)}


EXTRACTOR = Extractor("lowlevel", extract, features=MPEG7 + HISTOGRAMS)
