"""What propagation does to MAP: the counterparts of Barrios and Saavedra's Table 1 and Figure 3, and more.

Settings were chosen on the first, third, fifth... topics (for UKBench, objects). The others check them.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

import ssgdb
from benchmarks import films, ukbench, useless_graphs
from benchmarks.pictures import data
from ssgdb.collection import Collection
from ssgdb.formats.runs import Run, read_judged, read_qrels, read_run
from ssgdb.search.evaluation import Evaluation, compare, draw_changes, evaluate
from ssgdb.search.examples import Example
from ssgdb.search.runs import Use

_LOSS = 0.05
_JUDGED = 10


@dataclass(frozen=True)
class Trial:
    """A run without propagation, and how to score runs of its topics. A half takes `together` at a time."""

    run: Run
    score: Callable[[Run], Evaluation]
    together: int = 1

    @cached_property
    def halves(self) -> dict[str, int]:
        return _halves(self.score(self.run).by_topic, self.together)


def _heading(title: str) -> None:
    print(
        f"\n## {title}\n\n| | MAP | chosen on | checked on | change | helped | hurt | by over {_LOSS} | p |"
    )
    print("|---" * 9 + "|")


def _halves(topics: Iterable[str], together: int = 1) -> dict[str, int]:
    """0 for a topic on which settings were chosen, 1 for one that checks them."""
    return {topic: place // together % 2 for place, topic in enumerate(sorted(topics))}


def _row(name: str, found: Evaluation, baseline: Evaluation, halves: Mapping[str, int]) -> None:
    precision = np.array([each["map"] for each in found.by_topic.values()])
    half = np.array([halves[topic] for topic in found.by_topic])
    change = compare(baseline, found)
    lost = sum(each < -_LOSS for each in change.changes.values())
    maps = " | ".join(f"{np.mean(each):.3f}" for each in (precision, *(precision[half == h] for h in (0, 1))))
    counts = f"{change.helped} | {change.hurt} | {lost}"
    print(f"| {name} | {maps} | {change.difference:+.3f} | {counts} | {change.p:.2g} |", flush=True)


def _lifted(run: Run) -> Run:
    """The paper's formula takes no negative scores."""
    lowest = {topic: min(0, *scores.values()) for topic, scores in run.items() if scores}
    return {topic: {shot: score - low for shot, score in run[topic].items()} for topic, low in lowest.items()}


def _table(collection: Collection, title: str, trial: Trial, charts: Path | None) -> Evaluation:
    """Prints the baseline, the formula with each graph and the automatic method, and returns the last."""
    baseline, lifted = trial.score(trial.run), _lifted(trial.run)
    found = {
        f"formula, `{graph.name}`": trial.score(collection.propagate(lifted, graph.name))
        for graph in collection.graphs()
        if graph.edges
    }
    found["automatic"] = trial.score(collection.propagate(trial.run))
    _heading(title)
    for name, each in {"no propagation": baseline, **found}.items():
        _row(name, each, baseline, trial.halves)
    if charts:
        charts.mkdir(parents=True, exist_ok=True)
        changes = {name.replace("`", ""): compare(baseline, each) for name, each in found.items()}
        draw_changes(charts / f"{title.replace(', ', '-')}.png", "no propagation", changes)
    return found["automatic"]


def _report(collection: Collection, trials: Mapping[str, Trial], honest: str, charts: Path | None) -> None:
    clean = {title: _table(collection, title, trial, charts) for title, trial in trials.items()}
    _heading("with a random, a hub-heavy and a shuffled graph added, against the automatic method without")
    for inside in (True, False) if len(collection.shots()) > len(collection.videos()) else (False,):
        for times in (1, 3):
            with useless_graphs.added(collection, honest, inside=inside, times=times):
                for title, trial in trials.items():
                    name = f"{title}; {times} of each, {'inside videos' if inside else 'anywhere'}"
                    _row(name, trial.score(collection.propagate(trial.run)), clean[title], trial.halves)


def _feedback(collection: Collection, use: Use, given: Mapping[str, set[str]]) -> None:
    """The top ten are judged. They and the examples' shots are not scored, nor a topic with nothing left."""
    qrels, before = read_qrels(data("films/truth/qrels.txt")), collection.run(films.topics(), use=use)
    after: Run = {}
    seen = {}
    for topic in films.topics():
        judged = [shot for shot in before[topic.id] if shot not in given.get(topic.id, ())][:_JUDGED]
        wanted = {shot for shot, grade in qrels[topic.id].items() if grade > 0}
        seen[topic.id] = {*judged, *given.get(topic.id, ())}
        if wanted - seen[topic.id]:
            hits = collection.search(
                topic.text if use == "text" else "",
                [Example(video=e.video, time=e.time, box=e.box) for e in topic.examples if use != "text"],
                relevant=[shot for shot in judged if shot in wanted],
                irrelevant=[shot for shot in judged if shot not in wanted],
                top=1000,
            )
            after[topic.id] = {hit.shot: hit.score for hit in hits}
    first, second = (
        Evaluation({topic: films.score(run, seen).by_topic[topic] for topic in after}, [], [])
        for run in (before, after)
    )
    _row(f"{use}, {len(after)} topics: before", first, first, _halves(qrels))
    _row(f"{use}: after", second, first, _halves(qrels))


def on_films(home: Path, charts: Path | None) -> None:
    with films.indexed(home) as collection:
        given: dict[Use, dict[str, set[str]]] = {"text": {}, "examples": films.example_shots(collection)}
        search = partial(collection.run, films.topics(), propagate="none")
        trials = {
            f"films, {use}": Trial(search(use=use), partial(films.score, given=given[use])) for use in given
        }
        _report(collection, trials, "keyframe", charts)
        _heading("films, one round of feedback")
        for use, shots in given.items():
            _feedback(collection, use, shots)


def on_news(home: Path, charts: Path | None) -> None:
    news = data("news")
    score = partial(evaluate, read_qrels(news / "qrels.txt"), judged=read_judged(news / "judged.txt"))
    with ssgdb.connect(home=home) as collection:
        collection.import_shots(news / "shots.csv")
        for graph in ("turn", "speaker", "voice"):
            collection.import_graph(graph, news / f"{graph}.csv.gz")
        collection.build("timeline").raise_failures()
        trials = {
            f"news, {name}": Trial(read_run(news / f"{name}.run"), score)
            for name in ("captions", "organisers")
        }
        _report(collection, trials, "speaker", charts)


def on_ukbench(home: Path, charts: Path | None) -> None:
    with ssgdb.connect(home=home) as collection:
        collection.ingest(ukbench.images(), only=["graph:projection", "similar"]).raise_failures()
        search = partial(
            collection.search,
            method="lowlevel",
            parameters={"features": "colour_structure"},
            propagate="none",
            top=1000,
        )
        run = {
            topic: {hit.shot: hit.score for hit in search(examples=Example(shot=ukbench.shot_name(topic)))}
            for topic in ukbench.qrels()
        }
        trial = Trial(run, partial(evaluate, ukbench.qrels()), together=4)
        _report(collection, {"ukbench, colour structure": trial}, "similar", charts)


def main() -> None:
    sections = {"films": on_films, "news": on_news, "ukbench": on_ukbench}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", nargs="*", help=f"of {', '.join(sections)}; by default, all")
    parser.add_argument("--homes", type=Path, help="keep the collections in this folder, to be reused")
    parser.add_argument("--charts", type=Path, help="draw each topic's change into this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.collections or sections:
            sections[name]((options.homes or Path(scratch)) / name, options.charts)


if __name__ == "__main__":
    main()
