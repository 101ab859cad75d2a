"""A tiny copy of every frame, from which boundaries and mean frames are worked out.

It is sampled straight from the decoder's planes: scaling whole frames would cost as much as decoding them.
"""

import re
from functools import cache
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from ssgdb.api import Array, Picture
from ssgdb.media.colour import settle_matrix, to_rgb

WIDTH, HEIGHT = 64, 36
SHAPE = (HEIGHT * 3 // 2, WIDTH)
"""Rows of luma, then U and V side by side at half the size, in the frame's own range and orientation."""


@cache
def _depth(layout: str) -> int | None:
    """Bits a sample, if the layout is planar YUV."""
    match = re.fullmatch(r"yuv[ja]?4\d\dp(?:(\d+)le)?", layout)
    return int(match[1] or 8) if match else None


class Sampler:
    """Makes one video's thumbnails, and turns them back into pictures with the colours of its `first`."""

    def __init__(self, first: av.VideoFrame) -> None:
        self._scaler, self._converter = VideoReformatter(), VideoReformatter()
        settle_matrix(first)
        first = self._planar(first)[0]
        self._blank = av.VideoFrame(WIDTH, HEIGHT, "yuv444p")
        for tag in ("colorspace", "color_range", "color_trc", "color_primaries"):
            setattr(self._blank, tag, getattr(first, tag))

    def sample(self, frame: av.VideoFrame, out: Array) -> None:
        frame, depth = self._planar(frame)
        step = 2 if frame.interlaced_frame else 1
        y, u, v = (_samples(plane, depth)[::step] for plane in frame.planes[:3])
        fine = cv2.resize(y, (2 * WIDTH, 2 * HEIGHT), interpolation=cv2.INTER_NEAREST)
        target = out if depth == 8 else np.empty(SHAPE, np.uint16)
        cv2.resize(fine, (WIDTH, HEIGHT), target[:HEIGHT], interpolation=cv2.INTER_AREA)
        half = (WIDTH // 2, HEIGHT // 2)
        cv2.resize(u, half, target[HEIGHT:, : half[0]], interpolation=cv2.INTER_NEAREST_EXACT)
        cv2.resize(v, half, target[HEIGHT:, half[0] :], interpolation=cv2.INTER_NEAREST_EXACT)
        if depth > 8:
            cv2.convertScaleAbs(target, out, 0.5 ** (depth - 8))

    def picture(self, thumbnail: Array) -> Picture:
        """RGB, not yet upright."""
        chroma = (cv2.resize(half, (WIDTH, HEIGHT)) for half in np.hsplit(thumbnail[HEIGHT:], 2))
        for plane, values in zip(self._blank.planes, (thumbnail[:HEIGHT], *chroma), strict=True):
            _samples(plane, 8)[:] = np.rint(values)
        return to_rgb(self._blank, self._converter)

    def _planar(self, frame: av.VideoFrame) -> tuple[av.VideoFrame, int]:
        if depth := _depth(frame.format.name):
            return frame, depth
        small = self._scaler.reformat(
            frame,
            2 * WIDTH,
            2 * HEIGHT,
            "yuv420p",
            dst_colorspace=Colorspace.ITU601,
            dst_color_range="MPEG",
            interpolation=Interpolation.AREA,
            threads=1,
        )
        return small, 8


def _samples(plane: Any, depth: int) -> Array:
    dtype, size = (np.uint8, 1) if depth == 8 else (np.uint16, 2)
    return np.ndarray((plane.height, plane.width), dtype, plane, 0, (plane.line_size, size))
