"""Searching, the pictures that are searched with, and exports of what was found."""

import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import anyio
from fastapi import APIRouter, Request, Response
from pydantic import Field

from ssgdb.api.errors import UsageError
from ssgdb.collection import Collection
from ssgdb.search import examples
from ssgdb.search.export import Lists, cut_clips, export_text
from ssgdb.search.results import Reason
from ssgdb.web.bodies import (
    MOST_SHOTS,
    TAKES_FILE,
    Content,
    Given,
    Names,
    Opened,
    Shot,
    Shown,
    download,
    shots_named,
)

router = APIRouter(tags=["search"])
MOST_CLIP_SECONDS = 900
_SUFFIXES = {"csv": ".csv", "edl": ".edl", "otio": ".otio", "trecvid": ".xml"}
Text = Annotated[str, Field(max_length=10_000)]


class Example(Given):
    """An `upload`, a `shot` or a `time` in a `video`. `box` is x, y, width and height in its own pixels."""

    upload: str | None = None
    shot: str | None = None
    video: str | None = None
    time: float | None = None
    box: tuple[float, float, float, float] | None = None


class Query(Given):
    """As `Collection.search` takes it."""

    text: Text = ""
    examples: Annotated[list[Example], Field(max_length=1000)] = Field(default_factory=list)
    method: str = "auto"
    parameters: dict[str, Any] = Field(default_factory=dict)
    propagate: str = "auto"
    relevant: Names = Field(default_factory=list)
    irrelevant: Names = Field(default_factory=list)
    then: Text = ""
    videos: Names = Field(default_factory=list)
    top: Annotated[int, Field(ge=1, le=MOST_SHOTS)] = 100


class Hit(Shown):
    """`time` matched best. `own_rank` is the rank before propagation, and null if only edges found it."""

    rank: int
    shot: Shot
    time: float
    score: float
    own_rank: int | None
    then: str | None
    reason: Reason | None


class Results(Shown):
    """`weights` are the graphs' for this query; `notes` say what could not be searched."""

    hits: list[Hit]
    weights: dict[str, float]
    notes: list[str]


class Upload(Shown):
    upload: str


class Export(Given):
    shots: Annotated[Names, Field(min_length=1)]
    scores: list[float] | None = None
    format: Literal["csv", "edl", "otio", "trecvid", "clips"] = "csv"
    title: Text = "ssgdb"


def _search(collection: Collection, query: Query) -> Results:
    given = [
        examples.Example(
            collection.workspace.upload(each.upload) if each.upload else None,
            **each.model_dump(exclude={"upload"}),
        )
        for each in query.examples
    ]
    results = collection.search(**query.model_dump(exclude={"examples"}), examples=given, explain=True)
    shots = shots_named(collection, (hit.shot for hit in results))
    hits = [
        Hit(
            rank=hit.rank,
            shot=shots[hit.shot],
            time=hit.time,
            score=hit.score,
            own_rank=hit.own_rank,
            then=hit.then,
            reason=hit.reason,
        )
        for hit in results
    ]
    return Results(hits=hits, weights=results.weights, notes=results.notes)


@router.post("/search")
async def search(request: Request, collection: Opened, query: Query) -> Results:
    """Find shots by words, pictures or both, each with the reason for its score."""
    return await anyio.to_thread.run_sync(_search, collection, query, limiter=request.app.state.searches)


@router.post("/uploads", openapi_extra=TAKES_FILE)
def upload(collection: Opened, content: Content) -> Upload:
    """Keep a picture to search with. It is turned upright and shrunk to 640 pixels, as keyframes are."""
    from ssgdb.media.stills import read_image

    return Upload(upload=collection.workspace.keep_upload(read_image(content).jpeg))


@router.post("/export", response_class=Response)
def export(collection: Opened, wanted: Export) -> Response:
    """Shots as a file for a spreadsheet, an editor or TRECVID, or as a zip of cut clips."""
    if wanted.scores is not None and len(wanted.scores) != len(wanted.shots):
        raise UsageError("give one score for each shot, or none")
    lists = {"1": collection.clips(wanted.shots, wanted.scores)}
    if wanted.format != "clips":
        return download(
            export_text(wanted.format, lists, wanted.title), wanted.title, _SUFFIXES[wanted.format]
        )
    if sum(clip.end - clip.start for clip in lists["1"]) > MOST_CLIP_SECONDS:
        raise UsageError(
            f"the page cuts {MOST_CLIP_SECONDS // 60} minutes at most; select fewer, or use `ssgdb export`"
        )
    pieces = _zipped(lists)
    next(pieces)  # The clips are cut now, while a failure can still be answered as one.
    return download(pieces, wanted.title, ".zip")


def _zipped(lists: Lists) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as packed:
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w") as archive:
            for clip in cut_clips(Path(folder), lists):
                archive.write(clip, clip.name)
        packed.seek(0)
        yield b""
        while piece := packed.read(2**20):
            yield piece
