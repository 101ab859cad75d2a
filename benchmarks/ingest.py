"""Wall time and memory of `ssgdb ingest` on the films, beside PySceneDetect saving three images a shot."""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import av
import psutil

from benchmarks.boundaries import add_scenedetect_option, films, scenedetect_command
from benchmarks.pictures import data


class Cost(NamedTuple):
    """Peak resident bytes: of the largest process, and of the command with all its children."""

    seconds: float
    largest: int = 0
    together: int = 0


def _run(commands: Sequence[Sequence[str]]) -> Cost:
    environment = {name: value for name, value in os.environ.items() if name != "SSGDB_DATABASE_URL"}
    began, largest, together = time.perf_counter(), 0, 0
    for command in commands:
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
            parent, ended = psutil.Process(process.pid), threading.Thread(target=process.wait)
            ended.start()
            while ended.is_alive():
                with contextlib.suppress(psutil.Error):
                    sizes = [each.memory_info().rss for each in (parent, *parent.children(recursive=True))]
                    largest, together = max(largest, *sizes), max(together, sum(sizes))
                ended.join(0.25)
            if process.returncode:
                log.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{log.read().decode()}")
    return Cost(time.perf_counter() - began, largest, together)


def _plain_decode() -> Cost:
    began = time.perf_counter()
    for film in films():
        with av.open(str(film)) as container:
            container.streams.video[0].thread_type = "AUTO"
            for _ in container.decode(video=0):
                pass
    return Cost(time.perf_counter() - began)


def _ingest(home: Path, *options: str, videos: Path | None = None) -> Cost:
    program = str(Path(sys.executable).with_name("ssgdb"))
    return _run([[program, "--home", str(home), "ingest", str(videos or data("films")), *options]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_scenedetect_option(parser)
    parser.add_argument("--no-models", action="store_true", help="stop after shots and keyframes")
    options = parser.parse_args()
    if not options.scenedetect:
        parser.error("install PySceneDetect 0.7, and put `scenedetect` on PATH or give --scenedetect")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peer = _run(
            [[*scenedetect_command(options.scenedetect, film, folder), "save-images"] for film in films()]
        )

        def show(label: str, cost: Cost) -> None:
            memory = f"{cost.largest / 1e6:.0f} / {cost.together / 1e6:.0f}" if cost.largest else ""
            print(
                f"| {label} | {cost.seconds:.2f} | {peer.seconds / cost.seconds:.2f} | {memory} |", flush=True
            )

        print("| | wall s | speed-up | peak MB: largest process / all |\n|---|---|---|---|")
        show("PySceneDetect `detect-adaptive list-scenes save-images`", peer)
        show("decoding alone", _plain_decode())
        show("`ingest --only none`, empty home", _ingest(folder / "none", "--only", "none"))
        show("the same again", _ingest(folder / "none", "--only", "none"))
        if not options.no_models:
            # Not timed: on first use the models are downloaded and converted.
            _ingest(folder / "warm", videos=min(films(), key=lambda film: film.stat().st_size))
            show("`ingest --only concepts`, empty home", _ingest(folder / "concepts", "--only", "concepts"))
            show("`ingest`, empty home", _ingest(folder / "all"))


if __name__ == "__main__":
    main()
