"""The steps that run on the whole collection: training, graphs across videos, and refreshing caches."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate

import numpy as np
from sqlalchemy import Connection

from ssgdb.api.catalog import knn_weights
from ssgdb.api.errors import SsgdbError
from ssgdb.api.steps import KnnBuilder
from ssgdb.api.values import Array, Edges
from ssgdb.indexing import nearest
from ssgdb.indexing.nearest import Points
from ssgdb.indexing.video_steps import basis
from ssgdb.store import edges, states, work
from ssgdb.store.database import Changed, raise_revision
from ssgdb.store.ledger import Graph, Ledger, Video, read_ledger
from ssgdb.store.library import Library, View
from ssgdb.store.reader import shots_of
from ssgdb.store.steps import graph_parameters

_SHOTS_A_ROUND = 8192
"""New or repaired shots in one transaction: work is kept as it goes, and a removal never waits long."""


def by_content(videos: Sequence[Video]) -> list[Video]:
    return sorted(videos, key=lambda video: video.content)


def train(library: Library, step: str) -> None:
    reader = library.view().reader
    trainer = reader.registry.trainers[step.partition(":")[2]]
    videos = by_content(reader.having(trainer.needs))
    if not videos:
        raise SsgdbError(f"{trainer.name}: no video has its features yet; run `ssgdb build`")
    ids = shots_of(videos)
    lots = np.concatenate([_lots(video) for video in videos])
    sample = ids[np.sort(np.argsort(lots, kind="stable")[: trainer.sample])]
    state = trainer.train(reader.shots(sample), **reader.catalog.parameters(trainer))
    with reader.database.write(structure=True) as connection:
        now = read_ledger(connection)
        _check_basis(reader.ledger, now, step, videos)
        if now.states.get(trainer.name) != reader.ledger.states.get(trainer.name):
            raise Changed
        states.save(connection, trainer.name, state, trainer.note, now.steps[step].fingerprint, len(ids))


def _lots(video: Video) -> Array:
    """A random number for each shot that depends only on the video's content."""
    return np.frombuffer(hashlib.shake_128(video.content.encode()).digest(8 * video.shot_count), "<u8")


def _check_basis(before: Ledger, now: Ledger, step: str, videos: Sequence[Video]) -> None:
    if any(basis(before, step, video.id) != basis(now, step, video.id) for video in videos):
        raise Changed


def _lock_unchanged(connection: Connection, before: Ledger, step: str, videos: Sequence[Video]) -> None:
    ids = sorted(video.id for video in videos)
    for video in ids:
        work.lock_video(connection, video)
    _check_basis(before, read_ledger(connection, ids), step, videos)


def rebuild(library: Library, step: str) -> None:
    """Run a builder that is not k-NN over all the videos that have its features."""
    reader = library.view().reader
    ledger, graph = reader.ledger, reader.ledger.graph(step.partition(":")[2])
    builder = reader.registry.builders[graph.builder or ""]
    videos = by_content(ledger.having(ledger.steps[step].needs))
    ids = shots_of(videos)
    built = reader.catalog.build(builder, graph_parameters(builder, graph), reader.shots(ids))
    ids_dropped = ledger.written.get(step, {}).keys() - {video.id for video in videos}
    dropped = [ledger.videos[video] for video in ids_dropped]
    with reader.database.write() as connection:
        _lock_unchanged(connection, ledger, step, [*videos, *dropped])
        replace_graph(
            connection, ledger, graph, videos, Edges(ids[built.src], ids[built.dst], built.weight), dropped
        )


def replace_graph(
    connection: Connection,
    ledger: Ledger,
    graph: Graph,
    videos: Sequence[Video],
    whole: Edges,
    dropped: Sequence[Video] = (),
) -> None:
    """Write all of a graph's edges, by shot id, as covering `videos` and no longer `dropped`."""
    whole = edges.heaviest_first(whole)
    across = ledger.position(whole.src) != ledger.position(whole.dst)
    inside = whole[~across]
    for video in (*videos, *dropped):
        own = inside[slice(*np.searchsorted(inside.src, [video.first_shot, video.last_shot + 1]))]
        edges.write_inside(connection, graph, video, edges.by_position(own, video))
    edges.write_across(connection, graph, None, whole[across])
    for step in (graph.step, graph.spread_step):
        work.unrecord(connection, step, [video.id for video in dropped])
    serial = work.record(connection, graph.step, [video.id for video in videos])
    if graph.scope == "collection":
        edges.stamp_across(connection, [graph.id], serial)


def update_across(library: Library, step: str) -> None:
    """Bring a k-NN graph's lists across videos up to date, a round at a time."""
    while True:
        with library.database.write() as connection:
            view = library.view()
            if not _round(connection, view, view.reader.ledger.graph(step.partition(":")[2])):
                return


