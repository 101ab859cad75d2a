"""What a searcher is given, and what a plugin's own command can ask of the collection."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from ssgdb.api.shots import Shots
from ssgdb.api.steps import Cache
from ssgdb.api.values import Array, Picture, Rows, State

T = TypeVar("T")


@dataclass(frozen=True)
class Example:
    """One keyframe of one shot, and perhaps a region of it.

    `shots` holds that shot alone: a stored one with all its keyframes and features, or a picture from
    outside (id -1), whose features are computed when asked for. `mask` is true on the region and has the
    picture's height and width; None means the whole picture. `context` is the stored shot that the
    example was taken from, if any: `shots` itself, or the shot around a time in a video.
    """

    shots: Shots
    keyframe: int = 0
    mask: Array | None = None
    context: Shots | None = None

    @property
    def picture(self) -> Picture:
        return self.shots.picture(self.keyframe)

    def vector(self, feature: str) -> Array:
        """The example's row of a dense feature, as float32."""
        row = self.keyframe if self.shots.feature(feature).per == "keyframe" else 0
        return np.asarray(self.shots.dense(feature)[row], np.float32)


@dataclass(frozen=True)
class Query:
    """A searcher should score at least the `top` best of the shots that the query `allows`.

    `rejected` are shots that the user marked as wrong; a searcher may steer away from them.
    """

    text: str = ""
    examples: Sequence[Example] = ()
    rejected: Sequence[Example] = ()
    top: int = 1000
    videos: Array | None = None

    def allows(self, shots: Shots) -> Array:
        """Which of the shots lie in the videos that the user asked for."""
        return np.ones(len(shots), bool) if self.videos is None else np.isin(shots.video, self.videos)


class Index(Protocol):
    """Read access to the collection at one moment.

    A large collection comes in parts of whole videos, about 16,000 shots each, with features mapped from
    disk. Parts hold only the videos for which everything needed is built, and are never empty.
    """

    def parts(self, *needs: str) -> Sequence[Shots]:
        """The shots that have these features, in order of id."""

    def cached(self, cache: Cache[T]) -> Sequence[tuple[Shots, T]]:
        """Each of `parts(*cache.needs)` with its opened cache."""

    def has(self, feature: str) -> bool:
        """Whether any video has this feature."""

    def features(self) -> Sequence[str]:
        """The names of all features that some video has, imported ones too."""

    def encode_text(self, feature: str, texts: Sequence[str]) -> Rows:
        """The texts as that feature's text encoder sees them."""

    def parameters(self, feature: str) -> dict[str, object]:
        """The parameters of the extractor that made the stored feature."""


class Host(Protocol):
    """The collection, as a plugin's command sees it: `host: Host = context.obj.connect()`."""

    def describe(self, images: Sequence[Path]) -> Shots:
        """Image files as one-keyframe shots, whose features are computed when asked for."""

    def state(self, name: str) -> State:
        """What the trainer of that name learned, or a user saved."""

    def save_state(self, name: str, state: State, note: str) -> None:
        """Keep a state that a user trained. No trainer replaces it; what depends on it goes stale."""

    def train(self, name: str) -> None:
        """Run that trainer on the collection now, replacing any state of its name."""
