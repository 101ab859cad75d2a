"""Shots and an index held in memory: for a query's pictures, and for running plugins with no database."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ssgdb.api.catalog import Catalog, stored_form
from ssgdb.api.errors import SsgdbError
from ssgdb.api.shots import Keyframes, Shots, Values
from ssgdb.api.steps import MEAN_FRAME, Cache, Feature
from ssgdb.api.values import Array, Picture, Rows, State, Word, offsets, ranges

T = TypeVar("T")


@dataclass(frozen=True)
class MemoryShot:
    """A shot's keyframes, spread evenly over it, and its words. `pictures` may load each on demand."""

    pictures: Sequence[Picture]
    words: Sequence[Word] = ()
    seconds: float = 2.0
    blank: bool = False


class _Computed:
    """A source that runs a feature's extractor when the feature is first asked for."""

    shots: Shots

    def __init__(self, given: Sequence[MemoryShot], catalog: Catalog) -> None:
        self._given = given
        self._catalog = catalog
        self._made: dict[str, Values] = {}

    def feature(self, name: str) -> Feature:
        return self._catalog.feature(name)

    def state(self, name: str) -> State:
        return self._catalog.state(name)

    def values(self, name: str) -> Values:
        if name == MEAN_FRAME.name:
            return stored_form(MEAN_FRAME, [_mean_frame(shot) for shot in self._given], len(self._given))
        if name not in self._made:
            if (maker := self._catalog.registry.maker.get(self.feature(name).name)) is None:
                raise SsgdbError(f"{name} was imported, so it can't be computed for a picture; give a shot")
            self._made |= self._catalog.extract(maker, self.shots)
        return self._made[name]

    def picture(self, keyframe: int) -> Picture:
        shot = self.shots.keyframes.shot[keyframe]
        return self._given[shot].pictures[keyframe - self.shots.first[shot]]

    def words(self) -> Sequence[Sequence[Word]]:
        return [shot.words for shot in self._given]


def _mean_frame(shot: MemoryShot) -> Array:
    import cv2

    small = [cv2.resize(picture, (12, 9), interpolation=cv2.INTER_AREA) for picture in shot.pictures]
    return np.mean(small, axis=0).ravel()


def video_of(given: Sequence[MemoryShot], catalog: Catalog, first_id: int = -1, video: int = -1) -> Shots:
    """One video's shots, end to end from time 0. With no `first_id` they stand outside any collection."""
    counts = np.array([len(shot.pictures) for shot in given], np.int64)
    seconds = np.array([shot.seconds for shot in given], np.float64)
    blank = np.array([shot.blank for shot in given], bool)
    start, bounds = np.cumsum(seconds) - seconds, offsets(counts)
    owner = np.repeat(np.arange(len(given)), counts)
    along = (np.arange(len(owner)) - bounds[owner] + 0.5) / counts[owner]
    source = _Computed(given, catalog)
    source.shots = Shots(
        id=np.full(len(given), -1) if first_id < 0 else first_id + np.arange(len(given)),
        video=np.full(len(given), video),
        start=start,
        end=start + seconds,
        blank=blank,
        middle=bounds[:-1] + counts // 2,
        keyframes=Keyframes(owner, start[owner] + along * seconds[owner], blank[owner]),
        source=source,
    )
    return source.shots


