"""Reading the collection as one ledger describes it, in the form that plugins take."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from ssgdb.api.catalog import Catalog, untrained
from ssgdb.api.distances import DISTANCES
from ssgdb.api.errors import SsgdbError
from ssgdb.api.registry import Registry
from ssgdb.api.runtime import progress
from ssgdb.api.shots import Keyframes, Shots, Source, Values
from ssgdb.api.steps import KEYFRAMES, WORDS, Feature
from ssgdb.api.values import Array, Picture, State, Word, offsets
from ssgdb.store import binary, features, states
from ssgdb.store.database import Changed, Database
from ssgdb.store.ledger import Ledger, Trained, Video, read_ledger

_PICTURES_A_READ = 32


class Reader:
    """Reads are short queries of their own, so a slow plugin holds no transaction open.

    What they return may be newer than the ledger. Serials only ever rise, so whoever keeps a result
    makes sure afterwards that the serials it rests on are unchanged.
    """

    def __init__(self, database: Database, registry: Registry, ledger: Ledger) -> None:
        self.database = database
        self.registry = registry
        self.ledger = ledger
        imported = {
            name: Feature(name, kind=stored.kind, distance=DISTANCES[stored.distance])  # type: ignore[arg-type]
            for name, stored in ledger.features.items()
            if stored.step.startswith("import:")
        }
        settings = {name: step.settings for name, step in ledger.steps.items()}
        self.catalog = Catalog(registry, settings, imported, self._state)

    @classmethod
    def open(cls, database: Database, registry: Registry, videos: Sequence[int] | None = None) -> "Reader":
        with database.read() as connection:
            return cls(database, registry, read_ledger(connection, videos))

    def _state(self, name: str) -> State:
        trained = self.ledger.states.get(name)
        return _load_state(self.database, trained) if trained else untrained(name)

    def step_of(self, need: str) -> str:
        """The step that provides a feature, a state, keyframes or words."""
        if need in (KEYFRAMES, WORDS):
            return need
        if need in self.registry.trainers:
            return f"trainer:{need}"
        if need in self.registry.maker and need not in self.catalog.imported:
            return f"extractor:{self.registry.maker[need].name}"
        return self.ledger.features[need].step if need in self.ledger.features else f"missing:{need}"

    def having(self, needs: Iterable[str]) -> list[Video]:
        """The videos for which all these needs are met, in order of shot id."""
        return self.ledger.having(map(self.step_of, needs))

    def layout(self, ids: Array) -> dict[str, Array]:
        """The arrays that say where some shots and their keyframes lie."""
        with self.database.read() as connection:
            shots = binary.fetch_by_shot(
                connection,
                "SELECT video_id, start_s, end_s, blank, coalesce(middle, 0) FROM ssgdb.shots"
                " WHERE id {shots} ORDER BY id",
                ids,
            )
            frames = binary.fetch_by_shot(
                connection,
                "SELECT shot_id, time_s, blank FROM ssgdb.keyframes"
                " WHERE shot_id {shots} ORDER BY shot_id, number",
                ids,
            )
        if len(shots) != len(ids):
            raise Changed
        video, start, end, blank, middle = np.array(shots, np.float64).reshape(-1, 5).T.copy()
        owner_id, time, frame_blank = np.array(frames, np.float64).reshape(-1, 3).T.copy()
        by_id = np.argsort(ids)
        owner = by_id[np.searchsorted(ids, owner_id, sorter=by_id)]
        return {
            "id": ids.astype(np.int64),
            "video": video.astype(np.int64),
            "start": start,
            "end": end,
            "blank": blank.astype(bool),
            "middle": offsets(np.bincount(owner, minlength=len(ids)))[:-1] + middle.astype(np.int64),
            "keyframe_shot": owner,
            "keyframe_time": time,
            "keyframe_blank": frame_blank.astype(bool),
        }

    def shots(self, ids: Array) -> Shots:
        return StoredSource(self).attach(self.layout(ids))


@lru_cache(maxsize=16)
def _load_state(database: Database, trained: Trained) -> State:
    with database.read() as connection:
        return states.load(connection, trained)


def shots_of(videos: Iterable[Video]) -> Array:
    return np.concatenate([np.empty(0, np.int64), *(video.shots for video in videos)])


class StoredSource(Source):
    """Pictures, words and features from Postgres."""

    shots: Shots

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self._batches: dict[int, dict[int, tuple[bytes, list[int]]]] = {}

    def attach(self, layout: dict[str, Array]) -> Shots:
        """The shots that this source serves."""
        keyframes = Keyframes(*(layout[f"keyframe_{column}"] for column in ("shot", "time", "blank")))
        columns = {name: array for name, array in layout.items() if not name.startswith("keyframe_")}
        self.shots = Shots(**columns, keyframes=keyframes, source=self)
        return self.shots

    def feature(self, name: str) -> Feature:
        return self.reader.catalog.feature(name)

    def state(self, name: str) -> State:
        return self.reader.catalog.state(name)

    def values(self, name: str) -> Values:
        feature, ledger = self.feature(name), self.reader.ledger
        done = ledger.current.get(self.reader.step_of(name), {})
        if name not in ledger.features or not set(np.unique(self.shots.video).tolist()) <= done.keys():
            raise SsgdbError(f"the feature {name} is not built for these shots; is it listed in `needs`?")
        with self.reader.database.read() as connection:
            return features.read(connection, ledger.features[name], feature, self.shots)

    def words(self) -> Sequence[Sequence[Word]]:
        query = "SELECT shot_id, words, starts, ends FROM ssgdb.speech WHERE shot_id {shots}"
        with self.reader.database.read() as connection:
            rows = binary.fetch_by_shot(connection, query, self.shots.id)
        said = {shot: list(map(Word, *columns)) for shot, *columns in rows}
        return [said.get(shot, []) for shot in self.shots.id.tolist()]

    def picture(self, keyframe: int) -> Picture:
        from ssgdb.media.stills import picture

        keyframe = range(len(self.shots.keyframes))[keyframe]
        progress(keyframe / len(self.shots.keyframes))
        number = keyframe // _PICTURES_A_READ
        if (batch := self._batches.get(number)) is None:
            batch = self._read_pictures(number * _PICTURES_A_READ)
            self._batches = dict([*self._batches.items(), (number, batch)][-3:])
        if keyframe not in batch:
            raise Changed
        jpeg, (x, y, width, height) = batch[keyframe]
        return picture(jpeg, (x, y, width, height))

    def _read_pictures(self, first: int) -> dict[int, tuple[bytes, list[int]]]:
        at = np.arange(first, min(first + _PICTURES_A_READ, len(self.shots.keyframes)))
        owner = self.shots.keyframes.shot[at]
        with self.reader.database.read() as connection:
            rows = binary.fetch(
                connection,
                """SELECT at, jpeg, content
                   FROM unnest(%s::int[], %s::int[], %s::int[]) AS u(at, shot_id, number)
                   JOIN ssgdb.keyframes USING (shot_id, number)""",
                *(column.tolist() for column in (at, self.shots.id[owner], at - self.shots.first[owner])),
            )
        return {position: (jpeg, content) for position, jpeg, content in rows}
