"""A query's examples, from files, stored shots or times in a video, in the form that searchers take."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, overload

import numpy as np

from ssgdb import api
from ssgdb.api.errors import UsageError
from ssgdb.api.memory import MemoryShot, video_of
from ssgdb.api.shots import Values
from ssgdb.api.values import Array, Picture
from ssgdb.store import listing, shots
from ssgdb.store.reader import Reader, StoredSource
from ssgdb.store.videos import listed_name

if TYPE_CHECKING:
    from ssgdb.media.stills import Still


@dataclass(frozen=True)
class Example:
    """An `image` (a file or its bytes), a `shot`, or a `time` in a `video`; and perhaps a region of it.

    A shot stands for its middle keyframe, or the one nearest to `time`. `box` is x, y, width and height,
    and `mask` an image that is light on the region; both are in the pixels of the upright image or video.
    """

    image: Path | str | bytes | None = None
    shot: str | None = None
    video: str | None = None
    time: float | None = None
    box: tuple[float, float, float, float] | None = None
    mask: Path | str | bytes | None = None


class _Pictures(Sequence[Picture]):
    """One still as a shot's pictures, decoded when asked for."""

    def __init__(self, still: Still) -> None:
        self._still = still

    def __len__(self) -> int:
        return 1

    @overload
    def __getitem__(self, index: int) -> Picture: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Picture]: ...
    def __getitem__(self, index: int | slice) -> Picture | Sequence[Picture]:
        from ssgdb.media.stills import picture

        return [picture(self._still.jpeg, self._still.content)][index]


def describe(reader: Reader, stills: Sequence[Still]) -> api.Shots:
    """Pictures from outside as one-keyframe shots."""
    return video_of([MemoryShot(_Pictures(still), blank=still.blank) for still in stills], reader.catalog)


class _StoredExample(StoredSource):
    """A stored shot. A feature that its video still lacks is computed from its keyframes."""

    def values(self, name: str) -> Values:
        reader = self.reader
        built = reader.ledger.is_current(reader.step_of(name), int(self.shots.video[0]))
        if built or name not in reader.registry.maker:
            return super().values(name)
        return reader.catalog.extract(reader.registry.maker[name], self.shots)[name]


def stored(reader: Reader, shot: int, time: float | None = None) -> api.Example:
    """A stored shot's middle keyframe, or the one nearest to a time."""
    one = _StoredExample(reader).attach(reader.layout(np.array([shot])))
    times = one.keyframes.time
    keyframe = one.middle[0] if time is None or not len(times) else np.abs(times - time).argmin()
    return api.Example(one, int(keyframe), context=one)


def resolve(reader: Reader, example: Example) -> api.Example:
    if example.time is not None and not math.isfinite(example.time):
        raise UsageError(f"an example's time must be a number of seconds, not {example.time}")
    if example.image is not None:
        from ssgdb.media.stills import read_image

        return _outside(reader, example, read_image(_source(example.image)), None)
    if example.shot is not None:
        with reader.database.read() as connection:
            return _inside(reader, example, int(shots.shot_ids(connection, [example.shot])[0]))
    if example.video is None or example.time is None:
        raise UsageError("an example needs an image, a shot, or a video with a time")
    return _at_time(reader, example, example.video, example.time)


def _source(given: Path | str | bytes) -> Path | bytes:
    return given if isinstance(given, bytes) else Path(given)


def _region(example: Example, still: Still) -> Array | None:
    from ssgdb.media.stills import region

    return region(still, example.box, None if example.mask is None else _source(example.mask))


def _outside(reader: Reader, example: Example, still: Still, context: api.Shots | None) -> api.Example:
    return api.Example(describe(reader, [still]), 0, _region(example, still), context)


def _inside(reader: Reader, example: Example, shot: int) -> api.Example:
    found = stored(reader, shot, example.time)
    if example.box is None and example.mask is None:
        return found
    from ssgdb.media.stills import Still

    with reader.database.read() as connection:
        keyframe = listing.keyframe(connection, shot, found.keyframe)
        (video,) = listing.videos(connection, [reader.ledger.videos[int(found.shots.video[0])].name])
    if keyframe is None or video.width is None or video.height is None:
        raise UsageError(f"{video.name} has no keyframes to draw a region on; ingest its file")
    jpeg, (x, y, width, height), blank = keyframe
    still = Still(jpeg, (x, y, width, height), blank, (video.width, video.height))
    return api.Example(found.shots, found.keyframe, _region(example, still), found.context)


def _at_time(reader: Reader, example: Example, name: str, time: float) -> api.Example:
    """The very frame if the file is there, and otherwise the nearest keyframe."""
    known = {video.name for video in reader.ledger.cut}
    video = reader.ledger.video(listed_name(name, known))
    with reader.database.read() as connection:
        info = next(iter(listing.videos(connection, [video.name])), None)
        if info is None or not 0 <= time <= info.duration:
            raise UsageError(
                f"{video.name} has no frame at {time:g} s; it lasts {info.duration if info else 0:g} s"
            )
        shot = listing.shot_at(connection, video.id, time)
    if info.path is None:
        return _inside(reader, example, shot)
    from ssgdb.media.decode import frame_at

    return _outside(reader, example, frame_at(info.path, time), stored(reader, shot).shots)
