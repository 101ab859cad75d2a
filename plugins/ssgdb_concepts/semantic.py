"""Semantic search: the shots in which some view fits a description, or looks like the examples."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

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
# Against 1 for instance search, which sees more in the same examples.
_EXAMPLES_WEIGHT, _TEXT_BESIDE_EXAMPLES = 0.7, 0.3
_DEVIATION = 0.02
_WHOLE_PICTURE = 0.2
"""Its share in a description's match: by windows alone, "a landscape" would find any tree."""


def _described(text: str, index: api.Index) -> api.Array:
    """The description, less what all captions share: some views fit any caption well."""
    unquoted = _QUOTED.sub(" ", text)
    wanted = unquoted if re.search(r"\w", unquoted) else text
    plain = index.encode_text(SIGLIP.name, [_PROMPT.format(f"a {thing}") for thing in _EVERYDAY.split()])
    return index.encode_text(SIGLIP.name, [_PROMPT.format(wanted)])[0] - _PLAINNESS * np.asarray(plain).mean(
        axis=0
    )


def _shown(examples: Sequence[api.Example], usual: Background) -> api.Array:
    """How the examples, as whole pictures, differ from the collection's usual one. Zero if all are blank."""
    pictures = [row for row in api.parallel_map(lambda each: each.vector(SIGLIP.name), examples) if row.any()]
    wholes = usual.vectors[:: WINDOWS.count]
    return api.unit(sum(pictures) - len(pictures) * wholes.sum(axis=0) / (len(wholes) + 1))


def search(query: api.Query, index: api.Index) -> api.Scores:
    """Words in quotes are left to speech search, unless the query has no others."""
    with ThreadPoolExecutor(1) as beside:  # In a new process, the model loads while the caches open.
        described = beside.submit(_described, query.text, index) if query.text.strip() else None
        parts = index.cached(CACHE)
        usual = background(WINDOWS, parts)
    sought = []
    # Beside examples with a region, the others are mostly judged shots, whose settings would mislead.
    pointed = [example for example in query.examples if example.mask is not None]
    if (wanted := _shown(pointed or query.examples, usual)).any():
        sought.append((wanted, _EXAMPLES_WEIGHT))
    if described:
        sought.append((described.result(), _TEXT_BESIDE_EXAMPLES if sought else 1.0))
    if not sought:
        return api.Scores.join()
    vectors, weights = map(np.array, zip(*sought, strict=True))
    lead = 0.0 if wanted.any() else _WHOLE_PICTURE
    return Matcher(WINDOWS, usual, api.unit(vectors), weights, _DEVIATION, lead).search(parts, query)


SEARCHER = api.Searcher(
    "semantic", search, uses=["text", "examples"], needs=[SIGLIP.name, WINDOWS.name], auto=1.0, caches=[CACHE]
)
