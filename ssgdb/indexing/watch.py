"""Ingesting files as they arrive. Folders are polled, since network shares send no notice of a change."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import psutil

from ssgdb.api.errors import UsageError
from ssgdb.indexing import scan, sidecars
from ssgdb.indexing.ingest import Intake
from ssgdb.indexing.pool import seconds_from
from ssgdb.indexing.report import Failure, Report
from ssgdb.store.database import DatabaseError
from ssgdb.store.videos import Stamp

SETTLE_S = 10
POLL_S = 1

Look = dict[Path, Stamp]
"""A video's file and its subtitle files, as they are at one moment."""


class Arrivals:
    """Tells which videos are new or changed, and have finished copying.

    Quiet is timed by this machine's clock and never by a file's own times, which a copy may carry over and a
    share's server may have wrong.
    """

    def __init__(self, paths: Sequence[Path], settle_s: float) -> None:
        self._paths, self._settle_s = paths, settle_s
        self._seen: dict[Path, tuple[Look, float]] = {}
        self._taken: dict[Path, Look] = {}

    def poll(self, now: float, report: Report) -> dict[Path, Look]:
        listing, seen = cache(sidecars.in_folder), {}
        for path in scan.find(self._paths, report):
            with suppress(OSError):
                look = _look(path, listing(path.parent).get(path.name, {}))
                before = self._seen.get(path)
                seen[path] = before if before and before[0] == look else (look, now)
        self._seen = seen
        quiet = {
            path: look
            for path, (look, since) in seen.items()
            if look != self._taken.get(path) and now - since >= self._settle_s and look[path].size
        }
        writing = _open_for_writing() if quiet else set()
        return {
            path: look
            for path, look in quiet.items()
            if all(
                _is_still(file, stamp) and os.path.realpath(file) not in writing
                for file, stamp in look.items()
            )
        }

    def take(self, arrived: dict[Path, Look]) -> None:
        self._taken |= arrived


def _look(video: Path, subtitles: dict[Path, str]) -> Look:
    look = {video: Stamp.of(video)}
    for path in subtitles:
        with suppress(OSError):
            look[path] = Stamp.of(path)
    return look


def _is_still(path: Path, stamp: Stamp) -> bool:
    """Opening a file makes an NFS client ask the server, where a mere stat may be a minute old."""
    with suppress(OSError):
        os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    with suppress(OSError):
        return Stamp.of(path) == stamp
    return False


def _open_for_writing() -> set[str]:
    """As far as this user may see on this machine, which catches a copy that has stalled."""
    return {
        file.path
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "r") != "r"  # only Linux tells the mode
    }


def watch(intake: Intake, act: Callable[[Intake], Report]) -> Iterator[Report]:
    """Call `act` on each batch of arrivals, for ever. A share or a server that goes away is waited for."""
    for path in intake.paths:
        if not Path(os.path.expanduser(path)).exists():  # noqa: PTH111 - Path's raises on ~x.mp4
            raise UsageError(f"{path}: no such folder to watch")
    settle_s = seconds_from("SSGDB_SETTLE_SECONDS", SETTLE_S)
    arrivals = Arrivals(intake.paths, settle_s)
    told: list[Failure] = []
    while True:
        began, trouble = time.monotonic(), Report()
        arrived = arrivals.poll(began, trouble)
        pause = max(
            min(POLL_S, settle_s), 4 * (time.monotonic() - began)
        )  # a large tree is polled less often
        try:
            if arrived:
                report = act(replace(intake, among=arrived))
                arrivals.take(arrived)
                yield report
        except DatabaseError as error:
            trouble.failures.append(Failure("", "watch", str(error)))
        if news := [failure for failure in trouble.failures if failure not in told]:
            yield Report(failures=news)
        told = trouble.failures
        time.sleep(pause)
