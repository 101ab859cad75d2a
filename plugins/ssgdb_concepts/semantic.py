"""Semantic search: the shots in which some view fits a description, or looks like the examples."""

import re

import numpy as np

from ssgdb import api
from ssgdb.api.region_index import region_cache
from ssgdb.api.region_search import Background, Matcher, background
from ssgdb_concepts.features import SIGLIP, WINDOWS

CACHE = region_cache(WINDOWS, axes=256)

_PROMPT = "a photo of {}"
_EVERYDAY = (
    "person man woman child crowd dog bird fish beetle tree flower fruit meal bottle chair lamp book tool "
    "machine computer car boat building street room field mountain lake shirt toy sign ball"
)
_PLAINNESS = 0.7
_QUOTED = re.compile(r'["“„«].*?["”“»]', re.DOTALL)
_EXAMPLES_WEIGHT = 0.5
"""Examples say less here than a description does, and less than they do to instance search."""
_DEVIATION = 0.02


def _described(text: str, index: api.Index) -> api.Array:
    """The description, less what all captions share: some views fit any caption well."""
    unquoted = _QUOTED.sub(" ", text)
    wanted = unquoted if re.search(r"\w", unquoted) else text
    plain = index.encode_text(SIGLIP.name, [_PROMPT.format(f"a {thing}") for thing in _EVERYDAY.split()])
    return index.encode_text(SIGLIP.name, [_PROMPT.format(wanted)])[0] - _PLAINNESS * np.asarray(plain).mean(
        axis=0
    )


def _exemplified(query: api.Query, usual: Background) -> api.Array:
    """The examples as whole pictures, less the collection's usual picture."""
    pictures = np.array([example.vector(SIGLIP.name) for example in query.examples])
    wholes = usual.vectors[:: WINDOWS.count]
    return pictures.sum(axis=0) - pictures.any(axis=1).sum() * wholes.sum(axis=0) / (len(wholes) + 1)


def search(query: api.Query, index: api.Index) -> api.Scores:
    """Words in quotes are left to speech search, unless the query has no others."""
    parts = index.cached(CACHE)
    usual = background(WINDOWS, parts)
    sought = []
    if query.text.strip():
        sought.append((_described(query.text, index), 1.0))
    if query.examples and (example := _exemplified(query, usual)).any():
        sought.append((example, _EXAMPLES_WEIGHT))
    if not sought:
        return api.Scores.join()
    vectors, weights = map(np.array, zip(*sought, strict=True))
    return Matcher(WINDOWS, usual, api.unit(vectors), weights, _DEVIATION).search(parts, query)


SEARCHER = api.Searcher(
    "semantic", search, uses=["text", "examples"], needs=[SIGLIP.name, WINDOWS.name], auto=1.0, caches=[CACHE]
)
