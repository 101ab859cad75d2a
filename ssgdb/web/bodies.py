"""What the routes of several modules take and give."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from ssgdb.collection import Collection

MOST_SHOTS = 10_000


async def _collection(request: Request) -> Collection:
    collection: Collection = request.app.state.collection
    return collection


async def _content(request: Request) -> bytes:
    return await request.body()


Opened = Annotated[Collection, Depends(_collection)]
Content = Annotated[bytes, Depends(_content)]
TAKES_FILE = {"requestBody": {"content": {"application/octet-stream": {}}, "required": True}}
Id = Annotated[int, Field(ge=0, lt=2**31)]
Names = Annotated[list[str], Field(max_length=MOST_SHOTS)]


class Given(BaseModel):
    """A misspelt field is refused, so that it can't be ignored in silence."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Shown(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Shot(Shown):
    """`keyframes` are its keyframes' times, and `middle` the number of the middle one among them."""

    name: str
    id: int
    video: str
    number: int
    start: float
    end: float
    keyframes: list[float]
    middle: int | None
    words: str


def shots_named(collection: Collection, names: Iterable[str]) -> dict[str, Shot]:
    return {shot.name: Shot.model_validate(shot) for shot in collection.shots_named(set(names))}


def download(content: str | Iterator[bytes], title: str, suffix: str) -> Response:
    name = re.sub(r"[^\w-]+", "_", title).strip("_")[:60] or "ssgdb"
    disposition = f"attachment; filename*=utf-8''{quote(name)}{suffix}"
    kind = Response if isinstance(content, str) else StreamingResponse
    return kind(content, headers={"content-disposition": disposition}, media_type="application/octet-stream")
