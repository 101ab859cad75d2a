"""The ledger: the collection's videos, steps and graphs at one moment, and which work is done."""

import json
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from sqlalchemy import Connection

from ssgdb.api.errors import UsageError
from ssgdb.api.values import Array
from ssgdb.store.binary import fetch

T = TypeVar("T")

SHOTS = "shots"
"""The step that is done once a video has boundaries. `keyframes` and `words` are the core's other two."""


class Video(NamedTuple):
    id: int
    name: str
    digest: str | None
    first_shot: int
    shot_count: int
    has_sound: bool
    has_subtitles: bool

    @property
    def shots(self) -> Array:
        return np.arange(self.first_shot, self.first_shot + self.shot_count)

    @property
    def last_shot(self) -> int:
        return self.first_shot + self.shot_count - 1

    @property
    def content(self) -> str:
        """What videos are sorted by wherever their order could change a result."""
        return self.digest or self.name


class Wanted(NamedTuple):
    name: str
    own: str
    needs: list[str]
    fingerprint: str
    settings: dict[str, Any]


class Graph(NamedTuple):
    name: str
    id: int
    builder: str | None
    scope: str
    parameters: dict[str, Any]
    across_serial: int

    @property
    def step(self) -> str:
        return f"graph:{self.name}"

    @property
    def across_step(self) -> str:
        """The step under which a k-NN graph records the videos that its lists across videos cover."""
        return f"across:{self.name}"

    @property
    def spread_step(self) -> str:
        return f"spread:{self.name}"


class StoredFeature(NamedTuple):
    name: str
    id: int
    step: str
    kind: str
    per: str
    distance: str


class Trained(NamedTuple):
    name: str
    digest: str
    trained_by: str | None
    collection_size: int
    note: str


@dataclass(frozen=True)
class Ledger:
    """`written` and `current` map a step to the serial of each video's output: all of them, or the fresh.

    `definitions` is equal in two ledgers if their steps, graphs, features and states are.
    """

    collection: str
    revision: int
    definitions: str
    videos: Mapping[int, Video]
    steps: Mapping[str, Wanted]
    graphs: Mapping[str, Graph]
    features: Mapping[str, StoredFeature]
    states: Mapping[str, Trained]
    written: Mapping[str, Mapping[int, int]]
    current: Mapping[str, Mapping[int, int]]

    @cached_property
    def cut(self) -> list[Video]:
        """The videos that have shots, in order of shot id."""
        return sorted((v for v in self.videos.values() if v.shot_count), key=lambda video: video.first_shot)

    @cached_property
    def by_name(self) -> list[Video]:
        """The same, in the order in which users see them."""
        return sorted(self.cut, key=lambda video: video.name)

    @cached_property
    def shot_count(self) -> int:
        return sum(video.shot_count for video in self.cut)

    @cached_property
    def _first_shots(self) -> Array:
        return np.array([video.first_shot for video in self.cut], np.int64)

    @cached_property
    def _last_shots(self) -> Array:
        """With one more, lower than any id, for position -1."""
        return np.array([*(video.last_shot for video in self.cut), np.iinfo(np.int64).min])

    def position(self, shots: Array) -> Array:
        """The position in `cut` of each shot's video."""
        return np.searchsorted(self._first_shots, shots, side="right") - 1

    def serial(self, step: str, video: int) -> int | None:
        """Which output of the step a video has, if it is current."""
        return self.current.get(step, {}).get(video)

    def is_current(self, step: str, video: int) -> bool:
        """A trainer's step is current for every video once there is a state."""
        return video in self.current.get(step, ()) or (
            step.startswith("trainer:") and step[8:] in self.states
        )

    def having(self, steps: Iterable[str]) -> list[Video]:
        """The videos for which all these steps are current, in order of shot id."""
        steps = list(steps)
        return [video for video in self.cut if all(self.is_current(step, video.id) for step in steps)]

    def video(self, name: str) -> Video:
        return named("video", name, self._named, "ssgdb videos")

    @cached_property
    def _named(self) -> dict[str, Video]:
        return {video.name: video for video in self.videos.values()}

    def holds(self, shots: Array) -> Array:
        """Which of these ids are of a shot."""
        return shots <= self._last_shots[self.position(shots)]

    def graph(self, name: str) -> Graph:
        return named("graph", name, self.graphs, "ssgdb graph list")


def named(kind: str, name: str, known: Mapping[str, T], listing: str) -> T:
    """The thing of that name, or an error that points to the nearest name and the command that lists all."""
    if (name := unicodedata.normalize("NFC", name)) in known:
        return known[name]
    near = "".join(f"did you mean {match}? " for match in get_close_matches(name, list(known), 1))
    raise UsageError(f"no {kind} is named {name!r}; {near}`{listing}` lists them")


def read_stamp(connection: Connection) -> tuple[str, int]:
    """The collection's id and revision."""
    (stamp,) = fetch(connection, "SELECT id::text, revision FROM ssgdb.collection")
    return stamp


_DEFINED: dict[str, Any] = {"steps": Wanted, "graphs": Graph, "features": StoredFeature, "states": Trained}
_DEFINITIONS = ", ".join(
    f"(SELECT json_agg(json_build_array({', '.join(kind._fields)}) ORDER BY name) FROM ssgdb.{table})"
    for table, kind in _DEFINED.items()
)
# One statement, so that it sees one moment whatever the transaction's isolation. An empty array takes
# 16 bytes at most; asking for the size spares reading the words.
_LEDGER = f"""
    SELECT id::text, revision, json_build_array({_DEFINITIONS})::text,
        (SELECT json_agg(json_build_array(
            v.id, name, digest, coalesce(first_shot, 0), shot_count, has_sound IS TRUE,
            EXISTS (SELECT FROM ssgdb.transcripts t
                    WHERE t.video_id = v.id AND t.origin <> 'recognised' AND pg_column_size(t.words) > 16)
         ) ORDER BY v.id)
         FROM ssgdb.videos v WHERE v.id AMONG),
        (SELECT json_agg(done) FROM (
            SELECT json_build_array(
                w.step, w.fingerprint = s.fingerprint, json_agg(w.video_id), json_agg(w.serial)) AS done
            FROM ssgdb.work w JOIN ssgdb.steps s ON s.name = w.step WHERE w.video_id AMONG
            GROUP BY w.step, w.fingerprint = s.fingerprint) by_step)
    FROM ssgdb.collection
"""


@lru_cache(maxsize=4)
def _defined(definitions: str) -> list[dict[str, Any]]:
    tables = zip(_DEFINED.values(), json.loads(definitions), strict=True)
    return [{row[0]: kind(*row) for row in rows or ()} for kind, rows in tables]


def read_ledger(connection: Connection, videos: Sequence[int] | None = None) -> Ledger:
    """The whole ledger, or just what concerns some videos."""
    among, only = ("IS NOT NULL", []) if videos is None else ("= ANY(%s::int[])", [list(videos)] * 2)
    ((collection, revision, definitions, listed, work),) = fetch(
        connection, _LEDGER.replace("AMONG", among), *only
    )
    written: dict[str, dict[int, int]] = {}
    current: dict[str, dict[int, int]] = {}
    for step, fresh, ids, serials in work or ():
        done = dict(zip(ids, serials, strict=True))
        written.setdefault(step, {}).update(done)
        if fresh:
            current[step] = done
    known = {row[0]: Video(*row) for row in listed or ()}
    steps, graphs, features, states = _defined(definitions)
    return Ledger(collection, revision, definitions, known, steps, graphs, features, states, written, current)
