"""A stretch of thumbnails, and the ways of comparing them that boundary detection rests on."""

from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from ssgdb.api import Array
from ssgdb.media.thumbnails import HEIGHT, WIDTH

FLAT = 2.0
"""A frame with less contrast than this shows nothing."""
SHORTEST_SHOT = 0.19
_BLACK = 22
_NARROWEST = 16  # optical flow needs some room
_CONTRAST = 45  # to which frames are stretched, so that dark footage is judged like any other
_GRAIN = 0.9  # detail that counts for nothing, per pixel of a stretched frame
_PLAIN_CHANGE = 50  # levels of colour between two frames that are surely different scenes


class Gradual(NamedTuple):
    """The frames of a transition; the new shot begins at `middle`."""

    first: int
    middle: int
    last: int


def change(a: Array, b: Array) -> float:
    """The mean difference between two thumbnails."""
    return cv2.norm(a, b, cv2.NORM_L1) / a.size


def dot(a: Array, b: Array) -> Array:
    """Row by row. Unlike a matrix product's, its rounding does not depend on the number of threads."""
    return np.einsum("...i,...i->...", a, b)


def runs(mask: Array) -> list[tuple[int, int]]:
    """The first and last position of each run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return [(first, stop - 1) for first, stop in zip(edges[::2], edges[1::2], strict=True)]


class Strip:
    """`changes[i]` is the `change` from thumbnail i - 1 to i. Lasting bars are cut off.

    What an `earlier`, overlapping strip worked out is not worked out again.
    """

    def __init__(
        self, times: Array, thumbnails: Array, changes: Array, earlier: "Strip | None" = None
    ) -> None:
        known = earlier._mismatches if earlier else {}
        self._mismatches: dict[tuple[float, float], float] = {
            key: value for key, value in known.items() if key[0] >= times[0]
        }
        self.times, self._thumbnails, self.changes = times, thumbnails, changes
        brightest = thumbnails[:, :HEIGHT].max(axis=0)
        rows, columns = _inside(brightest.max(axis=1)), _inside(brightest.max(axis=0))
        self.luma = thumbnails[:, rows, columns]
        chroma = thumbnails[:, HEIGHT:].reshape(len(times), HEIGHT // 2, 2, WIDTH // 2)
        self.chroma = chroma[:, rows.start // 2 : rows.stop // 2, :, columns.start // 2 : columns.stop // 2]
        height, width = self.luma.shape[1:]
        halved = cv2.resize(self.luma.reshape(-1, width), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        self.coarse = halved.reshape(len(times), -1).astype(np.float32)
        self.level = self.coarse.mean(axis=1)
        self.coarse -= self.level[:, None]
        self.contrast = np.sqrt(dot(self.coarse, self.coarse) / self.coarse.shape[1])
        self._period = float(np.median(np.diff(times))) if len(times) > 1 else 1.0
        self._grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)

    def __len__(self) -> int:
        return len(self.times)

    def at(self, time: Array | float) -> Array:
        """The frames on screen at those times."""
        return np.maximum(np.searchsorted(self.times, np.add(time, 1e-3), "right") - 1, 0)

    def frames_in(self, seconds: float) -> int:
        """How many frames usually fill that time; at least one."""
        return int(np.clip(seconds / self._period, 1, 500))

    def change(self, a: int, b: int) -> float:
        return change(self._thumbnails[a], self._thumbnails[b])

    def correlations(self, rows: Array, columns: Array) -> Array:
        """Between two lists of frames, pixel by pixel; 0 for a flat frame."""
        covariance = np.einsum("ik,jk->ij", self.coarse[rows], self.coarse[columns]) / self.coarse.shape[1]
        return covariance / np.outer(self.contrast[rows] + FLAT / 4, self.contrast[columns] + FLAT / 4)

    def mismatch(self, a: int, b: int) -> float:
        """How much of two frames' detail neither motion nor lighting explains.

        Under 0.3 within a shot, and about 0.65 between unrelated pictures.
        """
        key = (self.times[a], self.times[b])
        if key not in self._mismatches:
            own, other = self.detail(a), self.aligned(b, a)
            total = cv2.norm(own, cv2.NORM_L1) + cv2.norm(other, cv2.NORM_L1) + _GRAIN * own.size
            self._mismatches[key] = max(cv2.norm(own, other, cv2.NORM_L1) / total, self.plain_change(a, b))
        return self._mismatches[key]

    @cached_property
    def roughness(self) -> Array:
        """The energy of the differences between each frame's neighbouring pixels."""
        width = self.luma.shape[2] // 2
        across, down = (self.coarse[:, lag:] - self.coarse[:, :-lag] for lag in (1, width))
        return dot(across, across) + dot(down, down) + 1

    def detail(self, frame: int) -> Array:
        return _high_pass(self._stretched(frame))

    def aligned(self, frame: int, onto: int) -> Array:
        """The frame's detail, moved by optical flow to where it lies in the other."""
        moving = self._stretched(frame)
        flow = self._flow.calc(self._stretched(onto), moving, None)
        return _high_pass(
            cv2.remap(moving, self._grid + flow, np.empty(0), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        )

    def slid(self, frame: int, onto: int) -> Array:
        """The frame's detail, moved as a whole: this follows a long pan, even onto a double exposure."""
        detail = self.detail(frame)
        (x, y), _ = cv2.phaseCorrelate(detail.copy(), self.detail(onto))
        return cv2.warpAffine(detail, np.array([[1, 0, x], [0, 1, y]]), detail.shape[::-1])

    def tone_change(self, a: int, b: int) -> float:
        """How far the two frames' histograms lie apart, against their contrast. Motion hardly changes it."""
        luma = np.abs(
            np.sort(self.coarse[a]) - np.sort(self.coarse[b]) + self.level[a] - self.level[b]
        ).mean()
        colours = np.sort(self.chroma[[a, b]].swapaxes(1, 2).reshape(2, 2, -1), kind="stable")
        chroma = cv2.norm(colours[0], colours[1], cv2.NORM_L1) / colours[0].size
        return float((luma + 4 * chroma) / (self.contrast[a] + self.contrast[b] + 4))

    def colour_change(self, a: int, b: int) -> float:
        """How far the mean U and the mean V move, added up."""
        u, v = (cv2.mean(self.chroma[a, :, k])[0] - cv2.mean(self.chroma[b, :, k])[0] for k in (0, 1))
        return abs(u) + abs(v)

    def plain_change(self, a: int, b: int) -> float:
        """Cards and slides can differ in nothing but their background."""
        change = self.colour_change(a, b) / 2
        if max(self.contrast[a], self.contrast[b]) < 2 * FLAT:
            change = max(2 * change, abs(float(self.level[a] - self.level[b])))
        return min(max(2 * change / _PLAIN_CHANGE - 1, 0), 1)

    def _stretched(self, frame: int) -> Array:
        gain = _CONTRAST / (float(self.contrast[frame]) + FLAT)
        return cv2.addWeighted(
            self.luma[frame], gain, self.luma[frame], 0, 128 - gain * float(self.level[frame])
        )

    @cached_property
    def _flow(self) -> Any:
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        flow.setFinestScale(0)
        flow.setPatchStride(6)
        return flow


def _inside(brightest: Array) -> slice:
    """Between the black rows (or columns) at both ends, at even positions."""
    lit = brightest > _BLACK
    bar = min(int(lit.argmax()), int(lit[::-1].argmax()))
    bar = min((bar + 2) // 2 * 2 if bar else 0, (len(lit) - _NARROWEST) // 4 * 2)
    return slice(bar, len(lit) - bar)


def _high_pass(luma: Array) -> Array:
    return luma - cv2.boxFilter(luma, cv2.CV_32F, (7, 7))
