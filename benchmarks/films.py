"""The films with their 24 topics: a collection of them, and the rule by which runs on it are scored."""

import argparse
import tempfile
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import ssgdb
from benchmarks.pictures import data
from ssgdb.collection import Collection
from ssgdb.formats.runs import Run, read_qrels
from ssgdb.formats.topics import Topic, read_topics
from ssgdb.search.evaluation import Evaluation, evaluate


def add_home_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--home", type=Path, help="keep the indexed films here, for the next run to reuse")


@contextmanager
def indexed(home: Path | None = None) -> Iterator[Collection]:
    """The films cut at the labelled shots, with the default graphs and methods built."""
    with tempfile.TemporaryDirectory() as scratch, ssgdb.connect(home=home or Path(scratch)) as collection:
        collection.ingest(data("films"), shots=data("films/truth/shots.csv")).raise_failures()
        yield collection


def topics() -> list[Topic]:
    return read_topics(data("films/truth/topics.json"))


def example_shots(collection: Collection) -> dict[str, set[str]]:
    """For each topic, the shots that its examples were taken from."""
    shots = collection.shots()
    return {
        topic.id: {
            shot.name
            for shot in shots
            for example in topic.examples
            if example.time is not None
            and shot.video == example.video
            and shot.start <= example.time < shot.end
        }
        for topic in topics()
    }


def score(run: Run, given: Mapping[str, Set[str]] | None = None) -> Evaluation:
    """Shots `given` to a topic's search, as examples or as feedback, leave both the run and the qrels."""
    qrels = read_qrels(data("films/truth/qrels.txt"))
    left_out = given or {}
    return evaluate(
        {t: {s: v for s, v in own.items() if s not in left_out.get(t, ())} for t, own in qrels.items()},
        {t: {s: v for s, v in own.items() if s not in left_out.get(t, ())} for t, own in run.items()},
    )


def halves(evaluation: Evaluation) -> tuple[float, float]:
    """MAP of the odd topics and of the even ones: a gain that only one half shows is likely chance."""
    odd, even = (
        [each["map"] for topic, each in evaluation.by_topic.items() if int(topic) % 2 == rest]
        for rest in (1, 0)
    )
    return float(np.mean(odd)), float(np.mean(even))
