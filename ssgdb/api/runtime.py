"""What a running step may use of its process: threads, and a way to say that it is alive."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

listeners: list[Callable[[float | None], None]] = []


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads() -> int:
    """How many threads a step should use; the core lowers it where several processes share the machine."""
    return int(os.environ.get("SSGDB_THREADS") or cores())


def parallel_map(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`map` on `threads()` threads, for work that spends its time in numpy, OpenCV, faiss or a model."""
    items = list(items)
    if min(len(items), threads()) <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads()) as pool:
        return list(pool.map(work, items))


class _OneBlasThread:
    """While any thread is inside, numpy's matrix products stay on the thread that asks for them.

    A query's products are small. BLAS threads wait for each other by spinning, which on a machine that is
    busy with an ingest made them twenty times slower.
    """

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    @cached_property
    def _libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            self._inside += 1
            if self._inside == 1:
                self._limit = self._libraries.limit(limits=1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


def progress(fraction: float | None = None) -> None:
    """Say that the step is alive, and how far it is. Reading a picture or sound says so by itself.

    A step that stays silent for too long is taken to hang, and is stopped.
    """
    for listener in listeners:
        listener(fraction)
