"""A video's sound, on the picture's clock."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from ssgdb.api import Array
from ssgdb.media.source import open_source

RATE = 16_000
_SLACK = 0.1  # seconds by which time stamps may wander before the sound is moved to follow them
_LONGEST_SILENCE = 6 * 3600  # a stamp further off than this is damage


def sound(path: Path) -> Iterator[Array]:
    """Consecutive pieces of 16 kHz mono float32 from time 0; none if the video has no sound."""
    with open_source(path, located=True) as source:
        if source.audio is None:
            return
        track = Soundtrack(source.origin, RATE, "mono")
        pieces, samples = [], 0
        for packet in source.packets([source.audio]):
            for piece in track.add(packet):
                pieces.append(piece[0])
                samples += piece.shape[1]
                if samples >= RATE:
                    yield np.concatenate(pieces)
                    pieces, samples = [], 0
        if pieces:
            yield np.concatenate(pieces)


class Soundtrack:
    """Turns packets into unbroken samples from `start` on the file's clock: gaps filled, overlaps dropped."""

    def __init__(self, start: float, rate: int, layout: str) -> None:
        self._start, self._rate, self._layout = start, rate, av.AudioLayout(layout)
        self._form: tuple[str, str, int] | None = None
        self._resampler: av.AudioResampler | None = None
        self._position = 0.0  # samples so far, counting those still inside the resampler
        self._surplus = 0

    def add(self, packet: av.Packet[Any]) -> Iterator[Array]:
        """Arrays of channels x samples. An empty packet ends the track."""
        try:
            frames = packet.decode()
        except av.FFmpegError:
            frames = []
        for frame in frames:
            form = (frame.format.name, frame.layout.name, frame.sample_rate)
            late = 0 if frame.time is None else (frame.time - self._start) * self._rate - self._position
            if abs(late) > _LONGEST_SILENCE * self._rate:
                continue
            if self._resampler is None or form != self._form or abs(late) > _SLACK * self._rate:
                yield from self._resampled(None)
                self._form, self._resampler = form, av.AudioResampler("fltp", self._layout, self._rate)
                yield from self._shift(late)
            self._position += frame.samples * self._rate / frame.sample_rate
            frame.pts = None
            yield from self._resampled(frame)
        if not packet.size:
            yield from self._resampled(None)

    def _shift(self, late: float) -> Iterator[Array]:
        self._position += late
        silence = round(late) - self._surplus
        self._surplus = max(-silence, 0)
        for done in range(0, silence, self._rate):
            yield np.zeros((self._layout.nb_channels, min(self._rate, silence - done)), np.float32)

    def _resampled(self, frame: av.AudioFrame | None) -> Iterator[Array]:
        for piece in self._resampler.resample(frame) if self._resampler else ():
            samples = piece.to_ndarray()[:, self._surplus :]
            self._surplus = max(self._surplus - piece.samples, 0)
            if samples.size:
                yield samples.clip(-1, 1)
