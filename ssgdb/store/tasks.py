"""Topics searched for against the clock, with the shots judged and a log of all that the searcher did."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, select, true, update
from sqlalchemy.dialects.postgresql import insert

from ssgdb.api.errors import UsageError
from ssgdb.store import tables
from ssgdb.store.database import Database
from ssgdb.store.shots import shot_ids
from ssgdb.store.work import printable
from ssgdb.store.workspace_tables import actions, judgments, tasks

LONGEST_TOPIC_ID = 100
LONGEST_TASK = timedelta(days=1)


class Task(NamedTuple):
    """`examples` are `ssgdb.Example`'s fields. `seconds` are left while it runs, and then spent."""

    id: int
    topic: str
    text: str
    examples: list[dict[str, Any]]
    state: Literal["waiting", "running", "done"]
    seconds: float
    relevant: list[str]
    irrelevant: list[str]


class Action(NamedTuple):
    """`seconds` count from the start of the task."""

    topic: str
    at: datetime
    seconds: float
    kind: str
    detail: dict[str, Any]


def _storable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {printable(key): _storable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_storable, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return printable(value) if isinstance(value, str) else value


def _read(connection: Connection, which: ColumnElement[bool]) -> list[Task]:
    marked: dict[tuple[int, bool], list[str]] = defaultdict(list)
    for task, relevant, name in connection.execute(
        select(tasks.c.id, judgments.c.relevant, tables.shots.c.name)
        .select_from(judgments.join(tasks).join(tables.shots))
        .where(which)
        .order_by(judgments.c.judged_at, judgments.c.shot_id)
    ):
        marked[task, relevant].append(name)

    def task_of(row: Any) -> Task:
        clock: tuple[Any, float] = "waiting", 0.0
        if row.started_at and row.ends_at > row.now:
            clock = "running", (row.ends_at - row.now).total_seconds()
        elif row.started_at:
            clock = "done", (row.ends_at - row.started_at).total_seconds()
        return Task(
            row.id, row.topic, row.text, row.examples, *clock, marked[row.id, True], marked[row.id, False]
        )

    query = select(tasks, func.now().label("now")).where(which).order_by(tasks.c.id)
    return list(map(task_of, connection.execute(query)))


def _locked(connection: Connection, task: int) -> Task:
    """Changes to a task take turns, and it can't be deleted under them."""
    if connection.scalar(select(tasks.c.id).where(tasks.c.id == task).with_for_update()) is None:
        raise UsageError(f"there is no task {task}; it may have been deleted")
    return _read(connection, tasks.c.id == task)[0]


def _log(connection: Connection, task: int, kind: str, detail: Mapping[str, Any]) -> None:
    connection.execute(insert(actions).values(task_id=task, kind=printable(kind), detail=_storable(detail)))


class Tasks:
    """The database keeps the clock, so closing the page doesn't stop it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Task]:
        with self._database.snapshot() as connection:
            return _read(connection, true())

    def add(self, topic: str, text: str, examples: Sequence[Mapping[str, Any]] = ()) -> Task | None:
        """A task that waits to be started; None if its topic has one already."""
        topic = "_".join(printable(topic).split())
        if not 0 < len(topic) <= LONGEST_TOPIC_ID:
            raise UsageError(f"a topic needs an id of 1 to {LONGEST_TOPIC_ID} characters")
        new = insert(tasks).values(topic=topic, text=printable(text), examples=_storable(examples))
        with self._database.transaction() as connection:
            task = connection.scalar(new.on_conflict_do_nothing().returning(tasks.c.id))
            return None if task is None else _locked(connection, task)

    def start(self, task: int, seconds: float = 600) -> Task:
        if not 0 < seconds <= LONGEST_TASK.total_seconds():
            raise UsageError(f"a task lasts over 0 seconds and a day at most, not {seconds:g} s")
        clock = {"started_at": func.now(), "ends_at": func.now() + timedelta(seconds=seconds)}
        with self._database.transaction() as connection:
            if (found := _locked(connection, task)).state != "waiting":
                raise UsageError(f"topic {found.topic} was started before; delete it to try it again")
            connection.execute(update(tasks).where(tasks.c.id == task).values(clock))
            _log(connection, task, "start", {"seconds": seconds})
            return _locked(connection, task)

    def finish(self, task: int) -> Task:
        with self._database.transaction() as connection:
            if _locked(connection, task).state == "running":
                connection.execute(update(tasks).where(tasks.c.id == task).values(ends_at=func.now()))
                _log(connection, task, "finish", {})
            return _locked(connection, task)

    def delete(self, task: int) -> None:
        """For good, with its judgments and its log."""
        with self._database.transaction() as connection:
            connection.execute(delete(tasks).where(tasks.c.id == task))

    def judge(self, task: int, shots: Iterable[str], relevant: bool | None) -> Task:
        """Mark shots relevant or not, or with None take the mark off. Only while the clock runs."""
        names = list(shots)
        with self._database.write() as connection:
            if (found := _locked(connection, task)).state != "running":
                raise UsageError(f"the clock of topic {found.topic} is not running, so its list can't change")
            ids, judged = shot_ids(connection, names).tolist(), judgments.c
            connection.execute(
                delete(judgments).where(
                    judged.task_id == task,
                    judged.shot_id == func.any(ids),
                    judged.relevant.is_distinct_from(relevant),
                )
            )
            if ids and relevant is not None:
                new = insert(judgments).values(
                    task_id=task, relevant=relevant, judged_at=func.clock_timestamp()
                )
                connection.execute(new.on_conflict_do_nothing(), [{"shot_id": shot} for shot in ids])
            _log(connection, task, "judge", {"shots": names, "relevant": relevant})
            return _locked(connection, task)

    def log(self, task: int, kind: str, detail: Mapping[str, Any]) -> None:
        """Record an action, if the task's clock is running."""
        with self._database.transaction() as connection:
            if _locked(connection, task).state == "running":
                _log(connection, task, kind, detail)

    def actions(self, task: int | None = None) -> list[Action]:
        """One task's log or all, oldest first."""
        query = (
            select(tasks.c.topic, tasks.c.started_at, actions.c.at, actions.c.kind, actions.c.detail)
            .select_from(actions.join(tasks))
            .where(true() if task is None else tasks.c.id == task)
            .order_by(actions.c.id)
        )
        with self._database.read() as connection:
            return [
                Action(topic, at, (at - started).total_seconds(), kind, detail)
                for topic, started, at, kind, detail in connection.execute(query)
            ]

    def run(self, task: int | None = None) -> dict[str, dict[str, float]]:
        """One task's relevant shots or all tasks' as a run, ranked in the order in which they were found."""
        return {
            each.topic: {shot: float(len(each.relevant) - at) for at, shot in enumerate(each.relevant)}
            for each in self.all()
            if each.relevant and task in (None, each.id)
        }
