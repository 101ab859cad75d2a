"""Scene classes from Gabor features, and the graph and search that stay within them."""

from collections.abc import Iterable

from ssgdb.api import Step, hookimpl
from ssgdb_classifier import gabor, neighbours, scenes


@hookimpl
def ssgdb_steps() -> Iterable[Step]:
    return [gabor.EXTRACTOR, scenes.TRAINER, scenes.EXTRACTOR, neighbours.BUILDER, neighbours.SEARCHER]
