"""Wall time for one worker to empty the queue, and for two, each held to a core of its own (Linux).

The time runs from starting the workers to the last one's exit. Postgres shares their cores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import ssgdb
from benchmarks.boundaries import films

GRAPHS = "avgkf,keyframe,3kf,timeline,graph:projection"
_PADDING = b"\0\0\0\x08free"  # an empty MP4 box; it makes a copy another video


def _seconds(videos: Path, only: str, cores: Sequence[int]) -> float:
    with tempfile.TemporaryDirectory() as folder, ssgdb.connect(home=folder) as collection:
        collection.ingest(videos, only=only.split(","), queue=True).raise_failures()
        began = time.perf_counter()
        workers = [
            subprocess.Popen(
                ["taskset", "-c", str(core), sys.executable, "-m", "ssgdb", "worker", "--until-idle"],
                env={
                    **os.environ,
                    "SSGDB_DATABASE_URL": collection.database.url,
                    "SSGDB_HOME": f"{folder}/{core}",
                },
                stderr=subprocess.DEVNULL,
            )
            for core in cores
        ]
        codes = [worker.wait() for worker in workers]
        seconds = time.perf_counter() - began
        if any(codes) or collection.status().queue.waiting:
            sys.exit(f"the workers did not finish: {collection.status().failures}")
        assert collection.embedded
        collection.close()
        collection.embedded.stop()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=GRAPHS, help="as for `ssgdb ingest`")
    parser.add_argument("--copies", type=int, default=4, help="of each film")
    options = parser.parse_args()
    os.environ.pop("SSGDB_DATABASE_URL", None)
    cores = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as folder:
        for film in films():
            for copy in range(options.copies):
                Path(folder, f"{copy}_{film.name}").write_bytes(film.read_bytes() + _PADDING * copy)
        one, two = (_seconds(Path(folder), options.only, cores[:count]) for count in (1, 2))
    print(f"one worker: {one:.1f} s\ntwo workers: {two:.1f} s\nspeed-up: {one / two:.2f}x")


if __name__ == "__main__":
    main()
