"""Running a costly model on a shot's keyframes: a few at a time, and once for those that look the same."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np

from ssgdb.api.runtime import parallel_map
from ssgdb.api.shots import Shots
from ssgdb.api.values import Array, Picture, offsets

T = TypeVar("T")

_LONGEST = 6
_THUMBNAIL = (16, 9)
_MEAN_CHANGE, _LOCAL_CHANGE = 0.33, 2.0  # in standard deviations of the thumbnail


@dataclass(frozen=True)
class Stretch:
    """Consecutive `keyframes` of one shot, none of them blank.

    `pictures` are those of the keyframes that differ, the middle one first, and `numbers` count them from
    the shot's first keyframe. `pictures[stand_in[i]]` looks like `keyframes[i]`.
    """

    keyframes: Array
    pictures: list[Picture]
    numbers: Array
    stand_in: Array


def map_stretches(work: Callable[[Stretch], T], shots: Shots) -> list[list[T]]:
    """For each shot, `work` on each of its stretches: none if it is blank, one unless it is long."""

    def run(keyframes: Array) -> T:
        shot, pictures = shots.keyframes.shot[keyframes[0]], list(map(shots.picture, keyframes))
        kept, stand_in = _distinct(pictures)
        numbers = keyframes[kept] - shots.first[shot]
        return work(Stretch(keyframes, [pictures[at] for at in kept], numbers, stand_in))

    def split(first: int, last: int) -> list[Array]:
        shown = first + np.flatnonzero(~shots.keyframes.blank[first : last + 1])
        return np.array_split(shown, -(-len(shown) // _LONGEST)) if len(shown) else []

    stretches = list(map(split, shots.first, shots.last))
    results = parallel_map(run, [keyframes for own in stretches for keyframes in own])
    return [results[start:end] for start, end in pairwise(offsets(list(map(len, stretches))))]


def _distinct(pictures: list[Picture]) -> tuple[list[int], Array]:
    """Pictures that differ overall, or much in one spot, as when someone walks into a still scene."""
    from PIL import Image

    small = np.array(
        [Image.fromarray(each).resize(_THUMBNAIL, Image.Resampling.BOX) for each in pictures], np.float32
    )
    contrast = np.sqrt(small.var(axis=(1, 2)).mean(axis=1)) + 1
    squared = np.square(small[:, None] - small).mean(axis=4)
    overall, local = np.sqrt(squared.mean(axis=(2, 3))), np.sqrt(squared.max(axis=(2, 3)))
    change = np.maximum(overall / _MEAN_CHANGE, local / _LOCAL_CHANGE) / contrast
    kept = [len(pictures) // 2]
    while (left := change[:, kept].min(axis=1)).max() > 1:
        kept.append(int(left.argmax()))
    return kept, change[:, kept].argmin(axis=1)
