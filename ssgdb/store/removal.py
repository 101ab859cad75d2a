"""Taking a video, or just its shots, out of the collection."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, func, select, text, update
from sqlalchemy.dialects.postgresql import insert

from ssgdb.store import edges, tables, work
from ssgdb.store.database import raise_revision
from ssgdb.store.ledger import Ledger, Video
from ssgdb.store.workspace_tables import BY_SHOT

_IMPORTED_EDGES = text("""
    SELECT count(*) FROM ssg.edges e JOIN ssgdb.graphs g ON g.name = e.graph
    WHERE g.builder IS NULL AND (e.src = ANY(:shots) OR e.across AND e.dst = ANY(:shots))
""")


def at_stake(connection: Connection, ledger: Ledger, videos: Sequence[Video]) -> dict[str, int]:
    """What removing the videos would take: their shots, and all that can't be made again from their files."""
    shots, ids = [shot for video in videos for shot in video.shots.tolist()], [video.id for video in videos]
    counts = {"shots": len(shots)}
    for what, table in BY_SHOT.items():
        counts[what] = connection.execute(
            select(func.count()).where(table.c.shot_id == func.any(shots))
        ).scalar_one()
    transcripts = tables.transcripts.c
    counts["imported transcripts"] = connection.execute(
        select(func.count()).where(transcripts.video_id.in_(ids), transcripts.origin == "imported")
    ).scalar_one()
    if any(graph.builder is None for graph in ledger.graphs.values()):
        counts["imported edges"] = connection.execute(_IMPORTED_EDGES, {"shots": shots}).scalar_one()
    for name, feature in ledger.features.items():
        if feature.step.startswith("import:"):
            having = [video for video in videos if ledger.is_current(feature.step, video.id)]
            counts[f"shots' imported {name}"] = sum(video.shot_count for video in having)
    return {what: count for what, count in counts.items() if count}


def clear_shots(connection: Connection, ledger: Ledger, video: Video) -> None:
    """Delete a video's shots with all that hangs on them, in and out. Needs the structure lock."""
    if not video.shot_count:
        return
    between = (video.first_shot, video.last_shot)
    wide = [graph for graph in ledger.graphs.values() if graph.scope == "collection"]
    for graph in wide:
        is_knn = graph.across_step in ledger.steps
        edges.withdraw(connection, graph, video, repair=is_knn)
        if graph.builder and not is_knn and video.id in ledger.written.get(graph.step, ()):
            work.outdate(connection, graph.step)
    graphs, features = [g.id for g in ledger.graphs.values()], [f.id for f in ledger.features.values()]
    for column, *conditions in (
        (tables.edges.c.src, tables.edges.c.graph_id.in_(graphs)),
        (tables.feature_values.c.shot_id, tables.feature_values.c.feature_id.in_(features)),
        (tables.spread.c.src,),
        (tables.speech.c.shot_id,),
        (tables.keyframes.c.shot_id,),
        (tables.shots.c.id,),
    ):
        connection.execute(delete(column.table).where(column.between(*between), *conditions))
    connection.execute(
        update(tables.videos).where(tables.videos.c.id == video.id).values(first_shot=None, shot_count=0)
    )
    # A transcript doesn't depend on the cut.
    done = tables.work.c
    connection.execute(
        delete(tables.work).where(done.video_id == video.id, ~done.step.startswith("transcriber:"))
    )
    connection.execute(delete(tables.failures).where(tables.failures.c.video_id == video.id))
    edges.stamp_across(
        connection, [graph.id for graph in wide if graph.across_serial], raise_revision(connection)
    )


def remove(connection: Connection, ledger: Ledger, video: Video) -> None:
    """Needs the structure lock. The content is remembered, so that a folder scan doesn't bring it back."""
    clear_shots(connection, ledger, video)
    connection.execute(delete(tables.videos).where(tables.videos.c.id == video.id))
    if video.digest:
        connection.execute(insert(tables.removed).values(digest=video.digest, name=video.name))
    raise_revision(connection)


def take_rows(connection: Connection, video: Video) -> dict[str, list[dict[str, object]]]:
    """People's work on a video's shots, to be put back on other shots by `put_rows`."""
    return {
        what: [
            dict(row)
            for row in connection.execute(
                select(table).where(table.c.shot_id.between(video.first_shot, video.last_shot))
            ).mappings()
        ]
        for what, table in BY_SHOT.items()
    }


def put_rows(
    connection: Connection, rows: dict[str, list[dict[str, object]]], heirs: dict[int, list[int]]
) -> None:
    """Where two shots become one and their rows would be twins, the first is kept."""
    for what, taken in rows.items():
        moved = [{**row, "shot_id": heir} for row in taken for heir in heirs[row["shot_id"]]]  # type: ignore[index]
        if moved:
            connection.execute(insert(BY_SHOT[what]).on_conflict_do_nothing(), moved)
