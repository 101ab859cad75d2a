"""The MPEG-7 features projected on random orthogonal lines, with a graph and a search in that space."""

from collections.abc import Iterable

from ssgdb.api import Step, hookimpl
from ssgdb_projection import lines, search


@hookimpl
def ssgdb_steps() -> Iterable[Step]:
    return [lines.EXTRACTOR, lines.BUILDER, search.SEARCHER]
