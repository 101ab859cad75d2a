"""Edges in and out of Postgres, by shot id: one row of arrays for each source shot."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np
from sqlalchemy import Connection, delete, text, update

from ssgdb.api.values import Array, Edges
from ssgdb.store import binary, tables
from ssgdb.store.ledger import Graph, Video

_KEY = {"graph_id": "int2", "src": "int4"}
_ARRAYS = {"dst": "bytea", "weight": "bytea"}


def heaviest_first(edges: Edges) -> Edges:
    """In order of source and falling weight; edges of equal weight keep their order."""
    bits = np.asarray(edges.weight, np.float32).view(np.uint32)  # Positive floats sort as their bits do.
    key = edges.src.astype(np.uint64) << np.uint64(32) | ~bits
    return edges if (key[1:] >= key[:-1]).all() else edges[np.argsort(key, kind="stable")]


def _packed(edges: Edges, sources: Array, *more: Array) -> list[Sequence[Any]]:
    """The columns src, dst, weight and more, of a row for each of `sources`. Both must be in order."""
    bounds = np.append(np.searchsorted(edges.src, sources), len(edges))
    columns = (edges.dst.astype(np.int32), edges.weight, *more)
    return [sources.tolist(), *(binary.pack_arrays(column, bounds) for column in columns)]


def _sources(edges: Edges) -> Array:
    return edges.src[np.diff(edges.src, prepend=-1) != 0]


def write_inside(connection: Connection, graph: Graph, video: Video, edges: Edges) -> None:
    """Replace a video's own edges, given by position in the video. Their spread graph goes too."""
    rows = tables.edges.c
    connection.execute(
        delete(tables.edges).where(
            rows.graph_id == graph.id, rows.src.between(video.first_shot, video.last_shot), ~rows.across
        )
    )
    _clear_spread(connection, graph, video)
    edges = heaviest_first(_by_id(edges, video))
    columns = zip(repeat(graph.id), *_packed(edges, _sources(edges)), repeat(False))
    binary.copy(connection, tables.edges, {**_KEY, **_ARRAYS, "across": "bool"}, columns)


def write_across(
    connection: Connection, graph: Graph, sources: Array | None, edges: Edges, distance: Array | None = None
) -> None:
    """Replace the edges to other videos of some shots, or of all. Each source's must come heaviest first."""
    among = "" if sources is None else "AND src = ANY(CAST(:sources AS int[]))"
    connection.execute(
        text(f"DELETE FROM ssgdb.edges WHERE graph_id = :graph AND across {among}"),
        {"graph": graph.id, "sources": None if sources is None else sources.tolist()},
    )
    more = {} if distance is None else {"distance": distance}
    columns = zip(repeat(graph.id), repeat(True), *_packed(edges, _sources(edges), *more.values()))
    types = {"graph_id": "int2", "across": "bool", "src": "int4", **_ARRAYS, **dict.fromkeys(more, "bytea")}
    binary.copy(connection, tables.edges, types, columns)


def stamp_across(connection: Connection, graphs: Sequence[int], serial: int) -> None:
    """Tell caches that these graphs' edges between videos have changed."""
    connection.execute(
        update(tables.graphs).where(tables.graphs.c.id.in_(graphs)).values(across_serial=serial)
    )


def write_spread(connection: Connection, graph: Graph, video: Video, spread: Edges) -> None:
    """Replace a video's spread graph, given by position in the video."""
    _clear_spread(connection, graph, video)
    reached = np.bincount(spread.dst, minlength=video.shot_count) > 0
    linked = np.flatnonzero(reached | (np.bincount(spread.src, minlength=video.shot_count) > 0))
    packed = _packed(heaviest_first(_by_id(spread, video)), linked + video.first_shot)
    columns = zip(repeat(graph.id), *packed, reached[linked].tolist())
    binary.copy(connection, tables.spread, {**_KEY, **_ARRAYS, "reached": "bool"}, columns)


def _clear_spread(connection: Connection, graph: Graph, video: Video) -> None:
    rows = tables.spread.c
    connection.execute(
        delete(tables.spread).where(
            rows.graph_id == graph.id, rows.src.between(video.first_shot, video.last_shot)
        )
    )


def _by_id(edges: Edges, video: Video) -> Edges:
    return Edges(edges.src + video.first_shot, edges.dst + video.first_shot, edges.weight)


def by_position(edges: Edges, video: Video) -> Edges:
    return Edges(edges.src - video.first_shot, edges.dst - video.first_shot, edges.weight)


def _unpacked(rows: Sequence[Any]) -> Edges:
    dst, lengths = binary.unpack_arrays([row[1] for row in rows], np.int32)
    weight, _ = binary.unpack_arrays([row[2] for row in rows], np.float32)
    return Edges(np.repeat(np.array([row[0] for row in rows], np.int32), lengths), dst, weight)


def read(connection: Connection, graph: Graph, sources: Array, across: bool | None = None) -> Edges:
    """The edges out of some shots: those across videos, those inside, or both."""
    kind = {None: "", True: "AND across", False: "AND NOT across"}[across]
    query = f"""SELECT src, array_send(dst), array_send(weight) FROM ssgdb.edges
                WHERE graph_id = %s AND src {{shots}} {kind} ORDER BY src, across"""
    return _unpacked(binary.fetch_by_shot(connection, query, sources, graph.id))


def read_inside(connection: Connection, graph: Graph, video: Video) -> Edges:
    """A video's own edges, by position in the video."""
    return by_position(read(connection, graph, video.shots, across=False), video)


