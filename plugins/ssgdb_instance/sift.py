"""The first paper's baseline: an example's local descriptors vote for the shots that hold their nearest."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

from ssgdb import api
from ssgdb.api import Array, Range
from ssgdb.api.fusion import pool

SIFT = api.Feature("sift", kind="blob", per="keyframe", width=128)
_STORED, _ASKED = 600, 2000
"""The most descriptors taken from a keyframe, and from an example, whose region may be small."""
_EXACT_UP_TO = 20_000
_BATCH = 100_000
_PROBES = 16
_SAMPLES_A_LIST = 64


def describe(picture: api.Picture, most: int) -> tuple[Array, Array]:
    """The strongest keypoints' pixels (x, y) and RootSIFT descriptors, as bytes of length about 512."""
    import cv2

    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    # A quarter of the usual contrast: dark and soft footage has hardly any keypoints otherwise.
    points, found = cv2.SIFT.create(most, contrastThreshold=0.01).detectAndCompute(grey, None)
    if not points:
        return np.empty((0, 2), int), np.empty((0, SIFT.width), np.uint8)
    pixels = np.array([point.pt for point in points]).astype(int)
    root = np.sqrt(found / np.maximum(found.sum(axis=1, keepdims=True), 1))
    order = np.lexsort((*root.T, *pixels.T))  # OpenCV's own order depends on its threads
    return pixels[order], np.rint(root[order] * 512).clip(0, 255).astype(np.uint8)


def extract(shots: api.Shots) -> dict[str, api.Rows]:
    def descriptors(keyframe: int) -> Array:
        blank = shots.keyframes.blank[keyframe]
        return np.empty((0, SIFT.width)) if blank else describe(shots.picture(keyframe), _STORED)[1]

    return {SIFT.name: api.parallel_map(descriptors, range(len(shots.keyframes)))}


def _write(shots: api.Shots, folder: Path) -> None:
    """A few descriptors are searched exactly; they would be too few to train a quantiser on."""
    import faiss

    faiss.omp_set_num_threads(api.threads())
    stored = shots.blob(SIFT.name)
    lists = min(1024, math.isqrt(len(stored.data)))
    index: Any = faiss.index_factory(
        SIFT.width, f"IVF{lists},PQ64x4fs" if len(stored.data) > _EXACT_UP_TO else "Flat"
    )
    if not index.is_trained:
        index.cp.niter = 5
        index.train(stored.data[:: len(stored.data) // (_SAMPLES_A_LIST * lists)].astype(np.float32))
    for start in range(0, len(stored.data), _BATCH):
        index.add(stored.data[start : start + _BATCH].astype(np.float32))
        api.progress(start / len(stored.data))
    faiss.write_index(index, str(folder / "descriptors.faiss"))
    np.save(folder / "offsets.npy", stored.offsets)


def _read(folder: Path) -> tuple[Any, Array]:
    import faiss

    index = faiss.read_index(str(folder / "descriptors.faiss"), faiss.IO_FLAG_MMAP_IFC)
    return index, np.load(folder / "offsets.npy")


DESCRIPTORS = api.Cache("sift", _write, _read, needs=[SIFT.name])


def _asked(example: api.Example, outside: float) -> tuple[Array, Array]:
    """An example's descriptors and their votes' weights. The region and the rest each share theirs out."""
    pixels, descriptors = describe(example.picture, _ASKED)
    inside = np.ones(len(pixels), bool) if example.mask is None else example.mask[pixels[:, 1], pixels[:, 0]]
    weight = np.where(inside, 1 / max(inside.sum(), 1), outside / max((~inside).sum(), 1))
    return descriptors[weight > 0].astype(np.float32), weight[weight > 0]


def _nearest(
    descriptors: Array, parts: Sequence[tuple[api.Shots, tuple[Any, Array]]], query: api.Query, k: int
) -> tuple[Array, Array, Array, Array]:
    """Voter, distance, shot id and time for each descriptor's k nearest in the allowed videos, in order."""
    import faiss

    faiss.omp_set_num_threads(api.threads())
    distance, shot, time = (
        np.empty((len(descriptors), 0), kind) for kind in (np.float32, np.int64, np.float64)
    )
    for shots, (index, offsets) in parts:
        allowed = query.allows(shots)[shots.keyframes.shot]
        if not (index.ntotal and allowed.any()):
            continue
        bits = None if allowed.all() else np.packbits(np.repeat(allowed, np.diff(offsets)), bitorder="little")
        selector = None if bits is None else faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
        chosen = faiss.SearchParametersIVF()
        chosen.nprobe, chosen.sel = _PROBES, selector
        near, row = index.search(descriptors, k, params=chosen)
        keyframe = np.searchsorted(offsets, row.clip(0), side="right") - 1
        found = (
            np.where(row < 0, np.inf, near),
            shots.id[shots.keyframes.shot[keyframe]],
            shots.keyframes.time[keyframe],
        )
        merged = [np.hstack(pair) for pair in zip((distance, shot, time), found, strict=True)]
        order = np.argsort(merged[0], axis=1, kind="stable")[:, :k]
        distance, shot, time = (np.take_along_axis(each, order, axis=1) for each in merged)
    real = np.isfinite(distance)
    return np.nonzero(real)[0], distance[real], shot[real], time[real]


def search(
    query: api.Query,
    index: api.Index,
    *,
    k: Annotated[int, Range(1, 1000)] = 20,
    votes: Literal["margin", "count"] = "margin",
    outside: Annotated[float, Range(0, 100)] = 0.25,
) -> api.Scores:
    """Finds textured objects and places by k-NN votes of RootSIFT descriptors.

    With `count` and k = 100, as in the paper, each neighbour is one vote. With `margin`, a descriptor votes
    once for a shot, by how much nearer it is there than at its k-th neighbour; chance matches then count
    for little. All the votes from outside an example's region weigh `outside` times those from inside.
    """
    descriptors, weight = map(
        np.concatenate, zip(*(_asked(each, outside) for each in query.examples), strict=True)
    )
    voter, distance, shot, time = _nearest(descriptors, index.cached(DESCRIPTORS), query, k)
    vote = weight[voter]
    if votes == "margin":
        farthest = distance[np.searchsorted(voter, voter, side="right") - 1]
        vote *= ((farthest - distance + 1) / (farthest + 1)) ** 2
        first = np.unique(np.column_stack([voter, shot]), axis=0, return_index=True)[1]
        vote, shot, time = vote[first], shot[first], time[first]
    keyframes, at = np.unique(np.rec.fromarrays([shot, time]), return_inverse=True)
    best = pool([api.Scores(keyframes["f0"], np.bincount(at, vote), keyframes["f1"])])
    return api.Scores(best.shot, np.bincount(np.searchsorted(best.shot, shot), vote), best.time)


STEPS: list[api.Step] = [
    api.Extractor("sift", extract, features=[SIFT]),
    api.Searcher("sift", search, uses=["examples"], needs=[SIFT.name], on_request=True, caches=[DESCRIPTORS]),
]
