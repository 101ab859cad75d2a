"""Instance search: the shots whose regions match the parts of an object, a person or a place."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from ssgdb import api
from ssgdb.api.models import Precision
from ssgdb.api.region_index import region_cache
from ssgdb.api.region_search import Background, Matcher, background
from ssgdb_instance.dinov2 import WIDTH
from ssgdb_instance.features import REGIONS, cluster, look, regions_of

CACHE = region_cache(REGIONS, axes=144)

_PARTS_OF_REGION, _PARTS_OF_PICTURE, _PARTS_OF_VIEW, _MOST_PARTS = 2, 4, 3, 8
_REJECTED_WEIGHT = -0.4
_RIDGE = 2.0
_COLOUR_GAIN = 6.0
_DEVIATION = 0.1


def _parts(example: api.Example, precision: Precision) -> tuple[api.Array, api.Array]:
    """A few vectors for what the example shows, and the share of it that each stands for."""
    from PIL import Image

    if example.mask is None:
        rows = _nearest_bag(example.shots.blob(REGIONS.name)[0], example.keyframe)
        regions = REGIONS.unpack(rows)
        return _merged(regions, np.ones(len(rows)) / len(rows), _PARTS_OF_PICTURE)
    # The whole picture goes through the model, as the stored ones did: a crop's patches would differ.
    grid = look(example.picture, precision)[1]
    mask = Image.fromarray(example.mask.astype(np.float32))
    covered = np.asarray(mask.resize(grid.shape[1::-1], Image.Resampling.BOX))
    patches = grid[covered >= min(0.5, covered.max())]
    members = cluster(patches, _PARTS_OF_REGION)
    return regions_of(patches, members), members.mean(axis=1)


def _nearest_bag(rows: api.Array, keyframe: int) -> api.Array:
    """Of a long shot's regions, those of the stretch around a keyframe."""
    if not len(rows):
        return rows
    start = np.abs(REGIONS.keyframes(rows).astype(int) - keyframe).argmin() // REGIONS.count * REGIONS.count
    return rows[start : start + REGIONS.count]


def _merged(parts: api.Array, shares: api.Array, count: int) -> tuple[api.Array, api.Array]:
    if len(parts) <= count:
        return parts, shares
    members = cluster(parts, count) * shares
    return api.unit(members @ parts), members.sum(axis=1)


def _pooled(examples: Sequence[api.Example], precision: Precision) -> tuple[api.Array, api.Array]:
    """All the examples' parts, merged to a bounded number so that many examples cost no more than a few."""
    parts, shares = zip(*api.parallel_map(lambda each: _parts(each, precision), examples), strict=True)
    merged, weights = _merged(np.concatenate(parts), np.concatenate(shares), _MOST_PARTS)
    return merged, weights / weights.sum()


def _distinctive(parts: api.Array, usual: Background) -> api.Array:
    """Each part as it differs from the usual region, with the ways in which all regions vary played down."""
    offsets = parts - usual.mean
    variation = usual.covariance[:WIDTH, :WIDTH]
    damping = variation * WIDTH / max(np.trace(variation), 1e-9) + _RIDGE * np.eye(WIDTH, dtype=np.float32)
    shapes = np.linalg.solve(damping, offsets[:, :WIDTH].T).T
    shapes /= (shapes * offsets[:, :WIDTH]).sum(axis=1, keepdims=True)
    return np.hstack([shapes, _COLOUR_GAIN * parts[:, WIDTH:]])


def _matcher(parts: api.Array, weights: api.Array, usual: Background) -> Matcher:
    return Matcher(REGIONS, usual, _distinctive(parts, usual), weights, _DEVIATION)


def _other_views(parts: api.Array, examples: Sequence[api.Example], usual: Background) -> Matcher | None:
    """Where the parts are seen in examples that have no region: the same thing from another side.

    Taken whole, as shots judged relevant are given, such examples would bring their backgrounds along.
    """
    finder, views = _matcher(parts, np.ones(len(parts)), usual), []
    for example in examples:
        if len(rows := example.shots.blob(REGIONS.name)[0]):
            likest = np.argsort(-finder.best_by_region(rows).ravel(), kind="stable")[:_PARTS_OF_VIEW]
            views.append(REGIONS.unpack(rows[likest]))
    return _matcher(np.vstack(views), np.ones(_PARTS_OF_VIEW * len(views)), usual) if views else None


def search(query: api.Query, index: api.Index) -> api.Scores:
    """Blank examples show nothing to look for, and find nothing."""
    precision = cast(Precision, index.parameters(REGIONS.name)["precision"])
    pointed = [example for example in query.examples if example.mask is not None]
    parts, weights = _pooled(pointed or query.examples, precision)
    cached = index.cached(CACHE)
    usual = background(REGIONS, cached)
    if not (len(parts) and len(usual.vectors)):
        return api.Scores.join()
    views = _other_views(parts, [each for each in query.examples if pointed and each.mask is None], usual)
    if query.rejected:
        unwanted, shares = _pooled(query.rejected, precision)
        parts, weights = np.vstack([parts, unwanted]), np.concatenate([weights, _REJECTED_WEIGHT * shares])
    return replace(_matcher(parts, weights, usual), alternatives=views).search(cached, query)


SEARCHER = api.Searcher("instance", search, uses=["examples"], needs=[REGIONS.name], auto=1.0, caches=[CACHE])
