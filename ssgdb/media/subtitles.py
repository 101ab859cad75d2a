"""Subtitles inside a video file, gathered during the decode: text tracks and broadcast captions."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import av
from av.stream import Disposition
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

Cue = tuple[float, float, str]

_ASS_FIELDS = 8  # before the text, in the events that FFmpeg's decoders give
_OPEN_ENDED = 5.0  # seconds for a cue that names no end
_RCWT_HEADER = b"\xcc\xcc\xed\xcc\x00\x50\x00\x01\x00\x00\x00"
_ERASE_SCREEN = b"\xfc\x94\x2c"


@dataclass(frozen=True)
class Track:
    """Cues are start, end and text, with inline markup in ASS form. `language` is as tagged, or empty."""

    language: str
    cues: list[Cue]


class Subtitles:
    """Tracks come in order of preference: the default first, those that only translate signs last."""

    def __init__(self, container: av.container.InputContainer) -> None:
        self.streams: list[SubtitleStream] = sorted(
            (s for s in container.streams.subtitles if s.codec_context and s.codec_context.codec.text_sub),
            key=lambda s: (Disposition.forced in s.disposition, Disposition.default not in s.disposition),
        )
        self._cues: dict[int, list[Cue]] = {stream.index: [] for stream in self.streams}
        self._captions = bytearray()

    def add(self, packet: av.Packet[Any]) -> None:
        self._cues[packet.stream_index] += _cues(packet)

    def add_captions(self, time: float, frame: av.VideoFrame) -> None:
        """American television carries its CEA-608 captions in the frames, two letters in each."""
        if not (self._captions or frame.key_frame):
            return
        if data := frame.side_data.get("A53_CC"):
            triples = re.findall(b"...", bytes(data), re.DOTALL)
            first_field = b"".join(t for t in triples if t[0] & 7 == 4 and t[1:] != b"\x80\x80")
            self._note(time, first_field)

    def tracks(self, origin: float, duration: float) -> list[Track]:
        tracks = [
            Track(
                "" if stream.language in (None, "und") else str(stream.language),
                [
                    (max(a - origin, 0), b - origin, text)
                    for a, b, text in self._cues[stream.index]
                    if b > origin
                ],
            )
            for stream in self.streams
        ]
        if self._captions:
            self._note(duration, _ERASE_SCREEN)  # a caption is given out only when it goes
            with av.open(io.BytesIO(self._captions), "r", "rcwt") as file:
                tracks.append(Track("", [cue for packet in file.demux() for cue in _cues(packet)]))
        return [track for track in tracks if track.cues]

    def _note(self, time: float, triples: bytes) -> None:
        """Add to a file in the RCWT format, from which FFmpeg decodes captions."""
        if not self._captions:
            self._captions += _RCWT_HEADER
        if triples:
            self._captions += struct.pack("<qH", round(time * 1000), len(triples) // 3) + triples


def _cues(packet: av.Packet[Any]) -> Iterator[Cue]:
    if not packet.size or packet.pts is None:
        return
    try:
        events = packet.stream.codec_context.decode2(packet)
    except av.FFmpegError:
        return
    if events is None:
        return
    start, length = events.pts / av.time_base, events.end_display_time / 1000
    for event in events:
        if isinstance(event, AssSubtitle):
            text = event.ass.decode(errors="replace").split(",", _ASS_FIELDS)[-1].strip()
            if text:
                yield start, start + (length if 0 < length < 3600 else _OPEN_ENDED), text
