"""Spoken words: recognition by Whisper, the `terms` feature, the `speech` graph and BM25 search."""

from collections.abc import Iterable
from typing import Annotated, Literal

from ssgdb import api
from ssgdb.api import Range
from ssgdb.api.scan import Arrays, array_cache

TERMS = "terms"


def transcribe(
    sound: Iterable[api.Array], *, size: Literal["base", "small"] = "base", language: str = ""
) -> Iterable[api.Word]:
    """Recognises speech. `language` is a code such as `de`; left empty, it is detected every 30 seconds."""
    from ssgdb_speech.whisper import recognise

    return recognise(sound, size, language)


def extract(shots: api.Shots) -> dict[str, api.Rows]:
    from ssgdb_speech.terms import count

    return {TERMS: [count(word.text for word in words) for words in shots.words]}


def build(
    shots: api.Shots,
    *,
    k: Annotated[int, Range(1, 5000)] = 50,
    floor: Annotated[float, Range(0, 1)] = 0.1,
) -> api.Edges:
    """Links shots that say the same things, by the cosine of their tf-idf vectors."""
    return api.cosine_edges(api.tfidf(shots.sparse(TERMS).counts), k, floor)


def _invert(shots: api.Shots) -> Arrays:
    from ssgdb_speech.postings import Postings

    return vars(Postings.of(shots))


POSTINGS = array_cache("speech", _invert, needs=(TERMS, api.WORDS))


def search(
    query: api.Query,
    index: api.Index,
    *,
    k1: Annotated[float, Range(0, 100)] = 1.2,
    b: Annotated[float, Range(0, 1)] = 0.75,
    own: Annotated[float, Range(0, 100)] = 1.0,
    phrase: Annotated[float, Range(0, 100)] = 0.5,
) -> api.Scores:
    """Finds where words are spoken; words in quotes must follow each other."""
    from ssgdb_speech.bm25 import rank
    from ssgdb_speech.postings import Postings

    parts = [(shots, Postings(**arrays)) for shots, arrays in index.cached(POSTINGS)]
    return rank(query, parts, k1, b, own, phrase)


@api.hookimpl
def ssgdb_steps() -> list[api.Step]:
    return [
        api.Transcriber("whisper", transcribe),
        api.Extractor(TERMS, extract, features=[api.Feature(TERMS, kind="sparse")], needs=[api.WORDS]),
        api.Builder("speech", build, needs=[TERMS]),
        api.Searcher("speech", search, uses=["text"], needs=POSTINGS.needs, auto=1.0, caches=[POSTINGS]),
    ]
