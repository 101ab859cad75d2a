"""Jobs and workers, in procrastinate's tables and through its SQL functions.

Calling them directly puts each change in one transaction with our own checks. procrastinate's worker would
finish a job by its id alone, even after that job was taken from it and given to another.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from psycopg import Cursor
from psycopg.types.json import Jsonb
from sqlalchemy import Connection

from ssgdb.store.database import driver

TRIES = 3
"""How often a job is begun before it is given up, whether it failed, hung or took its worker down."""
DECLINED_FOR = "1 minute"
_ARGUMENTS = ("video", "names", "steps", "reads_file")


class Job(NamedTuple):
    """A video's steps or, with no video, the collection's.

    Where it was queued, `names` stood for `steps`, and with `reads_file` a step was due that needs the file.
    """

    video: int | None
    names: list[str]
    steps: list[str]
    reads_file: bool = False
    id: int = 0
    tries: int = 0

    @property
    def is_last_try(self) -> bool:
        return self.tries + 1 >= TRIES


class WorkerStatus(NamedTuple):
    name: str
    doing: list[str]
    silent_s: float
    stalled: bool


class QueueStatus(NamedTuple):
    """`declined` counts the waiting jobs by the reason that a worker gave for leaving them."""

    waiting: int
    running: int
    workers: list[WorkerStatus]
    declined: dict[str, int]


def _run(connection: Connection, query: str, **values: Any) -> Cursor[Any]:
    return driver(connection).execute(query, values)


def _jobs(rows: Iterable[Any]) -> list[Job]:
    return [Job(**arguments, id=job, tries=tries) for job, tries, arguments in rows]


def defer(connection: Connection, jobs: Sequence[Job]) -> None:
    """Queue the jobs that aren't waiting already.

    Each subject has a queue of its own, which is how a worker tells procrastinate what it will take.
    """
    _run(
        connection,
        """
        SELECT ssg_queue.procrastinate_defer_jobs_v1(ARRAY(
            SELECT (coalesce('video ' || (new.args->>'video'), 'collection'), 'index', 0, NULL, NULL,
                    new.args, NULL)::ssg_queue.procrastinate_job_to_defer_v1
            FROM jsonb_array_elements(%(jobs)s) WITH ORDINALITY AS new(args, position)
            WHERE NOT EXISTS (
                SELECT FROM ssg_queue.procrastinate_jobs j WHERE j.status = 'todo' AND j.args = new.args
            ) ORDER BY position
        ))""",
        jobs=Jsonb([{name: getattr(job, name) for name in _ARGUMENTS} for job in jobs]),
    )


def forget_declines(connection: Connection) -> None:
    _run(connection, "DELETE FROM ssg_queue.declines")


def register(connection: Connection, name: str, session: str, patience_s: float) -> int:
    ((worker,),) = _run(
        connection,
        """INSERT INTO ssg_queue.workers
           SELECT worker_id, %(name)s, %(session)s, make_interval(secs => %(patience)s)
           FROM ssg_queue.procrastinate_register_worker_v1() RETURNING id""",
        name=name,
        session=session,
        patience=patience_s,
    )
    return int(worker)


def unregister(connection: Connection, worker: int) -> None:
    _run(connection, "SELECT ssg_queue.procrastinate_unregister_worker_v1(%(worker)s)", worker=worker)


def beat(connection: Connection, worker: int) -> bool:
    """Whether the worker is still registered. If so, nobody can take its jobs until this transaction ends."""
    _run(connection, "SELECT ssg_queue.procrastinate_update_heartbeat_v1(%(worker)s)", worker=worker)
    return bool(
        _run(connection, "SELECT FROM ssg_queue.workers WHERE id = %(worker)s", worker=worker).rowcount
    )


def held(connection: Connection, worker: int) -> list[Job]:
    query = """SELECT id, attempts, args FROM ssg_queue.procrastinate_jobs
               WHERE status = 'doing' AND worker_id = %(worker)s"""
    return _jobs(_run(connection, query, worker=worker))


_OPEN = f"""
    WITH open AS NOT MATERIALIZED (
        SELECT * FROM ssg_queue.procrastinate_jobs j
        WHERE status = 'todo' AND NOT EXISTS (
            SELECT FROM ssg_queue.declines d
            WHERE d.job_id = j.id AND d.worker_id = %(worker)s
              AND d.declined_at > now() - interval '{DECLINED_FOR}'
        )
    )
