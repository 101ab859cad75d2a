"""The Glasgow run UG-TYRun2: a scan of the example's best classes in the projected space, examples pooled."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from ssgdb.api import Array, Example, Index, Query, Range, Scores, Searcher, Shots, ranges
from ssgdb.api.fusion import pool, similarity
from ssgdb.api.scan import Arrays, array_cache, by_class, byte_distances, class_runs, closest
from ssgdb_projection.lines import LINES, PROJECTION, UNITS, Lines

_SCENES = "scenes"
_NEEDS = (PROJECTION.name, _SCENES, *UNITS)
_STEPS = 100  # to a unit, so a byte spans about six standard deviations either side of a line's centre

Scans = Iterator[tuple[Shots, Array, Array]]


def _steps(projected: Array) -> Array:
    return np.rint(projected.astype(np.float32) * _STEPS)


def _bytes(steps: Array, centre: Array) -> Array:
    return (steps - centre + 128).clip(0, 255).astype(np.uint8)


def _grouped(shots: Shots) -> Arrays:
    grouped = by_class(shots, _SCENES)
    steps = _steps(shots.dense(PROJECTION.name))
    centre = np.rint(steps.mean(axis=0, keepdims=True))
    return grouped | {"centre": centre, "rows": _bytes(steps[grouped["keyframes"]], centre)}


GROUPED = array_cache("projection", _grouped, _NEEDS)


def _projected_scans(example: Example, index: Index, lines: int, classes: int) -> Scans:
    """Squared distances in steps, which rank as distances do."""
    scores, steps = example.vector(_SCENES), _steps(example.vector(PROJECTION.name))
    used = slice(lines * len(UNITS))
    for shots, arrays in index.cached(GROUPED):
        if runs := class_runs(arrays, scores, classes or len(scores)):
            wanted = _bytes(steps, arrays["centre"])[:, used]
            found = [byte_distances(wanted, arrays["rows"][run, used], squared=True) for run in runs]
            yield shots, np.concatenate([arrays["keyframes"][run] for run in runs]), np.hstack(found)[0]


def _exact_scans(example: Example, index: Index, shortlist: Array) -> Scans:
    """Squared distances before projection, for all the keyframes of the shots with these sorted ids."""
    wanted = {name: example.vector(name) for name in UNITS}
    for shots, _ in index.cached(GROUPED):
        inside = slice(*np.searchsorted(shortlist, [shots.id.min(), shots.id.max() + 1]))
        at = np.flatnonzero(np.isin(shots.id, shortlist[inside]))
        keyframes = ranges(shots.first[at], shots.last[at] - shots.first[at] + 1)
        keyframes = keyframes[~shots.keyframes.blank[keyframes]]
        squared = np.zeros(len(keyframes), np.float32)
        for name, unit in UNITS.items():
            gaps = shots.dense(name)[keyframes] - wanted[name]
            squared += np.einsum("ij,ij->i", gaps, gaps) / unit**2
        yield shots, keyframes, squared


def search(
    query: Query,
    index: Index,
    *,
    lines: Lines = LINES,
    classes: Annotated[int, Range(0, 1000)] = 2,
    shortlist: Annotated[int, Range(0, 1_000_000)] = 500,
) -> Scores:
    """The nearest `shortlist` shots on R = `lines` lines, or `top` if that is more, re-ranked exactly.

    With `classes` 0 all are scanned. The paper's run is `lines` 5 with `shortlist` 0, which re-ranks none.
    """
    lists = []
    for example in query.examples:
        found = closest(_projected_scans(example, index, lines, classes), query, max(shortlist, query.top))
        if shortlist:
            found = closest(_exact_scans(example, index, np.sort(found.shot)), query, query.top)
        lists.append(Scores(found.shot, -np.sqrt(-found.score), found.time))
    return similarity(pool(lists))


SEARCHER = Searcher("projection", search, uses=["examples"], needs=_NEEDS, caches=[GROUPED])
