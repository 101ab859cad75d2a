"""Text subtitle tracks inside a video file, gathered while its packets go by."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import av
from av.stream import Disposition
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

_ASS_FIELDS = 8  # before the text, in the events that FFmpeg's decoders give
_OPEN_ENDED = 5.0  # seconds for a cue that names no end and has no successor


@dataclass(frozen=True)
class Track:
    """Cues are start, end and text, with inline markup in ASS form. `language` is as tagged, or empty."""

    language: str
    cues: list[tuple[float, float, str]] = field(default_factory=list)


class Subtitles:
    """Tracks come in order of preference: the default first, those that only translate signs last."""

    def __init__(self, container: av.container.InputContainer) -> None:
        self.streams: list[SubtitleStream] = sorted(
            (s for s in container.streams.subtitles if s.codec_context and s.codec_context.codec.text_sub),
            key=lambda s: (Disposition.forced in s.disposition, Disposition.default not in s.disposition),
        )
        self._cues: dict[int, list[tuple[float, float, str]]] = {stream.index: [] for stream in self.streams}

    def add(self, packet: av.Packet[Any]) -> None:
        if not packet.size or packet.pts is None:
            return
        try:
            events = [event.ass for event in packet.decode() if isinstance(event, AssSubtitle)]
        except av.FFmpegError:
            return
        start = float(packet.pts * packet.time_base)
        end = start + (float(packet.duration * packet.time_base) if packet.duration else _OPEN_ENDED)
        for event in events:
            if text := event.decode(errors="replace").split(",", _ASS_FIELDS)[-1].strip():
                self._cues[packet.stream_index].append((start, end, text))

    def tracks(self, origin: float) -> list[Track]:
        return [
            Track(
                "" if stream.language in (None, "und") else str(stream.language),
                [(max(start - origin, 0), end - origin, text) for start, end, text in cues if end > origin],
            )
            for stream in self.streams
            if (cues := self._cues[stream.index])
        ]
