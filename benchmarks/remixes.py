"""Real shots edited together anew, with what makes boundaries hard to find. The truth is known by making."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import cv2
import numpy as np

from ssgdb.api import Array, Span
from ssgdb.media.source import open_source

KINDS = ("dark_action", "flashes", "whip_pans", "tv_overlay", "dissolves", "fades")
_FPS, _WIDTH, _HEIGHT = 25, 256, 144
_FRAMES = 100
_SHOTS_A_FILM = 20
_FLASHES = ([1.0], [1.0, 1.0, 1.0], [0.6, 0.6], [1.0, 0.8, 0.6, 0.4, 0.2])  # share of white in each frame
_LENGTHS = (5, 8, 12, 25, 38, 50)  # frames of a dissolve or a fade: 0.2 to 2 s


def write_all(
    films: Sequence[tuple[Path, Sequence[Span]]], folder: Path
) -> Iterator[tuple[Path, list[Span]]]:
    shots = [shot for film, spans in films for shot in _shots(film, spans)]
    for seed, kind in enumerate(KINDS):
        path, starts = folder / f"{kind}.mp4", [0.0]
        with av.open(str(path), "w") as container:
            stream = container.add_stream("libx264", _FPS, {"preset": "superfast", "threads": "1"})
            stream.width, stream.height = _WIDTH, _HEIGHT
            for picture in _edit(kind, shots, np.random.default_rng(seed), starts):
                frame = av.VideoFrame.from_ndarray(picture.clip(0, 255).astype(np.uint8), "rgb24")
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        gradual = kind in ("dissolves", "fades")
        yield path, [Span(start, start, "gradual" if gradual else "cut") for start in starts]


def _shots(film: Path, spans: Sequence[Span]) -> Iterator[Array]:
    """The openings of shots that begin with a cut and go on for long enough."""
    usable = [span for span in spans if span.transition == "cut" and span.end - span.start > 3]
    for span in usable[:: 1 + len(usable) // _SHOTS_A_FILM]:
        with open_source(film, located=True) as source:
            shot: list[Array] = []
            for time, frame in source.all_frames(span.start + 0.05):
                if time > span.end - 0.1 or len(shot) == _FRAMES:
                    break
                if time > span.start + 0.05:
                    shot.append(frame.to_ndarray(width=_WIDTH, height=_HEIGHT, format="rgb24"))
            yield np.array(shot)


def _edit(kind: str, shots: list[Array], random: np.random.Generator, starts: list[float]) -> Iterator[Array]:
    """Yields the frames, and adds each boundary's time to `starts`."""
    written, tail = 0, None
    for number in random.permutation(len(shots)):
        shot = _treated(kind, shots[number].astype(np.float32), shots[0][0], random)
        if tail is not None:
            joint, shot = _joined(kind, tail, shot)
            starts.append((written + len(joint) / 2) / _FPS)
            written += len(joint)
            yield from joint
        length = min(random.choice(_LENGTHS), max(len(shot) - 15, 5)) if kind in ("dissolves", "fades") else 0
        body, tail = shot[: len(shot) - length], shot[len(shot) - length :]
        written += len(body)
        yield from body


def _joined(kind: str, tail: Array, shot: Array) -> tuple[Array, Array]:
    """The frames of the transition, and what is left of the new shot."""
    share = np.linspace(0, 1, len(tail) + 2, dtype=np.float32)[1:-1, None, None, None]
    head, rest = shot[: len(tail)], shot[len(tail) :]
    if kind == "fades":
        return tail * np.maximum(1 - 2 * share, 0) + head * np.maximum(2 * share - 1, 0), rest
    return tail * (1 - share) + head * share, rest


def _treated(kind: str, shot: Array, graphics: Array, random: np.random.Generator) -> Array:
    at = int(random.integers(15, len(shot) - 30))
    if kind == "dark_action":  # two or three times as fast, dim and grainy
        shot = shot[:: random.integers(2, 4)] * random.uniform(0.1, 0.3)
        return shot + random.normal(0, 1.5, (*shot.shape[:3], 1))
    if kind == "flashes":
        for offset, strength in enumerate(_FLASHES[at % len(_FLASHES)]):
            shot[at + offset] += strength * (255 - shot[at + offset])
    if kind == "whip_pans":  # two picture widths in 0.3 to 0.7 s, across the shot and its mirror image
        speed = np.sin(np.linspace(0, np.pi, random.integers(9, 19))[1:-1])
        speed *= 2 * _WIDTH / speed.sum()
        for frame, (step, shift) in enumerate(zip(speed, speed.cumsum(), strict=True), at):
            wide = np.roll(np.hstack([shot[frame], shot[frame, :, ::-1]]), -round(shift), axis=1)
            shot[frame] = cv2.blur(wide, (1 + int(step / 2), 1))[:, :_WIDTH]
    if kind == "tv_overlay":  # a banner and a side panel that never change, and every frame shown twice
        shot[:, _HEIGHT * 3 // 4 :], shot[:, :, : _WIDTH // 6] = (
            graphics[_HEIGHT * 3 // 4 :],
            graphics[:, : _WIDTH // 6],
        )
        return shot[np.arange(len(shot)) // 2 * 2]
    return shot
