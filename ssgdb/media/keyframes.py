"""A shot in the making: its running mean frame, and the few frames that may become its keyframes."""

import math
import os
from dataclasses import dataclass, field
from typing import IO

import av
import cv2
import numpy as np

from ssgdb.api import Array, Picture, Span
from ssgdb.media.bars import Box
from ssgdb.media.render import Renderer, Size
from ssgdb.media.stills import Still, fitted
from ssgdb.media.thumbnails import SHAPE, Sampler

EVERY = 5.0
"""Seconds between the further keyframes of a long shot."""
_LARGEST_HELD = 1024 * 576  # pixels; a larger frame is shrunk at once, a smaller only if it is chosen
_MIDDLES = 16


@dataclass(frozen=True, slots=True)
class Keyframe:
    """Its JPEG lies in a temporary file, and can be read until the `decode` block ends."""

    time: float
    content: Box
    blank: bool
    size: Size
    _spool: IO[bytes] = field(repr=False, compare=False)
    _place: tuple[int, int] = field(repr=False, compare=False)

    def jpeg(self) -> bytes:
        offset, length = self._place
        return os.pread(self._spool.fileno(), length, offset)


@dataclass(frozen=True, slots=True)
class DecodedShot:
    """`middle` is a position in `keyframes`. `mean_frame` is 9 x 12 RGB, flattened, from 0 to 255."""

    span: Span
    keyframes: list[Keyframe]
    middle: int
    mean_frame: Array


def spooled(spool: IO[bytes], time: float, still: Still) -> Keyframe:
    place = (spool.tell(), spool.write(still.jpeg))
    spool.flush()
    return Keyframe(time, still.content, still.blank, fitted(*still.source_size), spool, place)


def mean_frame(mean: Picture, keyframes: list[Keyframe]) -> Array:
    """An upright mean picture at 12 x 9, without the bars that most of the shot's keyframes have."""
    shown = [keyframe for keyframe in keyframes if not keyframe.blank] or keyframes
    boxes = sorted((np.divide(k.content, k.size * 2) for k in shown), key=lambda box: box[2] * box[3])
    x, y, width, height = boxes[(len(boxes) - 1) // 2] * np.tile(mean.shape[1::-1], 2)
    inside = mean[math.ceil(y) : math.floor(y + height + 1e-6), math.ceil(x) : math.floor(x + width + 1e-6)]
    return cv2.resize(inside.astype(np.float32), (12, 9), interpolation=cv2.INTER_AREA).ravel().clip(0, 255)


@dataclass(frozen=True)
class Darkroom:
    """What turns one video's frames into keyframes."""

    renderer: Renderer
    sampler: Sampler
    spool: IO[bytes]


class Candidate:
    """A frame kept in case it is chosen. Only then is it paid for, and its memory freed."""

    def __init__(self, darkroom: Darkroom, time: float, frame: av.VideoFrame, size: Size) -> None:
        if frame.width * frame.height > _LARGEST_HELD:
            frame = darkroom.renderer.scaled(frame, fitted(*size))
        self.time = time
        self._darkroom, self._size = darkroom, size
        self._held: av.VideoFrame | Keyframe = frame

    def develop(self) -> Keyframe:
        if not isinstance(self._held, Keyframe):
            still = self._darkroom.renderer.still(self._held, self._size)
            self._held = spooled(self._darkroom.spool, self.time, still)
        return self._held


class OpenShot:
    """Takes thumbnails and candidates in order of time, and holds a bounded number of frames."""

    def __init__(self, darkroom: Darkroom, start: float) -> None:
        self.start = start
        self._darkroom = darkroom
        self._sum = np.zeros(SHAPE, np.int64)
        self._count = 0
        self._clear = False
        self._regular: list[Candidate] = []  # the first, then one for each EVERY seconds
        self._middles: list[Candidate] = []  # spread over the second half so far; the last is the latest

    def __bool__(self) -> bool:
        return bool(self._regular)

    def add(self, thumbnails: Array) -> None:
        self._sum += thumbnails.sum(axis=0, dtype=np.uint32)
        self._count += len(thumbnails)

    def offer(self, candidate: Candidate, clear: bool = True) -> None:
        """A frame that is blank or in a transition is used only if the shot has no `clear` one."""
        regular, middles = self._regular, self._middles
        if clear < self._clear:
            return
        if clear > self._clear:
            self._clear = True
            del regular[:], middles[:]
        if not regular or _slot(candidate, regular[0]) > _slot(regular[-1], regular[0]):
            regular.append(candidate)
            if len(regular) > 4:
                regular[-5].develop()
        middles.append(candidate)
        while len(middles) > 1 and middles[1].time <= (self.start + candidate.time) / 2:
            del middles[0]
        if len(middles) > _MIDDLES:
            del middles[min(range(1, _MIDDLES), key=lambda i: middles[i + 1].time - middles[i - 1].time)]

    def close(self, span: Span) -> DecodedShot:
        first, last, centre = self._regular[0], self._middles[-1], (span.start + span.end) / 2
        middle = min(self._middles + self._regular, key=lambda candidate: abs(candidate.time - centre))
        further = (c for c in self._regular if min(abs(c.time - middle.time), last.time - c.time) > EVERY / 2)
        chosen = sorted({first, middle, last, *further}, key=lambda candidate: candidate.time)
        keyframes = [candidate.develop() for candidate in chosen]
        mean = self._darkroom.sampler.picture((self._sum / self._count).astype(np.float32))
        upright = self._darkroom.renderer.upright(mean)
        return DecodedShot(span, keyframes, chosen.index(middle), mean_frame(upright, keyframes))


def _slot(candidate: Candidate, first: Candidate) -> int:
    return int((candidate.time - first.time) / EVERY + 1e-6)
