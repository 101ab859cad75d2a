"""Giving a video boundaries, for the first time or anew. People's work follows the footage."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from sqlalchemy import Connection

from ssgdb.api.catalog import stored_form
from ssgdb.api.distances import COSINE
from ssgdb.api.errors import InputError
from ssgdb.api.knn import rank_within
from ssgdb.api.steps import KEYFRAMES
from ssgdb.api.values import Array, Edges, Span, ranges
from ssgdb.indexing.video_steps import NoFile, require, source_file, store_decoded
from ssgdb.store import edges, features, removal, shots, transcripts, work
from ssgdb.store.database import Changed, persist
from ssgdb.store.ledger import SHOTS, Video, read_ledger
from ssgdb.store.library import Library
from ssgdb.store.reader import Reader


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
            now = Reader(reader.database, reader.registry, read_ledger(connection, [video.id]))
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
    """For each of these spans, which of those overlaps it most or else lies nearest; and whether it does."""
    start, end = np.array([(span.start, span.end) for span in those]).T
    best = []
    for span in these:
        near = slice(max(np.searchsorted(end, span.start) - 1, 0), np.searchsorted(start, span.end) + 1)
        overlap = np.minimum(end[near], span.end) - np.maximum(start[near], span.start)
        best.append((near.start + overlap.argmax(), overlap.max()))
    position, overlap = np.array(best).T
    return position.astype(np.int64), overlap > 0


class _Heritage:
    """What people made or imported for a video's old shots.

    An old shot's heirs are the new shot that it overlaps most, and the new shots that overlap it most.
    """

    def __init__(
        self, connection: Connection, reader: Reader, video: Video, old: Sequence[Span], new: Sequence[Span]
    ) -> None:
        self._reader, ledger = reader, reader.ledger
        heir, bequeathed = _best_overlap(old, new)
        self._parent, self._inherits = _best_overlap(new, old)
        pairs = {(at, heir[at]) for at in np.flatnonzero(bequeathed)}
        pairs |= {(self._parent[at], at) for at in np.flatnonzero(self._inherits)}
        parents, self._heirs = np.array(sorted(pairs), np.int64).reshape(-1, 2).T
        self._old_ids = parents + video.first_shot
        self._rows = removal.take_rows(connection, video)
        self._graphs = {
            name: edges.read_touching(connection, graph, video)
            for name, graph in ledger.graphs.items()
            if graph.builder is None and ledger.is_current(graph.step, video.id)
        }
        self._features = {
            name: features.read(connection, ledger.features[name], feature, reader.shots(video.shots))
            for name, feature in reader.catalog.imported.items()
            if ledger.is_current(ledger.features[name].step, video.id)
        }
        held: dict[str, Any] = {what: [row["shot_id"] for row in rows] for what, rows in self._rows.items()}
        held |= {f"edges of the imported graph {name}": [e.src, e.dst] for name, e in self._graphs.items()}
        for what, ids in held.items():
            if len(orphans := np.flatnonzero(np.isin(video.shots, ids) & ~bequeathed)):
                span = old[orphans[0]]
                raise InputError(
                    f"{video.name}: the new shots leave out {span.name} ({span.start:g} to {span.end:g} s),"
                    f" whose {what} would be lost; give shots that cover it"
                )

    def bequeath(self, connection: Connection, video: Video) -> None:
        ledger, new_ids = self._reader.ledger, self._heirs + video.first_shot
        heirs: dict[int, list[int]] = {}
        for old, new in zip(self._old_ids.tolist(), new_ids.tolist(), strict=True):
            heirs.setdefault(old, []).append(new)
        removal.put_rows(connection, self._rows, heirs)
        for name, values in self._features.items():
            feature = self._reader.catalog.feature(name)
            rows: list[Any] = [values[parent] for parent in self._parent]
            if (
                feature.distance is COSINE
            ):  # Other distances have no empty value, and take the nearest shot's.
                for at in np.flatnonzero(~self._inherits):
                    rows[at] = {} if feature.kind == "sparse" else 0 * rows[at]
            features.write(connection, ledger.features[name], video, stored_form(feature, rows, len(rows)))
            work.record(connection, ledger.features[name].step, [video.id])
        for name, touching in self._graphs.items():
            graph, now = (
                ledger.graphs[name],
                edges.heaviest_first(_inherited(touching, self._old_ids, new_ids)),
            )
            inside = np.isin(now.src, video.shots) & np.isin(now.dst, video.shots)
            edges.write_inside(connection, graph, video, edges.by_position(now[inside], video))
            edges.write_across(connection, graph, np.unique(now.src), now[~inside])
            serial = work.record(connection, graph.step, [video.id])
            if graph.scope == "collection":
                edges.stamp_across(connection, [graph.id], serial)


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
