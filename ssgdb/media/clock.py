"""The one clock: seconds from the first frame, whatever the file's time stamps do."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import av

_LONGEST_GAP = 10.0  # in a broadcast stream, a longer jump is a new clock and not a pause


class FrameClock:
    """Gives frames, as they leave the decoder, times that always rise.

    AVI and careless remuxing leave presentation times in decoding order. Once those go backwards more
    often than the decoding times, the latter are used; a raw stream has neither, and is paced by `period`.
    """

    def __init__(self, tick: float, period: float, origin: float | None, by_decoding_time: bool) -> None:
        self.origin = origin
        self.latest: float | None = None
        self._tick, self._period = tick, period
        self._stamps = [-math.inf, -math.inf]
        self._faults = [math.inf if by_decoding_time else -2, 0]  # a stray fault or two is forgiven
        self._delay: int | None = None

    def time(self, frame: av.VideoFrame) -> float:
        pts, dts = frame.pts, frame.dts
        if self._delay is None:
            self._delay = 0 if pts is None or dts is None else dts - pts
        stamps = (pts, None if dts is None else dts - self._delay)
        for kind, stamp in enumerate(stamps):
            if stamp is not None:
                self._faults[kind] += stamp < self._stamps[kind]
                self._stamps[kind] = stamp
        stamp = stamps[pts is None or self._faults[0] > self._faults[1]]
        if self.latest is None:
            first = (stamps[pts is None] or 0) * self._tick
            self.origin = first if self.origin is None else self.origin
            self.latest = first - self.origin
        elif stamp is None:
            self.latest += self._period
        else:
            self.latest = max(stamp * self._tick - (self.origin or 0), self.latest + 1e-4)
        return self.latest


def joined(packets: Iterator[av.Packet[Any]]) -> Iterator[av.Packet[Any]]:
    """Carry the clock on across the places where recordings were joined end to end."""
    streams: dict[int, tuple[float, float, float]] = {}  # shift, last time and last step
    newest = 0.0
    for packet in packets:
        tick, shift = float(packet.time_base), newest
        if packet.stream.type != "subtitle" and packet.dts is not None:
            stamp = packet.dts * tick
            if packet.pts is not None and abs(packet.pts * tick - stamp) > _LONGEST_GAP:
                packet.pts = None
            shift, last, step = streams.get(packet.stream_index, (newest, stamp + newest, 0.0))
            if -0.2 < stamp + shift - last < _LONGEST_GAP:
                step = stamp + shift - last
            else:  # follow a stream that has already crossed this join, so that the two stay in step
                crossed = newest != shift and abs(stamp + newest - last) < 1
                newest = shift = newest if crossed else last + step - stamp
            streams[packet.stream_index] = (shift, stamp + shift, step)
        if ticks := round(shift / tick):
            packet.pts = None if packet.pts is None else packet.pts + ticks
            packet.dts = None if packet.dts is None else packet.dts + ticks
        yield packet
