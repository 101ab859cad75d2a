"""The Glasgow run UG-AnHLF: the low-level lists, with two more for concepts and for the number of faces."""

import numpy as np

from ssgdb.api import Array, Example, Index, Query, Scores, Searcher, unit
from ssgdb.api.fusion import leading
from ssgdb_visual import lowlevel

_CONCEPTS = "concepts"
_FACES = "faces"
_MAJORITY = 0.5


def _sources(index: Index) -> list[str]:
    return [name for name in sorted(index.features()) if name.partition(".")[0] == _CONCEPTS]


def annotations(index: Index, terms: Array) -> tuple[Array, Array, Array]:
    """Shot id, position in `terms` and share of the vote, for each of these concepts that a shot has.

    A source votes on the concepts that it ever names, in the videos that it covers, with its confidence (a
    count is a sure yes). A shot has the concepts that get at least half of the possible votes.
    """
    ballots = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    voters = []
    for source in _sources(index):
        known, videos = np.zeros(len(terms), bool), [np.empty(0, np.int64)]
        for shots in index.parts(source):
            given = shots.sparse(source)
            used = np.flatnonzero(np.isin(terms, given.vocabulary))
            said = given.counts[:, np.searchsorted(given.vocabulary, terms[used])].tocoo()
            ballots.append((shots.id[said.row], shots.video[said.row], used[said.col], said.data.clip(0, 1)))
            known[used] = True
            videos.append(np.unique(shots.video))
        voters.append((known, np.concatenate(videos)))
    shot, video, term, confidence = map(np.concatenate, zip(*ballots, strict=True))
    _, first, pair = np.unique(shot * len(terms) + term, return_index=True, return_inverse=True)
    shot, video, term = shot[first], video[first], term[first]
    share = np.bincount(pair, confidence) / sum(
        known[term] & np.isin(video, videos) for known, videos in voters
    )
    won = share >= _MAJORITY
    return shot[won], term[won], share[won]


def _named(example: Example, index: Index) -> set[str]:
    """The concepts that any source gives the example's stored shot, or the detector an outside picture."""
    if example.context is None:
        return set(example.shots.sparse(_CONCEPTS)[0])
    return {
        term
        for source in _sources(index)
        for shots in index.parts(source)
        for position in np.flatnonzero(shots.id == example.context.id[0]).tolist()
        for term in shots.sparse(source)[position]
    }


def _concept_ballot(query: Query, index: Index) -> lowlevel.Ballot:
    """Shots by the concepts that they share with each example, the rarer ones counting for more."""
    named = [_named(example, index) for example in query.examples]
    terms = np.array(sorted(set().union(*named)), str)
    shot, term, share = annotations(index, terms)
    parts = index.parts(_CONCEPTS)
    idf = np.log(1 + sum(map(len, parts)) / np.bincount(term, minlength=len(terms)).clip(1))
    allowed = np.isin(shot, np.concatenate([shots.id[query.allows(shots)] for shots in parts]))
    shots, entry = np.unique(shot, return_inverse=True)
    lists, vectors = [], []
    for example, own in zip(query.examples, named, strict=True):
        vector = idf * np.isin(terms, list(own))
        if example.context is not None:
            stored = shot == example.context.id[0]
            vector *= np.bincount(term[stored], share[stored], len(terms))
        found = Scores(shots, np.bincount(entry, (vector * idf)[term] * share * allowed, len(shots)))
        lists.append(leading(found[found.score > 0], lowlevel.depth(query)))
        vectors += [vector] * len(lowlevel.frames(example, _FACES))
    rows = unit(np.array(vectors))
    return lowlevel.Ballot(lowlevel.merged(lists, query), lowlevel.diversity((1 - rows @ rows.T).round(5)))


def search(query: Query, index: Index) -> Scores:
    if not query.examples:
        return Scores.join()
    ballots = [lowlevel.ballot(query, index, feature) for feature in (*lowlevel.FEATURES, _FACES)]
    return lowlevel.elect([*ballots, _concept_ballot(query, index)])


SEARCHER = Searcher(
    "highlevel",
    search,
    uses=["examples"],
    needs=[*lowlevel.FEATURES, _CONCEPTS, _FACES],
    caches=[*lowlevel.CACHES, lowlevel.prepared(_FACES)],
)
