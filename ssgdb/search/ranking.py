"""From a request to ranked shots: searchers, then feedback and propagation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ssgdb import api
from ssgdb.api.errors import SsgdbError, UsageError
from ssgdb.api.values import Array, Scores
from ssgdb.propagation import Propagated, propagate, propagate_auto
from ssgdb.search import examples, methods, sequence
from ssgdb.search.examples import Example
from ssgdb.store import shots
from ssgdb.store.library import View

CANDIDATES = 1000
"""How many shots a search scores at least, however few are shown: propagation needs the rest."""
MOST_EXAMPLES = 200
MOST_FEEDBACK_EXAMPLES = 20
"""Of many judged shots, only the latest are compared with; all of them spread along the edges."""
_CANDIDATES_FOR_THEN = 5000


@dataclass(frozen=True)
class Request:
    text: str = ""
    examples: Sequence[Example] = ()
    method: str = methods.AUTO
    propagate: str = "auto"
    relevant: Sequence[str] = ()
    irrelevant: Sequence[str] = ()
    then: str = ""
    videos: Sequence[str] = ()
    top: int = 20
    parameters: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Ranking:
    """`best` and `own` are best first: the final scores, and the searchers' scores before propagation."""

    best: Scores
    own: Scores
    propagated: Propagated | None
    followers: Mapping[int, int]
    notes: list[str]


def _check(view: View, request: Request) -> None:
    if request.top < 1:
        raise UsageError(f"top must be at least 1, not {request.top}")
    if not (request.text.strip() or request.examples or request.relevant):
        raise UsageError("nothing to search for; give text, an image or a shot")
    if len(request.examples) > MOST_EXAMPLES:
        raise UsageError(f"{len(request.examples)} examples; the limit is {MOST_EXAMPLES}")
    for shot in set(request.relevant) & set(request.irrelevant):
        raise UsageError(f"{shot} is marked both relevant and irrelevant")
    if not view.reader.ledger.cut:
        raise SsgdbError("the collection is empty; add videos with `ssgdb ingest FOLDER`")
    if request.propagate not in ("auto", "none"):
        if request.then.strip():
            raise UsageError("a search for one thing and then another is not propagated; name no graph")
        require_built(view, [request.propagate])


def require_built(view: View, graphs: Sequence[str]) -> None:
    ledger = view.reader.ledger
    for graph in map(ledger.graph, graphs):
        if graph.builder and not ledger.written.get(graph.step):
            raise SsgdbError(f"the graph {graph.name} is not built; run `ssgdb build {graph.name}`")


def rank(view: View, request: Request) -> Ranking:
    _check(view, request)
    reader, notes = view.reader, list[str]()
    with reader.database.read() as connection:
        relevant, rejected = (
            shots.shot_ids(connection, names) for names in (request.relevant, request.irrelevant)
        )
    given = [examples.resolve(reader, example) for example in request.examples]
    query = api.Query(
        text=request.text.strip(),
        examples=[*given, *_judged(view, relevant)],
        rejected=_judged(view, rejected),
        top=max(request.top + len(rejected), _CANDIDATES_FOR_THEN if request.then else CANDIDATES),
        videos=np.array([reader.ledger.video(name).id for name in request.videos])
        if request.videos
        else None,
    )
    if query.text or query.examples:
        own = _allowed(view, query, methods.score(view, query, request.method, request.parameters, notes))
    else:  # Relevant shots with no keyframes to compare.
        own = Scores(np.unique(relevant), np.ones(len(np.unique(relevant))))
    own, followers, propagated = own.best(query.top), dict[int, int](), None
    if request.then.strip():
        own, followers = _then(view, request, query, own, notes)
    elif request.propagate == "auto":
        propagated = propagate_auto(own, view.graphs.spread, reader.ledger.shot_count, relevant, rejected)
    elif request.propagate != "none":
        # The paper's formula takes no negative scores, and must not spread a rejected shot's.
        kept = own[~np.isin(own.shot, rejected)]
        lifted = replace(kept, score=kept.score - kept.score.min(initial=0))
        propagated = propagate(lifted, {request.propagate: view.graphs.adjacency(request.propagate)})
    final = _allowed(view, query, propagated.scores) if propagated else own
    best = final[~np.isin(final.shot, rejected)].best(request.top)
    return Ranking(best, own, propagated, followers, list(dict.fromkeys(notes)))


def _judged(view: View, ids: Array) -> list[api.Example]:
    found = (examples.stored(view.reader, shot) for shot in ids[-MOST_FEEDBACK_EXAMPLES:].tolist())
    return [example for example in found if len(example.shots.keyframes)]


def _allowed(view: View, query: api.Query, scores: Scores) -> Scores:
    if query.videos is None:
        return scores
    ledger = view.reader.ledger
    return scores[np.isin([video.id for video in ledger.cut], query.videos)[ledger.position(scores.shot)]]


def _then(
    view: View, request: Request, query: api.Query, first: Scores, notes: list[str]
) -> tuple[Scores, dict[int, int]]:
    """There is no propagation afterwards: a look-alike of a shot is not followed by the same thing."""
    method = request.method
    if method != methods.AUTO and "text" not in methods.searcher_named(view, method).uses:
        method = methods.AUTO
    later = api.Query(request.then.strip(), top=query.top, videos=query.videos)
    second = _allowed(view, later, methods.score(view, later, method, {}, notes)).best(later.top)
    first, second = first[np.argsort(first.shot)], second[np.argsort(second.shot)]
    first_at, second_at = (
        view.reader.layout(each.shot) | {"video": view.reader.ledger.position(each.shot)}
        for each in (first, second)
    )
    paired, followers = sequence.followed(first, second, first_at, second_at)
    return paired.best(len(paired)), dict(zip(paired.shot.tolist(), followers.tolist(), strict=True))
