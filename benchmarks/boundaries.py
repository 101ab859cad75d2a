"""Boundary F1 beside PySceneDetect's adaptive detector: on the films, and on hard re-edits of their shots."""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks import remixes
from benchmarks.pictures import data
from ssgdb.api import Array, Span
from ssgdb.formats.shot_lists import read_shots
from ssgdb.media.decode import decode
from ssgdb.media.kinds import VIDEO_SUFFIXES

_GRADUAL_TOLERANCE = 0.5


def films() -> list[Path]:
    return sorted(path for path in data("films").iterdir() if path.suffix in VIDEO_SUFFIXES)


def add_scenedetect_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scenedetect", default=shutil.which("scenedetect"), help="its command (default: the one on PATH)"
    )


def scenedetect_command(program: str, video: Path, folder: Path) -> list[str]:
    return [program, "-q", "-i", str(video), "-o", str(folder), "detect-adaptive", "list-scenes"]


def tally(truth: Sequence[Span], found: Sequence[Span], fps: float) -> Array:
    """Boundaries matched, found and true. A match is within a frame of a cut, or 0.5 s of a gradual."""
    unmatched = [span.start for span in found[1:]]
    for span in truth[1:]:
        tolerance = _GRADUAL_TOLERANCE if span.transition == "gradual" else 1 / fps + 0.002
        nearest = min(unmatched, key=lambda time: abs(time - span.start), default=np.inf)
        if abs(nearest - span.start) <= tolerance:
            unmatched.remove(nearest)
    return np.array([len(found) - 1 - len(unmatched), len(found) - 1, len(truth) - 1])


def _row(name: str, tallies: Array) -> str:
    cells = (f"{2 * hit / (found + true):.3f} ({true - hit}, {found - hit})" for hit, found, true in tallies)
    return f"| {name} | {tallies[0, 2]} | {' | '.join(cells)} |"


def _table(
    title: str, videos: Iterable[tuple[Path, Sequence[Span]]], program: str | None, folder: Path
) -> None:
    columns = [title, "boundaries", "ssgdb: F1 (missed, false)", *["PySceneDetect"] * bool(program)]
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    rows = []
    for video, truth in videos:
        with decode(video) as decoded:
            found = [[shot.span for shot in decoded.shots]]
        if program:
            subprocess.run(scenedetect_command(program, video, folder), check=True)
            found += read_shots(folder / f"{video.stem}-Scenes.csv").values()
        rows.append(np.array([tally(truth, spans, decoded.fps) for spans in found]))
        print(_row(video.stem, rows[-1]), flush=True)
    print(_row("all", np.sum(rows, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_scenedetect_option(parser)
    program = parser.parse_args().scenedetect
    truth = read_shots(data("films/truth/shots.csv"))
    labelled = [(film, truth[film.stem]) for film in films()]
    with tempfile.TemporaryDirectory() as folder:
        _table("film", labelled, program, Path(folder))
        _table("re-edit", remixes.write_all(labelled, Path(folder)), program, Path(folder))


if __name__ == "__main__":
    main()
