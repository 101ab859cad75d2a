"""Graphs and searches on how keyframes look, with no model."""

from collections.abc import Iterable

from ssgdb.api import Step, hookimpl
from ssgdb_visual import features, graphs, highlevel, lowlevel, sketch


@hookimpl
def ssgdb_steps() -> Iterable[Step]:
    return [sketch.EXTRACTOR, features.EXTRACTOR, *graphs.BUILDERS, lowlevel.SEARCHER, highlevel.SEARCHER]
