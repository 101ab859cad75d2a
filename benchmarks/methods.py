"""Every search method on the films, with no propagation: trec_eval's measures and the time of a query.

A query's time is the median over the topics. It includes fetching and describing the examples' frames.
"""

import argparse
import statistics
import time

from benchmarks import films
from ssgdb.collection import Collection
from ssgdb.formats.runs import Run
from ssgdb.search.runs import Use


def _row(collection: Collection, method: str, use: Use) -> str:
    topics = films.topics()
    collection.run(topics[:1], use=use, method=method, propagate="none")  # loads the models
    run: Run = {}
    seconds = []
    for topic in topics:
        start = time.perf_counter()
        run |= collection.run([topic], use=use, method=method, propagate="none")
        seconds.append(time.perf_counter() - start)
    scored = films.score(run, None if use == "text" else films.example_shots(collection))
    mean = scored.mean
    figures = [mean["map"], *films.halves(scored), mean["P_10"], mean["Rprec"], mean["recall"]]
    cells = [
        f"`{method}`",
        use,
        *(f"{each:.3f}" for each in figures),
        f"{statistics.median(seconds) * 1e3:.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help="by default, all")
    films.add_home_option(parser)
    options = parser.parse_args()
    with films.indexed(options.home) as collection:
        searchers = collection.library.registry.searchers
        methods = options.methods or [*searchers, "auto"]
        collection.build([method for method in methods if method in searchers]).raise_failures()
        print("| method | query | MAP | odd topics | even topics | P@10 | R-precision | recall | ms |")
        print("|---" * 9 + "|")
        for method in methods:
            uses: list[Use] = list(searchers[method].uses) if method in searchers else ["text", "examples"]
            if len(uses) == 2:
                uses.append("both")
            for use in uses:
                print(_row(collection, method, use), flush=True)


if __name__ == "__main__":
    main()
