"""ssgdb at the first paper's size, on a synthetic collection: 244 videos and 471,530 shots at --scale 1.

At that scale it needs 35 GB of disk. With --home the collection is kept, and a second run starts at once.
"""

import argparse
import json
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil
from PIL import Image

import ssgdb
from benchmarks import loading, scale_edges, synthetic
from benchmarks.timing import SSGDB, command, median, seconds, show
from ssgdb import Collection, Example
from ssgdb.formats.topics import Topic, TopicExample

TEXTS = [
    f"a {look} {thing}"
    for look in ("red", "small", "broken")
    for thing in ("car in a street", "dog on a sofa", "kettle", "boat at night", "door")
]


def pictures(folder: Path, count: int) -> list[Path]:
    paths = [folder / f"example{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        blotches = np.random.default_rng(number).integers(0, 255, (9, 16, 3), np.uint8)
        Image.fromarray(blotches).resize((768, 432), Image.Resampling.BICUBIC).save(path)
    return paths


def some_shots(collection: Collection, count: int) -> list[str]:
    random, videos = np.random.default_rng(1), collection.videos()
    return [f"{videos[random.integers(len(videos))].name}:{random.integers(1, 1900)}" for _ in range(count)]


def warm(collection: Collection) -> None:
    """Bring the caches that the default searches read into the page cache."""
    for slot in ("*windows", "*regions", "cache-speech", "layout", "spread", "across"):
        for path in collection.library.home.glob(f"cache/*/*/*/{slot}/*/*/*"):
            with path.open("rb") as stream:
                while stream.read(1 << 24):
                    pass


def searching(collection: Collection, folder: Path) -> None:
    images = [Example(image=path, box=(200, 100, 300, 200)) for path in pictures(folder, 12)]
    shots = [Example(shot=name) for name in some_shots(collection, 8)]
    show("text search, whole, with propagation", median(collection.search, TEXTS))
    show(
        "  1,000 hits with reasons",
        median(lambda text: collection.search(text, top=1000, explain=True), TEXTS),
    )
    show("  in one video", median(lambda text: collection.search(text, videos="episode0001"), TEXTS))
    words = [f"w{40 * n + 1} w{n}" for n in range(10, 25)]
    show(
        "speech search, with propagation",
        median(lambda text: collection.search(text, method="speech"), words),
    )
    pairs = [list(pair) for pair in zip(images, images[::-1], strict=True)]
    for what, queries in (("one boxed picture", [[image] for image in images]), ("two", pairs)):
        took = median(lambda examples: collection.search(examples=examples, method="instance"), queries)
        show(f"instance search, whole, with propagation: {what}", took)
    show("auto with one boxed picture", median(lambda each: collection.search(examples=each), images))
    show("auto with one stored shot", median(lambda each: collection.search(examples=each), shots))


def recall(collection: Collection, _: Path) -> None:
    """Asking for every shot makes a search exact."""
    everything = sum(video.shots for video in collection.videos())
    texts = [Topic(text, text) for text in TEXTS[::3]]
    shots = [Topic(name, examples=[TopicExample(shot=name)]) for name in some_shots(collection, 5)]
    for method, topics in (("semantic", texts), ("instance", shots)):
        found = []
        for topic in topics:
            quick, exact = (
                list(collection.run([topic], method=method, propagate="none", top=top)[topic.id])[:100]
                for top in (100, everything)
            )
            found.append(len(set(quick) & set(exact)) / 100)
        show(
            f"{method}: recall of the exact top 100, mean and worst",
            f"{np.mean(found):.3f}  {min(found):.2f}",
        )


def commands(collection: Collection, _: Path) -> None:
    home = collection.library.home
    show("ssgdb --help", median(lambda _: command(home, ["--help"]), range(10)))
    show("ssgdb status", median(lambda _: command(home, ["status"]), range(6)))
    show("ssgdb search TEXT", median(lambda text: command(home, ["search", text]), TEXTS[:6]))
    show(
        "ssgdb neighbours SHOT",
        median(lambda shot: command(home, ["neighbours", shot]), some_shots(collection, 6)),
    )


def web(collection: Collection, _: Path) -> None:
    serve = [SSGDB, "--home", str(collection.library.home), "serve", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().strip()
            token = address.rpartition("token=")[2]
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

            def post(query: object) -> None:
                url, body = f"http://{urlsplit(address).netloc}/api/search", json.dumps(query).encode()
                with urllib.request.urlopen(urllib.request.Request(url, body, headers)) as response:
                    response.read()

            post({"text": "warm"})
            time.sleep(5)  # The server loads its other models meanwhile.
            show(
                "web API: text search, 100 hits with reasons",
                median(post, [{"text": text} for text in TEXTS]),
            )
            boxed = [
                {"examples": [{"shot": name, "box": [4, 2, 8, 5]}]} for name in some_shots(collection, 9)
            ]
            show("web API: a boxed shot", median(post, boxed))
            maps = psutil.Process(server.pid).memory_maps()
            show(
                "the server's own memory, beside mapped files",
                f"{sum(m.anonymous for m in maps) / 1e6:,.0f} MB",
            )
        finally:
            server.terminate()


def updating(collection: Collection, _: Path) -> None:
    added = loading.add_videos(collection, [9999], decoded=True)
    loading.add_features(collection, added)
    show("graphs and caches for one more video", seconds(lambda: collection.build().raise_failures()))
    (video,) = added
    show("removing it", seconds(lambda: collection.remove(video.name).raise_failures()))


def propagating(collection: Collection, _: Path) -> None:
    scale_edges.propagating(collection)


SECTIONS: dict[str, Callable[[Collection, Path], None]] = {
    each.__name__: each for each in (propagating, searching, commands, web, recall, updating)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of storing, {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--no-features", action="store_true", help="only storing and propagating")
    given = parser.parse_args()
    numbers = range(max(2, round(synthetic.VIDEOS * given.scale)))
    wanted = given.sections or ["storing", *(["propagating"] if given.no_features else SECTIONS)]
    with tempfile.TemporaryDirectory() as scratch:
        if "storing" in wanted:
            with ssgdb.connect(home=Path(scratch, "edges")) as collection:
                scale_edges.storing(collection, numbers, beside_rows=given.scale <= 1)
                assert collection.embedded
            collection.embedded.stop()
        if chosen := [SECTIONS[name] for name in wanted if name != "storing"]:
            with ssgdb.connect(home=given.home or Path(scratch, "home")) as collection:
                loading.load(collection, numbers, with_features=not given.no_features)
                size = collection.sql("SELECT pg_database_size(current_database())").rows[0][0]
                show(f"the database, with {collection.status().shots:,} shots", f"{size / 1e6:,.0f} MB")
                for section in chosen:
                    warm(collection)
                    section(collection, Path(scratch))


if __name__ == "__main__":
    main()
