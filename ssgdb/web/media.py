"""Pictures and videos. They are asked for by name, never by path, so only what is indexed can be had."""

from collections.abc import AsyncIterator, Generator
from contextlib import closing
from pathlib import Path
from typing import Annotated

import anyio
from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import FileResponse, StreamingResponse

from ssgdb.collection import Collection
from ssgdb.web.bodies import Id, Opened

router = APIRouter(tags=["media"], default_response_class=Response)
Seconds = Annotated[float, Query(ge=0, le=1e8)]
_KEEP = {"cache-control": "private, max-age=31536000, immutable"}


def _jpeg(content: bytes | None, *, lasting: bool) -> Response:
    if content is None:
        raise HTTPException(404, "there is no such keyframe; a video gets them when its file is ingested")
    return Response(content, media_type="image/jpeg", headers=_KEEP if lasting else None)


def _file(collection: Collection, video: str) -> Path:
    for info in collection.videos(video):
        if info.path:
            return info.path
    raise HTTPException(404, f"{video} has no file; ingest it from where it is now")


@router.get("/keyframe")
def keyframe(collection: Opened, shot: str, number: Id | None = None, version: str = "") -> Response:
    """A shot's keyframe, the middle one by default.

    Cutting a video anew gives its shots' names to other pictures. So browsers may keep one only if its
    address has a `version`, which the page makes of the collection's id and the shot's.
    """
    return _jpeg(collection.keyframe(shot, number), lasting=bool(version))


@router.get("/frame")
def frame(collection: Opened, video: str, time: Seconds) -> Response:
    """The frame on screen at a time, which needs the video's file."""
    from ssgdb.media.decode import frame_at

    return _jpeg(frame_at(_file(collection, video), time).jpeg, lasting=False)


@router.get("/upload")
def uploaded(collection: Opened, upload: str) -> Response:
    """A picture that was kept by POST /api/uploads."""
    return _jpeg(collection.workspace.upload(upload), lasting=True)


@router.get("/file")
def file(collection: Opened, video: str) -> Response:
    """A video's file as it is, with ranges."""
    # Browsers tell containers apart by their content. The suffix must not make them take it for a page.
    return FileResponse(_file(collection, video), media_type="video/mp4")


@router.get("/stream")
def stream(collection: Opened, video: str, start: Seconds = 0) -> Response:
    """A video from `start` on, converted to H.264 and AAC as fast as it is read."""
    from ssgdb.media.clips import stream_mp4

    pieces = stream_mp4(_file(collection, video), start)
    # The first piece is made now, while a failure can still be answered as one.
    return StreamingResponse(_sent(next(pieces), pieces), media_type="video/mp4")


async def _sent(first: bytes, rest: Generator[bytes, None, None]) -> AsyncIterator[bytes]:
    with closing(rest):
        yield first
        while piece := await anyio.to_thread.run_sync(next, rest, b""):
            yield piece
