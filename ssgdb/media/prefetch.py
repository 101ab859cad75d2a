"""Running an iterator ahead of its consumer, in a thread."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

_BATCHES = 4


def prefetched(items: Iterator[T], ahead: int) -> Generator[T, None, None]:
    """The same items, of which up to `ahead` wait ready. Closing it waits for the thread to stop."""
    size = max(1, ahead // _BATCHES)
    pool = ThreadPoolExecutor(1)

    def batch() -> list[T]:
        return list(islice(items, size))

    try:
        pending = deque(pool.submit(batch) for _ in range(_BATCHES))
        while ready := pending.popleft().result():
            yield from ready
            pending.append(pool.submit(batch))
    finally:
        pool.shutdown(cancel_futures=True)
