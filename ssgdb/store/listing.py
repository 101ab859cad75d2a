"""Videos, shots, graphs and failures as people read them, and users' own SQL."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psycopg
from sqlalchemy import Connection

from ssgdb.api.errors import SsgdbError
from ssgdb.api.values import Array, Edges, Scores
from ssgdb.store import edges
from ssgdb.store.binary import fetch
from ssgdb.store.database import Database
from ssgdb.store.ledger import read_ledger
from ssgdb.store.reader import shots_of
from ssgdb.store.shots import names_of
from ssgdb.store.videos import locate


class VideoInfo(NamedTuple):
    """`path` is a file that holds the video now, and None if there is none. `loss` says what was damaged."""

    name: str
    id: int
    shots: int
    duration: float
    width: int | None
    height: int | None
    fps: float | None
    codec: str | None
    loss: str | None
    path: Path | None


class ShotInfo(NamedTuple):
    """`keyframes` are its keyframes' times, and `middle` is the number of the middle one among them."""

    name: str
    id: int
    video: str
    number: int
    start: float
    end: float
    transition: str
    blank: bool
    middle: int | None
    keyframes: list[float]
    words: str


class GraphInfo(NamedTuple):
    """`builder` is None for an imported graph."""

    name: str
    builder: str | None
    scope: str
    parameters: dict[str, Any]
    edges: int


class Neighbour(NamedTuple):
    graph: str
    shot: str
    weight: float


class FailureInfo(NamedTuple):
    video: str | None
    step: str
    cause: str
    tries: int
    failed_at: datetime


class Table(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


def videos(connection: Connection, names: Sequence[str] | None = None) -> list[VideoInfo]:
    """The videos that have shots, by name."""
    rows = fetch(
        connection,
        """SELECT name, id, shot_count, duration, width, height, fps, codec, loss, digest FROM ssgdb.videos
           WHERE shot_count > 0 AND (%s OR name = ANY(%s::text[])) ORDER BY name COLLATE "C" """,
        *(names is None, list(names or ())),
    )
    paths = {digest: file.path for digest, file in locate(connection, [row[-1] for row in rows]).items()}
    return [VideoInfo._make((*row[:-1], paths.get(row[-1]))) for row in rows]


def shots(connection: Connection, ids: Array) -> list[ShotInfo]:
    """Those of the shots that exist, in the order given."""
    rows = fetch(
        connection,
        """SELECT s.name, s.id, v.name, s.number, s.start_s, s.end_s, s.transition, s.blank, s.middle,
                  ARRAY(SELECT time_s FROM ssgdb.keyframes WHERE shot_id = s.id ORDER BY number),
                  coalesce((SELECT array_to_string(words, ' ') FROM ssgdb.speech WHERE shot_id = s.id), '')
           FROM ssgdb.shots s JOIN ssgdb.videos v ON v.id = s.video_id WHERE s.id = ANY(%s::int[])""",
        ids.tolist(),
    )
    by_id = {row[1]: row for row in rows}
    return [ShotInfo(*by_id[shot]) for shot in ids.tolist() if shot in by_id]


def owners(connection: Connection, names: Sequence[str]) -> dict[str, str]:
    """The video of each of these shots that exists."""
    query = """SELECT s.name, v.name FROM ssgdb.shots s JOIN ssgdb.videos v ON v.id = s.video_id
               WHERE s.name = ANY(%s::text[])"""
    return dict(fetch(connection, query, list(names)))


def shot_at(connection: Connection, video: int, time: float) -> int:
    """The shot around a time, or else the nearest."""
    query = """SELECT id FROM ssgdb.shots WHERE video_id = %s
               ORDER BY greatest(start_s - %s, %s - end_s, 0), id DESC LIMIT 1"""
    return int(fetch(connection, query, video, time, time)[0][0])


def keyframe(connection: Connection, shot: int, number: int | None) -> tuple[bytes, list[int], bool] | None:
    """A keyframe's JPEG, content box and blankness; the middle one by default."""
    query = """SELECT k.jpeg, k.content, k.blank FROM ssgdb.shots s JOIN ssgdb.keyframes k ON k.shot_id = s.id
               WHERE s.id = %s AND k.number = coalesce(%s::bigint, s.middle)"""
    return next(iter(fetch(connection, query, shot, number)), None)


def graphs(connection: Connection) -> list[GraphInfo]:
    query = """SELECT name, builder, scope, parameters, coalesce(edges, 0) FROM ssgdb.graphs LEFT JOIN (
                   SELECT graph_id AS id, sum(cardinality(dst)) AS edges FROM ssgdb.edges GROUP BY 1
               ) counted USING (id) ORDER BY name"""
    return [GraphInfo(*row) for row in fetch(connection, query)]


def named_edges(connection: Connection, graph: str) -> tuple[list[str], Edges]:
    """All shots' names, by video name and time, and a graph's edges as positions among them."""
    ledger = read_ledger(connection)
    ids = shots_of(ledger.by_name)
    found, names = edges.read(connection, ledger.graph(graph), ids), names_of(connection, ids)
    position = np.zeros(ids.max(initial=0) + 1, np.int32)
    position[ids] = np.arange(len(ids))
    return [names[shot] for shot in ids.tolist()], Edges(
        position[found.src], position[found.dst], found.weight
    )


def neighbours(connection: Connection, shot: int, graph: str | None, *, incoming: bool) -> list[Neighbour]:
    function, other = ("in_neighbours", "src") if incoming else ("neighbours", "dst")
    query = f"""SELECT n.graph, s.name, n.weight::numeric::float8 FROM ssg.{function}(%s, %s::text) n
                JOIN ssgdb.shots s ON s.id = n.{other} ORDER BY n.graph, n.weight DESC, s.id"""
    return [Neighbour(*row) for row in fetch(connection, query, shot, graph)]


def failures(connection: Connection) -> list[FailureInfo]:
    query = """SELECT v.name, step, cause, tries, failed_at FROM ssgdb.failures f
               LEFT JOIN ssgdb.videos v ON v.id = f.video_id ORDER BY v.name, step"""
    return [FailureInfo(*row) for row in fetch(connection, query)]


def losses(connection: Connection, ids: Sequence[int]) -> list[tuple[str, str]]:
    query = "SELECT name, loss FROM ssgdb.videos WHERE id = ANY(%s::int[]) AND loss IS NOT NULL ORDER BY name"
    return fetch(connection, query, list(ids))


def propagated(connection: Connection, function: str, scores: Scores, *more: Any) -> list[tuple[int, float]]:
    """Call `ssg.propagate` or `ssg.propagate_auto`."""
    query = f"SELECT shot, score FROM ssg.{function}(%s::bigint[], %s::float8[]{', %s' * len(more)})"
    return fetch(connection, query, scores.shot.tolist(), scores.score.tolist(), *more)


def run_sql(
    database: Database, query: str, parameters: Sequence[Any] | Mapping[str, Any] | None, *, write: bool
) -> Table:
    """On a connection of its own, so that nothing it sets outlives it."""
    try:
        with database.connect() as connection:
            connection.read_only = not write
            # A prepared statement is a single one, so it can't COMMIT its way out of being read-only.
            cursor = connection.execute(query.encode(), parameters, prepare=not write)
            cursor.set_result(-1)
            columns = [column.name for column in cursor.description or ()]
            return Table(columns, cursor.fetchall() if columns else [])
    except psycopg.errors.ReadOnlySqlTransaction as error:
        raise SsgdbError(f"{error.diag.message_primary}; give --write to allow it") from None
    except (psycopg.Error, UnicodeError) as error:
        raise SsgdbError(f"SQL: {error}") from None
