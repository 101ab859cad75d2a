"""People's own work: labelled groups of shots, and the pictures that they searched with."""

import hashlib
import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from ssgdb.api.errors import UsageError
from ssgdb.store import tables
from ssgdb.store.database import Database
from ssgdb.store.shots import shot_ids
from ssgdb.store.tasks import Tasks
from ssgdb.store.work import printable
from ssgdb.store.workspace_tables import group_shots, groups, uploads

LONGEST_LABEL = 200
KEPT_UPLOADS = 1000

Picks = str | Iterable[str] | Mapping[str, float | None]
"""Shots by name, or each with the moment in it that was picked."""


class Group(NamedTuple):
    """`shots` has each shot's name, in the order added, with the moment that was picked, if any."""

    id: int
    labels: list[str]
    x: float
    y: float
    shots: dict[str, float | None]


def _tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", printable(label)).split())


def _labels(given: str | Iterable[str]) -> list[str]:
    labels = list(dict.fromkeys(filter(None, map(_tidy, [given] if isinstance(given, str) else given))))
    if not labels:
        raise UsageError("a group needs at least one label")
    if max(map(len, labels)) > LONGEST_LABEL:
        raise UsageError(f"a label has over {LONGEST_LABEL} characters; shorten it")
    return labels


def _place(at: tuple[float, float]) -> dict[str, float]:
    if not all(map(math.isfinite, at)):
        raise UsageError(f"a group's place must be two numbers, not {at}")
    return {"x": at[0], "y": at[1]}


def _picks(shots: Picks) -> Mapping[str, float | None]:
    if isinstance(shots, Mapping):
        return shots
    return dict.fromkeys([shots] if isinstance(shots, str) else shots)


def _read(connection: Connection, which: ColumnElement[bool]) -> list[Group]:
    members: dict[int, dict[str, float | None]] = defaultdict(dict)
    for group, name, time in connection.execute(
        select(groups.c.id, tables.shots.c.name, group_shots.c.time_s)
        .select_from(group_shots.join(groups).join(tables.shots))
        .where(which)
        .order_by(group_shots.c.position, group_shots.c.shot_id)
    ):
        members[group][name] = time
    rows = connection.execute(select(groups).where(which).order_by(groups.c.id))
    return [Group(row.id, row.labels, row.x, row.y, members[row.id]) for row in rows]


def _change(connection: Connection, group: int, **values: Any) -> None:
    """Also locks the group, so that changes to it take turns."""
    alive = update(groups).where(groups.c.id == group, groups.c.deleted_at.is_(None))
    if not connection.execute(alive.values({"deleted_at": None, **values})).rowcount:
        raise UsageError(f"there is no group {group}; it may have been deleted")


def _add(connection: Connection, group: int, shots: Picks) -> None:
    picks = _picks(shots)
    ids = shot_ids(connection, picks).tolist()
    last = connection.scalar(select(func.max(group_shots.c.position)).where(group_shots.c.group_id == group))
    rows = [
        {"group_id": group, "shot_id": shot, "position": position, "time_s": time}
        for position, (shot, time) in enumerate(zip(ids, picks.values(), strict=True), (last or 0) + 1)
    ]
    if rows:
        connection.execute(insert(group_shots).on_conflict_do_nothing(), rows)


class Workspace:
    """Groups of shots on a canvas. Timed tasks and their log are under `tasks`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.tasks = Tasks(database)

    def groups(self, *, deleted: bool = False) -> list[Group]:
        """The groups, oldest first; or those that `restore_group` could bring back."""
        with self._database.snapshot() as connection:
            return _read(connection, groups.c.deleted_at.is_not(None) == deleted)

    def group(self, key: int | str) -> Group:
        """The one group with this label, in any letter case, or else with this id."""
        every, wanted = self.groups(), _tidy(str(key)).casefold()
        found = [g for g in every if isinstance(key, str) and wanted in map(str.casefold, g.labels)]
        found = found or [group for group in every if str(group.id) == wanted]
        if len(found) == 1:
            return found[0]
        listed = "; ".join(f"{group.id} ({', '.join(group.labels)})" for group in (found or every)[:20])
        if found:
            raise UsageError(f"{len(found)} groups are labelled {key!r}; give the id of one: {listed}")
        hint = f"there are {listed}" if every else "make one in `ssgdb serve`"
        raise UsageError(f"no group has the label or id {key!r}; {hint}")

    def create_group(
        self, labels: str | Iterable[str], shots: Picks = (), at: tuple[float, float] | None = None
    ) -> Group:
        """Without `at`, it goes to the right of the other groups."""
        beside = select(func.coalesce(func.max(groups.c.x) + 320, 0)).where(groups.c.deleted_at.is_(None))
        place = _place(at) if at else {"x": beside.scalar_subquery(), "y": 0}
        with self._database.write() as connection:
            made = insert(groups).values({"labels": _labels(labels), **place}).returning(groups.c.id)
            group = connection.execute(made).scalar_one()
            _add(connection, group, shots)
            return _read(connection, groups.c.id == group)[0]

    def change_group(
        self,
        group: int,
        *,
        labels: str | Iterable[str] | None = None,
        at: tuple[float, float] | None = None,
        add: Picks = (),
        remove: Picks = (),
    ) -> Group:
        """Relabel or move a group, or add and remove shots. A shot that is there already keeps its place."""
        values: dict[str, Any] = {} if labels is None else {"labels": _labels(labels)}
        with self._database.write() as connection:
            _change(connection, group, **values, **(_place(at) if at else {}))
            gone = shot_ids(connection, _picks(remove)).tolist()
            members = group_shots.c
            connection.execute(
                delete(group_shots).where(members.group_id == group, members.shot_id == func.any(gone))
            )
            _add(connection, group, add)
            return _read(connection, groups.c.id == group)[0]

    def delete_group(self, group: int) -> None:
        with self._database.transaction() as connection:
            _change(connection, group, deleted_at=func.now())

    def restore_group(self, group: int) -> Group:
        with self._database.transaction() as connection:
            connection.execute(update(groups).where(groups.c.id == group).values(deleted_at=None))
        return self.group(group)

    def keep_upload(self, jpeg: bytes) -> str:
        """Store an example picture and give its key. Only the latest `KEPT_UPLOADS` are kept."""
        digest = hashlib.sha256(jpeg).hexdigest()[:20]
        kept = insert(uploads).values(digest=digest, jpeg=jpeg)
        old = select(uploads.c.digest).order_by(uploads.c.added_at.desc()).offset(KEPT_UPLOADS)
        with self._database.transaction() as connection:
            connection.execute(
                kept.on_conflict_do_update(index_elements=["digest"], set_={"added_at": func.now()})
            )
            connection.execute(delete(uploads).where(uploads.c.digest.in_(old)))
        return digest

    def upload(self, key: str) -> bytes:
        with self._database.read() as connection:
            jpeg: bytes | None = connection.scalar(
                select(uploads.c.jpeg).where(uploads.c.digest == printable(key))
            )
        if jpeg is None:
            raise UsageError("an example picture is no longer stored; remove it and add it again")
        return jpeg
