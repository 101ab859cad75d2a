"""What the collection holds, and what is pending, waiting or failed."""

from dataclasses import dataclass
from typing import NamedTuple

from ssgdb.indexing.plan import Plan
from ssgdb.store import listing, queue
from ssgdb.store.library import View
from ssgdb.store.listing import FailureInfo
from ssgdb.store.queue import QueueStatus


class Coverage(NamedTuple):
    """For how many videos a graph or a search method is up to date."""

    kind: str
    name: str
    videos: int
    note: str


@dataclass(frozen=True)
class Status:
    """`pending` counts the steps that `build` would do for each video; `waiting` videos need their file."""

    videos: int
    shots: int
    coverage: list[Coverage]
    trained: dict[str, str]
    pending: dict[str, int]
    waiting: list[str]
    failures: list[FailureInfo]
    broken_plugins: dict[str, str]
    queue: QueueStatus


def status(view: View) -> Status:
    reader, ledger = view.reader, view.reader.ledger
    plan = Plan(reader)
    tasks, waiting = plan.video_tasks(ledger.videos.values())
    with reader.database.read() as connection:
        failures, queued = listing.failures(connection), queue.status(connection)
    unreadable = {failure.video for failure in failures} - {video.name for video in ledger.cut}
    pending: dict[str, int] = {}
    for task in tasks:
        if (name := ledger.videos[task.video or 0].name) not in unreadable:
            pending[name] = pending.get(name, 0) + 1
    coverage = []
    for graph in ledger.graphs.values():
        steps = [step for step in (graph.step, graph.across_step) if step in ledger.steps]
        missing = graph.builder and graph.builder not in reader.registry.builders
        note = "imported" if graph.builder is None else "its builder is not installed" if missing else ""
        coverage.append(Coverage("graph", graph.name, len(ledger.having(steps)), note))
    for name, searcher in reader.registry.searchers.items():
        note = "built on request" if searcher.on_request else ""
        coverage.append(Coverage("method", name, len(view.index.covered(searcher.needs)), note))
    return Status(
        videos=len(ledger.cut),
        shots=ledger.shot_count,
        coverage=coverage,
        trained={name: state.note for name, state in ledger.states.items()},
        pending=pending,
        waiting=[video.name for video in waiting],
        failures=failures,
        broken_plugins=reader.registry.problems,
        queue=queued,
    )
