"""Recording what is wanted of each step, what is done and what failed."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, delete, func, select, text, update
from sqlalchemy.dialects.postgresql import insert

from ssgdb.store import tables
from ssgdb.store.database import raise_revision


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def want(connection: Connection, wanted: Mapping[str, tuple[str, Sequence[str]]]) -> None:
    """Set some steps' `own` and `needs`, and work every fingerprint out anew. Needs the structure lock."""
    steps = tables.steps
    for name, (own, needs) in wanted.items():
        values = {"own": own, "needs": list(needs)}
        connection.execute(
            insert(steps)
            .values(name=name, fingerprint="", **values)
            .on_conflict_do_update(index_elements=["name"], set_=values)
        )
    rows = {row.name: row for row in connection.execute(select(steps))}
    trained = {f"trainer:{name}": state for name, state in connection.execute(_STATE_DIGESTS)}

    @cache
    def fingerprint(name: str) -> str:
        # What uses a trainer depends on what it learned, not on how.
        inputs = [
            trained.get(need) if need.startswith("trainer:") or need not in rows else fingerprint(need)
            for need in rows[name].needs
        ]
        return digest(rows[name].own, inputs)

    for name, row in rows.items():
        if row.fingerprint != fingerprint(name):
            connection.execute(
                update(steps).where(steps.c.name == name).values(fingerprint=fingerprint(name))
            )
    raise_revision(connection)


_STATE_DIGESTS = select(tables.states.c.name, tables.states.c.digest)


def set_settings(connection: Connection, step: str, settings: Mapping[str, Any]) -> None:
    connection.execute(update(tables.steps).where(tables.steps.c.name == step).values(settings=settings))


def forget(connection: Connection, names: Sequence[str]) -> None:
    """Drop steps, with their records."""
    for column in (tables.work.c.step, tables.failures.c.step, tables.steps.c.name):
        connection.execute(delete(column.table).where(column.in_(names)))


def commit_lazily(connection: Connection) -> None:
    """Don't wait for the disk. A crash may undo the last moment's steps, each whole, to be done again."""
    connection.execute(text("SET LOCAL synchronous_commit = off"))


def lock_video(connection: Connection, video: int) -> None:
    """Make the writers of one video take turns, so that each sees what the one before it did."""
    connection.execute(text("SELECT FROM ssgdb.videos WHERE id = :id FOR NO KEY UPDATE"), {"id": video})


_OUTDATE = text("""
    WITH RECURSIVE later(name) AS (
        SELECT name FROM ssgdb.steps WHERE :step = ANY(needs)
        UNION SELECT s.name FROM ssgdb.steps s, later
        WHERE later.name = ANY(s.needs) AND later.name !~ '^trainer:'
    )
    UPDATE ssgdb.work SET fingerprint = NULL
    WHERE video_id = ANY(:videos) AND step IN (SELECT name FROM later) AND fingerprint IS NOT NULL
""")
_RECORD = text("""
    WITH mended AS (
        DELETE FROM ssgdb.failures WHERE step = :step AND (video_id = ANY(:videos) OR video_id IS NULL)
    )
    INSERT INTO ssgdb.work (video_id, step, fingerprint, serial)
    SELECT video, name, fingerprint, :serial FROM ssgdb.steps, unnest(CAST(:videos AS int[])) AS video
    WHERE name = :step
    ON CONFLICT (video_id, step) DO UPDATE SET fingerprint = excluded.fingerprint, serial = excluded.serial
""")


def record(connection: Connection, step: str, videos: Sequence[int]) -> int:
    """Mark a step done for some videos, and all that depends on it stale. Commit it with the output."""
    values = {"step": step, "videos": list(videos)}
    connection.execute(_OUTDATE, values)
    serial = raise_revision(connection)
    connection.execute(_RECORD, {**values, "serial": serial})
    return serial


def outdate(connection: Connection, step: str) -> None:
    connection.execute(update(tables.work).where(tables.work.c.step == step).values(fingerprint=None))


def unrecord(connection: Connection, step: str, videos: Sequence[int]) -> None:
    work = tables.work
    connection.execute(delete(work).where(work.c.step == step, work.c.video_id.in_(videos)))


def fail(connection: Connection, step: str, video: int | None, cause: str) -> None:
    """Note a failure, unless its video has been removed meanwhile."""
    if video is None or connection.scalar(select(tables.videos.c.id).where(tables.videos.c.id == video)):
        failures, cause = tables.failures, printable(cause)
        connection.execute(
            insert(failures)
            .values(video_id=video, step=step, cause=cause)
            .on_conflict_do_update(
                constraint="failures_once",
                set_={"cause": cause, "tries": failures.c.tries + 1, "failed_at": func.now()},
            )
        )


def mend(connection: Connection, step: str, video: int | None) -> None:
    failures = tables.failures
    connection.execute(
        delete(failures).where(failures.c.step == step, failures.c.video_id.is_not_distinct_from(video))
    )


def printable(words: str) -> str:
    """Text that Postgres can hold: no NUL, and none of the surrogates that stand for undecodable bytes."""
    return words.replace("\0", "").encode(errors="replace").decode()


def failed(connection: Connection) -> set[tuple[str, int | None]]:
    """The step and video of each failure."""
    return {
        (step, video)
        for step, video in connection.execute(select(tables.failures.c.step, tables.failures.c.video_id))
    }
