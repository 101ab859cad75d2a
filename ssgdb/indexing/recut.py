"""Giving a video boundaries, for the first time or anew. People's work follows the footage."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np
from sqlalchemy import Connection

from ssgdb.api.catalog import stored_form
from ssgdb.api.errors import InputError
from ssgdb.api.knn import rank_within
from ssgdb.api.steps import KEYFRAMES
from ssgdb.api.values import Array, Edges, Span, ranges
from ssgdb.indexing.collection_steps import replace_graph
from ssgdb.indexing.video_steps import NoFile, require, source_file, store_decoded
from ssgdb.store import edges, features, removal, shots, transcripts, work
from ssgdb.store.database import Changed, persist
from ssgdb.store.ledger import SHOTS, Video, read_ledger
from ssgdb.store.library import Library
from ssgdb.store.reader import Reader, shots_of


def _same(stored: Sequence[Span], given: Sequence[Span], video: Video) -> bool:
    """Equal to the millisecond, which is all that a shot list keeps."""
    return shots.shot_names(video.name, stored) == shots.shot_names(video.name, given) and all(
        abs(a.start - b.start) < 1e-3 and abs(a.end - b.end) < 1e-3
        for a, b in zip(stored, given, strict=True)
    )


def set_shots(library: Library, video: int, spans: Sequence[Span] | None) -> bool:
    """Cut a video at these boundaries, or at detected ones. Whether anything changed.

    A video that has keyframes is decoded again first, so that nothing is lost if that fails.
    """

    def attempt() -> bool:
        reader = Reader.open(library.database, library.registry, [video])
        return video in reader.ledger.videos and _set_shots(reader, reader.ledger.videos[video], spans)

    return persist(attempt)


def _set_shots(reader: Reader, video: Video, spans: Sequence[Span] | None) -> bool:
    with reader.database.read() as connection:
        stored = shots.read_spans(connection, video)
    if spans is not None and _same(stored, spans, video):
        return False
    with ExitStack() as stack:
        decoded = None
        if spans is None or reader.ledger.is_current(KEYFRAMES, video.id):
            from ssgdb.media.decode import decode

            try:
                file = stack.enter_context(source_file(reader, video))
                decoded = stack.enter_context(decode(file.path, spans))
                require(file)
            except NoFile:
                raise InputError(
                    f"{video.name}: cutting it anew needs its file, for the keyframes; ingest that first"
                ) from None
            spans = [shot.span for shot in decoded.shots] if spans is None else spans
            if _same(stored, spans, video):
                return False
        first_shot = shots.reserve_ids(reader.database, len(spans))
        with reader.database.write(structure=True) as connection:
            now = Reader(
                reader.database, reader.registry, read_ledger(connection, None if stored else [video.id])
            )
            if any(
                now.ledger.serial(step, video.id) != reader.ledger.serial(step, video.id)
                for step in (SHOTS, KEYFRAMES)
            ):
                raise Changed
            heritage = _Heritage(connection, now, video, stored, spans) if stored else None
            removal.clear_shots(connection, now.ledger, video)
            video = shots.write_shots(connection, video, first_shot, spans)
            work.record(connection, SHOTS, [video.id])
            transcripts.align(connection, video)
            if decoded:
                store_decoded(connection, now.ledger, video, decoded)
                work.record(connection, KEYFRAMES, [video.id])
            if heritage:
                heritage.bequeath(connection, video)
    return True


def _best_overlap(these: Sequence[Span], those: Sequence[Span]) -> tuple[Array, Array]:
    """For each of these spans, which of those overlaps it most or else lies nearest, and the overlap."""
    start, end = np.array([(span.start, span.end) for span in those]).T
    best = []
    for span in these:
        near = slice(max(np.searchsorted(end, span.start) - 1, 0), np.searchsorted(start, span.end) + 1)
        overlap = np.minimum(end[near], span.end) - np.maximum(start[near], span.start)
        best.append((near.start + overlap.argmax(), overlap.max()))
    position, overlap = np.array(best).T
    return position.astype(np.int64), overlap


class _Heritage:
    """What people made or imported for a video's old shots.

    An old shot's heirs are the new shot that it overlaps most, and the new shots that overlap it most.
    """

    def __init__(
        self, connection: Connection, reader: Reader, video: Video, old: Sequence[Span], new: Sequence[Span]
    ) -> None:
        self._reader, self._old = reader, video
        self._parent, overlap = _best_overlap(new, old)
        pairs = {*enumerate(_best_overlap(old, new)[0].tolist())}
        pairs |= {(int(self._parent[heir]), int(heir)) for heir in np.flatnonzero(overlap > 0)}
        self._from, self._to = np.array(sorted(pairs)).T
        self._rows = removal.take_rows(connection, video)
        ledger, layout = reader.ledger, reader.shots(video.shots)
        self._graphs = {
            name: edges.read(connection, graph, shots_of(ledger.cut))
            for name, graph in ledger.graphs.items()
            if graph.builder is None and ledger.is_current(graph.step, video.id)
        }
        self._features = {
            name: features.read(connection, ledger.features[name], feature, layout)
            for name, feature in reader.catalog.imported.items()
            if ledger.is_current(ledger.features[name].step, video.id)
        }

    def bequeath(self, connection: Connection, video: Video) -> None:
        ledger = read_ledger(connection)
        old_ids, new_ids = self._from + self._old.first_shot, self._to + video.first_shot
        heirs: dict[int, list[int]] = {}
        for old, new in zip(old_ids.tolist(), new_ids.tolist(), strict=True):
            heirs.setdefault(old, []).append(new)
        removal.put_rows(connection, self._rows, heirs)
        for name, values in self._features.items():
            rows = [values[parent] for parent in self._parent]
            inherited = stored_form(self._reader.catalog.feature(name), rows, len(rows))  # type: ignore[arg-type]
            features.write(connection, ledger.features[name], video, inherited)
            work.record(connection, ledger.features[name].step, [video.id])
        for name, whole in self._graphs.items():
            graph = ledger.graphs[name]
            covered = [*ledger.having([graph.step]), video]
            replace_graph(connection, ledger, graph, covered, _inherited(whole, old_ids, new_ids))


def _inherited(whole: Edges, old_ids: Array, new_ids: Array) -> Edges:
    """The edges with each old shot replaced by its heirs. Of edges that become twins, the heaviest stays."""
    for _ in ("sources", "destinations"):
        first = np.searchsorted(old_ids, whole.src)
        count = np.searchsorted(old_ids, whole.src, side="right") - first
        moved = whole[np.repeat(np.arange(len(whole)), count)]
        whole = Edges.join([whole[count == 0], Edges(new_ids[ranges(first, count)], moved.dst, moved.weight)])
        whole = Edges(whole.dst, whole.src, whole.weight)
    whole = whole[np.lexsort((-whole.weight, whole.dst, whole.src))]
    return whole[(rank_within(whole.src.astype(np.int64) << 32 | whole.dst) == 0) & (whole.src != whole.dst)]
