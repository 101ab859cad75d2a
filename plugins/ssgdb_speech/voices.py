"""Cutting a sound track of any length into Whisper's 30-second windows, with nothing but voices in them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps

from ssgdb.api import Array

RATE = 16_000
WINDOW = 30 * RATE
_BLOCK = 120 * RATE
_VOICE = VadOptions(min_speech_duration_ms=200, max_speech_duration_s=29, min_silence_duration_ms=1000)


@dataclass(frozen=True)
class Utterance:
    """A stretch of voice, and the number of its first sample in the sound track."""

    start: int
    samples: Array


def _blocks(sound: Iterable[Array]) -> Iterator[tuple[Array, bool]]:
    """The sound in blocks of one length, however it came, each with whether it is the last."""
    held: list[Array] = [np.empty(0, np.float32)]
    length = 0
    for piece in sound:
        held.append(piece)
        length += len(piece)
        while length > _BLOCK:
            joined = np.concatenate(held)
            yield joined[:_BLOCK], False
            held, length = [joined[_BLOCK:]], length - _BLOCK
    yield np.concatenate(held), True


def utterances(sound: Iterable[Array]) -> Iterator[Utterance]:
    start, kept = 0, np.empty(0, np.float32)
    for block, last in _blocks(sound):
        samples = np.concatenate([kept, block])
        spans = get_speech_timestamps(samples, _VOICE) if samples.any() else []
        # A voice in a block's last second may go on in the next, so it is looked at again there.
        done = len(samples) if last else len(samples) - RATE
        if spans and spans[-1]["end"] > done:
            done = spans.pop()["start"]
        yield from (
            Utterance(start + span["start"], samples[span["start"] : span["end"]].copy()) for span in spans
        )
        start, kept = start + done, samples[done:]


def windows(sound: Iterable[Array]) -> Iterator[list[Utterance]]:
    """Utterances in groups that fit one window. The encoder costs the same however little is in it."""
    window: list[Utterance] = []
    for utterance in utterances(sound):
        if window and sum(len(each.samples) for each in [*window, utterance]) > WINDOW:
            yield window
            window = []
        window.append(utterance)
    if window:
        yield window
