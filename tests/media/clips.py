"""Tiny generated videos. A scene is a number: equal numbers look alike, different ones do not."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

SIZE = (160, 96)


@cache
def _backdrop(seed, size):
    """Coloured blotches and shapes, with a margin to drift across."""
    random = np.random.default_rng(seed)
    width, height = size[0] * 5 // 4, size[1] * 5 // 4
    blotches = random.uniform(50, 205, 3) + random.normal(0, 45, (4, 6, 3))
    canvas = (
        cv2.resize(blotches, (width, height), interpolation=cv2.INTER_CUBIC).clip(30, 235).astype(np.uint8)
    )
    for shape in range(14):
        x, y, reach = (random.uniform((0, 0, height / 20), (width, height, height / 6))).astype(int).tolist()
        colour = random.integers(30, 236, 3).tolist()
        if shape % 2:
            cv2.circle(canvas, (x, y), reach, colour, -1, cv2.LINE_AA)
        else:
            cv2.rectangle(canvas, (x - reach, y - reach // 2), (x + reach, y + reach // 2), colour, -1)
    return canvas


def scene(seed, time=0.0, size=SIZE):
    """The scene's RGB picture, `time` seconds into its slow drift."""
    canvas = _backdrop(seed, size)
    centre = (canvas.shape[1] / 2 + size[0] / 10 * np.sin(time / 4), canvas.shape[0] / 2)
    return cv2.getRectSubPix(canvas, size, centre)


def footage(seed, seconds=1.0, fps=25, size=SIZE):
    return [scene(seed, number / fps, size) for number in range(round(seconds * fps))]


def write_clip(path, scenes, seconds=1.0, *, fps=25, size=SIZE, **options):
    """Hard cuts between the scenes. `seconds` is each one's length, or a list; for `options` see below."""
    lengths = np.broadcast_to(seconds, len(scenes))
    parts = (footage(seed, length, fps, size) for seed, length in zip(scenes, lengths, strict=True))
    return write_frames(path, [frame for part in parts for frame in part], fps=fps, **options)


def write_frames(
    path,
    frames,
    *,
    fps=25,
    times=None,
    start=0.0,
    codec="libx264",
    layout="yuv420p",
    codec_options=None,
    muxer_options=None,
    sound=None,
    sound_start=0.0,
    cues=(),
    prepare=None,
):
    """Write RGB arrays (or PyAV frames), at `times` if given, in the container that the suffix names.

    `start` is added to every time. `sound` is True for a tone, or 16 kHz mono samples. `cues` are
    (start, end, text) for an embedded track. `prepare(container, stream)` may set more before writing.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    frames = [av.VideoFrame.from_ndarray(f, "rgb24") if isinstance(f, np.ndarray) else f for f in frames]
    tick = 1 / Fraction(fps) if times is None and not start else Fraction(1, 1000)
    times = [number / fps for number in range(len(frames))] if times is None else times
    quick = {"preset": "ultrafast", "crf": "20"} if codec == "libx264" else {}
    with av.open(f"file:{path}", "w", options=muxer_options or {}) as container:
        video = container.add_stream(codec, rate=fps, options=quick | (codec_options or {}))
        video.width, video.height, video.pix_fmt = frames[0].width, frames[0].height, layout
        video.codec_context.time_base, video.codec_context.thread_count = tick, 1
        if prepare:
            prepare(container, video)
        audio = None if sound is None else container.add_stream("aac", rate=16000, layout="mono")
        packets = _cue_packets(container, cues, start) if cues else []
        for time, frame in zip(times, frames, strict=True):
            frame = frame.reformat(format=layout, threads=1)
            frame.pts, frame.time_base = round((start + time) / tick), tick
            packets += video.encode(frame)
        packets += video.encode()
        if audio:
            tone = 0.3 * np.sin(np.arange(round((times[-1] + 1 / fps) * 16000)) * 2 * np.pi * 440 / 16000)
            samples = np.asarray(tone if sound is True else sound, np.float32)
            piece = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
            piece.sample_rate, piece.time_base = 16000, Fraction(1, 16000)
            piece.pts = round((start + sound_start) * 16000)
            packets += audio.encode(piece) + audio.encode()
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def _cue_packets(container, cues, start):
    mp4 = container.format.name in ("mp4", "mov")
    stream = container.add_stream("mov_text" if mp4 else "srt")
    stream.time_base = Fraction(1, 1000)
    stream.codec_context.subtitle_header = b"[Script Info]\nScriptType: v4.00+\n"
    stream.metadata["language"] = "eng"
    packets = []
    for begin, end, text in cues:
        data = text.encode()
        packet = av.Packet(len(data).to_bytes(2, "big") + data if mp4 else data)
        packet.stream, packet.time_base = stream, Fraction(1, 1000)
        packet.pts = packet.dts = round((start + begin) * 1000)
        packet.duration = round((end - begin) * 1000)
        packets.append(packet)
    return packets
