"""What the collection holds: its state, videos, shots, words and edges."""

from datetime import datetime
from itertools import groupby
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from ssgdb.api.values import Word
from ssgdb.store.listing import VideoInfo
from ssgdb.store.work import printable
from ssgdb.web.bodies import MOST_SHOTS, Names, Opened, Shot, Shown, shots_named

router = APIRouter(tags=["collection"])


class Session(Shown):
    """`key` opens the routes under /api/media. A shot's id means the same only within one `collection`."""

    key: str
    collection: str


class Coverage(Shown):
    """For how many videos a graph or a search method is up to date."""

    kind: str
    name: str
    videos: int
    note: str


class Failure(Shown):
    video: str | None
    step: str
    cause: str
    tries: int
    failed_at: datetime


class Queue(Shown):
    waiting: int
    running: int


class Status(Shown):
    """As `ssgdb status` gives it. `uses` says which parts of a query each method works from."""

    videos: int
    shots: int
    coverage: list[Coverage]
    pending: dict[str, int]
    waiting: list[str]
    failures: list[Failure]
    broken_plugins: dict[str, str]
    queue: Queue
    uses: dict[str, list[str]] = Field(default_factory=dict)


class Video(Shown):
    """`path` is null if no file holds it now. `loss` says what was damaged."""

    name: str
    shots: int
    duration: float
    width: int | None
    height: int | None
    fps: float | None
    codec: str | None
    loss: str | None
    path: str | None


class Playback(Shown):
    """`direct` if browsers play the file as it is; if not, ask for the stream."""

    direct: bool
    words: list[Word]


class Neighbour(Shown):
    shot: Shot
    weight: float


class Neighbours(Shown):
    """The heaviest of a shot's `total` neighbours in one graph."""

    graph: str
    total: int
    neighbours: list[Neighbour]


def _video(video: VideoInfo) -> Video:
    return Video(**{**video._asdict(), "path": video.path and printable(str(video.path))})


@router.get("/session")
def session(request: Request, collection: Opened) -> Session:
    """What a page needs to make the addresses of pictures."""
    ledger = collection.library.view(features=False).reader.ledger
    return Session(key=request.app.state.media_key, collection=ledger.collection)


@router.get("/status")
def status(collection: Opened) -> Status:
    """What is built, pending and failed."""
    uses = {name: list(searcher.uses) for name, searcher in collection.library.registry.searchers.items()}
    return Status.model_validate(collection.status()).model_copy(update={"uses": uses})


@router.get("/videos")
def videos(collection: Opened, name: str | None = None) -> list[Video]:
    """All videos, or the named one."""
    return list(map(_video, collection.videos(name)))


@router.get("/shots")
def shots(collection: Opened, video: Annotated[str, Query(min_length=1)]) -> list[Shot]:
    """A video's shots, in order."""
    return list(map(Shot.model_validate, collection.shots(video)))


@router.post("/shots")
def named_shots(collection: Opened, names: Names) -> list[Shot]:
    """The shots with these names."""
    return list(map(Shot.model_validate, collection.shots_named(names)))


@router.get("/playback")
def playback(collection: Opened, video: str) -> Playback:
    """How to play a video, and its timed words."""
    from ssgdb.media.clips import browser_playable

    direct = any(info.path and browser_playable(info.path) for info in collection.videos(video))
    return Playback(direct=direct, words=collection.words(video))


@router.get("/neighbours")
def neighbours(
    collection: Opened,
    shot: str,
    incoming: bool = False,
    top: Annotated[int, Query(ge=1, le=MOST_SHOTS)] = 100,
) -> list[Neighbours]:
    """The shots that a shot's edges lead to, or come from, in each graph."""
    edges = collection.neighbours(shot, incoming=incoming)
    graphs = {graph: list(found) for graph, found in groupby(edges, lambda edge: edge.graph)}
    known = shots_named(collection, (edge.shot for found in graphs.values() for edge in found[:top]))
    return [
        Neighbours(
            graph=graph,
            total=len(found),
            neighbours=[Neighbour(shot=known[edge.shot], weight=edge.weight) for edge in found[:top]],
        )
        for graph, found in graphs.items()
    ]