# One probe of the GIN index for each shot; `+ 0` keeps the planner from reading the graph by its key instead.
_POINTING = """
    SELECT DISTINCT src FROM generate_series({first}, {last}) AS target, LATERAL (
        SELECT src FROM ssgdb.edges WHERE across AND dst @> ARRAY[target] AND graph_id + 0 = {graph} OFFSET 0
    ) found ORDER BY src
"""


def _pointing_at(connection: Connection, graph: Graph, video: Video) -> Array:
    """The shots of other videos that have an edge into this one."""
    query = _POINTING.format(first=video.first_shot, last=video.last_shot, graph=graph.id)
    return np.array([src for (src,) in binary.fetch(connection, query)], np.int64)


def read_touching(connection: Connection, graph: Graph, video: Video) -> Edges:
    """A video's edges, and all the edges across videos of the shots that point at it."""
    pointing = read(connection, graph, _pointing_at(connection, graph, video), across=True)
    return Edges.join([read(connection, graph, video.shots), pointing])


def read_spread(connection: Connection, graph: Graph, sources: Array) -> tuple[Edges, Array]:
    """The spread graph's entries out of some shots, and the ids of those that an entry leads into."""
    query = """SELECT src, array_send(dst), array_send(weight), reached FROM ssgdb.spread
               WHERE graph_id = %s AND src {shots} ORDER BY src"""
    rows = binary.fetch_by_shot(connection, query, sources, graph.id)
    return _unpacked(rows), np.array([row[0] for row in rows if row[3]], np.int64)


def read_nearest(connection: Connection, graph: Graph, sources: Array) -> Edges:
    """Some shots' k-NN lists across videos, with distances in place of weights."""
    query = """SELECT src, array_send(dst), array_send(distance) FROM ssgdb.edges
               WHERE graph_id = %s AND across AND src = ANY(%s::int[])"""
    return _unpacked(binary.fetch(connection, query, graph.id, sources.tolist()))


def read_reach(connection: Connection, graph: Graph, k: int) -> tuple[Array, Array]:
    """The shots whose k-NN list across videos is full, and the distance of the last on each list."""
    ((sources, reach),) = binary.fetch(
        connection,
        """SELECT string_agg(int4send(src), ''), string_agg(float4send(distance[%s]), '') FROM ssgdb.edges
           WHERE graph_id = %s AND across AND cardinality(distance) >= %s""",
        *(k, graph.id, k),
    )
    return np.frombuffer(sources or b"", ">i4").astype(np.int64), np.frombuffer(reach or b"", ">f4")


def read_repairs(connection: Connection, graph: Graph, limit: int) -> Array:
    query = "SELECT src FROM ssgdb.repairs WHERE graph_id = %s ORDER BY src LIMIT %s"
    return np.array([src for (src,) in binary.fetch(connection, query, graph.id, limit)], np.int64)


def graphs_to_repair(connection: Connection) -> set[int]:
    query = "SELECT id FROM ssgdb.graphs g WHERE EXISTS (SELECT FROM ssgdb.repairs WHERE graph_id = g.id)"
    return {graph for (graph,) in binary.fetch(connection, query)}


def clear_repairs(connection: Connection, graph: Graph, sources: Array | None = None) -> None:
    connection.execute(
        text(
            "DELETE FROM ssgdb.repairs WHERE graph_id = :graph"
            " AND (:all OR src = ANY(CAST(:sources AS int[])))"
        ),
        {"graph": graph.id, "all": sources is None, "sources": [] if sources is None else sources.tolist()},
    )


_WITHDRAW = """
    WITH own AS (
        DELETE FROM ssgdb.edges WHERE graph_id = :graph AND across AND src BETWEEN :first AND :last
    ), mended AS (
        DELETE FROM ssgdb.repairs WHERE graph_id = :graph AND src BETWEEN :first AND :last
    ), pointing AS (
        SELECT src, kept.* FROM ssgdb.edges e, LATERAL (
            SELECT array_agg(u.dst ORDER BY n) AS dst, array_agg(u.weight ORDER BY n) AS weight,
                   array_agg(u.distance ORDER BY n) FILTER (WHERE u.distance IS NOT NULL) AS distance
            FROM unnest(e.dst, e.weight, e.distance) WITH ORDINALITY AS u(dst, weight, distance, n)
            WHERE u.dst NOT BETWEEN :first AND :last
        ) kept
        WHERE graph_id = :graph AND across AND src = ANY(CAST(:pointing AS int[]))
    ), emptied AS (
        DELETE FROM ssgdb.edges e USING pointing p
        WHERE (e.graph_id, e.src) = (:graph, p.src) AND e.across AND p.dst IS NULL
    ), shortened AS (
        UPDATE ssgdb.edges e SET dst = p.dst, weight = p.weight, distance = p.distance FROM pointing p
        WHERE (e.graph_id, e.src) = (:graph, p.src) AND e.across AND p.dst IS NOT NULL
    )
    INSERT INTO ssgdb.repairs SELECT :graph, src FROM pointing WHERE :repair ON CONFLICT DO NOTHING
"""


def withdraw(connection: Connection, graph: Graph, video: Video, *, repair: bool) -> None:
    """Take away the edges between a video and others. With `repair`, note the lists that lost a member."""
    bounds = {"first": video.first_shot, "last": video.last_shot}
    pointing = _pointing_at(connection, graph, video).tolist()
    connection.execute(text(_WITHDRAW), {"graph": graph.id, "repair": repair, "pointing": pointing, **bounds})
