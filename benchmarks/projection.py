"""The Glasgow runs on UKBench: the projection index's recall of the exact top 10, and each run's MAP.

`--shots 471000` times the runs instead, on that many shots mixed from UKBench's features.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchmarks import scenes, ukbench
from benchmarks.pictures import one_frame_videos
from ssgdb.api import Array, Example, Feature, Keyframes, Query, Scores, Shots, State, memory
from ssgdb.api.catalog import Catalog
from ssgdb.api.registry import installed
from ssgdb.search.evaluation import evaluate
from ssgdb.store.index import PART_IDS
from ssgdb_classifier import neighbours
from ssgdb_projection.search import search as projection
from ssgdb_visual import lowlevel

_KEYFRAMES = 3
RUNS: dict[str, Callable[..., Scores]] = {
    "lowlevel": lowlevel.search,
    "classifier": neighbours.search,
    "projection": projection,
    "projection classes=0": partial(projection, classes=0),
    "projection lines=5 shortlist=0": partial(projection, lines=5, shortlist=0),
}


def _examples(shots: Shots) -> list[Example]:
    return [Example(memory.pick((shots, [at]))) for at in range(len(shots))]


def quality(shots: Shots, catalog: Catalog) -> None:
    index, examples = memory.MemoryIndex([shots], catalog), _examples(shots)
    print("recall of the exact top 10 with a shortlist of 10%: first half of the queries, second half")
    for classes in (0, 2):
        search = partial(projection, index=index, classes=classes)
        queries = [Query(examples=[example], top=10) for example in examples]
        exact = [search(query, shortlist=len(shots)).shot for query in queries]
        for lines in (5, 16, 32):
            found = [search(query, lines=lines, shortlist=len(shots) // 10).shot for query in queries]
            halves = np.reshape([np.isin(*pair).mean() for pair in zip(exact, found, strict=True)], (2, -1))
            print(f"  classes={classes} lines={lines:<3}", *(f"{half.mean():.3f}" for half in halves))
    print("MAP")
    stems = [path.stem for path in ukbench.images()]
    for name, searcher in RUNS.items():
        run = {}
        for stem, example in zip(stems, examples, strict=True):
            scores = searcher(Query(examples=[example]), index)
            run[stem] = {
                ukbench.shot_name(stems[shot - 1]): score
                for shot, score in zip(scores.shot, scores.score, strict=True)
            }
        print(f"  {name:32}{evaluate(ukbench.qrels(), run).mean['map']:.3f}")


@dataclass(frozen=True)
class _Mixed:
    """A source whose keyframes each lie between two real ones, and are in the first one's class."""

    real: Shots
    pairs: Array
    share: Array

    def feature(self, name: str) -> Feature:
        return self.real.feature(name)

    def state(self, name: str) -> State:
        return self.real.state(name)

    def values(self, name: str) -> Array:
        first, second = self.real.vectors(name)[self.pairs]
        return (first if name == "scenes" else first + self.share * (second - first)).astype(np.float16)


def _part(real: Shots, first: int, count: int) -> Shots:
    random, at, none = np.random.default_rng(first), np.arange(count), np.zeros(count, bool)
    owner = np.repeat(at, _KEYFRAMES)
    pairs = random.integers(len(real), size=(2, count))[:, owner]
    return replace(
        real,
        id=first + at,
        video=(first + at) // 2048,
        start=at * 1.0,
        end=at + 1.0,
        blank=none,
        middle=at * _KEYFRAMES + 1,
        keyframes=Keyframes(owner, owner + 0.5, none[owner]),
        source=_Mixed(real, pairs, random.random((len(owner), 1), np.float32) / 2),  # type: ignore[arg-type]
    )


def speed(real: Shots, catalog: Catalog, count: int) -> None:
    parts = [_part(real, first, min(PART_IDS, count - first)) for first in range(0, count, PART_IDS)]
    index, examples = memory.MemoryIndex(parts, catalog), _examples(real)
    queries = [Query(examples=examples[at : at + 2]) for at in range(0, len(examples), 40)]
    print(f"{count:,} shots of {_KEYFRAMES} keyframes; two examples, top 1,000; median of {len(queries)}")
    full = None
    for name, searcher in RUNS.items():
        times = []
        for query in queries:
            wall, cpu = time.perf_counter(), time.process_time()
            searcher(query, index)
            times.append((time.perf_counter() - wall, time.process_time() - cpu))
        wall, cpu = np.median(times, axis=0) * 1000
        full = full or wall
        print(f"  {name:32}{wall:6.0f} ms {wall / full:5.0%} {cpu:6.0f} ms of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shots", type=int)
    count = parser.parse_args().shots
    catalog = Catalog(installed(), state={"classifier": scenes.trained()}.__getitem__)
    shots = one_frame_videos(ukbench.images(), catalog)
    if count:
        speed(shots, catalog, count)
    else:
        quality(shots, catalog)


if __name__ == "__main__":
    main()
