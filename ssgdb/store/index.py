"""The collection in parts of whole videos, with features mapped from disk: what searchers read.

A part is the videos whose first shot falls in one block of ids. A new video therefore changes only the
last part, and a removal only the part that held it.
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from ssgdb.api.runtime import progress
from ssgdb.api.scan import map_arrays, save_arrays
from ssgdb.api.shots import Shots, Values
from ssgdb.api.steps import KEYFRAMES, Cache
from ssgdb.api.values import Array, Ragged, Rows, Terms
from ssgdb.store.caches import Caches
from ssgdb.store.database import Changed
from ssgdb.store.ledger import Ledger, Video, read_ledger
from ssgdb.store.reader import Reader, StoredSource, shots_of
from ssgdb.store.steps import agrees
from ssgdb.store.work import digest

T = TypeVar("T")
PART_IDS = 16_384


class _Part(StoredSource):
    def __init__(self, reader: Reader, caches: Caches, videos: Sequence[Video]) -> None:
        super().__init__(reader)
        self._caches = caches
        self._videos = videos

        def write(folder: Path) -> None:
            save_arrays(folder, reader.layout(shots_of(videos)))

        self.attach(self.open("layout", (KEYFRAMES,), write, map_arrays))

    def open(
        self,
        name: str,
        needs: Sequence[str],
        write: Callable[[Path], None],
        read: Callable[[Path], T],
        version: str = "",
    ) -> T:
        """A cache entry made from this part's `needs`."""
        steps = [self.reader.step_of(need) for need in needs]

        def stamp(ledger: Ledger) -> str:
            serials = [[ledger.serial(step, video.id) for step in steps] for video in self._videos]
            spans = [
                (video.id in ledger.videos and ledger.videos[video.id].first_shot) for video in self._videos
            ]
            return digest(version, spans, serials, [ledger.states.get(need) for need in needs])

        def write_checked(folder: Path) -> None:
            progress()
            write(folder)
            with self.reader.database.read() as connection:
                if stamp(read_ledger(connection, [video.id for video in self._videos])) != wanted:
                    raise Changed

        wanted = stamp(self.reader.ledger)
        slot = f"{name}/{self._videos[0].first_shot // PART_IDS}"
        return self._caches.open(slot, wanted, self.reader.ledger.revision, write_checked, read)

    def values(self, name: str) -> Values:
        stored = super().values
        return self.open(
            f"feature-{self.feature(name).name}",
            (name,),
            lambda folder: save_arrays(folder, _arrays(stored(name))),
            lambda folder: _values(map_arrays(folder)),
        )


def _arrays(values: Values) -> dict[str, Array]:
    if isinstance(values, Terms):
        counts = values.counts
        return {
            "vocabulary": values.vocabulary,
            "data": counts.data,
            "terms": counts.indices,
            "offsets": counts.indptr,
        }
    return (
        {"data": values.data, "offsets": values.offsets} if isinstance(values, Ragged) else {"data": values}
    )


def _values(arrays: dict[str, Array]) -> Values:
    if "vocabulary" in arrays:
        from scipy.sparse import csr_array

        shape = (len(arrays["offsets"]) - 1, len(arrays["vocabulary"]))
        return Terms(
            csr_array((arrays["data"], arrays["terms"], arrays["offsets"]), shape), arrays["vocabulary"]
        )
    return Ragged(**arrays) if "offsets" in arrays else arrays["data"]


class StoredIndex:
    """The `Index` of one revision."""

    def __init__(self, reader: Reader, caches: Caches) -> None:
        self.reader = reader
        self._caches = caches
        self._parts: dict[tuple[str, ...], list[_Part]] = {}
        self._by_videos: dict[tuple[int, ...], _Part] = {}
        self._cached: dict[str, list[tuple[Shots, Any]]] = {}
        self._covered: dict[tuple[str, ...], list[Video]] = {}

    def covered(self, needs: Sequence[str]) -> list[Video]:
        """The videos that have all this, if this installation describes a query in the same way."""
        if (key := tuple(needs)) not in self._covered:
            agreed = all(agrees(self.reader, self.reader.step_of(need)) for need in needs)
            self._covered[key] = self.reader.having(needs) if agreed else []
        return self._covered[key]

    def _parts_with(self, needs: Sequence[str]) -> list[_Part]:
        if (key := tuple(needs)) not in self._parts:
            blocks = groupby(self.covered(needs), lambda video: video.first_shot // PART_IDS)
            self._parts[key] = [self._part(list(block)) for _, block in blocks]
        return self._parts[key]

    def _part(self, videos: list[Video]) -> _Part:
        if (key := tuple(video.id for video in videos)) not in self._by_videos:
            self._by_videos[key] = _Part(self.reader, self._caches, videos)
        return self._by_videos[key]

    def parts(self, *needs: str) -> Sequence[Shots]:
        return [part.shots for part in self._parts_with(needs)]

    def cached(self, cache: Cache[T]) -> Sequence[tuple[Shots, T]]:
        def opened(part: _Part) -> tuple[Shots, T]:
            def write(folder: Path) -> None:
                cache.write(part.shots, folder)

            return part.shots, part.open(f"cache-{cache.name}", cache.needs, write, cache.read, cache.version)

        if cache.name not in self._cached:
            self._cached[cache.name] = [opened(part) for part in self._parts_with(cache.needs)]
        return self._cached[cache.name]

    def has(self, feature: str) -> bool:
        return bool(self.covered([feature]))

    def features(self) -> Sequence[str]:
        return list(filter(self.has, self.reader.ledger.features))

    def encode_text(self, feature: str, texts: Sequence[str]) -> Rows:
        return self.reader.catalog.encode_text(feature, texts)

    def parameters(self, feature: str) -> dict[str, object]:
        return self.reader.catalog.parameters(self.reader.registry.maker[feature])
