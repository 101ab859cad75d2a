"""One decode of a video gives its shots, keyframes, mean frames and embedded subtitles."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO

import av

from ssgdb.api import InputError, Span, threads
from ssgdb.media.container import no_frames
from ssgdb.media.detected import DetectedShots
from ssgdb.media.given import ROUNDING, GivenShots
from ssgdb.media.keyframes import Darkroom, DecodedShot, Keyframe, mean_frame, spooled
from ssgdb.media.kinds import IMAGE_SUFFIXES
from ssgdb.media.prefetch import prefetched
from ssgdb.media.render import Renderer, Size
from ssgdb.media.source import Source, open_source
from ssgdb.media.stills import Still, picture, read_image
from ssgdb.media.subtitles import Subtitles, Track
from ssgdb.media.thumbnails import Sampler

__all__ = ["Decoded", "DecodedShot", "Keyframe", "Probe", "Track", "decode", "frame_at", "probe"]

Progress = Callable[[float | None], None]

_IMAGE_FPS = 25.0
_OVERRUN = 2.0  # seconds by which a shot list may outlast the picture, as the sound often does
_FRAMES_A_REPORT = 64
_PIXELS_AHEAD = 40_000_000


@dataclass(frozen=True)
class Probe:
    """The size is as a player shows it. `fps` is nominal; `duration` is 0 where the header has none."""

    fps: float
    duration: float
    width: int
    height: int
    codec: str
    container: str
    has_sound: bool


@dataclass(frozen=True)
class Decoded(Probe):
    """`duration` is measured. `loss` says what was damaged or missing, if anything."""

    loss: str | None
    subtitles: list[Track]
    shots: list[DecodedShot]


@contextmanager
def decode(
    path: Path, spans: Sequence[Span] | None = None, progress: Progress | None = None
) -> Iterator[Decoded]:
    """Find the video's shots, or take the given `spans`, which are sorted by start.

    Keyframes can be read until the block ends. Raises InputError for a file that is no video.
    """
    with tempfile.TemporaryFile() as spool:
        if _is_image(path):
            yield _decode_image(path, spans, spool)
        else:
            with open_source(path) as source:
                decoded = _decode_video(source, spans, progress or (lambda fraction: None), spool)
            yield decoded


def probe(path: Path) -> Probe:
    """From the header and the first frame alone."""
    if _is_image(path):
        return _image_facts(path, read_image(path))
    with open_source(path) as source:
        frame = source.first_frame()
        return _facts(source, Renderer(source.video, frame).size(frame))


def frame_at(path: Path, time: float) -> Still:
    """The frame on screen at `time`, made as a keyframe is."""
    if _is_image(path):
        return read_image(path)
    with open_source(path, located=True) as source:
        source.hasten()
        shown, end = None, 0.0
        for start, frame in source.all_frames(time + ROUNDING):
            if shown is None:
                renderer = Renderer(source.video, frame)
            elif start > time + ROUNDING:
                end = start
                break
            shown, end = (frame, renderer.size(frame)), start + source.shown_for(frame)
        if shown is None or not 0 <= time <= end + _OVERRUN:
            raise InputError(f"{path}: there is no frame at {time:g} s; give a time within the video")
        return renderer.still(*shown)


def _decode_video(
    source: Source, spans: Sequence[Span] | None, progress: Progress, spool: IO[bytes]
) -> Decoded:
    source.hasten()
    subtitles = Subtitles(source.container)
    frames = _frames(source, subtitles)
    time, frame = next(frames, (0.0, None))
    if frame is None:
        raise no_frames(source.path)
    renderer = Renderer(source.video, frame)
    size = renderer.size(frame)
    facts = _facts(source, size)
    darkroom = Darkroom(renderer, Sampler(frame), spool)
    shots = DetectedShots(darkroom) if spans is None else GivenShots(darkroom, spans)
    rest = ((until, following, renderer.size(following)) for until, following in frames)
    if threads() > 1:  # or the decoder's threads would stand idle whenever this one looks for boundaries
        rest = prefetched(rest, min(_PIXELS_AHEAD // (frame.width * frame.height), 128))
    with closing(rest):
        for count, following in enumerate(rest):
            shots.add(time, following[0], frame, size, last=False)
            time, frame, size = following
            if count % _FRAMES_A_REPORT == 0:
                progress(min(time / facts.duration, 1.0) if facts.duration else None)
    duration = time + source.shown_for(frame)
    _check_spans(source.path, spans, duration)
    shots.add(time, duration, frame, size, last=True)
    progress(1.0)
    return Decoded(
        **asdict(replace(facts, duration=duration)),
        loss=source.loss(duration),
        subtitles=subtitles.tracks(source.origin, duration),
        shots=shots.finish(),
    )


def _frames(source: Source, subtitles: Subtitles) -> Iterator[tuple[float, av.VideoFrame]]:
    for packet in source.packets([source.video, *subtitles.streams]):
        if packet.stream is source.video:
            for time, frame in source.frames(packet):
                subtitles.add_captions(time, frame)
                yield time, frame
        else:
            subtitles.add(packet)


def _facts(source: Source, size: Size) -> Probe:
    codec = source.video.codec_context.codec.canonical_name
    return Probe(source.fps, source.declared_end or 0.0, *size, codec, source.kind, source.audio is not None)


def _check_spans(path: Path, spans: Sequence[Span] | None, duration: float) -> None:
    end = max((span.end for span in spans or ()), default=0.0)
    if end > duration * 1.01 + _OVERRUN:
        raise InputError(
            f"{path}: the given shots run to {end:.1f} s but the video ends at {duration:.1f} s; "
            "is the shot list for another video, or another frame rate?"
        )


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def _image_facts(path: Path, still: Still) -> Probe:
    codec = path.suffix[1:].lower().replace("jpg", "jpeg")
    return Probe(_IMAGE_FPS, 1 / _IMAGE_FPS, *still.source_size, codec, "image", False)


def _decode_image(path: Path, spans: Sequence[Span] | None, spool: IO[bytes]) -> Decoded:
    still = read_image(path)
    facts, keyframes = _image_facts(path, still), [spooled(spool, 0.0, still)]
    _check_spans(path, spans, facts.duration)
    mean = mean_frame(picture(still.jpeg, (0, 0, *keyframes[0].size)), keyframes)
    spans = [Span(0.0, facts.duration, "first")] if spans is None else spans
    shots = [DecodedShot(span, keyframes, 0, mean) for span in spans]
    return Decoded(**asdict(facts), loss=None, subtitles=[], shots=shots)
