"""Three short cartoons with subtitles, which share some objects and some footage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import cv2

from ssgdb.api import Picture
from ssgdb.media import cartoons
from ssgdb.media.cartoons import city, country_road, garden, mountains, night, sea, sunset

DEMO_QUERY = "a red car"
_FPS = 15
_SECONDS = 3
_DISSOLVE = 0.6


@dataclass(frozen=True)
class _Shot:
    scene: cartoons.Scene
    words: str = ""
    dissolves_in: bool = False


# Some shots of the car and the boat go unmentioned, so that only pictures or graphs can find them.
_CLIPS = {
    "road_trip": [
        _Shot(country_road, "We left early in the red car."),
        _Shot(mountains, "Snow still lay on the mountains."),
        _Shot(country_road, "The road went on for hours."),
        _Shot(city, "At last we drove into the city."),
        _Shot(night, "The moon rose over the house.", dissolves_in=True),
    ],
    "sailing": [
        _Shot(sea, "Our boat set sail across the sea."),
        _Shot(garden, "We waved to the house with the flowers."),
        _Shot(sea, "The wind held all afternoon."),
        _Shot(sunset, "The boat came home at sunset."),
        _Shot(night, "That night the moon was full."),
    ],
    "holiday_album": [
        _Shot(garden, "Summer began among the flowers."),
        _Shot(city, "We took the red car to town."),
        _Shot(sea),
        _Shot(country_road),
        _Shot(sunset, "One more sunset over the sea.", dissolves_in=True),
        _Shot(mountains, "Next year, the mountains again."),
    ],
}


def write_demo(folder: Path) -> list[Path]:
    """Write the clips, the same bytes each time, with an .srt file beside each; return the clips."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.mp4" for name in _CLIPS]
    for path, shots in zip(paths, _CLIPS.values(), strict=True):
        _write_video(path, shots)
        cues = [
            f"{number + 1}\n00:00:{number * _SECONDS:02},400 --> 00:00:{(number + 1) * _SECONDS - 1:02},600\n"
            f"{shot.words}\n"
            for number, shot in enumerate(shots)
            if shot.words
        ]
        path.with_suffix(".srt").write_text("\n".join(cues), "utf-8")
    return paths


def _write_video(path: Path, shots: Sequence[_Shot]) -> None:
    with av.open(f"file:{path}", "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", _FPS, {"preset": "superfast", "crf": "20"})
        stream.width, stream.height, stream.codec_context.thread_count = cartoons.WIDTH, cartoons.HEIGHT, 1
        for picture in _pictures(shots):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())


def _pictures(shots: Sequence[_Shot]) -> Iterator[Picture]:
    for number, shot in enumerate(shots):
        for frame in range(_SECONDS * _FPS):
            time = frame / _FPS
            picture = shot.scene(time)
            if shot.dissolves_in and time < _DISSOLVE:
                share, before = time / _DISSOLVE, shots[number - 1].scene(_SECONDS + time)
                cv2.addWeighted(picture, share, before, 1 - share, 0, picture)
            yield picture
