"""Who may ask what: the Host and Origin checks, the token, and the headers that confine the page.

There are no cookies, because a browser would hand them to any other server on the same machine. The page
sends the token as a header. Pictures and videos can't, so their addresses carry a key that opens only them.
"""

import hashlib
import hmac
import ipaddress
import secrets
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MEDIA = "/api/media"
HEALTH = "/api/health"
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def new_token() -> str:
    return secrets.token_urlsafe(24)


def media_key(token: str) -> str:
    return hmac.new(token.encode(), b"media", hashlib.sha256).hexdigest()[:32]


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(), wanted.encode())


class Guard:
    def __init__(self, app: ASGIApp, token: str, names: Iterable[str]) -> None:
        self._app = app
        self._bearer, self._key = f"Bearer {token}", media_key(token)
        self._names = {"localhost", *map(str.lower, names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_api = scope["path"].startswith("/api")

        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("cache-control", "no-store" if is_api else "no-cache")
            await send(message)

        request = HTTPConnection(scope)
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        answer = self._app
        if not self._is_ours(host):
            answer = _refusal(403, f"this server is not known as {host}; name it with --allow-host")
        elif origin is not None and origin not in (f"http://{host}", f"https://{host}"):
            answer = _refusal(403, "pages from other addresses may not use this server")
        elif is_api and not self._admits(request):
            answer = _refusal(
                401, "the token is missing or wrong; use the address that `ssgdb serve` printed"
            )
        await answer(scope, receive, send_confined)

    def _is_ours(self, host: str) -> bool:
        """A stranger can point a name of theirs at this machine, but not a number."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False

    def _admits(self, request: HTTPConnection) -> bool:
        path = request.scope["path"]
        return (
            path == HEALTH
            or _same(request.headers.get("authorization", ""), self._bearer)
            or (path.startswith(f"{MEDIA}/") and _same(request.query_params.get("key", ""), self._key))
        )


def _refusal(status: int, message: str) -> ASGIApp:
    return JSONResponse(
        {"detail": message}, status, {"www-authenticate": "Bearer"} if status == 401 else None
    )
