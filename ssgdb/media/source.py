"""A video file opened safely, and its packets and frames on one clock: seconds from the first frame."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from ssgdb.api import InputError, threads

MAX_FRAME_PIXELS = 8192 * 8192

# No playlist, concat list or image sequence is here, so a file's content can't make FFmpeg open another.
# The last few hold only sound, and are let in so that the message can say so.
_DEMUXERS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,rm,dv,wtv,nut,ivf,yuv4mpegpipe,gif,apng,"
    "h264,hevc,vvc,m4v,mpegvideo,obu,mjpeg,jpeg_pipe,png_pipe,mp3,wav,flac,aac"
)
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails
_LONGEST_GAP = 10.0  # in a broadcast stream, a longer jump is a new clock, not a pause


@dataclass
class Damage:
    """Counts of video packets; `stopped` is why reading ended before the file did."""

    packets: int = 0
    damaged: int = 0
    stopped: str | None = None


class Source:
    """One pass over a file. `origin` is the first frame's time on the file's own clock, once known."""

    def __init__(self, path: Path, container: InputContainer, origin: float | None) -> None:
        self.path, self.container, self.origin = path, container, origin
        self.video = _footage(path, container)
        self.audio = next((s for s in _preferred(container.streams.audio) if s.codec_context), None)
        self.kind = "mp4" if "mp4" in container.format.name else container.format.name.split(",")[0]
        self.damage = Damage()
        self.fps = _rate(self.video)
        self._period = 1 / self.fps
        self._tick = float(self.video.time_base or 1)
        self._latest: float | None = None
        self._stamps = [-math.inf, -math.inf]
        self._faults = [0, 0]
        flags = av.format.Flags(container.format.flags)
        self._spliced = av.format.Flags.ts_discont in flags
        self._indexed = not self._spliced and av.format.Flags.no_timestamps not in flags
        self.video.codec_context.options = {"max_pixels": str(2 * MAX_FRAME_PIXELS)}
        # With one more than there are cores, none idles while a frame waits for the one it refers to.
        self.video.codec_context.thread_type = "AUTO"
        self.video.codec_context.thread_count = 1 if threads() == 1 else min(threads() + 1, 16)

    @property
    def declared_end(self) -> float | None:
        """Where the header says that the video ends, on our clock."""
        video, container = self.video, self.container
        if video.duration:
            return ((video.start_time or 0) + video.duration) * self._tick - (self.origin or 0)
        if container.duration:
            return container.duration / av.time_base - (self.origin or 0)
        return None

    def packets(self, streams: Sequence[Stream], start: float = 0) -> Iterator[av.Packet[Any]]:
        """The streams' packets from a keyframe at or before `start`, then an empty one each, to flush."""
        if start <= 0:
            yield from self._read(streams)
        elif self._indexed and self._seek(start + (self.origin or 0)):
            yield from self._read(streams)
        else:
            yield from self._scan(streams, start + (self.origin or 0))
        for stream in streams:
            flush: av.Packet[Any] = av.Packet()
            flush.stream = stream
            yield flush

    def frames(self, packet: av.Packet[Any]) -> list[tuple[float, av.VideoFrame]]:
        """The frames that a video packet releases, with their times, which always rise."""
        self.damage.packets += packet.size > 0
        try:
            frames = self.video.codec_context.decode(packet)
        except av.FFmpegError:
            # A recording that starts between keyframes is not damaged.
            self.damage.damaged += self._latest is not None
            return []
        self.damage.damaged += packet.is_corrupt or any(frame.is_corrupt for frame in frames)
        return [(self._time(frame), frame) for frame in frames]

    def all_frames(self, start: float = 0) -> Iterator[tuple[float, av.VideoFrame]]:
        for packet in self.packets([self.video], start):
            yield from self.frames(packet)

    def first_frame(self) -> av.VideoFrame:
        self.video.codec_context.thread_count = 1
        for _, frame in self.all_frames():
            return frame
        raise no_frames(self.path)

    def shown_for(self, frame: av.VideoFrame) -> float:
        """How long the last frame of a video lasts."""
        stated = (frame.duration or 0) * self._tick
        return stated if stated > 0.002 else self._period

    def _time(self, frame: av.VideoFrame) -> float:
        # AVI and raw streams have no presentation times of their own, so trust whichever stamp keeps rising.
        stamps = (frame.pts, frame.dts)
        for kind, stamp in enumerate(stamps):
            if stamp is not None:
                self._faults[kind] += stamp <= self._stamps[kind]
                self._stamps[kind] = stamp
        stamp = stamps[stamps[0] is None or self._faults[0] > self._faults[1]]
        if self.origin is None:
            self.origin = (stamp or 0) * self._tick
        latest = self._latest
        if stamp is None:
            time = 0.0 if latest is None else latest + self._period
        else:
            time = stamp * self._tick - self.origin
        self._latest = time if latest is None else max(time, latest + 1e-4)
        return self._latest

    def _read(self, streams: Sequence[Stream]) -> Iterator[av.Packet[Any]]:
        packets = self._demux(streams)
        return _joined(packets) if self._spliced else packets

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
                self.damage.stopped = None
                return
            except av.FFmpegError as error:
                failures += 1
                self.damage.damaged += failures == 1
                self.damage.stopped = error.strerror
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
        recent: deque[av.Packet[Any]] = deque()
        for packet in packets:
            if packet.stream is self.video:
                if packet.pts is None or packet.pts * self._tick > time:
                    recent.append(packet)
                    break
                if packet.is_keyframe:  # sound is stored up to a second or so ahead of its picture
                    recent = deque(list(p for p in recent if p.stream is not self.video)[-100:])
            recent.append(packet)
        yield from recent
        yield from packets


