"""Okapi BM25 on windows of five shots (Glasgow's run UG-ASR), with phrases."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssgdb.api import Array, Query, Scores, Shots
from ssgdb_speech.postings import Matches, Postings
from ssgdb_speech.terms import count, units

Parts = Sequence[tuple[Shots, Postings]]

_QUOTED = re.compile(r'["“”„«»「『]([^"“”„«»」』]+)["“”«»」』]')
_SHORTEST_SAYING = 3
# What a full match is worth beside other searchers' scores, in standard deviations above unrelated shots.
_LOOSE, _QUOTE = 6.0, 20.0


@dataclass(frozen=True)
class _Clause:
    """A term or phrase of the query, with its matches in each part."""

    idf: float
    matches: Sequence[Matches]


def _terms(text: str, parts: Parts, documents: int) -> list[_Clause]:
    clauses = []
    for term in count([text]):
        matches = [postings.term(term) for _, postings in parts]
        holding = sum(len(each.shot) for each in matches)
        clauses.append(_Clause(math.log(1 + (documents - holding + 0.5) / (holding + 0.5)), matches))
    return clauses


def _phrase(text: str, parts: Parts, documents: int, weight: float = 1.0) -> _Clause:
    wanted = [unit for unit, _, _ in units([text])]
    idf = sum(term.idf for term in _terms(text, parts, documents))
    return _Clause(weight * idf, [postings.phrase(wanted, shots.video) for shots, postings in parts])


def _times(clauses: Sequence[_Clause], part: int, shots: Array) -> Array:
    """Seconds into each of these shots at which it says the weightiest clause that it does say."""
    time = np.full(len(shots), np.nan)
    for clause in sorted(clauses, key=lambda clause: clause.idf):
        if len((each := clause.matches[part]).shot):
            at = np.minimum(each.shot.searchsorted(shots), len(each.shot) - 1)
            np.copyto(time, each.time[at], where=(each.shot[at] == shots) & np.isfinite(each.time[at]))
    return time


def _evidence(share: Array, quoted: bool, scored: Array) -> Array:
    """BM25, as a share of a full match's, in the unit that `auto` adds up. The order does not change.

    A word or two of a longer description is chance and counts for next to nothing. So does a match that
    much of the collection has, unless it was asked for in quotes.
    """
    as_good = np.count_nonzero(scored >= 0.8 * scored.max())
    rarity = 1 - math.log(as_good, len(scored) + 100)  # a handful of shots can't show that words are common
    return np.minimum(share, share**3) * (_QUOTE if quoted else _LOOSE * rarity)


def rank(query: Query, parts: Parts, k1: float, b: float, own: float, phrase: float) -> Scores:
    """BM25 = the sum over terms of idf x (tf / (tf + k1 (1 - b + b length / mean length)) + own x said).

    tf and length are the window's, and `said` is 1 where the middle shot itself has the term. The fraction
    is below 1, so with `own` = 1 that shot comes before its neighbours. A quoted phrase is one term, with
    its words' idf together, and a hit must have one. An unquoted query of three words or more is also
    tried as a phrase, at `phrase` times that weight. With `own` and `phrase` at 0 this is the paper's run.
    """
    documents = sum(int(np.count_nonzero(postings.lengths)) for _, postings in parts)
    pieces = _QUOTED.split(query.text)
    quotes = [_phrase(piece, parts, documents) for piece in pieces[1::2] if units([piece])]
    terms = _terms(" ".join(pieces[::2]), parts, documents)
    clauses = quotes + terms
    if not (documents and clauses):
        return Scores.join()
    if not quotes and len(units([query.text])) >= _SHORTEST_SAYING:
        clauses.append(_phrase(query.text, parts, documents, phrase))

    mean_length = sum(float(postings.lengths.sum(dtype=float)) for _, postings in parts) / documents
    totals = []
    for part, (shots, postings) in enumerate(parts):
        damping = postings.lengths * np.float32(k1 * b / mean_length) + np.float32(k1 * (1 - b))
        total = np.zeros(len(shots), np.float32)
        for clause in clauses:
            each = clause.matches[part]
            said = np.float32(own) * np.isfinite(each.time)
            gain = each.count / (each.count + damping.take(each.shot)) + said
            np.add.at(total, each.shot, np.float32(clause.idf) * gain)
        if quotes:
            total *= np.isin(np.arange(len(shots)), np.concatenate([q.matches[part].shot for q in quotes]))
        totals.append(total * query.allows(shots))

    scored = np.concatenate(totals)
    least = max(np.sort(scored)[-min(query.top, len(scored))], np.finfo(np.float32).tiny)
    found = []
    for part, ((shots, _), total) in enumerate(zip(parts, totals, strict=True)):
        if len(best := np.flatnonzero(total >= least).astype(np.int32)):
            time = shots.start[best] + _times(clauses, part, best).clip(0)
            found.append(Scores(shots.id[best], total[best], time))
    if not len(hits := Scores.join(found)):
        return hits
    idf = min(quote.idf for quote in quotes) if quotes else sum(term.idf for term in terms)
    share = hits.score / (idf * (1 / (1 + k1) + own))
    return Scores(hits.shot, _evidence(share, bool(quotes), scored), hits.time)
