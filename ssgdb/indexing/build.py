"""Running a plan on a pool: video by video, then training, graphs across videos and caches."""

import heapq
import time
from collections.abc import Collection, Iterable, Sequence
from graphlib import TopologicalSorter

from ssgdb.api.steps import KEYFRAMES
from ssgdb.indexing.plan import CACHES, Order, Plan, Task
from ssgdb.indexing.pool import Pool
from ssgdb.indexing.report import Failure, Listener, Progress, Report
from ssgdb.indexing.tasks import Outcome
from ssgdb.store import work
from ssgdb.store.database import DatabaseError
from ssgdb.store.ledger import Video

_BUSY_PAUSE = 0.25


def silent(_: Progress) -> None:
    """A listener for callers that show no progress."""


class Build:
    """One pass over what is missing or stale among the steps that `names` stand for.

    It takes the database's word for which versions are wanted; `store.steps.declare` changes that.
    """

    def __init__(
        self, pool: Pool, names: Sequence[str] = (), listen: Listener = silent, report: Report | None = None
    ) -> None:
        self.pool = pool
        self.names = names
        self.listen = listen
        self.report = report or Report()
        self.failed: set[Task] = set()
        self._plan: Plan | None = None
        self._names: dict[int, str] = {}

    @property
    def plan(self) -> Plan:
        reader = self.pool.library.view().reader
        if self._plan is None or self._plan.reader is not reader:
            self._plan = Plan(reader, self.names)
        return self._plan

    def everything(self, given: Collection[int] = ()) -> Report:
        """All videos, then the collection's steps. A file that would not decode is tried again if `given`."""
        with self.pool.library.database.read() as connection:
            failures = work.failed(connection)
        for step, why in self.plan.obstacles().items():
            self._note(Task(step), Outcome("failed", why))
        videos = self.plan.ledger.videos.values()
        self.videos([*given, *(v.id for v in videos if v.shot_count or (KEYFRAMES, v.id) not in failures)])
        self.finish()
        if not self.report.steps_done and any(step.startswith(CACHES) for step, _ in failures):
            self.caches()
        if settled := [
            task
            for task in map(Task._make, failures)
            if task not in self.failed and self.plan.is_settled(task)
        ]:
            with self.pool.library.database.transaction() as connection:
                for task in settled:
                    work.mend(connection, *task)
        return self.report

    def videos(self, ids: Iterable[int]) -> Report:
        """The steps that run video by video, for these videos."""
        known = self.plan.ledger.videos
        waiting = self._video_stage(known[video] for video in dict.fromkeys(ids) if video in known)
        self.report.waiting = [video.name for video in waiting]
        return self.report

    def finish(self) -> Report:
        """The steps over the whole collection, and the videos' steps that follow from them."""
        if self._run("training", self.plan.trainer_tasks()):
            self._video_stage(self.plan.ledger.cut)
        self._run("linking videos", self.plan.graph_tasks())
        self._run("spreading", [task for task in self.plan.spread_tasks() if task not in self.failed])
        return self.caches() if self.report.steps_done else self.report

    def caches(self) -> Report:
        self._run("refreshing caches", self.plan.cache_tasks())
        return self.report

    def mend(self) -> Report:
        """After shots have gone: close the gaps in graphs across videos, and build nothing new."""
        built = [task for task in self.plan.graph_tasks() if self.plan.ledger.written.get(task.step)]
        self._run("mending graphs", built)
        self._run("mending graphs", self.plan.spread_tasks())
        return self.report

    def _video_stage(self, videos: Iterable[Video]) -> list[Video]:
        order, waiting = self.plan.video_tasks(videos, self.failed)
        self._run("indexing", order)
        return waiting

    def _run(self, stage: str, tasks: Order | list[Task]) -> bool:
        """Run tasks, each after those it depends on. Whether there were any."""
        order: Order = tasks if isinstance(tasks, dict) else {task: [] for task in tasks}
        if not order:
            return False
        self._names = {video.id: video.name for video in self.plan.ledger.videos.values()}
        urgency = {task: position for position, task in enumerate(order)}
        sorter = TopologicalSorter(order)
        sorter.prepare()
        # Tasks that another process is working on go last, and are looked at again after a pause.
        ready: list[tuple[float, int, Task]] = []
        done = 0
        while sorter.is_active():
            for task in sorter.get_ready():
                heapq.heappush(ready, (0, urgency[task], task))
            while ready and ready[0][0] <= time.monotonic() and len(self.pool.running) < self.pool.jobs:
                self.pool.start(heapq.heappop(ready)[2])
            running = {self._label(task): part for task, part in self.pool.running.items()}
            self.listen(Progress(stage, done, len(order), running))
            for task, outcome in self.pool.wait():
                if outcome.status == "busy":
                    heapq.heappush(ready, (time.monotonic() + _BUSY_PAUSE, urgency[task], task))
                else:
                    self._note(task, outcome)
                    sorter.done(task)
                    done += 1
        self.listen(Progress(stage, done, len(order), {}))
        return True

    def _label(self, task: Task) -> str:
        return " ".join(filter(None, (self._names.get(task.video or 0), task.step.rpartition(":")[2])))

    def _note(self, task: Task, outcome: Outcome) -> None:
        self.report.steps_done += outcome.status == "done"
        self.report.steps_declined += outcome.status == "declined"
        if outcome.status == "aborted":
            self.pool.close()
            raise DatabaseError(f"{outcome.cause}; what was finished is kept, and the next run resumes")
        if outcome.status == "failed":
            self.failed.add(task)
            self.report.failures.append(
                Failure(self._names.get(task.video or 0, ""), task.step, outcome.cause)
            )
            with self.pool.library.database.write() as connection:
                work.fail(connection, task.step, task.video, outcome.cause)
