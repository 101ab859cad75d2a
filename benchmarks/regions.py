"""What the shortlist costs `semantic` and `instance`: the films hidden among altered copies of themselves.

A copy has the films' regions with some principal components negated, so it has the same statistics and
resembles the films by degrees. Each topic is searched with the shortlist and exactly. Needs 8 kB a shot.
"""

import argparse
import statistics
import time
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks import films
from ssgdb import api
from ssgdb.api import memory
from ssgdb.api.regions import Regions
from ssgdb.collection import Collection
from ssgdb.search.examples import Example, resolve
from ssgdb.store.index import PART_IDS
from ssgdb_concepts.features import WINDOWS
from ssgdb_instance.features import REGIONS


def _hidden(originals: api.Shots, regions: Regions, shots: int) -> list[api.Shots]:
    """Parts of a collection that starts with the originals."""
    random, stored = np.random.default_rng(0), originals.blob(regions.name)
    vectors = regions.unpack(stored.data)
    mean = vectors.mean(axis=0)
    axes = np.linalg.eigh(np.cov(vectors.T))[1].astype(np.float32)
    components = (vectors - mean) @ axes

    def altered() -> api.Array:
        signs = np.where(random.random(regions.width) < random.uniform(0.25, 0.5), -1, 1).astype(np.float32)
        return regions.pack(mean + components * signs @ axes.T, regions.keyframes(stored.data))

    layout = memory.join([originals] * (PART_IDS // len(originals)))
    copies = len(layout) // len(originals)
    bounds = api.offsets(np.tile(np.diff(stored.offsets), copies))
    parts = []
    for first in range(0, shots, len(layout)):
        data = np.concatenate([altered() if first or copy else stored.data for copy in range(copies)])
        source: Any = SimpleNamespace(values={regions.name: api.Ragged(data, bounds)}.get)
        parts.append(replace(layout, id=first + np.arange(len(layout)), source=source))
    return parts


def _measure(collection: Collection, method: str, regions: Regions, shots: int) -> None:
    view = collection.library.view()
    (originals,) = view.index.parts(regions.name)
    parts = _hidden(originals, regions, shots)
    index, search = (
        memory.MemoryIndex(parts, view.reader.catalog),
        view.reader.registry.searchers[method].search,
    )
    total, names = sum(map(len, parts)), {shot.id: shot.name for shot in collection.shots()}
    named = dict(enumerate(names[shot] for shot in originals.id.tolist()))
    recalls, seconds = [], []
    runs: dict[str, dict[str, dict[str, float]]] = {"shortlist": {}, "exact": {}}
    for topic in films.topics():
        given = [Example(video=each.video, time=each.time, box=each.box) for each in topic.examples]
        examples = [resolve(view.reader, each) for each in given] if method == "instance" else []
        query = api.Query(topic.text, examples)
        found = {"exact": search(replace(query, top=total), index).best(query.top)}
        start = time.perf_counter()
        found["shortlist"] = search(query, index).best(query.top)
        seconds.append(time.perf_counter() - start)
        recalls.append(np.isin(found["exact"].shot[:100], found["shortlist"].shot[:100]).mean())
        for kind, best in found.items():
            shot_names = (named.get(shot, str(shot)) for shot in best.shot.tolist())
            runs[kind][topic.id] = dict(zip(shot_names, best.score.tolist(), strict=True))
    left_out = films.example_shots(collection) if method == "instance" else None
    maps = ", ".join(f"{kind} {films.score(run, left_out).mean['map']:.4f}" for kind, run in runs.items())
    print(
        f"{method}, {total:,} shots: recall of the exact top 100 {np.mean(recalls):.3f} "
        f"(worst {min(recalls):.2f}); MAP {maps}; {statistics.median(seconds) * 1e3:.0f} ms a query",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shots", type=int, default=471_526)
    films.add_home_option(parser)
    options = parser.parse_args()
    with films.indexed(options.home) as collection:
        for method, regions in (("semantic", WINDOWS), ("instance", REGIONS)):
            _measure(collection, method, regions, options.shots)


if __name__ == "__main__":
    main()
