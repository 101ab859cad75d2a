"""Regions: a few unit vectors that stand for the parts of a shot, packed into a blob feature.

A bag is the regions of one stretch of a shot. A row of the feature is a shot's bags, end to end.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ssgdb.api.distances import unit
from ssgdb.api.steps import Feature
from ssgdb.api.values import Array

_TRAILER = np.dtype([("step", "<f4"), ("keyframe", "<u2")])
_COARSEST = 0.4  # of a unit vector's typical entry: with few levels, clipping the largest loses least
_ROWS = 512  # unpacked at once, to stay in the processor's cache


@dataclass(frozen=True)
class Regions:
    """The feature `name` holds bags of `count` vectors of `width` numbers, each number in `bits` bits.

    With `centred`, regions are compared as seen from the collection's mean region, not from the origin.
    """

    name: str
    count: int
    width: int
    bits: Literal[4, 8]
    centred: bool

    @property
    def feature(self) -> Feature:
        return Feature(self.name, kind="blob", width=self._bytes + _TRAILER.itemsize)

    @property
    def _bytes(self) -> int:
        return self.width * self.bits // 8

    @property
    def _zero(self) -> np.float32:
        return np.float32((2**self.bits - 1) / 2)

    def pack(self, vectors: Array, keyframes: Array) -> Array:
        """A row of bytes for each vector's direction and its keyframe's number within the shot."""
        vectors = unit(vectors)
        largest = np.abs(vectors).max(axis=1, keepdims=True)
        step = (largest / self._zero).clip(1e-9, _COARSEST / self.width**0.5)
        levels = np.rint(vectors / step + self._zero).clip(0, 2 * self._zero)
        trailer = np.empty((len(vectors), 1), _TRAILER)
        trailer["step"] = 1 / np.linalg.norm(levels - self._zero, axis=1, keepdims=True)
        trailer["keyframe"] = np.reshape(keyframes, (-1, 1))
        if self.bits == 4:
            levels = levels[:, : self._bytes] + 16 * levels[:, self._bytes :]
        return np.hstack([levels.astype(np.uint8), trailer.view(np.uint8)])

    def bag(self, vectors: Array, keyframes: Array) -> Array:
        """Up to `count` vectors packed as a bag; fewer are repeated to fill it."""
        return np.resize(self.pack(vectors, keyframes), (self.count, self.feature.width))

    def row(self, bags: Sequence[Array]) -> Array:
        """A shot's row of the feature."""
        return np.array(bags, np.uint8).reshape(-1, self.feature.width)

    def unpack(self, rows: Array) -> Array:
        return (self._levels(rows) - self._zero) * self._trailer(rows)["step"][:, None]

    def keyframes(self, rows: Array) -> Array:
        return self._trailer(rows)["keyframe"]

    def products(self, vectors: Array, rows: Array) -> Array:
        """`vectors @ unpack(rows).T`, without holding the unpacked rows."""
        across = np.ascontiguousarray(vectors.T, np.float32)
        products = np.empty((len(rows), len(vectors)), np.float32)
        for start in range(0, len(rows), _ROWS):
            np.matmul(self._levels(rows[start : start + _ROWS]), across, out=products[start : start + _ROWS])
        shifted = np.subtract(products.T, self._zero * across.sum(axis=0)[:, None], order="C")
        return shifted * self._trailer(rows)["step"]

    def _levels(self, rows: Array) -> Array:
        codes = rows[:, : self._bytes]
        return (codes if self.bits == 8 else np.hstack([codes & 15, codes >> 4])).astype(np.float32)

    def _trailer(self, rows: Array) -> Array:
        return rows[:, self._bytes :].view(_TRAILER)[:, 0]


def far_apart(vectors: Array, count: int, first: int) -> list[int]:
    """Up to `count` of the unit vectors: `first`, and then each time the one least like those chosen."""
    chosen, likeness = [first], vectors @ vectors[first]
    while len(chosen) < min(count, len(vectors)):
        chosen.append(int(likeness.argmin()))
        likeness = np.maximum(likeness, vectors @ vectors[chosen[-1]])
    return chosen
