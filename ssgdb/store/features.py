"""Feature values in and out of Postgres."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sqlalchemy import Connection, delete, insert, update

from ssgdb.api.shots import Shots, Values
from ssgdb.api.steps import Feature
from ssgdb.api.values import Array, Ragged, Terms, offsets
from ssgdb.store import binary
from ssgdb.store.ledger import Ledger, StoredFeature, Video
from ssgdb.store.tables import feature_values, features
from ssgdb.store.work import printable


def describe(feature: Feature, step: str) -> dict[str, str]:
    return {"step": step, "kind": feature.kind, "per": feature.per, "distance": feature.distance.name}


def declare(connection: Connection, ledger: Ledger, feature: Feature, step: str) -> StoredFeature:
    facts = describe(feature, step)
    statement = (
        update(features).where(features.c.name == feature.name).values(facts)
        if feature.name in ledger.features
        else insert(features).values(name=feature.name, **facts)
    )
    return StoredFeature(
        feature.name, connection.execute(statement.returning(features.c.id)).scalar_one(), **facts
    )


def write(
    connection: Connection,
    feature: StoredFeature,
    video: Video,
    values: Values,
    owners: Array | None = None,
) -> None:
    """Replace a video's values. `owners` is each row's shot, by position, unless each shot has one row."""
    owners = np.arange(len(values)) if owners is None else owners
    numbers = np.arange(len(owners)) - np.searchsorted(owners, owners)
    cells: Iterable[tuple[Any, ...]]
    if isinstance(values, Terms):
        types = {"terms": "text[]", "counts": "float4[]"}
        rows = (values[row] for row in range(len(values)))
        cells = ((list(map(printable, row)), list(row.values())) if row else () for row in rows)
    elif isinstance(values, Ragged):
        types = {"blob": "bytea"}
        cells = ((values[row].tobytes(),) for row in range(len(values)))
    else:
        types = {"vector": "bytea"}
        # Analysts' cosine distance to a zero vector would be NaN, which Postgres sorts above all numbers.
        sparing = feature.distance == "cosine" and values.any()
        packed = zip(binary.pack_halfvecs(values), values, strict=True)
        cells = (() if sparing and not row.any() else (cell,) for cell, row in packed)
    columns = feature_values.c
    connection.execute(
        delete(feature_values).where(
            columns.feature_id == feature.id, columns.shot_id.between(video.first_shot, video.last_shot)
        )
    )
    keyed = zip((owners + video.first_shot).tolist(), numbers.tolist(), cells, strict=True)
    binary.copy(
        connection,
        feature_values,
        {"feature_id": "int2", "shot_id": "int4", "keyframe": "int4", **types},
        ((feature.id, shot, number, *cell) for shot, number, cell in keyed if cell),
    )


def read(connection: Connection, stored: StoredFeature, feature: Feature, shots: Shots) -> Values:
    """A row for each of the shots, or of their keyframes. One that is not stored is empty, or zero."""
    column = {"dense": "halfvec_send(vector)", "sparse": "terms, counts", "blob": "blob"}[feature.kind]
    rows = binary.fetch_by_shot(
        connection,
        f"SELECT shot_id, keyframe, {column} FROM ssgdb.feature_values"
        " WHERE feature_id = %s AND shot_id {shots}",
        shots.id,
        stored.id,
    )
    by_id = np.argsort(shots.id)
    at = by_id[np.searchsorted(shots.id, np.array([row[0] for row in rows], np.int64), sorter=by_id)]
    count = len(shots)
    if feature.per == "keyframe":
        at, count = shots.first[at] + np.array([row[1] for row in rows], np.int64), len(shots.keyframes)
    if feature.kind == "dense":
        found = binary.unpack_halfvecs([row[2] for row in rows] or _any_vector(connection, stored, shots))
        matrix = np.zeros((count, found.shape[1]), np.float16)
        matrix[at] = found[: len(at)]
        return matrix
    placed: list[Any] = [{} if feature.kind == "sparse" else b""] * count
    for position, row in zip(at.tolist(), rows, strict=True):
        placed[position] = dict(zip(*row[2:], strict=True)) if feature.kind == "sparse" else row[2]
    if feature.kind == "sparse":
        return Terms.of(placed)
    data = np.frombuffer(b"".join(placed), feature.dtype).reshape(-1, feature.width)
    return Ragged(data, offsets([len(blob) for blob in placed]) // (feature.width * data.itemsize))


def _any_vector(connection: Connection, stored: StoredFeature, shots: Shots) -> list[bytes]:
    """A vector from the shots' video, to learn the width from when none of them has one."""
    rows = binary.fetch(
        connection,
        """SELECT halfvec_send(vector) FROM ssgdb.feature_values, ssgdb.videos v
           WHERE v.id = ANY(%s::int[]) AND feature_id = %s AND shot_id >= v.first_shot
           ORDER BY shot_id LIMIT 1""",
        shots.video[:1].tolist(),
        stored.id,
    )
    return [row[0] for row in rows] or binary.pack_halfvecs(np.zeros((1, 1)))
