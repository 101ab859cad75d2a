"""`Shots`: what a plugin sees of a video, of a collection, or of a query's pictures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from ssgdb.api.errors import PluginError
from ssgdb.api.values import Array, Picture, Ragged, State, Terms, Word

if TYPE_CHECKING:
    from ssgdb.api.steps import Feature

Values = Array | Terms | Ragged
_Kind = TypeVar("_Kind", np.ndarray, Terms, Ragged)


class Source(Protocol):
    """Where the bulky parts of some shots come from: the database, a cache or memory."""

    def feature(self, name: str) -> Feature: ...
    def values(self, name: str) -> Values: ...
    def picture(self, keyframe: int) -> Picture: ...
    def words(self) -> Sequence[Sequence[Word]]: ...
    def state(self, name: str) -> State: ...


@dataclass(frozen=True)
class Keyframes:
    """Keyframes in order of shot and time. `shot` is the position of each one's shot."""

    shot: Array
    time: Array
    blank: Array

    def __len__(self) -> int:
        return len(self.shot)


@dataclass(frozen=True)
class Shots:
    """Shots at positions 0 to n - 1, a video's together and in order of time. Each array has n entries.

    `id` and `video` identify them, and mean nothing else: no result should depend on their values.
    `middle` is the position in `keyframes` of each shot's middle keyframe. A shot is `blank` when none of
    its keyframes shows anything. Features, pictures and words are read when first asked for.
    """

    id: Array
    video: Array
    start: Array
    end: Array
    blank: Array
    middle: Array
    keyframes: Keyframes
    source: Source = field(repr=False)
    _read: dict[str, Values] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.id)

    @cached_property
    def first(self) -> Array:
        """The position of each shot's first keyframe. A very short shot's three keyframes may be one."""
        return np.searchsorted(self.keyframes.shot, np.arange(len(self)))

    @cached_property
    def last(self) -> Array:
        """The position of each shot's last keyframe."""
        return np.searchsorted(self.keyframes.shot, np.arange(len(self)), side="right") - 1

    @cached_property
    def words(self) -> Sequence[Sequence[Word]]:
        """The words spoken in each shot."""
        return self.source.words()

    def picture(self, keyframe: int) -> Picture:
        """The keyframe at that position, with any letterbox bars cut off. Safe to call from threads."""
        return self.source.picture(int(keyframe))

    def feature(self, name: str) -> Feature:
        """A feature's declaration, with its distance."""
        return self.source.feature(name)

    def dense(self, name: str) -> Array:
        """A dense feature as stored: float16, with a row for each shot or for each keyframe."""
        return self._values(name, np.ndarray)

    def vectors(self, name: str) -> Array:
        """A dense feature as float32 with a row for each shot: its own, or its middle keyframe's."""
        rows = self.dense(name)
        return np.asarray(rows[self.middle] if self.feature(name).per == "keyframe" else rows, np.float32)

    def sparse(self, name: str) -> Terms:
        return self._values(name, Terms)

    def blob(self, name: str) -> Ragged:
        return self._values(name, Ragged)

    def state(self, name: str) -> State:
        """What the trainer of that name learned."""
        return self.source.state(name)

    def _values(self, name: str, kind: type[_Kind]) -> _Kind:
        if name not in self._read:
            self._read[name] = self.source.values(name)
        values = self._read[name]
        if not isinstance(values, kind):
            actual = self.feature(name).kind
            raise PluginError(f"feature {name!r} is {actual}; read it with shots.{actual}()")
        return values
