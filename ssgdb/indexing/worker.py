"""A worker: takes jobs from the queue, keeps its heartbeat, and recovers the jobs of silent workers.

One thread does all the queue's bookkeeping. Each job runs in a slot, a thread that drives one process, so no
plugin can stop the heartbeat.
"""

import os
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from psycopg.conninfo import make_conninfo
from sqlalchemy import Connection

from ssgdb.api.errors import cause
from ssgdb.api.runtime import cores
from ssgdb.indexing.pool import Pool, seconds_from
from ssgdb.indexing.queue import Result, do, first_undone
from ssgdb.indexing.report import Progress
from ssgdb.store import queue, work
from ssgdb.store.database import Database, DatabaseError
from ssgdb.store.library import Library
from ssgdb.store.queue import TRIES, Job

PATIENCE_S = 20
TICK_S = 0.5
RETRY_PAUSE_S = 1
GOODBYE_S = 1


class _Dropped(Exception):
    """The job is no longer this slot's to do."""


class _Slot:
    """`job` is set and cleared by the bookkeeping thread. One that was cut short has no `result`."""

    def __init__(self, pool: Pool, wake: threading.Event) -> None:
        self.job: Job | None = None
        self.result: Result | None = None
        self.ended = self.dropped = False
        self._inbox: SimpleQueue[Job | None] = SimpleQueue()
        self.thread = threading.Thread(target=self._serve, args=(pool, wake), daemon=True)
        self.thread.start()

    def give(self, job: Job | None) -> None:
        """Start a job, or with None end the slot."""
        self.job, self.result, self.ended, self.dropped = job, None, False, job is None
        self._inbox.put(job)

    def _listen(self, _: Progress) -> None:
        if self.dropped:
            raise _Dropped

    def _serve(self, pool: Pool, wake: threading.Event) -> None:
        with pool:
            while job := self._inbox.get():
                try:
                    self.result = do(pool, job, self._listen)
                except (_Dropped, DatabaseError):
                    pool.close()
                    time.sleep(0 if self.dropped else RETRY_PAUSE_S)
                except Exception as error:  # such as a full disk under this machine's caches
                    pool.close()
                    self.result = Result(declined=cause(error))
                self.ended = True
                wake.set()


