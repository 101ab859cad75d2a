"""The routes put together, and how errors are answered."""

import os
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import anyio
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from ssgdb.api.errors import InputError, SsgdbError, UsageError
from ssgdb.collection import Collection
from ssgdb.store.database import Changed, DatabaseError
from ssgdb.store.work import printable
from ssgdb.web import browse, groups, media, search, tasks
from ssgdb.web.bodies import Opened
from ssgdb.web.guard import HEALTH, MEDIA, Guard, media_key

LARGEST_UPLOAD = 32 * 2**20
# More searches at once would only share the cores, and take the threads that send pictures.
_SEARCHES_AT_ONCE = min(8, os.cpu_count() or 1)


async def _known_error(_: Request, error: Exception) -> JSONResponse:
    status = 409
    if isinstance(error, UsageError | InputError):
        status = 400
    elif isinstance(error, DatabaseError | Changed):
        status = 503
    return JSONResponse({"detail": printable(str(error))}, status)


async def _bad_request(_: Request, error: RequestValidationError) -> JSONResponse:
    problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
    return JSONResponse({"detail": printable("; ".join(problems))}, 422)


def health(collection: Opened) -> JSONResponse:
    """200 if the database answers, and 503 if not. The only route that needs no token."""
    try:
        with collection.database.read():
            return JSONResponse({"ok": True})
    except SsgdbError:
        return JSONResponse({"ok": False}, 503)


def create_app(collection: Collection, token: str, names: Iterable[str] = ()) -> Guard:
    app = FastAPI(
        title="ssgdb",
        version=version("ssgdb"),
        description="Send the token as `Authorization: Bearer TOKEN`. An error's `detail` says why.",
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        exception_handlers={SsgdbError: _known_error, RequestValidationError: _bad_request},
    )
    app.state.collection, app.state.media_key = collection, media_key(token)
    app.state.searches = anyio.CapacityLimiter(_SEARCHES_AT_ONCE)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=LARGEST_UPLOAD)
    app.include_router(media.router, prefix=MEDIA)
    for module in (search, browse, groups, tasks):
        app.include_router(module.router, prefix="/api")
    app.get(HEALTH)(health)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return Guard(app, token, names)
