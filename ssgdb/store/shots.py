"""Writing a video's shots and keyframes, and finding shots by name."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import Connection, select, text, update

from ssgdb.api.catalog import stored_form
from ssgdb.api.errors import InputError, UsageError
from ssgdb.api.steps import MEAN_FRAME
from ssgdb.api.values import Array, Span
from ssgdb.store import features, tables, work
from ssgdb.store.binary import copy, fetch
from ssgdb.store.database import Database
from ssgdb.store.ledger import Ledger, Video

if TYPE_CHECKING:
    from ssgdb.media.decode import Decoded


def reserve_ids(database: Database, count: int) -> int:
    """The first of `count` new shot ids. It commits at once, so even a failure reuses no id."""
    collection = tables.collection
    with database.transaction() as connection:
        grown = update(collection).values(last_shot=collection.c.last_shot + count)
        return int(connection.execute(grown.returning(collection.c.last_shot)).scalar_one()) - count + 1


def shot_names(video: str, spans: Sequence[Span]) -> list[tuple[int, str]]:
    """Each span's number and name."""
    numbers = [position if span.number is None else span.number for position, span in enumerate(spans, 1)]
    return [(number, span.name or f"{video}:{number}") for number, span in zip(numbers, spans, strict=True)]


def write_shots(connection: Connection, video: Video, first_shot: int, spans: Sequence[Span]) -> Video:
    """Give shots to a video that has none."""
    named = shot_names(video.name, spans)
    taken = "SELECT name FROM ssgdb.shots WHERE name = ANY(%s) LIMIT 1"
    for (name,) in fetch(connection, taken, [name for _, name in named]):
        raise InputError(f"{video.name}: another video already has a shot named {name}; rename one of them")
    types = {"id": "int4", "video_id": "int4", "number": "int4", "name": "text", "start_s": "float8"}
    types |= {"end_s": "float8", "transition": "text", "blank": "bool"}
    rows = (
        (
            first_shot + at,
            video.id,
            *named[at],
            span.start,
            span.end,
            span.transition if at else "first",
            False,
        )
        for at, span in enumerate(spans)
    )
    copy(connection, tables.shots, types, rows)
    connection.execute(
        update(tables.videos)
        .where(tables.videos.c.id == video.id)
        .values(first_shot=first_shot, shot_count=len(spans), duration=spans[-1].end)
    )
    return video._replace(first_shot=first_shot, shot_count=len(spans))


def write_decoded(connection: Connection, ledger: Ledger, video: Video, decoded: Decoded) -> None:
    """Store the keyframes and mean frames of a video's shots, and the facts of its file."""
    ids = video.shots.tolist()
    types = {"shot_id": "int4", "number": "int4", "time_s": "float8", "blank": "bool"}
    rows = (
        (shot_id, number, keyframe.time, keyframe.blank, list(keyframe.content), keyframe.jpeg())
        for shot_id, shot in zip(ids, decoded.shots, strict=True)
        for number, keyframe in enumerate(shot.keyframes)
    )
    copy(connection, tables.keyframes, {**types, "content": "int2[]", "jpeg": "bytea"}, rows)
    connection.execute(
        text(
            "UPDATE ssgdb.shots s SET middle = u.middle, blank = u.blank FROM unnest(CAST(:ids AS int[]),"
            " CAST(:middle AS int[]), CAST(:blank AS bool[])) AS u(id, middle, blank) WHERE s.id = u.id"
        ),
        {
            "ids": ids,
            "middle": [shot.middle for shot in decoded.shots],
            "blank": [all(keyframe.blank for keyframe in shot.keyframes) for shot in decoded.shots],
        },
    )
    means = stored_form(MEAN_FRAME, [shot.mean_frame for shot in decoded.shots], len(ids))
    features.write(connection, ledger.features[MEAN_FRAME.name], video, means)
    facts = ("duration", "width", "height", "fps", "codec", "has_sound", "loss")
    connection.execute(
        update(tables.videos)
        .where(tables.videos.c.id == video.id)
        .values({fact: getattr(decoded, fact) for fact in facts})
    )


def read_spans(connection: Connection, video: Video) -> list[Span]:
    shots = tables.shots.c
    query = select(shots.start_s, shots.end_s, shots.transition, shots.number, shots.name)
    return [
        Span(*row) for row in connection.execute(query.where(shots.video_id == video.id).order_by(shots.id))
    ]


def shot_ids(connection: Connection, names: Iterable[str], within: str = "") -> Array:
    """The id of each named shot. Unknown names are an error, which begins with `within`."""
    names = [unicodedata.normalize("NFC", name) for name in names]
    query = "SELECT name, id FROM ssgdb.shots WHERE name = ANY(%s::text[])"
    known = dict(fetch(connection, query, list({work.printable(name) for name in names})))
    if unknown := list(dict.fromkeys(name for name in names if name not in known)):
        more = f" and {len(unknown) - 5} more" if len(unknown) > 5 else ""
        message = f"no shot is named {', '.join(unknown[:5])}{more}; `ssgdb shots` lists them"
        raise InputError(f"{within}: {message}") if within else UsageError(message)
    return np.array([known[name] for name in names], np.int64)


def names_of(connection: Connection, ids: Array) -> dict[int, str]:
    return dict(fetch(connection, "SELECT id, name FROM ssgdb.shots WHERE id = ANY(%s::int[])", ids.tolist()))
