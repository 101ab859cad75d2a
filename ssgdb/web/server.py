"""Listening on a port, and getting ready for the first query."""

import errno
import re
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlencode

import uvicorn

from ssgdb.api.errors import SsgdbError, UsageError
from ssgdb.collection import Collection
from ssgdb.search.examples import Example
from ssgdb.web.app import create_app

DEFAULT_PORT = 8000
_LONGEST_ADDRESS = 2**20  # it holds the query, with every shot marked


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(host, 0)
        raise SsgdbError(
            f"can't listen on {host}: {error.strerror}; choose another --host or --port"
        ) from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def warm(collection: Collection) -> None:
    """Load the models and map the caches. What fails here is reported by the query that needs it."""
    with suppress(SsgdbError):
        for hit in collection.search("people talking", top=1, explain=True):
            collection.search(examples=Example(shot=hit.shot), top=1)
            if picture := collection.keyframe(hit.shot):
                collection.search(examples=Example(image=picture), top=1)


class Server(uvicorn.Server):
    """It has its port as soon as it is made. `names` are those that browsers may know it by."""

    def __init__(
        self,
        collection: Collection,
        token: str,
        host: str = "127.0.0.1",
        port: int | None = None,
        names: Iterable[str] = (),
    ) -> None:
        if not re.fullmatch(r"[!-~]{12,}", token):
            raise UsageError("SSGDB_TOKEN must be 12 or more ASCII letters, digits or signs, with no space")
        self._socket, self._token = _listen(host, port), token
        self.warming = threading.Thread(target=warm, args=[collection], daemon=True)
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.origin = f"http://{f'[{shown}]' if ':' in shown else shown}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            create_app(collection, token, [host, *names]),
            lifespan="off",
            ws="none",
            log_level="warning",
            access_log=False,
            server_header=False,
            timeout_keep_alive=60,
            h11_max_incomplete_event_size=_LONGEST_ADDRESS,
        )
        super().__init__(config)

    def address(self, text: str = "") -> str:
        """The token stands in the fragment, which browsers send to no server or proxy."""
        query = f"?{urlencode({'q': text})}" if text else ""
        return f"{self.origin}/{query}#{urlencode({'token': self._token})}"

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Hang up first: a video being played would otherwise keep the server for as long as it lasts."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)

    def serve_until_stopped(self) -> None:
        self.warming.start()
        with suppress(KeyboardInterrupt):
            self.run([self._socket])
