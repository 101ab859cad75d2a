"""A pool's process: takes tasks from a socket, one at a time, until the socket closes."""

import ctypes
import os
import signal
import sys
import threading
import time
from multiprocessing.connection import Connection

from ssgdb.api import runtime
from ssgdb.api.registry import installed
from ssgdb.indexing.tasks import perform
from ssgdb.store.database import Database
from ssgdb.store.library import Library

_PR_SET_PDEATHSIG = 1
_BEAT_SECONDS = 0.1


def serve(parent: Connection) -> None:
    url, address, home = parent.recv()
    library = Library(Database(url, address=address), installed(), home)
    sending, last_beat = threading.Lock(), 0.0

    def beat(fraction: float | None) -> None:
        nonlocal last_beat
        with sending:
            if time.monotonic() - last_beat > _BEAT_SECONDS:
                last_beat = time.monotonic()
                parent.send(fraction)

    runtime.listeners.append(beat)
    while True:
        outcome = perform(library, parent.recv())
        with sending:
            parent.send(outcome)


if __name__ == "__main__":
    if sys.platform == "linux":  # Go with the parent even if it is killed while a plugin hangs here.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    try:
        serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        os._exit(0)
