"""The Glasgow run UG-TYRun1, as a search and as a graph.

A keyframe is compared only with those of its two best classes, by its best class's two best features.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from ssgdb import api
from ssgdb.api import Array, Edges, Example, Index, Query, Range, Scores, Shots
from ssgdb.api.fusion import pool, similarity
from ssgdb.api.scan import Arrays, array_cache, by_class, class_runs, closest
from ssgdb_classifier.scenes import SAME_VIEW, SCENES, STATE

_NEEDS = (SCENES.name, *SAME_VIEW)
_CLASSES = 2
_SOURCES = 256


def _prepared(shots: Shots, keyframes: Array) -> dict[str, Array]:
    return {name: shots.feature(name).distance.prepare(shots.dense(name)[keyframes]) for name in SAME_VIEW}


def _distances(shots: Shots, wanted: Arrays, rows: Arrays) -> Array:
    """The mean over the features of `rows`, each in units of its distance for the same view."""
    first, second = (
        shots.feature(name).distance.between(wanted[name], rows[name]) / (2 * SAME_VIEW[name])
        for name in rows
    )
    return first + second


def build(
    shots: Shots,
    *,
    k: Annotated[int, Range(1, 5000)] = 50,
    scale: Annotated[float, Range(0.001, 10_000)] = 1.0,
    floor: Annotated[float, Range(0, 1)] = 0.05,
) -> Edges:
    """Each shot's k nearest within its two best classes, by middle keyframes."""
    shown = np.flatnonzero(~shots.keyframes.blank[shots.middle])
    if len(shown) < 2:
        return Edges.join()
    features = shots.state(STATE)["features"]
    prepared = _prepared(shots, shots.middle[shown])
    best = np.argsort(-shots.vectors(SCENES.name)[shown], axis=1, kind="stable")[:, :_CLASSES]
    parts = []
    for classes in np.unique(best, axis=0):
        sources, among = np.flatnonzero((best == classes).all(axis=1)), np.isin(best[:, 0], classes)
        rows, candidates = {name: prepared[name][among] for name in features[classes[0]]}, shown[among]
        for chunk in np.split(sources, range(_SOURCES, len(sources), _SOURCES)):
            distances = _distances(shots, {name: prepared[name][chunk] for name in rows}, rows)
            distances[shown[chunk, None] == candidates] = np.inf
            row, column, distance = api.smallest(distances, k)
            parts.append(Edges(shown[chunk[row]], candidates[column], api.halving(distance, scale)))
        api.progress()
    edges = Edges.join(parts)
    return edges[api.storable(edges.weight, floor)]


def _grouped(shots: Shots) -> Arrays:
    grouped = by_class(shots, SCENES.name)
    return grouped | _prepared(shots, grouped["keyframes"])


GROUPED = array_cache("classifier", _grouped, _NEEDS)


def _scans(example: Example, index: Index) -> Iterator[tuple[Shots, Array, Array]]:
    scores = example.vector(SCENES.name)
    features = example.shots.state(STATE)["features"][scores.argmax()]
    wanted = _prepared(example.shots, np.array([example.keyframe]))
    for shots, arrays in index.cached(GROUPED):
        if runs := class_runs(arrays, scores, _CLASSES):
            found = [
                _distances(shots, wanted, {name: arrays[name][run] for name in features}) for run in runs
            ]
            yield shots, np.concatenate([arrays["keyframes"][run] for run in runs]), np.hstack(found)[0]


def search(query: Query, index: Index) -> Scores:
    return similarity(pool([closest(_scans(each, index), query, query.top) for each in query.examples]))


BUILDER = api.Builder("classifier", build, needs=[*_NEEDS, STATE])
SEARCHER = api.Searcher("classifier", search, uses=["examples"], needs=_NEEDS, caches=[GROUPED])