"""
_RUNNING = "EXISTS (SELECT FROM ssg_queue.procrastinate_jobs WHERE status = 'doing')"


def fetch(connection: Connection, worker: int, *, alone: bool) -> Job | None:
    """The next job. The collection's waits for the videos', and a last try for a worker that is `alone`."""
    rows = _run(
        connection,
        f"""{_OPEN}
        SELECT id, attempts, args FROM ssg_queue.procrastinate_fetch_job_v2(ARRAY(
            SELECT queue_name FROM open
            WHERE (scheduled_at > now()) IS NOT TRUE AND (%(alone)s OR attempts + 1 < {TRIES}) AND (
                queue_name <> 'collection'
                OR NOT {_RUNNING} AND NOT EXISTS (SELECT FROM open WHERE queue_name <> 'collection')
            ) ORDER BY priority DESC, id LIMIT 64
        ), %(worker)s) WHERE id IS NOT NULL""",
        worker=worker,
        alone=alone,
    )
    return next(iter(_jobs(rows)), None)


def is_idle(connection: Connection, worker: int) -> bool:
    """Whether no job is running, and none is left for this worker."""
    ((busy,),) = _run(connection, f"{_OPEN} SELECT {_RUNNING} OR EXISTS (SELECT FROM open)", worker=worker)
    return not busy


def finish(connection: Connection, job: Job) -> None:
    """Delete the job: what was done, and what failed, is on record elsewhere."""
    _run(connection, "SELECT ssg_queue.procrastinate_finish_job_v1(%(job)s, 'succeeded', true)", job=job.id)


def retry(connection: Connection, job: Job, pause_s: float) -> None:
    _run(
        connection,
        """SELECT ssg_queue.procrastinate_retry_job_v2(
               %(job)s, now() + make_interval(secs => %(pause)s), NULL, NULL, NULL)""",
        job=job.id,
        pause=pause_s,
    )


def release(connection: Connection, job: Job) -> None:
    """Put a job back without counting a try."""
    _run(connection, "UPDATE ssg_queue.procrastinate_jobs SET status = 'todo' WHERE id = %(job)s", job=job.id)


def decline(connection: Connection, job: Job, worker: int, why: str) -> None:
    release(connection, job)
    _run(
        connection,
        """INSERT INTO ssg_queue.declines VALUES (%(job)s, %(worker)s, %(why)s)
           ON CONFLICT (job_id, worker_id) DO UPDATE SET why = excluded.why, declined_at = now()""",
        job=job.id,
        worker=worker,
        why=why,
    )


def disconnect_stalled(connection: Connection, session: str) -> None:
    """End the connections of other workers that have gone silent, since they may hold locks."""
    _run(
        connection,
        """SELECT pg_terminate_backend(a.pid) FROM ssg_queue.heartbeats h
           JOIN pg_stat_activity a ON a.application_name = h.session AND a.usename = current_user
           WHERE h.stalled AND h.session <> %(session)s""",
        session=session,
    )


def stalled(connection: Connection) -> list[tuple[int, str]]:
    """The ids and names of silent workers, locked so that one process alone deals with each."""
    return _run(
        connection,
        """SELECT id, name FROM ssg_queue.heartbeats JOIN ssg_queue.procrastinate_workers p USING (id)
           WHERE stalled FOR UPDATE OF p SKIP LOCKED""",
    ).fetchall()


def status(connection: Connection) -> QueueStatus:
    counts = dict(
        _run(connection, "SELECT status::text, count(*) FROM ssg_queue.procrastinate_jobs GROUP BY 1")
    )
    workers = _run(
        connection,
        """SELECT h.name, ARRAY(
               SELECT coalesce(v.name, j.queue_name) FROM ssg_queue.procrastinate_jobs j
               LEFT JOIN ssgdb.videos v ON v.id = (j.args->>'video')::int
               WHERE j.status = 'doing' AND j.worker_id = h.id ORDER BY j.id
           ), round(extract(epoch FROM silence), 1)::float8, stalled
           FROM ssg_queue.heartbeats h ORDER BY h.id""",
    )
    declined = _run(
        connection,
        """SELECT w.name || ': ' || d.why, count(*) FROM ssg_queue.declines d
           JOIN ssg_queue.workers w ON w.id = d.worker_id
           JOIN ssg_queue.procrastinate_jobs j ON j.id = d.job_id AND j.status = 'todo'
           GROUP BY 1 ORDER BY 1""",
    )
    listed = [WorkerStatus(*row) for row in workers]
    return QueueStatus(counts.get("todo", 0), counts.get("doing", 0), listed, dict(declined))


def subject(connection: Connection, job: Job) -> str:
    found = _run(connection, "SELECT name FROM ssgdb.videos WHERE id = %(video)s", video=job.video).fetchone()
    return found[0] if found else "a removed video" if job.video else "collection"
