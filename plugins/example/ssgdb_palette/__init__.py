from typing import Annotated

import numpy as np

from ssgdb import api

PALETTE = api.Feature("palette", per="keyframe", distance=api.L1)


def extract(shots: api.Shots, *, levels: Annotated[int, api.Range(2, 16)] = 4) -> dict[str, api.Rows]:
    """The share of each keyframe's pixels in each cell of the RGB cube."""
    rows = np.zeros((len(shots.keyframes), levels**3))
    for keyframe, row in enumerate(rows):
        pixels = shots.picture(keyframe).reshape(-1, 3).astype(int)
        cells = (pixels * levels // 256) @ [levels**2, levels, 1]
        row[:] = np.bincount(cells, minlength=len(row)) / len(cells)
    return {PALETTE.name: rows}


def weight(distances: api.Array, *, scale: Annotated[float, api.Range(0.01, 2)] = 0.3) -> api.Array:
    return api.halving(distances, scale)


@api.hookimpl
def ssgdb_steps() -> list[api.Step]:
    return [
        api.Extractor("palette", extract, features=[PALETTE]),
        api.KnnBuilder("palette", weight, feature=PALETTE.name, k=10, version="2"),
    ]
