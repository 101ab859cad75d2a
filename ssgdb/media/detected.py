"""Shots found by looking. Thumbnails pass through a sliding window, so memory does not grow with length."""

from bisect import bisect_left
from itertools import pairwise

import av
import numpy as np

from ssgdb.api import Array, Span
from ssgdb.api.values import Transition
from ssgdb.media.boundaries import CONTEXT, boundaries
from ssgdb.media.keyframes import Candidate, Darkroom, DecodedShot, OpenShot
from ssgdb.media.render import Size
from ssgdb.media.strip import SHORTEST_SHOT, Strip, change
from ssgdb.media.thumbnails import SHAPE

_STRIDE = 16.0  # seconds settled at a time
_MOST_FRAMES = 2048  # in the window; above about 85 a second they, not the seconds, limit it
_MOST_HELD = 160
_CANDIDATES_EVERY = SHORTEST_SHOT - 0.001


class DetectedShots:
    """Takes each frame with the time for which it is shown.

    Boundaries are known only seconds after their frames have gone by, so some frames are held meanwhile:
    a few each second, and those on either side of a jump.
    """

    def __init__(self, darkroom: Darkroom) -> None:
        self._darkroom = darkroom
        self._thumbnails = np.empty((_MOST_FRAMES, *SHAPE), np.uint8)
        self._times: list[float] = []
        self._changes: list[float] = []
        self._held: dict[int, Candidate] = {}
        self._settled = 0  # the window's frames before this one are there as context alone
        self._previous: tuple[float, av.VideoFrame, Size] | None = None
        self._next_candidate = 0.0
        self._end = np.inf
        self._strip: Strip | None = None
        self._shots: list[DecodedShot] = []
        self._shot = OpenShot(darkroom, 0.0)
        self._transition: Transition = "first"

    def add(self, time: float, until: float, frame: av.VideoFrame, size: Size, last: bool) -> None:
        index, changes = len(self._times), self._changes
        self._darkroom.sampler.sample(frame, self._thumbnails[index])
        step = change(self._thumbnails[index - 1], self._thumbnails[index]) if index else 0.0
        jumps = step > 1 + 1.3 * max(changes[-3:], default=0)
        if jumps and self._previous and index - 1 not in self._held:
            self._held[index - 1] = Candidate(self._darkroom, *self._previous)
        if jumps or last or until > self._next_candidate:
            self._held[index] = Candidate(self._darkroom, time, frame, size)
            self._next_candidate = time + (_CANDIDATES_EVERY / 2 if jumps or not index else _CANDIDATES_EVERY)
            self._next_candidate = max(self._next_candidate, until)
        self._previous = (time, frame, size)
        self._times.append(time)
        changes.append(step)
        if last:
            self._end = until
            self._settle(index + 1)
            self._close(until)
        elif (
            time - self._times[self._settled] > _STRIDE + CONTEXT
            or index + 1 == _MOST_FRAMES
            or len(self._held) > _MOST_HELD
        ) and index - self._settled > 8:
            half_way = (self._settled + index) // 2
            self._settle(min(max(bisect_left(self._times, time - CONTEXT), half_way), index - 4))

    def finish(self) -> list[DecodedShot]:
        return self._shots

    def _settle(self, stop: int) -> None:
        """Hand the frames before `stop` over to their shots, and slide the window on."""
        times = self._times
        self._strip = Strip(
            np.array(times), self._thumbnails[: len(times)], np.array(self._changes), self._strip
        )
        found, clear = boundaries(self._strip)
        # The next window may place a gradual boundary a little differently; none must fall between the two.
        for frame, transition in found.items():
            if (
                transition == "gradual"
                and stop <= frame < len(times) - 4
                and times[frame] - times[stop] < 0.5
            ):
                stop = frame + 1
                break
        inside = [frame for frame in found if self._settled <= frame < stop]
        for start, end in pairwise(sorted({self._settled, *inside, stop})):
            if start in found and self._begins_shot(start, found[start], clear[start]):
                self._close(times[start])
                self._transition = found[start]
            self._fill(start, end, clear)
        keep = min(
            max(bisect_left(times, times[stop - 1] - CONTEXT), stop - _MOST_FRAMES // 4), max(stop - 4, 0)
        )
        self._thumbnails[: len(times) - keep] = self._thumbnails[keep : len(times)]
        del times[:keep], self._changes[:keep]
        self._held = {index - keep: candidate for index, candidate in self._held.items()}
        self._settled = stop - keep

    def _begins_shot(self, frame: int, transition: Transition, clear: bool) -> bool:
        twice = transition == self._transition == "gradual"  # one transition, seen from two windows
        before, after = self._times[frame] - self._shot.start, self._end - self._times[frame]
        if after < SHORTEST_SHOT and not clear:  # a closing frame of black
            return False
        return bool(self._shot) and before >= (0.5 if twice else SHORTEST_SHOT)

    def _fill(self, start: int, end: int, clear: Array) -> None:
        self._shot.add(self._thumbnails[start:end])
        for index in sorted(index for index in self._held if start <= index < end):
            self._shot.offer(self._held.pop(index), bool(clear[index]))

    def _close(self, time: float) -> None:
        self._shots.append(self._shot.close(Span(self._shot.start, time, self._transition)))
        self._shot = OpenShot(self._darkroom, time)
