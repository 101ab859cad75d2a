"""A video file's packets and frames on one clock: seconds from the first frame."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Stream

from ssgdb.api import threads
from ssgdb.media.clock import FrameClock, joined
from ssgdb.media.container import DECODER_OPTIONS, footage, no_frames, open_container, preferred

_FURTHEST = 1e8  # seconds; a seek target must fit in 64 bits


class Source:
    """One pass over a file."""

    def __init__(self, path: Path, container: InputContainer, origin: float | None) -> None:
        self.path, self.container = path, container
        self.video = footage(path, container)
        self.audio = next((s for s in preferred(container.streams.audio) if s.codec_context), None)
        self.kind = "mp4" if "mp4" in container.format.name else container.format.name.split(",")[0]
        self._packets = self._damaged = 0
        self._skipped = 0.0
        self._stopped: str | None = None
        self.fps = _rate(self.video)
        self._tick = float(self.video.time_base or 1)
        self._clock = FrameClock(self._tick, 1 / self.fps, origin, by_decoding_time=self.kind == "avi")
        flags = av.format.Flags(container.format.flags)
        self._spliced = av.format.Flags.ts_discont in flags
        self._indexed = not self._spliced and av.format.Flags.no_timestamps not in flags
        self.video.codec_context.options = dict(DECODER_OPTIONS)
        # With one more than there are cores, none idles while a frame waits for the one it refers to.
        self.video.codec_context.thread_type = "AUTO"
        self.video.codec_context.thread_count = 1 if threads() == 1 else min(threads() + 1, 16)

    @property
    def origin(self) -> float:
        """The first frame's time on the file's own clock, once it has been decoded."""
        return self._clock.origin or 0.0

    @property
    def declared_end(self) -> float | None:
        """Where the header says that the video ends, on our clock."""
        video, container = self.video, self.container
        if length := video.frames if self.kind == "avi" else video.duration:
            return ((video.start_time or 0) + length) * self._tick - self.origin
        if container.duration:  # some formats count it from their clock's zero, and some from the start
            end = container.duration / av.time_base
            return end - self.origin if end > self.origin else end
        return None

    def loss(self, duration: float) -> str | None:
        """What was damaged or missing, after a whole pass that gave `duration` seconds of picture."""
        losses = []
        if self._damaged:
            losses.append(f"{self._damaged} of {self._packets} video packets are damaged")
        if self._skipped:
            losses.append(f"{self._skipped:.1f} s of picture are lost to damage")
        declared = self.declared_end if self._indexed else None  # the others' is a guess
        if declared and declared > max(duration, self._sound_end(duration, declared)) + 1:
            losses.append(
                f"the picture ends at {duration:.1f} s of {declared:.1f} s, so the file may be truncated"
            )
        elif self._stopped:
            losses.append(f"reading stopped at {duration:.1f} s ({self._stopped})")
        return "; ".join(losses) or None

    def _sound_end(self, duration: float, declared: float) -> float:
        """Where the header has only the file's length, that may be the length of a longer track."""
        if self.video.duration or declared <= duration + 1:
            return 0.0
        with open_source(self.path) as again:
            packets = again.packets(list(again.container.streams), duration + self.origin)
            ends = ((p.pts + (p.duration or 0)) * p.time_base for p in packets if p.pts is not None)
            return float(max(ends, default=0)) - self.origin

    def packets(self, streams: Sequence[Stream], start: float = 0) -> Iterator[av.Packet[Any]]:
        """The streams' packets from a keyframe at or before `start`, then an empty one each, to flush."""
        start = min(start, _FURTHEST)
        if not start > 0 or (self._indexed and self._seek(start + self.origin)):
            yield from self._read(streams)
        else:
            yield from self._scan(streams, start + self.origin)
        for stream in streams:
            flush: av.Packet[Any] = av.Packet()
            flush.stream = stream
            yield flush

    def frames(self, packet: av.Packet[Any]) -> list[tuple[float, av.VideoFrame]]:
        """The frames that a video packet releases, with their times, which always rise."""
        self._packets += packet.size > 0
        try:
            frames = self.video.codec_context.decode(packet)
        except av.FFmpegError:
            # A recording that starts between keyframes is not damaged.
            self._damaged += self._clock.latest is not None
            return []
        self._damaged += packet.is_corrupt or any(frame.is_corrupt for frame in frames)
        return [(self._clock.time(frame), frame) for frame in frames]

    def all_frames(self, start: float = 0) -> Iterator[tuple[float, av.VideoFrame]]:
        for packet in self.packets([self.video], start):
            yield from self.frames(packet)

    def hasten(self) -> None:
        """Leave out H.264's deblocking on frames that no other refers to: the change is less than JPEG's."""
        if self.video.codec_context.name == "h264":
            self.video.codec_context.options["skip_loop_filter"] = "noref"

    def first_frame(self) -> av.VideoFrame:
        self.video.codec_context.thread_count = 1
        for _, frame in self.all_frames():
            return frame
        raise no_frames(self.path)

    def shown_for(self, frame: av.VideoFrame) -> float:
        """How long the last frame of a video lasts."""
        stated = (frame.duration or 0) * self._tick
        return stated if stated > 0.002 else 1 / self.fps

    def _read(self, streams: Sequence[Stream]) -> Iterator[av.Packet[Any]]:
        if self.kind == "matroska":
            packets = self._noting_skips(self._demux(list(self.container.streams)))
            return (packet for packet in packets if packet.stream in streams)
        packets = self._demux(streams)
        return joined(packets) if self._spliced else packets

    def _noting_skips(self, packets: Iterator[av.Packet[Any]]) -> Iterator[av.Packet[Any]]:
        """Matroska's reader passes over damage in silence, which leaves a hole in both bytes and time."""
        expected, latest = math.inf, math.inf
        for packet in packets:
            if packet.stream is self.video and packet.pts is not None and packet.pos is not None:
                time = packet.pts * self._tick
                if packet.pos > expected + 256 and time > latest + 2.5 / self.fps:
                    self._skipped += time - latest - 1 / self.fps
                expected, latest = packet.pos, time if latest == math.inf else max(time, latest)
            expected += packet.size + 32  # with its framing
            yield packet

    def _demux(self, streams: Sequence[Stream]) -> Iterator[av.Packet[Any]]:
        for stream in self.container.streams:
            if stream not in streams and self._indexed:
                stream.discard = av.stream.Discard.all
        failures = 0
        while failures < 100:
            try:
                for packet in self.container.demux(list(streams)):
                    if packet.size:
                        failures = 0
                        yield packet
                self._stopped = None
                return
            except av.FFmpegError as error:
                failures += 1
                self._damaged += failures == 1
                self._stopped = error.strerror
            except IndexError:  # PyAV's flush trips over a stream that appeared after the header
                return

    def _seek(self, time: float) -> bool:
        """Go to a keyframe shown at or before `time`. Indexes hold decoding times, so check the landing."""
        for back in (0, 1, 10, time + 10):
            target = max(round((time - back) / self._tick), self.video.start_time or 0)
            try:
                self.container.seek(target, stream=self.video)
                landed = next(self.container.demux(self.video))
                self.container.seek(target, stream=self.video)
            except av.FFmpegError:
                return False
            if landed.size and landed.is_keyframe and (landed.pts or 0) * self._tick <= time:
                break
        return True

    def _scan(self, streams: Sequence[Stream], time: float) -> Iterator[av.Packet[Any]]:
        """Seek by reading, for files with no index or with a clock that may start again."""
        packets = self._read(streams)
        recent: list[av.Packet[Any]] = []
        for packet in packets:
            if packet.stream is self.video:
                if packet.pts is None or packet.pts * self._tick > time:
                    recent.append(packet)
                    break
                if packet.is_keyframe:  # sound is stored up to a second or so ahead of its picture
                    recent = [earlier for earlier in recent if earlier.stream is not self.video][-100:]
            recent.append(packet)
        yield from recent
        yield from packets


@contextmanager
def open_source(path: Path, located: bool = False) -> Iterator[Source]:
    """Raises InputError, with the cause, for a file that holds no video.

    A `located` source knows its origin beforehand, for a pass that will not see the first frame.
    """
    origin = None
    if located:
        with open_source(path) as opening:
            opening.first_frame()
            origin = opening.origin
    with open_container(path) as container:
        yield Source(path, container, origin)


def _rate(video: av.VideoStream) -> float:
    """A nominal frame rate. Some muxers write their clock's rate there."""
    rates = (video.average_rate, video.guessed_rate)
    return float(next((rate for rate in rates if rate and 0 < rate < 1000), Fraction(25)))