class _Picked:
    """A source that reads some shots of other `Shots`."""

    def __init__(self, picks: Sequence[tuple[Shots, Array]]) -> None:
        self._picks = [(shots, at, _keyframes_of(shots, at)) for shots, at in picks]
        self._bounds = offsets([len(keyframes) for _, _, keyframes in self._picks])

    def feature(self, name: str) -> Feature:
        return self._picks[0][0].feature(name)

    def state(self, name: str) -> State:
        return self._picks[0][0].state(name)

    def values(self, name: str) -> Values:
        feature = self.feature(name)
        picks = [(shots, at if feature.per == "shot" else frames) for shots, at, frames in self._picks]
        if feature.kind == "dense":
            return np.concatenate(
                [shots.dense(name)[at] for shots, at in [p for p in picks if len(p[1])] or picks]
            )
        rows: Any = [getattr(shots, feature.kind)(name)[row] for shots, rows in picks for row in rows]
        return stored_form(feature, rows, len(rows))

    def picture(self, keyframe: int) -> Picture:
        pick = int(np.searchsorted(self._bounds, keyframe, side="right")) - 1
        shots, _, keyframes = self._picks[pick]
        return shots.picture(keyframes[keyframe - self._bounds[pick]])

    def words(self) -> Sequence[Sequence[Word]]:
        return [shots.words[position] for shots, at, _ in self._picks for position in at]


def _keyframes_of(shots: Shots, at: Array) -> Array:
    return ranges(shots.first[at], shots.last[at] - shots.first[at] + 1)


def pick(*picks: tuple[Shots, Sequence[int] | Array]) -> Shots:
    """The shots at these positions of each `Shots`, one after another."""
    chosen = [(shots, np.asarray(at, np.int64)) for shots, at in picks]

    def gather(column: Any) -> Array:
        return np.concatenate([column(shots)[at] for shots, at in chosen])

    def gather_keyframes(column: Any) -> Array:
        return np.concatenate([column(shots.keyframes)[_keyframes_of(shots, at)] for shots, at in chosen])

    counts = gather(lambda shots: shots.last - shots.first + 1)
    return Shots(
        id=gather(lambda shots: shots.id),
        video=gather(lambda shots: shots.video),
        start=gather(lambda shots: shots.start),
        end=gather(lambda shots: shots.end),
        blank=gather(lambda shots: shots.blank),
        middle=offsets(counts)[:-1] + gather(lambda shots: shots.middle - shots.first),
        keyframes=Keyframes(
            np.repeat(np.arange(len(counts)), counts),
            gather_keyframes(lambda keyframes: keyframes.time),
            gather_keyframes(lambda keyframes: keyframes.blank),
        ),
        source=_Picked(chosen),
    )


def join(parts: Sequence[Shots]) -> Shots:
    """Several videos' shots as one `Shots`."""
    return pick(*((shots, np.arange(len(shots))) for shots in parts))


def videos_of(given: Sequence[Sequence[MemoryShot]], catalog: Catalog, first_id: int = 1) -> list[Shots]:
    """Several videos, with ids counted on from `first_id`."""
    firsts = (first_id + offsets([len(shots) for shots in given])).tolist()
    return [video_of(shots, catalog, *ids) for shots, *ids in zip(given, firsts, count(first_id))]


class MemoryIndex:
    """An `Index` whose parts are the given `Shots`: single videos, or several joined."""

    def __init__(self, parts: Sequence[Shots], catalog: Catalog) -> None:
        self._parts = [part for part in parts if len(part)]
        self._catalog = catalog
        self._folder = tempfile.TemporaryDirectory()
        self._opened: dict[str, list[tuple[Shots, Any]]] = {}

    def parts(self, *needs: str) -> Sequence[Shots]:
        return self._parts

    def cached(self, cache: Cache[T]) -> Sequence[tuple[Shots, T]]:
        if cache.name not in self._opened:
            opened = []
            for part in self._parts:
                folder = Path(tempfile.mkdtemp(dir=self._folder.name))
                cache.write(part, folder)
                opened.append((part, cache.read(folder)))
            self._opened[cache.name] = opened
        return self._opened[cache.name]

    def has(self, feature: str) -> bool:
        return bool(self._parts) and feature in self.features()

    def features(self) -> Sequence[str]:
        return [*self._catalog.registry.features, *self._catalog.imported]

    def encode_text(self, feature: str, texts: Sequence[str]) -> Rows:
        return self._catalog.encode_text(feature, texts)

    def parameters(self, feature: str) -> dict[str, object]:
        return self._catalog.parameters(self._catalog.registry.maker[feature])
