"""Searching by a sequential scan of keyframes: caches of plain arrays, and the best shots of a scan."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from ssgdb.api.fusion import pool
from ssgdb.api.query import Query
from ssgdb.api.shots import Shots
from ssgdb.api.steps import Cache
from ssgdb.api.values import Array, Scores, offsets

Arrays = Mapping[str, Array]


def save_arrays(folder: Path, arrays: Arrays) -> None:
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def map_arrays(folder: Path) -> dict[str, Array]:
    return {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob("*.npy")}


def array_cache(name: str, make: Callable[[Shots], Arrays], needs: Sequence[str]) -> Cache[Arrays]:
    """A cache of the named arrays that `make` derives from a part, mapped from disk."""
    return Cache(name, lambda shots, folder: save_arrays(folder, make(shots)), map_arrays, needs=needs)


def byte_distances(a: Array, b: Array, squared: bool = False) -> Array:
    """The sum of absolute, or squared, differences between each row of bytes in `a` and each in `b`."""
    import cv2

    if len(a) > len(b):
        return byte_distances(b, a, squared).T
    norm = cv2.NORM_L2SQR if squared else cv2.NORM_L1
    # OpenCV's binding returns only each row's K nearest, so it is asked for the nearest among one.
    columns = [cv2.batchDistance(b, row[None], cv2.CV_32S, normType=norm, K=1)[0][:, 0] for row in a]
    return np.array(columns, np.float32)


def by_class(shots: Shots, feature: str) -> dict[str, Array]:
    """The `keyframes` that show something, grouped by the column in which that feature is highest.

    Those of class c are `keyframes[bounds[c]:bounds[c + 1]]`.
    """
    scores = shots.dense(feature)
    shown = np.flatnonzero(~shots.keyframes.blank)
    classes = scores[shown].argmax(axis=1)
    return {
        "keyframes": shown[np.argsort(classes, kind="stable")].astype(np.int32),
        "bounds": offsets(np.bincount(classes, minlength=scores.shape[1])),
    }


def class_runs(grouped: Arrays, scores: Array, count: int) -> list[slice]:
    """Where the `count` classes with the highest scores lie among keyframes that `by_class` grouped."""
    runs = (slice(*grouped["bounds"][at : at + 2]) for at in np.argsort(-scores, kind="stable")[:count])
    return [run for run in runs if run.stop > run.start]


def closest(scans: Iterable[tuple[Shots, Array, Array]], query: Query, count: int) -> Scores:
    """The `count` allowed shots with the nearest keyframes, and any that tie, scored by minus the distance.

    A scan is a part of the collection, some of its keyframes and their distances. The distance that the
    earlier parts set rules out most rows of the later ones with a single comparison.
    """
    found, least, bound = [], np.empty(0, np.float32), np.inf
    for shots, keyframes, distances in scans:
        near = distances <= bound
        if query.videos is not None:
            near &= query.allows(shots)[shots.keyframes.shot[keyframes]]
        rows = np.flatnonzero(near)
        keyframes, distances = keyframes[rows], distances[rows]
        owners = shots.keyframes.shot[keyframes]
        nearest = np.full(len(shots), np.inf, distances.dtype)
        np.minimum.at(nearest, owners, distances)
        least = np.concatenate([least, nearest[nearest < bound]])
        if len(least) >= count:
            least = np.partition(least, count - 1)[:count]
            bound = least[-1]
        won = (distances == nearest[owners]) & (distances <= bound)
        found.append(Scores(shots.id[owners[won]], -distances[won], shots.keyframes.time[keyframes[won]]))
    joined = Scores.join(found)
    return pool([joined[-joined.score <= bound]])
