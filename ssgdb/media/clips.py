"""Stretches of a video as H.264 and AAC in MP4: clips to keep, and a stream for browsers."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import Colorspace, VideoReformatter

from ssgdb.api import Array, InputError, threads
from ssgdb.media.colour import BT709, is_wide
from ssgdb.media.container import MAX_FRAME_PIXELS
from ssgdb.media.given import ROUNDING
from ssgdb.media.render import Renderer
from ssgdb.media.sound import Soundtrack
from ssgdb.media.source import Source, open_source
from ssgdb.media.stills import LONG_SIDE, fitted

_TICK = Fraction(1, 90_000)
_RATE = 48_000
_STREAM_SIDE = 1280
_SOUND_LAG = 2.0  # seconds of picture to read past the end, for sound that is stored late
_NATIVE = {
    "mp4": ({"h264", "vp9", "av1"}, {"aac", "mp3", "opus", "flac"}),
    "matroska": ({"vp8", "vp9", "av1"}, {"opus", "vorbis"}),
}


def browser_playable(path: Path) -> bool:
    """Whether browsers play the file as it is, with its first frame at their time 0."""
    try:
        with open_source(path) as source:
            frame = source.first_frame()
            pictures, sounds = _NATIVE.get(source.kind, ((), ()))
            return (
                source.video.codec_context.codec.canonical_name in pictures
                and (source.audio is None or source.audio.codec_context.codec.canonical_name in sounds)
                and frame.format.name in ("yuv420p", "yuvj420p")
                and not frame.interlaced_frame
                and len(source.container.streams.video) == 1
                and source.declared_end is not None
                and abs(source.origin) < 0.02
            )
    except InputError:
        return False


def cut_clip(path: Path, start: float, end: float, target: Path) -> None:
    """Write the frames shown from `start` up to `end`, upright and with their sound, as an MP4 file."""
    partial = target.with_name(target.name + ".part")
    try:
        with (
            open_source(path, located=True) as source,
            av.open(f"file:{partial}", "w", "mp4", {"movflags": "faststart"}) as output,
        ):
            for _ in _convert(source, output, start, end, live=False):
                pass
        partial.replace(target)
    except OSError as error:
        raise InputError(f"{target}: {error.strerror}; choose another place for the clip") from None
    finally:
        partial.unlink(missing_ok=True)


def stream_mp4(path: Path, start: float) -> Generator[bytes, None, None]:
    """Fragmented MP4 whose time 0 is `start`. Only as much is converted as is asked for."""
    pipe = _Pipe()
    options = {"movflags": "empty_moov+default_base_moof", "frag_duration": "300000", "flush_packets": "1"}
    with (
        open_source(path, located=True) as source,
        av.open(pipe, "w", "mp4", options) as output,
        closing(_convert(source, output, start, np.inf, live=True)) as steps,
    ):
        for _ in steps:
            yield from pipe.drain()
    yield from pipe.drain()


class _Pipe:
    def __init__(self) -> None:
        self._written: list[bytes] = []

    def write(self, data: bytes) -> None:
        self._written.append(bytes(data))

    def drain(self) -> Iterator[bytes]:
        if self._written:
            data, self._written = b"".join(self._written), []
            yield data


def _convert(
    source: Source, output: OutputContainer, start: float, end: float, live: bool
) -> Generator[None, None, None]:
    """Pauses after each packet."""
    pictures = _Pictures(source, output, start, end, live)
    sounds = _Sounds(source, output, start, end) if source.audio else None
    streams = [source.video, source.audio] if source.audio else [source.video]
    for packet in source.packets(streams, start + ROUNDING):
        if packet.stream is source.video:
            for time, frame in source.frames(packet):
                pictures.add(time, frame)
        elif sounds:
            sounds.add(packet)
        if sounds and pictures.started:
            sounds.write(pictures.reached - _SOUND_LAG)
        if pictures.reached >= end + (_SOUND_LAG if sounds and not sounds.complete else 0):
            break
        yield
    pictures.finish()
    if sounds:
        sounds.write(min(end, pictures.reached))
        output.mux(sounds.stream.encode())


class _Pictures:
    """Each frame is written once the next has come, which says how long it is shown."""

    def __init__(self, source: Source, output: OutputContainer, start: float, end: float, live: bool) -> None:
        self._source, self._output, self._start, self._end, self._live = source, output, start, end, live
        options = (
            {"preset": "ultrafast", "tune": "zerolatency"} if live else {"preset": "veryfast", "bf": "0"}
        )
        rate = Fraction(source.fps).limit_denominator(1001)
        self._stream = output.add_stream("libx264", rate, options | {"crf": "23" if live else "18"})
        self._converter = VideoReformatter()
        self._durations: dict[int | None, int] = {}
        self._last: tuple[float, av.VideoFrame] | None = None
        self.reached = -np.inf
        self.started = False

    def add(self, time: float, frame: av.VideoFrame) -> None:
        if self._last is None:
            self._set_up(frame)
        else:
            self._write(*self._last, until=time)
        self._last, self.reached = (time, frame), time

    def finish(self) -> None:
        if self._last:
            self.reached += self._source.shown_for(self._last[1])
            self._write(*self._last, until=self.reached)
        if not self.started:
            raise InputError(f"{self._source.path}: there is no frame at {self._start:g} s")
        self._mux(None)

    def _set_up(self, frame: av.VideoFrame) -> None:
        self._renderer = Renderer(self._source.video, frame)
        live_side = LONG_SIDE if is_wide(frame) else _STREAM_SIDE  # tone mapping must keep up with playback
        size = fitted(*self._renderer.size(frame), live_side if self._live else MAX_FRAME_PIXELS)
        codec = self._stream.codec_context
        codec.width, codec.height = self._size = (max(2, size[0] // 2 * 2), max(2, size[1] // 2 * 2))
        codec.pix_fmt, codec.time_base, codec.thread_count = "yuv420p", _TICK, threads()
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709

    def _write(self, time: float, frame: av.VideoFrame, until: float) -> None:
        if until <= self._start + ROUNDING or time >= self._end - ROUNDING * self.started:
            return
        frame = self._renderer.scaled(frame, self._size)
        if not self._renderer.shows_as_is(frame):
            frame = av.VideoFrame.from_ndarray(self._renderer.picture(frame), "rgb24")
        frame = self._converter.reformat(
            frame, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range="MPEG", threads=1
        )
        frame.pts, frame.time_base = round((time - self._start) / _TICK) if self.started else 0, _TICK
        frame.pict_type = av.video.frame.PictureType.NONE
        self._durations[frame.pts] = max(1, round((min(until, self._end) - self._start) / _TICK) - frame.pts)
        self.started = True
        self._mux(frame)

    def _mux(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts, 0)
            self._output.mux(packet)


class _Sounds:
    def __init__(self, source: Source, output: OutputContainer, start: float, end: float) -> None:
        self.stream = output.add_stream("aac", _RATE, layout="stereo")
        self._output, self._start, self._end = output, start, end
        self._track = Soundtrack(start + source.origin, _RATE, "stereo")
        self._waiting: list[Array] = []
        self._received = self._written = 0

    @property
    def complete(self) -> bool:
        return self._start + self._received / _RATE >= self._end

    def add(self, packet: av.Packet[av.AudioStream]) -> None:
        for piece in self._track.add(packet):
            if self.complete:
                break
            # Sound that comes after silence was written in its place is too late.
            self._waiting.append(piece[:, max(self._written - self._received, 0) :])
            self._received += piece.shape[1]

    def write(self, at_least: float) -> None:
        """Write what has come, then silence up to that time: a player stalls where one track ends early."""
        for piece in self._waiting:
            self._encode(piece)
        self._waiting = []
        missing = round((min(at_least, self._end) - self._start) * _RATE) - self._written
        for done in range(0, missing, _RATE):
            self._encode(np.zeros((2, min(_RATE, missing - done)), np.float32))

    def _encode(self, piece: Array) -> None:
        room = min(piece.shape[1], (self._end - self._start) * _RATE - self._written)
        if room >= 1:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(piece[:, : int(room)]), "fltp", "stereo")
            frame.sample_rate, frame.time_base, frame.pts = _RATE, Fraction(1, _RATE), self._written
            self._written += frame.samples
            self._output.mux(self.stream.encode(frame))
