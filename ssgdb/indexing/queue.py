"""Queueing work for workers, and doing a queued job: the same steps, on the same pool, as a local ingest."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ssgdb.api.errors import UsageError
from ssgdb.api.steps import KEYFRAMES
from ssgdb.indexing.build import Build
from ssgdb.indexing.plan import Plan, Task
from ssgdb.indexing.pool import Pool
from ssgdb.indexing.report import Listener
from ssgdb.store import queue, work
from ssgdb.store.library import Library
from ssgdb.store.queue import Job
from ssgdb.store.steps import agrees


class Result(NamedTuple):
    """`declined` says why the job is left to another worker."""

    failures: Sequence[str] = ()
    declined: str = ""


def enqueue(library: Library, names: Sequence[str] = (), uncut: Collection[int] = ()) -> int:
    """Queue what is missing or stale for the videos that have shots or are in `uncut`; count the jobs."""
    plan = Plan(library.view().reader, names)
    chosen = [video for video in plan.ledger.videos.values() if video.shot_count or video.id in uncut]
    tasks = [*plan.video_tasks(chosen)[0], *_collection_tasks(plan)]
    reading = {task.video for task in tasks if task.step in (KEYFRAMES, plan.transcriber)}
    jobs = [
        Job(video, list(names), plan.steps, video in reading)
        for video in dict.fromkeys(task.video for task in tasks)
    ]
    with library.database.transaction() as connection:
        queue.defer(connection, jobs)
        queue.forget_declines(connection)
    return len(jobs)


def _collection_tasks(plan: Plan) -> list[Task]:
    return [*plan.trainer_tasks(), *plan.graph_tasks()]


def first_undone(library: Library, job: Job) -> Task | None:
    """The step that a job had come to, which is the one to blame if its worker died."""
    plan = Plan(library.view().reader, _still_known(library, job))
    if job.video is None:
        return next(iter(_collection_tasks(plan)), None)
    video = plan.ledger.videos.get(job.video)
    return next(iter(plan.video_tasks([video])[0]), None) if video else None


def _still_known(library: Library, job: Job) -> list[str]:
    """The job's names, less those of graphs dropped since it was queued."""
    reader, known = library.view().reader, []
    for name in job.names:
        try:
            _ = Plan(reader, [name]).steps
            known.append(name)
        except UsageError:
            known.append("none")
    return known


def do(pool: Pool, job: Job, listen: Listener) -> Result:
    build = Build(pool, _still_known(pool.library, job), listen)
    plan = build.plan
    wanted = [step for step in job.steps if step in plan.ledger.steps]
    if other := next((step for step in wanted if not agrees(plan.reader, step)), None):
        return Result(declined=f"it lacks the version of {other.replace(':', ' ')} that the database wants")
    if job.video is None:
        with pool.library.database.read() as connection:  # they have had their tries
            build.failed |= {Task(*failure) for failure in work.failed(connection)}
        build.finish()
        if not build.report.steps_done:  # the videos' jobs changed the collection
            build.caches()
    else:
        build.videos([job.video])
    if build.report.steps_declined:
        return Result(declined="the database came to want another version of a step")
    video = build.plan.ledger.videos.get(job.video or 0)
    if job.reads_file and build.report.ok and video and build.plan.needs_file(video):
        return Result(declined="it can't find the video's file; workers need the same paths as the ingest")
    return Result(build.report.failure_lines())
