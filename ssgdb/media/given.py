"""Keyframes and mean frames for shots whose boundaries are given."""

from collections import deque
from collections.abc import Sequence

import av
import numpy as np

from ssgdb.api import Span
from ssgdb.media.keyframes import EVERY, Candidate, Darkroom, DecodedShot, OpenShot
from ssgdb.media.render import Size
from ssgdb.media.thumbnails import SHAPE

ROUNDING = 0.002
"""Shot lists round their times, so a frame this close before a boundary belongs after it."""
_CLEAR_OF_GRADUAL = 0.5


class GivenShots:
    """Takes each frame with the time for which it is shown."""

    def __init__(self, darkroom: Darkroom, spans: Sequence[Span]) -> None:
        self._darkroom, self._spans = darkroom, spans
        self._next = 0
        self._open: dict[int, tuple[OpenShot, deque[float]]] = {}
        self._shots: dict[int, DecodedShot] = {}
        self._thumbnail = np.empty((1, *SHAPE), np.uint8)

    def add(self, time: float, until: float, frame: av.VideoFrame, size: Size, last: bool) -> None:
        spans = self._spans
        reach = np.inf if last else until - ROUNDING
        while self._next < len(spans) and spans[self._next].start < reach:
            self._open[self._next] = (
                OpenShot(self._darkroom, spans[self._next].start),
                self._wanted(self._next),
            )
            self._next += 1
        if self._open:
            self._darkroom.sampler.sample(frame, self._thumbnail[0])
        candidate = None
        for index, (shot, wanted) in list(self._open.items()):
            span = spans[index]
            ends = span.end - ROUNDING <= until or last
            # A frame that began before the span is the previous shot's, unless the span has no other.
            if time < span.start - ROUNDING and not ends and until < (span.start + span.end) / 2:
                continue
            shot.add(self._thumbnail)
            if wanted and (wanted[0] < reach or ends):
                candidate = candidate or Candidate(self._darkroom, time, frame, size)
                shot.offer(candidate)
                while wanted and wanted[0] < reach:
                    wanted.popleft()
            if ends:
                self._shots[index] = shot.close(span)
                del self._open[index]

    def finish(self) -> list[DecodedShot]:
        return [self._shots[index] for index in range(len(self._spans))]

    def _wanted(self, index: int) -> deque[float]:
        span, following = self._spans[index], self._spans[index + 1 : index + 2]
        margin = min(_CLEAR_OF_GRADUAL, (span.end - span.start) / 4)
        first = span.start + margin * (span.transition == "gradual")
        last = span.end - margin * any(other.transition == "gradual" for other in following)
        # Start a little late, so that each of these falls after its mark whichever frame is first.
        further = np.arange(first + EVERY + 0.1, min(last, first + 10**6), EVERY).tolist()
        return deque(sorted([first, (span.start + span.end) / 2, last - 2 * ROUNDING, *further]))