class Worker:
    def __init__(self, library: Library, jobs: int | None, say: Callable[[str], object]) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self.failed = 0
        self._session = f"ssgdb worker {secrets.token_hex(8)}"
        self._database = _named(library.database, self._session)
        self._library = Library(self._database, library.registry, library.home)
        self._patience = seconds_from("SSGDB_STALL_SECONDS", PATIENCE_S)
        self._jobs = Pool(library, jobs).jobs
        self._say = say
        self._id: int | None = None
        self._slots: list[_Slot] = []

    def run(self, stop: threading.Event, until_idle: bool = False) -> None:
        """Work until stopped or interrupted, or until the queue has nothing more for this worker."""
        wake, threads = threading.Event(), max(1, cores() // self._jobs)
        self._slots = [_Slot(Pool(self._library, 1, threads), wake) for _ in range(self._jobs)]
        self._say(f"worker {self.name}: ready for {self._jobs} at a time")
        trouble = ""
        try:
            while not stop.is_set():
                wake.clear()
                try:
                    if self._tick() and until_idle:
                        return
                    trouble = ""
                except DatabaseError as error:
                    if not trouble:
                        self._say(trouble := f"{error}; waiting for the server")
                wake.wait(TICK_S)
        finally:
            self._leave()

    def _tick(self) -> bool:
        """One round of bookkeeping. Whether all is idle."""
        with self._database.transaction() as connection:
            # Should this process freeze here, its locks go before they make others look stalled.
            connection.exec_driver_sql(
                f"SET LOCAL idle_in_transaction_session_timeout = {round(self._patience * 500)}"
            )
            queue.disconnect_stalled(connection, self._session)
            me = self._id
            if me is None or not queue.beat(connection, me):
                if me is not None:
                    self._say("this worker was silent for too long, so its jobs went to others")
                me = queue.register(connection, self.name, self._session, self._patience)
            free = self._settle(connection, me)
            self._recover(connection)
            taken = self._take(connection, me, len(free))
            idle = len(free) == self._jobs and queue.is_idle(connection, me)
        self._id = me
        for slot in free:
            slot.job = None
        for slot, job in zip(free, taken, strict=False):
            slot.give(job)
        return idle

    def _settle(self, connection: Connection, me: int) -> list[_Slot]:
        """Bring the queue and the slots into agreement. Returns the free slots."""
        held = {job.id: job for job in queue.held(connection, me)}
        free = []
        for slot in self._slots:
            job = held.pop(slot.job.id, None) if slot.job and not slot.dropped else None
            ended = slot.ended
            if slot.job is None or ended:
                free.append(slot)
            if job is None:
                slot.dropped = True
            elif ended:
                self._conclude(connection, me, job, slot.result)
        for job in held.values():  # fetched by a transaction whose commit was never confirmed
            queue.release(connection, job)
        return free

    def _conclude(self, connection: Connection, me: int, job: Job, result: Result | None) -> None:
        subject = queue.subject(connection, job)
        if result is None:
            queue.release(connection, job)
        elif result.declined:
            queue.decline(connection, job, me, work.printable(result.declined))
            self._say(f"{subject}: left to other workers: {result.declined}")
        elif result.failures and not job.is_last_try:
            queue.retry(connection, job, RETRY_PAUSE_S)
            self._say(f"{subject}: try {job.tries + 1} of {TRIES} failed")
        else:
            self.failed += bool(result.failures)
            _finish(connection, job)
            self._say("\n".join(result.failures) or f"{subject}: done")

    def _recover(self, connection: Connection) -> None:
        for worker, name in queue.stalled(connection):
            self._say(f"worker {name} has gone silent; its jobs go back to the queue")
            for job in queue.held(connection, worker):
                if not job.is_last_try:
                    queue.retry(connection, job, 0)
                    continue
                why = f"given up after {TRIES} tries; on the last, its worker ({name}) died or froze"
                if task := first_undone(self._library, job):
                    work.fail(connection, task.step, task.video, why)
                _finish(connection, job)
                self.failed += 1
                self._say(f"{queue.subject(connection, job)}: {why}")
            queue.unregister(connection, worker)

    def _take(self, connection: Connection, me: int, room: int) -> list[Job]:
        """A last try runs alone, so that a job which kills workers takes no other job down with it."""
        running = queue.held(connection, me)
        taken: list[Job] = []
        while len(taken) < room and not any(job.is_last_try for job in running + taken):
            if (job := queue.fetch(connection, me, alone=not running + taken)) is None:
                break
            taken.append(job)
        return taken

    def _leave(self) -> None:
        """Stop the slots and hand their jobs back, without waiting long for a server that doesn't answer."""
        for slot in self._slots:
            slot.give(None)
        goodbye = threading.Thread(target=self._hand_back, daemon=True)
        goodbye.start()
        deadline = time.monotonic() + GOODBYE_S
        for thread in (goodbye, *(slot.thread for slot in self._slots)):
            thread.join(max(0, deadline - time.monotonic()))
        self._database.close()

    def _hand_back(self) -> None:
        with suppress(DatabaseError), self._database.transaction() as connection:
            if self._id is not None and queue.beat(connection, self._id):
                for job in queue.held(connection, self._id):
                    queue.release(connection, job)
                queue.unregister(connection, self._id)


def _named(database: Database, session: str) -> Database:
    """The same database, on connections that carry the worker's name, as those of its processes will."""

    def revive() -> str:
        database.connect().close()
        return make_conninfo(database.url, application_name=session)

    return Database(make_conninfo(database.url, application_name=session), revive, database.address)


def _finish(connection: Connection, job: Job) -> None:
    """A video's job is followed by the collection's, which waits until the other videos are done."""
    queue.finish(connection, job)
    if job.video is not None:
        queue.defer(connection, [job._replace(video=None, reads_file=False)])