def _joined(packets: Iterator[av.Packet[Any]]) -> Iterator[av.Packet[Any]]:
    """Carry the clock on across the places where recordings were joined end to end."""
    shifts: dict[int, float] = {}
    expected: dict[int, float] = {}
    newest = 0.0
    for packet in packets:
        index, tick = packet.stream_index, float(packet.time_base)
        if packet.stream.type == "subtitle":
            shifts[index] = newest
        elif packet.dts is not None:
            stamp = packet.dts * tick
            due = expected.get(index, stamp + shifts.setdefault(index, newest))
            if not -0.2 < stamp + shifts[index] - due < _LONGEST_GAP:
                # Follow a stream that has already crossed this join, so that the two stay in step.
                newest = shifts[index] = newest if abs(stamp + newest - due) < 1 else due - stamp
            expected[index] = stamp + shifts[index] + (packet.duration or 0) * tick
        if shift := round(shifts.get(index, newest) / tick):
            packet.pts = None if packet.pts is None else packet.pts + shift
            packet.dts = None if packet.dts is None else packet.dts + shift
        yield packet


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
    _check_file(path)
    options = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "file"}
    try:
        container = av.open(
            f"file:{path.absolute()}",
            container_options=options,
            options={"max_pixels": str(2 * MAX_FRAME_PIXELS)},
            metadata_errors="replace",
        )
    except av.FFmpegError:
        raise InputError(f"{path}: {_why_unreadable(path)}") from None
    with container:
        yield Source(path, container, origin)


def no_frames(path: Path) -> InputError:
    return InputError(f"{path}: no frame can be decoded; is the file truncated, damaged or copy-protected?")


def _check_file(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file; give a video file")
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path}: the file is empty; copy or download it again")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(512)
    if head[4:8] == b"ftyp" or head.startswith((b"\x1aE\xdf\xa3", b"RIFF")):
        return "the file is truncated or damaged, and its index can't be read; copy or download it again"
    if all(byte >= 32 or byte in b"\t\r\n" for byte in head):
        return "this is text, not a video; if it is a playlist or a link, give the video file itself"
    return "not a video in a known format; convert it to MP4 or Matroska"


def _preferred(streams: Sequence[Any]) -> list[Any]:
    return sorted(streams, key=lambda stream: Disposition.default not in stream.disposition)


def _footage(path: Path, container: InputContainer) -> av.VideoStream:
    """The stream that a player would show."""
    streams = [s for s in _preferred(container.streams.video) if not s.disposition & _NOT_FOOTAGE]
    if not streams:
        held = "audio with cover art" if container.streams.video else "only audio"
        held = held if container.streams.audio else "no picture or sound"
        raise InputError(f"{path}: no video stream; the file holds {held}")
    video: av.VideoStream | None = next((stream for stream in streams if stream.codec_context), None)
    if video is None:
        raise InputError(f"{path}: there is no decoder for its video codec; convert it to H.264")
    if video.width * video.height > MAX_FRAME_PIXELS:
        raise InputError(
            f"{path}: its frames of {video.width}x{video.height} are over the limit of "
            f"{MAX_FRAME_PIXELS // 10**6} million pixels; scale it down"
        )
    return video


def _rate(video: av.VideoStream) -> float:
    """A nominal frame rate. Some muxers write their clock's rate there."""
    rates = (video.average_rate, video.guessed_rate)
    return float(next((rate for rate in rates if rate and 0 < rate < 1000), Fraction(25)))
