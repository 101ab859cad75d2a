"""Writing synthetic videos into a collection through the store's own writers. It resumes where it stopped."""

import sys
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from benchmarks import synthetic
from ssgdb import Collection, api
from ssgdb.api import Array, Edges, memory
from ssgdb.api.catalog import Catalog, knn_weights, stored_form
from ssgdb.indexing import nearest
from ssgdb.indexing.build import Build
from ssgdb.indexing.pool import Pool
from ssgdb.store import edges, features, shots, transcripts, videos, work
from ssgdb.store.ledger import SHOTS, Graph, Video, read_ledger
from ssgdb.store.reader import Reader, shots_of
from ssgdb.store.steps import declare, graph_parameters
from ssgdb.store.transcripts import Transcript


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def add_videos(
    collection: Collection, numbers: Iterable[int], *, decoded: bool
) -> dict[Video, synthetic.Video]:
    """Shots; and if `decoded`, keyframes and words too."""
    database, ledger = collection.database, declare(collection.database, collection.library.registry).ledger
    known, added = {video.name: video for video in ledger.videos.values()}, {}
    for made in map(synthetic.Video, numbers):
        if made.name not in known:
            first_shot = shots.reserve_ids(database, made.plan.count)
            with database.write() as connection:
                number = videos.add_video(connection, made.name, None)
                video = read_ledger(connection, [number]).videos[number]
                known[made.name] = video = shots.write_shots(connection, video, first_shot, made.spans)
                work.record(connection, SHOTS, [number])
                if decoded:
                    shots.write_decoded(connection, ledger, video, made.decoded())
                    work.record(connection, api.KEYFRAMES, [number])
                    transcripts.save(connection, number, Transcript("imported", made.words()))
                transcripts.align(connection, video)
        added[known[made.name]] = made
    return added


def _picture_readers(catalog: Catalog) -> list[api.Extractor]:
    """The default extractors that need real pictures or what a model saw in them. The others run for real."""
    registry = catalog.registry
    on_request = {
        need for searcher in registry.searchers.values() if searcher.on_request for need in searcher.needs
    }
    return [
        extractor
        for extractor in registry.extractors.values()
        if {api.KEYFRAMES, "siglip"} & set(extractor.needs) and extractor.features[0].name not in on_request
    ]


def add_features(collection: Collection, added: dict[Video, synthetic.Video]) -> None:
    reader = collection.library.view().reader
    picture = np.random.default_rng(0).integers(0, 255, (90, 160, 3), np.uint8)
    real = memory.video_of([memory.MemoryShot([picture])], reader.catalog)

    @cache
    def width(name: str) -> int:
        return int(real.dense(name).shape[1]) if real.feature(name).kind == "dense" else 0

    for done, (video, made) in enumerate(added.items()):
        for extractor in _picture_readers(reader.catalog):
            if reader.ledger.is_current(step := f"extractor:{extractor.name}", video.id):
                continue
            with collection.database.write() as connection:
                work.commit_lazily(connection)
                for feature in extractor.features:
                    rows = made.rows(feature, width(feature.name))
                    owners = made.plan.owners if feature.per == "keyframe" else None
                    values = stored_form(feature, rows, len(rows))
                    features.write(connection, reader.ledger.features[feature.name], video, values, owners)
                work.record(connection, step, [video.id])
        if done % 50 == 49:
            say(f"features of {done + 1} videos")


def add_edges(
    collection: Collection, added: dict[Video, synthetic.Video], name: str, *, spread: bool = False
) -> None:
    """A graph's edges inside each video, or their spread graphs: a transaction a video, as in a build."""
    ledger = collection.library.view().reader.ledger
    graph = ledger.graphs[name]
    step, write = (graph.spread_step, edges.write_spread) if spread else (graph.step, edges.write_inside)
    for video, made in added.items():
        if not ledger.is_current(step, video.id):
            with collection.database.write() as connection:
                work.commit_lazily(connection)
                write(connection, graph, video, made.plan.spread(name) if spread else made.plan.edges(name))
                work.record(connection, step, [video.id])


