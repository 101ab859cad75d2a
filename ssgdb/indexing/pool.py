"""Processes that run tasks, so that a plugin which crashes or hangs takes only its own task down."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from multiprocessing.connection import Connection, wait
from typing import Self

from ssgdb.api.errors import UsageError
from ssgdb.api.runtime import cores
from ssgdb.indexing.plan import Task
from ssgdb.indexing.tasks import Outcome
from ssgdb.store.library import Library

MOST_JOBS_BY_DEFAULT = 8
HANG_SECONDS = 900
"""How long a task may go without a sign of life."""
_SINGLE_THREADED = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def seconds_from(variable: str, default: float) -> float:
    """A time limit that an environment variable may change."""
    with contextlib.suppress(ValueError):
        if (seconds := float(os.environ.get(variable) or default)) > 0:
            return seconds
    raise UsageError(f"{variable} must be a number of seconds above 0, not {os.environ[variable]!r}")


class _Child:
    def __init__(self, library: Library, threads: int) -> None:
        ours, theirs = socket.socketpair()
        # Steps spread over threads themselves, by `parallel_map`; libraries' own pools would only fight them.
        environment = {"SSGDB_THREADS": str(threads), **dict.fromkeys(_SINGLE_THREADED, "1"), **os.environ}
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "ssgdb.indexing.child", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=2,  # What a plugin prints is not the command's data.
                pass_fds=[theirs.fileno()],
                env={**environment, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                process_group=0,
            )
        self.socket = Connection(ours.detach())
        self.task: Task | None = None
        self.fraction: float | None = None
        self.silence = 0.0
        self.send((library.database.url, library.database.address, library.home))

    def send(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # The next read shows that it has died.
            self.socket.send(message)

    def kill(self) -> int:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.socket.close()
        return self.process.wait()


class Pool:
    """Up to `jobs` processes, started when needed and kept, so that each loads a model once.

    On Linux they die with the thread that started them: use a pool from one thread.
    """

    def __init__(self, library: Library, jobs: int | None = None, threads: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError(f"jobs must be at least 1, not {jobs}")
        self.library = library
        self.jobs = jobs or min(cores(), MOST_JOBS_BY_DEFAULT)
        self._hang_seconds = seconds_from("SSGDB_HANG_SECONDS", HANG_SECONDS)
        # Two threads even on a full machine: the last long video then gets an idle neighbour's core.
        self._threads = threads or min(cores(), max(2, cores() // self.jobs))
        self._children: list[_Child] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop all processes at once. What they had not committed is simply not done."""
        while self._children:
            self._children.pop().kill()

    @property
    def running(self) -> dict[Task, float | None]:
        return {child.task: child.fraction for child in self._children if child.task}

    def start(self, task: Task) -> None:
        child = next((child for child in self._children if child.task is None), None)
        if child is None:
            child = _Child(self.library, self._threads)
            self._children.append(child)
        child.task, child.fraction, child.silence = task, None, 0.0
        child.send(task)

    def wait(self, seconds: float = 0.2) -> list[tuple[Task, Outcome]]:
        """The tasks that end within that time."""
        began = time.monotonic()
        readable = wait([child.socket for child in self._children], seconds)
        # Time during which this process was itself suspended is not held against a task.
        waited = min(time.monotonic() - began, seconds)
        ended = []
        for child in list(self._children):
            child.silence += waited
            task = child.task
            if (outcome := self._hear(child, child.socket in readable)) and task:
                child.task = None
                ended.append((task, outcome))
        return ended

    def _hear(self, child: _Child, readable: bool) -> Outcome | None:
        if readable:
            try:
                message = child.socket.recv()
            except (EOFError, ConnectionError):
                self._children.remove(child)
                return Outcome("failed", f"the process crashed ({_ending(child.kill())})")
            child.silence = 0.0
            if isinstance(message, Outcome):
                return message
            child.fraction = child.fraction if message is None else message
        elif child.task and child.silence > self._hang_seconds:
            self._children.remove(child)
            child.kill()
            return Outcome("failed", f"it hung: no progress in {self._hang_seconds:g} s (SSGDB_HANG_SECONDS)")
        return None


def _ending(code: int) -> str:
    return f"exit code {code}" if code >= 0 else signal.strsignal(-code) or f"signal {-code}"
