"""The parts of `benchmarks.scale` that need only graphs: storing edges, and propagating along them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import psycopg
from scipy.sparse import csr_array

from benchmarks import loading, synthetic
from benchmarks.timing import median, seconds, show
from ssgdb import Collection
from ssgdb.api import Scores
from ssgdb.propagation import propagate, propagate_auto
from ssgdb.store.ledger import Video
from ssgdb.store.reader import shots_of

_ROW_TABLE = """
    CREATE TABLE edge_rows (
        graph smallint, src int REFERENCES ssgdb.shots, dst int REFERENCES ssgdb.shots, weight real NOT NULL,
        PRIMARY KEY (graph, src, dst));
    CREATE INDEX ON edge_rows (graph, dst)
"""
_JOIN = """
    WITH given AS (SELECT * FROM unnest(%s::bigint[], %s::float8[]) AS given(shot, score))
    SELECT shot, sum(score) FROM (
        SELECT shot, score FROM given
        UNION ALL SELECT dst, 0.5 * score * weight FROM given JOIN edge_rows ON graph = 1 AND src = shot
        WHERE weight >= 0.5
    ) flows GROUP BY shot
"""
_FORMULA = "SELECT * FROM ssg.propagate(%s::bigint[], %s::float8[], 'avgkf')"
_AUTOMATIC = "SELECT * FROM ssg.propagate_auto(%s::bigint[], %s::float8[])"


def _candidates(collection: Collection) -> list[Scores]:
    """Thirty runs of 1,000 shots from all over the collection."""
    ids, random = shots_of(collection.library.view().reader.ledger.cut), np.random.default_rng(0)
    return [Scores(random.choice(ids, 1000, replace=False), random.exponential(size=1000)) for _ in range(30)]


def _in_sql(connection: psycopg.Connection[Any], query: str, runs: Sequence[Scores]) -> float:
    """Until the client has the rows, short of making Python objects of them."""
    given = [(run.shot.tolist(), run.score.tolist()) for run in runs]
    for arrays in given:  # Into the server's buffers.
        connection.execute(query.encode(), arrays)
    return median(lambda arrays: connection.execute(query.encode(), arrays, binary=True), given)


def storing(collection: Collection, numbers: Sequence[int], *, beside_rows: bool) -> None:
    added = loading.add_videos(collection, numbers, decoded=False)
    count = sum(len(made.plan.edges("avgkf")) for made in added.values())
    with collection.database.connect() as connection:
        connection.autocommit = True

        def size(table: str) -> str:
            (total,) = connection.execute("SELECT pg_total_relation_size(%s)", [table]).fetchall()[0]
            return f"{total / 1e6:,.0f} MB"

        show(f"store {count:,} edges", seconds(lambda: loading.add_edges(collection, added, "avgkf")))
        show("  on disk", size("ssgdb.edges"))
        if beside_rows:
            connection.execute(_ROW_TABLE)
            show("  as a row per edge, with keys", seconds(lambda: _copy_rows(connection, added)))
            show("  on disk", size("edge_rows"))
            connection.execute("VACUUM ANALYZE")
            runs = _candidates(collection)
            show("paper's formula in SQL, 1,000 candidates", _in_sql(connection, _FORMULA, runs))
            show("  as a join on a row per edge", _in_sql(connection, _JOIN, runs))


def _copy_rows(connection: psycopg.Connection[Any], added: dict[Video, synthetic.Video]) -> None:
    for video, made in added.items():
        edges = made.plan.edges("avgkf")
        columns = (edges.src + video.first_shot, edges.dst + video.first_shot, edges.weight)
        with connection.cursor().copy("COPY edge_rows FROM STDIN (FORMAT BINARY)") as rows:
            rows.set_types(["int2", "int4", "int4", "float4"])
            for row in zip(*(column.tolist() for column in columns), strict=True):
                rows.write_row((1, *row))


def propagating(collection: Collection) -> None:
    view, runs = collection.library.view(), _candidates(collection)
    graph, spread, total = view.graphs.adjacency("avgkf"), view.graphs.spread, view.reader.ledger.shot_count
    size = len(graph.indptr) - 1
    matrix = csr_array((graph.weight, graph.dst, graph.indptr.astype(np.int32)), shape=(size, size))

    def bare(run: Scores) -> object:
        row = csr_array(
            (run.score.astype(np.float32), run.shot.astype(np.int32), np.array([0, 1000], np.int32)),
            (1, size),
        )
        return row + 0.5 * (row @ matrix)

    for run in runs:  # Into the page cache.
        propagate(run, {"avgkf": graph}), propagate_auto(run, spread, total)
    show(
        "paper's formula in numpy, 1,000 candidates",
        median(lambda run: propagate(run, {"avgkf": graph}), runs),
    )
    show("  bare scipy, with no omega", median(bare, runs))
    show(
        f"automatic, {len(spread)} graphs, in numpy",
        median(lambda run: propagate_auto(run, spread, total), runs),
    )
    with collection.database.connect() as connection:
        show("paper's formula in SQL", _in_sql(connection, _FORMULA, runs))
        show("automatic in SQL", _in_sql(connection, _AUTOMATIC, runs))
        for function in ("neighbours", "in_neighbours"):
            for name in ("avgkf", "similar"):
                query = f"SELECT * FROM ssg.{function}(%s, '{name}')".encode()
                fetch = lambda shot: connection.execute(query, [shot]).fetchall()  # noqa: B023, E731
                show(f"ssg.{function}, {name}", median(fetch, runs[0].shot[:30].tolist()))