def _nearest_in_theme(reader: Reader, graph: Graph, ids: Array, themes: Array) -> tuple[Edges, Array]:
    """Each shot's nearest in other videos among its own theme, where nearly all its true nearest lie."""
    builder = reader.registry.builders[graph.builder or ""]
    assert isinstance(builder, api.KnnBuilder)
    chosen = graph_parameters(builder, graph)
    distance, owners = reader.catalog.feature(chosen["feature"]).distance, reader.ledger.position(ids)
    by_video = np.split(ids, np.flatnonzero(np.diff(owners)) + 1)
    rows = np.concatenate(
        [reader.shots(own).vectors(chosen["feature"]).astype(np.float16) for own in by_video]
    )
    lists = []
    for theme in np.unique(themes):
        among = np.flatnonzero(themes == theme)
        distances = distance(rows[among], rows[among])
        distances[owners[among, None] == owners[among]] = np.inf
        row, column, value = api.smallest(distances, chosen["k"])
        lists.append(Edges(ids[among[row]], ids[among[column]], value))
    whole = nearest.top(Edges.join(lists), chosen["k"], reader.ledger.position)
    weight = knn_weights(builder, chosen, whole.weight)
    kept = api.storable(weight, chosen["floor"])
    return Edges(whole.src, whole.dst, weight)[kept], whole.weight[kept]


def _any_in_theme(ids: Array, themes: Array, videos: Array) -> tuple[Edges, None]:
    """Without features: ten shots of the same theme in other videos, mutually."""
    order = np.lexsort((np.random.default_rng(0).random(len(ids)), themes))
    steps = np.array([1, -1, 2, -2, 3, -3, 4, -4, 5, -5])
    dst = order[(np.argsort(order)[:, None] + steps) % len(ids)].ravel()
    src = np.repeat(np.arange(len(ids), dtype=np.int32), len(steps))
    weight = np.tile(1 - np.abs(steps, dtype=np.float32) / 10, len(ids))
    return Edges(ids[src], ids[dst], weight)[videos[src] != videos[dst]], None


def add_across(
    collection: Collection, added: dict[Video, synthetic.Video], name: str, *, measured: bool
) -> None:
    reader = collection.library.view().reader
    graph = reader.ledger.graphs[name]
    if len(reader.ledger.having([graph.across_step])) >= len(added):
        return
    ids, themes = shots_of(added).astype(np.int32), np.concatenate([made.themes for made in added.values()])
    lists, distances = (
        _nearest_in_theme(reader, graph, ids, themes)
        if measured
        else _any_in_theme(ids, themes, reader.ledger.position(ids))
    )
    with collection.database.write() as connection:
        edges.write_across(connection, graph, None, lists, distances)
        serial = work.record(connection, graph.across_step, [video.id for video in added])
        edges.stamp_across(connection, [graph.id], serial)


def load(collection: Collection, numbers: Sequence[int], *, with_features: bool) -> None:
    """All nine graphs; and `with_features`, all that the default methods search."""
    say(f"{len(numbers)} videos")
    revision = collection.library.view().reader.ledger.revision
    added = add_videos(collection, numbers, decoded=with_features)
    if with_features:
        add_features(collection, added)
        say("the features made from those")
        collection.build(["terms", "scenes", "method:projection"]).raise_failures()
    for graph in collection.library.view().reader.ledger.graphs.values():
        say(f"graph {graph.name}")
        add_edges(collection, added, graph.name)
        add_edges(collection, added, graph.name, spread=True)
        if graph.scope == "collection":
            add_across(collection, added, graph.name, measured=with_features)
    if collection.library.view().reader.ledger.revision != revision:
        with collection.database.read() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
    if with_features:
        say("caches")
        with Pool(collection.library) as pool:
            Build(pool).caches().raise_failures()
