"""Shots found by looking: thumbnails pass through a sliding window, in which boundaries are sought."""

import av
import cv2
import numpy as np

from ssgdb.api import Span
from ssgdb.media.keyframes import Candidate, Darkroom, DecodedShot, OpenShot
from ssgdb.media.render import Size
from ssgdb.media.thumbnails import SHAPE


class DetectedShots:
    def __init__(self, darkroom: Darkroom) -> None:
        self._darkroom = darkroom
        self._shots: list[DecodedShot] = []
        self._shot = OpenShot(darkroom, 0.0)
        self._thumbnails = np.zeros((2, *SHAPE), np.uint8)
        self._change = 0.0

    def add(self, time: float, until: float, frame: av.VideoFrame, size: Size, last: bool) -> None:
        self._thumbnails[0] = self._thumbnails[1]
        self._darkroom.sampler.sample(frame, self._thumbnails[1])
        change = cv2.norm(self._thumbnails[0], self._thumbnails[1], cv2.NORM_L1) / self._thumbnails[0].size
        if self._shot and change > 8 + 2.5 * self._change:
            self._close(time)
        self._change = change
        self._shot.add(self._thumbnails[1:])
        self._shot.offer(Candidate(self._darkroom, time, frame, size))
        if last:
            self._close(until)

    def _close(self, time: float) -> None:
        self._shots.append(self._shot.close(Span(self._shot.start, time, "cut" if self._shots else "first")))
        self._shot = OpenShot(self._darkroom, time)

    def finish(self) -> list[DecodedShot]:
        return self._shots
