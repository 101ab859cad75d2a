"""Timing calls and commands, and printing the figures."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
SSGDB = str(Path(sys.executable).with_name("ssgdb"))


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median(work: Callable[[T], object], inputs: Iterable[T]) -> float:
    """Over the inputs after the first, which warms up."""
    return statistics.median([seconds(lambda each=each: work(each)) for each in inputs][1:])  # type: ignore[misc]


def command(home: Path, arguments: Sequence[str]) -> str:
    environment = {**os.environ, "SSGDB_HOME": str(home), "SSGDB_DATABASE_URL": ""}
    return subprocess.run(
        [SSGDB, *arguments], env=environment, check=True, capture_output=True, text=True
    ).stdout


def show(what: str, figure: float | str) -> None:
    """A number is a time in seconds."""
    if not isinstance(figure, str):
        figure = f"{figure:.2f} s" if figure >= 1 else f"{1000 * figure:.3g} ms"
    print(f"{what:<64}{figure:>14}", flush=True)
