"""A default ingest of a three-hour video, and of 2,000 short clips: memory and cost by quarter."""

import argparse
import tempfile
import time
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

import ssgdb
from benchmarks.timing import show
from ssgdb.indexing.report import Progress

_FPS, _WIDTH, _HEIGHT = 25, 320, 180
_SHOT_SECONDS, _LOOP_SHOTS = 10, 12


def write(path: Path, scenes: Iterable[int], seconds: int) -> None:
    """A slow pan over different blotches for each scene."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", _FPS, {"preset": "ultrafast"})
        stream.width, stream.height = _WIDTH, _HEIGHT
        for scene in scenes:
            blotches = np.random.default_rng(scene).integers(0, 255, (12, 24, 3), np.uint8)
            wide = cv2.resize(
                blotches, (_WIDTH + seconds * _FPS // 8, _HEIGHT), interpolation=cv2.INTER_CUBIC
            )
            for frame in range(seconds * _FPS):
                view = np.ascontiguousarray(wide[:, frame // 8 :][:, :_WIDTH], np.uint8)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(view, "rgb24")))
        container.mux(stream.encode())


def write_long(path: Path, hours: float) -> None:
    """The same two minutes over and over, copied without encoding again."""
    loop, length = path.with_suffix(".mkv"), _SHOT_SECONDS * _LOOP_SHOTS
    write(loop, range(_LOOP_SHOTS), _SHOT_SECONDS)
    with av.open(str(path), "w") as target:
        with av.open(str(loop)) as source:
            stream = target.add_stream_from_template(source.streams.video[0])
        for turn in range(round(hours * 3600 / length)):
            with av.open(str(loop)) as source:
                for packet in source.demux():
                    if packet.pts is not None:
                        packet.pts = packet.dts = packet.pts + int(
                            turn * length / Fraction(packet.time_base or 1)
                        )
                        packet.stream = stream
                        target.mux(packet)
    loop.unlink()


class Meter:
    """Samples the step processes while the videos are indexed."""

    def __init__(self) -> None:
        self.cpu: dict[int, float] = {}
        self.samples: list[tuple[float, float, int]] = []
        self.decoding: list[tuple[float, int]] = []
        self._last, self._first_pass = 0.0, True

    def __call__(self, progress: Progress) -> None:
        self._first_pass &= progress.stage in ("reading files", "indexing")
        if time.monotonic() - self._last < 0.25:
            return
        self._last = time.monotonic()
        children = [
            child for child in psutil.Process().children() if "ssgdb.indexing.child" in child.cmdline()
        ]
        self.cpu |= {child.pid: sum(child.cpu_times()[:2]) for child in children}
        largest = max((child.memory_info().rss for child in children), default=0)
        done = progress.done / progress.total if self._first_pass else 2
        self.samples.append((done if children else 0, sum(self.cpu.values()), largest))
        self.decoding += [
            (part, largest) for name, part in progress.running.items() if part and "keyframes" in name
        ]


def _peaks(shares: Iterable[float], sizes: Iterable[float]) -> str:
    quarters = np.zeros(9)
    np.maximum.at(quarters, np.minimum(np.array(list(shares)) * 3.999, 8).astype(int), list(sizes))
    return "  ".join(f"{size / 1e6:.0f}" for size in quarters[:4])


def ingest(what: str, videos: Path, home: Path) -> Meter:
    meter, began = Meter(), time.perf_counter()
    with ssgdb.connect(home=home) as collection:
        report = collection.ingest(videos, progress=meter)
    report.raise_failures()
    show(f"{what}, {report.shots_added:,} shots", time.perf_counter() - began)
    show("  processes started, each loading a model once", str(len(meter.cpu)))
    show("  peak MB of any process", f"{max(size for *_, size in meter.samples) / 1e6:.0f}")
    return meter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=3)
    parser.add_argument("--clips", type=int, default=2000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.hours:
            write_long(long := Path(scratch, "long.mp4"), given.hours)
            meter = ingest(f"{given.hours:g} hours", long, Path(scratch, "long"))
            show("  peak MB in each quarter of the decode", _peaks(*zip(*meter.decoding, strict=True)))
        if given.clips:
            (clips := Path(scratch, "clips")).mkdir()
            for number in range(given.clips):
                write(clips / f"clip{number}.mp4", [number], 1)
            done, cpu, size = np.array(
                ingest(f"{given.clips:,} clips", clips, Path(scratch, "home")).samples
            ).T
            show("  peak MB in each quarter of the clips", _peaks(done, size))
            costs = (
                np.diff(np.interp(np.linspace(0, 1, 5), done[done <= 1], cpu[done <= 1])) * 4 / given.clips
            )
            show("  CPU ms a clip in each quarter", "  ".join(f"{1000 * cost:.0f}" for cost in costs))


if __name__ == "__main__":
    main()
