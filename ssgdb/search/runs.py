"""Whole runs: searching for each of some topics, and propagating a run made elsewhere."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from ssgdb.api.errors import InputError, UsageError
from ssgdb.api.values import Scores
from ssgdb.formats.runs import Run
from ssgdb.formats.topics import Topic, TopicExample
from ssgdb.propagation import GAMMA, OMEGA, propagate, propagate_auto
from ssgdb.propagation.formula import check_settings
from ssgdb.search import methods
from ssgdb.search.examples import Example
from ssgdb.search.ranking import Request, rank, require_built
from ssgdb.store import listing, shots
from ssgdb.store.database import Changed
from ssgdb.store.library import View

Use = Literal["text", "examples", "both"]
Engine = Literal["numpy", "sql"]


def _example(given: TopicExample) -> Example:
    """The picture file if it is there; otherwise where the topic says that it was taken from."""
    elsewhere = given.shot or (given.video and given.time is not None)
    image = None if given.image is None or (elsewhere and not given.image.exists()) else given.image
    shot = None if given.video and given.time is not None else given.shot
    return Example(image, shot, given.video, given.time, given.box, given.mask)


def search_topic(view: View, topic: Topic, use: Use, request: Request, notes: list[str]) -> dict[str, float]:
    """A topic's results. One that has nothing for the method to go on has none, and a note."""
    uses = (
        ("text", "examples")
        if request.method == methods.AUTO
        else methods.searcher_named(view, request.method).uses
    )
    if use != "both" and use not in uses:
        raise UsageError(f"the method {request.method} needs {' or '.join(uses)}, not {use}")
    text = topic.text if use != "examples" and "text" in uses else ""
    examples = list(map(_example, topic.examples)) if use != "text" and "examples" in uses else []
    if not text and not examples:
        notes.append(f"topic {topic.id} has nothing that this search can use")
        return {}
    try:
        ranking = rank(view, replace(request, text=text, examples=examples))
    except (InputError, UsageError) as error:
        absent = [
            each.image for each in topic.examples if examples and each.image and not each.image.exists()
        ]
        hint = (
            f" (its picture {absent[0]} is missing; name the pictures' folder with --images)"
            if absent
            else ""
        )
        raise type(error)(f"topic {topic.id}: {error}{hint}") from None
    notes += ranking.notes
    return _named(view, {topic.id: ranking.best})[topic.id]


def _named(view: View, by_topic: Mapping[str, Scores]) -> Run:
    ids = np.unique(Scores.join(list(by_topic.values())).shot)
    with view.reader.database.read() as connection:
        names = shots.names_of(connection, ids)
    if len(names) < len(ids):
        raise Changed
    return {
        topic: dict(zip(map(names.__getitem__, scores.shot.tolist()), scores.score.tolist(), strict=True))
        for topic, scores in by_topic.items()
    }


def propagate_run(
    view: View,
    run: Mapping[str, Mapping[str, float]],
    source: str,
    graphs: Sequence[str],
    gamma: float | None,
    omega: float | None,
    engine: Engine,
    top: int,
) -> Run:
    """By the paper's formula over `graphs`, or with none by the automatic method. `source` is for errors."""
    if top < 1 or engine not in ("numpy", "sql"):
        raise UsageError("top must be at least 1, and the engine numpy or sql")
    if not graphs and (gamma is not None or omega is not None):
        raise UsageError("gamma and omega belong to the paper's formula; name a graph for it with --graph")
    gamma, omega = GAMMA if gamma is None else gamma, OMEGA if omega is None else omega
    check_settings(gamma, omega)
    graphs = list(dict.fromkeys(graphs))
    require_built(view, graphs)
    names = list({name: None for scores in run.values() for name in scores})
    with view.reader.database.read() as connection:
        ids = dict(zip(names, shots.shot_ids(connection, names, source).tolist(), strict=True))
    results = {}
    for topic, named in run.items():
        own = Scores(np.array([ids[name] for name in named], np.int64), np.array(list(named.values()), float))
        if not np.isfinite(own.score).all() or (graphs and own.score.min(initial=0) < 0):
            raise InputError(
                f"{source}: topic {topic} has the score {own.score.min():g}; scores must be finite, and the"
                " paper's formula (--graph) also needs them to be 0 or more"
            )
        found = (
            _in_sql(view, own, graphs, gamma, omega)
            if engine == "sql"
            else _in_numpy(view, own, graphs, gamma, omega)
        )
        results[topic] = found.best(top)
    return _named(view, results)


def _in_numpy(view: View, own: Scores, graphs: Sequence[str], gamma: float, omega: float) -> Scores:
    if not graphs:
        return propagate_auto(own, view.graphs.spread, view.reader.ledger.shot_count).scores
    return propagate(own, {name: view.graphs.adjacency(name) for name in graphs}, gamma, omega).scores


def _in_sql(view: View, own: Scores, graphs: Sequence[str], gamma: float, omega: float) -> Scores:
    total: Counter[int] = Counter()
    with view.reader.database.read() as connection:
        if not graphs:
            total.update(dict(listing.propagated(connection, "propagate_auto", own)))
        for position, graph in enumerate(graphs):
            total.update(dict(listing.propagated(connection, "propagate", own, graph, gamma, omega)))
            if position:  # Each call includes the shots' own scores, which count once.
                total.subtract(dict(zip(own.shot.tolist(), own.score.tolist(), strict=True)))
    return Scores(np.array(list(total), np.int64), np.array(list(total.values()), float))