def _round(connection: Connection, view: View, graph: Graph) -> bool:
    ledger, step = view.reader.ledger, graph.across_step
    covered = ledger.having([step])
    stale = [
        video
        for video in ledger.cut
        if video.id in ledger.written.get(step, ()) and not ledger.is_current(step, video.id)
    ]
    if stale:
        _lock_unchanged(connection, ledger, step, stale)
        _withdraw(connection, graph, stale, everything=not covered)
        return True
    waiting = [
        video for video in ledger.having(ledger.steps[step].needs) if not ledger.is_current(step, video.id)
    ]
    before = accumulate((video.shot_count for video in waiting), initial=0)
    new = [video for video, count in zip(waiting, before, strict=False) if count < _SHOTS_A_ROUND]
    repairs = edges.read_repairs(connection, graph, 4 * _SHOTS_A_ROUND)
    if not new and not len(repairs):
        return False
    sources, lists, weight = _lists(connection, view, graph, covered, new, repairs)
    _lock_unchanged(connection, ledger, step, new)
    edges.write_across(connection, graph, sources, Edges(lists.src, lists.dst, weight), lists.weight)
    edges.clear_repairs(connection, graph, repairs)
    edges.stamp_across(connection, [graph.id], work.record(connection, step, [video.id for video in new]))
    return True


def _withdraw(connection: Connection, graph: Graph, stale: Sequence[Video], *, everything: bool) -> None:
    if everything:
        edges.write_across(connection, graph, None, Edges.join())
        edges.clear_repairs(connection, graph)
    for video in () if everything else stale:
        edges.withdraw(connection, graph, video, repair=True)
    work.unrecord(connection, graph.across_step, [video.id for video in stale])
    edges.stamp_across(connection, [graph.id], raise_revision(connection))


def _lists(
    connection: Connection, view: View, graph: Graph, covered: list[Video], new: list[Video], repairs: Array
) -> tuple[Array, Edges, Array]:
    """The shots whose lists change, those lists, and their weights."""
    reader = view.reader
    builder = reader.registry.builders[graph.builder or ""]
    assert isinstance(builder, KnnBuilder)
    chosen = graph_parameters(builder, graph)
    feature, k, weigh = chosen["feature"], chosen["k"], partial(knn_weights, builder, chosen)
    distance, limit = (
        reader.catalog.feature(feature).distance,
        nearest.farthest_stored(weigh, chosen["floor"]),
    )
    new_ids = shots_of(new)
    reach = np.full(reader.ledger.cut[-1].last_shot + 1, limit, np.float32)
    full, last = edges.read_reach(connection, graph, k)
    reach[full], reach[new_ids], reach[repairs] = last, -1, -1
    ranks = np.argsort(np.argsort([video.content for video in reader.ledger.cut]))

    def precedence(shots: Array) -> Array:
        return ranks[reader.ledger.position(shots)]

    def points(ids: Array) -> Iterator[Points]:
        for part in view.index.parts(feature):
            if (among := np.isin(part.id, ids, kind="table")).any():
                rows, usable = reader.catalog.knn_rows(feature, part)
                if len(keep := np.flatnonzero(among & usable)):
                    yield Points(
                        part.id[keep], part.video[keep], distance.prepare(rows[keep]), reach[part.id[keep]]
                    )

    def queries(ids: Array) -> Points:
        columns = list(zip(*points(ids), strict=True)) or [(ids[:0],)] * 4
        found = Points(*map(np.concatenate, columns))
        return found._replace(reach=np.full(len(found.id), limit, np.float32))

    if not view.index.has(feature):
        raise Changed
    targets = points(shots_of([*covered, *new]))
    whole, offers = nearest.search(queries(new_ids), queries(repairs), targets, distance, k, precedence)
    offered = np.unique(offers.src)
    lists = nearest.top(
        Edges.join([whole, offers, edges.read_nearest(connection, graph, offered)]), k, precedence
    )
    return np.concatenate([repairs, offered]), lists, weigh(lists.weight)


def refresh_caches(library: Library, step: str) -> None:
    """Make the caches that a query would otherwise wait for."""
    view, name = library.view(), step.partition(":")[2]
    if name == "graphs":
        _ = view.graphs.spread
        return
    searcher = view.reader.registry.searchers[name.removeprefix("method ")]
    for cache in searcher.caches:
        view.index.cached(cache)
    for part in view.index.parts(*searcher.needs):
        for feature in view.reader.ledger.features.keys() & set(searcher.needs):
            part.source.values(feature)


BY_KIND = {"trainer": train, "graph": rebuild, "across": update_across, "caches": refresh_caches}
